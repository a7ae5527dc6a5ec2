// Gives the table page a transport that ends in this browser, and then starts it.

import { oneAtATime } from "../common/api.js";
import { transport } from "../common/transport.js";
import { drawn, jpegOf, release } from "./canvases.js";
import { BROKEN } from "./downloads.js";
import { ask, send, startDetector } from "./engine.js";
import { install } from "./install.js";
import { installGuide, risk } from "./lasting.js";
import { status, tellAndWait } from "./status.js";
import { guidedWalk } from "./walk.js";

const MOST_PICTURES = 100; // whose addresses are kept
const TILE_SIDE = 320; // pixels, of a small picture's shorter side
const addresses = new Map();
const inTurn = oneAtATime();

/** A browser keeps each picture on the page decoded, and a game's small copy is still far larger than its tile. */
async function tileOf(jpeg) {
  const bitmap = await createImageBitmap(jpeg);
  const scale = Math.min(1, TILE_SIDE / Math.min(bitmap.width, bitmap.height));
  const { canvas } = drawn(bitmap, Math.round(scale * bitmap.width), Math.round(scale * bitmap.height));
  bitmap.close();
  return jpegOf(canvas, 0.85).finally(() => release(canvas));
}

async function address(path) {
  if (!addresses.has(path)) {
    const response = await send("GET", path);
    if (!response.ok) throw new Error("No such picture.");
    const jpeg = await response.blob();
    addresses.set(path, URL.createObjectURL(path.endsWith("?small=1") ? await inTurn(() => tileOf(jpeg)) : jpeg));
    for (const [old, link] of [...addresses].slice(0, -MOST_PICTURES)) {
      URL.revokeObjectURL(link);
      addresses.delete(old);
    }
  }
  return addresses.get(path);
}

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
