// Gives the table page a transport that ends in this browser, and then starts it.

import { transport } from "../common/transport.js";
import { address } from "./addresses.js";
import { BROKEN } from "./downloads.js";
import { ask, send, startDetector } from "./engine.js";
import { install } from "./install.js";
import { installGuide, risk } from "./lasting.js";
import { status, tellAndWait } from "./status.js";
import { guidedWalk } from "./walk.js";

Object.assign(transport, {
  send, address, status, risk, installGuide, trains: false,
  camera: (table, onchange) => {
    startDetector();
    return guidedWalk(table, onchange, (...args) => ask("glance", table.game.id, ...args));
  },
  words: {
    unreachable: "Kunugi's reader does not answer. Reload this page.",
    failed: "Something failed. Reload this page: your games are kept.",
    keptWhere: "in this browser",
  },
});
install();
await import("../table/app.js").catch(() => tellAndWait("download", BROKEN).then(() => location.reload()));
