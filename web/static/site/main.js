// Gives the table page a transport that ends in this browser, and then starts it.

import { transport } from "../common/transport.js";
import { BROKEN } from "./downloads.js";
import { ask, send } from "./engine.js";
import { install } from "./install.js";
import { status, tellAndWait } from "./status.js";
import { guidedWalk } from "./walk.js";

const MOST_PICTURES = 100; // whose addresses are kept
const addresses = new Map();

async function address(path) {
  if (!addresses.has(path)) {
    const response = await send("GET", path);
    if (!response.ok) throw new Error("No such picture.");
    addresses.set(path, URL.createObjectURL(await response.blob()));
    for (const [old, link] of [...addresses].slice(0, -MOST_PICTURES)) {
      URL.revokeObjectURL(link);
      addresses.delete(old);
    }
  }
  return addresses.get(path);
}

Object.assign(transport, {
  send, address, status, trains: false,
  camera: (table, onchange) => guidedWalk(table, onchange, (frame, isFirst) => ask("glance", table.game.id, frame, isFirst)),
  words: {
    unreachable: "Kunugi's reader does not answer. Reload this page.",
    failed: "Something failed. Reload this page: your games are kept.",
    keptWhere: "in this browser",
  },
});
install();
await import("../table/app.js").catch(() => tellAndWait("download", BROKEN).then(() => location.reload()));
