// Opens the site's large files, which `web/site/packs.py` writes.

export const unpacked = (blob) => new Response(blob.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();

const BLOCK = 512;

/** The path and content of each file in a ustar archive. Python's own reader cannot help: it is inside one. */
export function* filesIn(tar) {
  const decoder = new TextDecoder();
  for (let at = 0; ;) {
    const field = (start, length) => decoder.decode(new Uint8Array(tar, at + start, length)).split("\0")[0];
    const [name, size, folder] = [field(0, 100), parseInt(field(124, 12), 8), field(345, 155)];
    if (!name) return;
    yield [folder ? `/${folder}/${name}` : `/${name}`, new Uint8Array(tar, at + BLOCK, size)];
    at += BLOCK * (1 + Math.ceil(size / BLOCK));
  }
}
