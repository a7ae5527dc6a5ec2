// Opens the site's large files, which `web/site/packs.py` writes. They are read in small parts, each freed at once.

import { free, partsOf } from "../common/buffers.js";

const PART = 1 << 17; // bytes
const BLOCK = 512; // of a tar archive

/** Gives `take` each unpacked part in turn. It throws if gzip's checksum is wrong. */
export async function eachPart(blob, take = () => {}) {
  const { readable, writable } = new DecompressionStream("gzip");
  async function feed(writer) {
    for await (const part of partsOf(blob, PART)) await writer.write(part);
    await writer.close();
  }
  async function drain(reader) {
    for (let part; (part = (await reader.read()).value); free(part)) take(part);
  }
  await Promise.all([feed(writable.getWriter()), drain(readable.getReader())]);
}

/** The caller frees these bytes. */
export async function unpacked(blob) {
  const bytes = new Uint8Array(new DataView(await blob.slice(-4).arrayBuffer()).getUint32(0, true)); // gzip ends on the size
  let at = 0;
  await eachPart(blob, (part) => (bytes.set(part, at), (at += part.length)));
  return bytes;
}

/** The path and content of each file in a ustar archive. Python's own reader cannot help: it is inside one. */
export function* filesIn(tar) {
  const decoder = new TextDecoder();
  for (let at = 0; ;) {
    const field = (start, length) => decoder.decode(tar.subarray(at + start, at + start + length)).split("\0")[0];
    const [name, size, folder] = [field(0, 100), parseInt(field(124, 12), 8), field(345, 155)];
    if (!name) return;
    yield [folder ? `/${folder}/${name}` : `/${name}`, tar.subarray(at + BLOCK, at + BLOCK + size)];
    at += BLOCK * (1 + Math.ceil(size / BLOCK));
  }
}
