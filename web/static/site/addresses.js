// Addresses for the stored photos. A browser keeps a picture decoded for as long as its address lasts, so few do.

import { oneAtATime } from "../common/api.js";
import { drawn, jpegOf, release } from "./canvases.js";
import { send } from "./engine.js";

const TILE_SIDE = 320; // pixels, of the shorter side
const inTurn = oneAtATime();

/** A game's small copy of a photo is still far larger than its tile. */
async function tileOf(jpeg) {
  const bitmap = await createImageBitmap(jpeg);
  const scale = Math.min(1, TILE_SIDE / Math.min(bitmap.width, bitmap.height));
  const { canvas } = drawn(bitmap, Math.round(scale * bitmap.width), Math.round(scale * bitmap.height));
  bitmap.close();
  return jpegOf(canvas, 0.85).finally(() => release(canvas));
}

/** Returns a function from a path to an address, of which the last `most` stay valid. */
function latest(most, prepare) {
  const addresses = new Map();
  return async (path) => {
    let address = addresses.get(path);
    if (!address) {
      const response = await send("GET", path);
      if (!response.ok) throw new Error("No such picture.");
      const jpeg = await prepare(await response.blob());
      address = addresses.get(path) ?? URL.createObjectURL(jpeg); // two elements may have asked at once
    }
    addresses.delete(path);
    addresses.set(path, address);
    for (const [old, link] of [...addresses].slice(0, -most)) {
      URL.revokeObjectURL(link);
      addresses.delete(old);
    }
    return address;
  };
}

const [tiles, photos] = [latest(100, (jpeg) => inTurn(() => tileOf(jpeg))), latest(3, (jpeg) => jpeg)];

export const address = (path) => (path.endsWith("?small=1") ? tiles : photos)(path);
