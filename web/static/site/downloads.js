// The large files, from the browser's cache or else from the site, with progress. The service worker keeps the small ones.

import { tell, tellAndWait } from "./status.js";
import { eachPart } from "./packs.js";

const STALLED_MS = 30_000; // without a byte
export const BROKEN = "The download broke off. Check the connection. Your cards and photos are kept meanwhile.";
const FULL = "This browser has no room to keep Kunugi, so it will not work offline. Free some storage, and reload.";

async function download(path, onbytes) {
  const stop = new AbortController();
  let timer;
  const wait = () => (clearTimeout(timer), (timer = setTimeout(() => stop.abort(), STALLED_MS)));
  try {
    wait();
    const counted = (await fetch(path, { signal: stop.signal, cache: "no-store" })).body.pipeThrough(new TransformStream({
      transform: (chunk, out) => (wait(), onbytes(chunk.length), out.enqueue(chunk)),
    }));
    const blob = await new Response(counted).blob();
    await eachPart(blob); // gzip's checksum finds a file that is cut short, damaged, or a network's login page
    return blob;
  } finally {
    clearTimeout(timer);
  }
}

/** Resolves to each pack's Blob by name, and to whether all are in the cache. It waits out a broken download. */
export async function fetchPacks(packs) {
  const cache = await globalThis.caches?.open(`kunugi ${new URL(".", location)}`).catch(() => null);
  const total = Object.values(packs).reduce((sum, { size }) => sum + size, 0);
  const blobs = {};
  let [had, kept] = [0, Boolean(cache)];
  for (const [name, { path, size }] of Object.entries(packs)) {
    blobs[name] = await cache?.match(path).then((found) => found?.blob()).catch(() => null);
    while (!blobs[name]) {
      let bytes = had;
      const show = (more) => tell("download",
        `Downloading Kunugi, once: ${Math.floor((bytes += more) / 1e6)} of ${Math.ceil(total / 1e6)} MB. Pick your cards meanwhile.`,
        { done: bytes / total });
      show(0);
      blobs[name] = await download(path, show).catch(() => tellAndWait("download", BROKEN));
      if (!blobs[name]) continue;
      await cache?.put(path, new Response(blobs[name])).catch(() => {
        kept = false;
        tell("offline", FULL, { error: true, dismissible: true });
      });
    }
    had += size;
  }
  tell("download");
  return { blobs, kept };
}
