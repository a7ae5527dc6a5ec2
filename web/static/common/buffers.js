// Large buffers, which a phone has no room to leave to the garbage collector.

export function buffersIn(value) {
  if (value instanceof ArrayBuffer) return [value];
  if (ArrayBuffer.isView(value)) return [value.buffer];
  return value && typeof value === "object" ? Object.values(value).flatMap(buffersIn) : [];
}

// Chromium holds on to a buffer that a message or a canvas gave it, even after `transfer`, unless it is sent on.
const nowhere = /Chrome\//.test(navigator.userAgent) && new MessageChannel();
nowhere.port2?.close();
const drop = (buffer) => (nowhere ? nowhere.port1.postMessage(null, [buffer]) : buffer.transfer?.(0));

/** Frees the buffers in `value` now. The garbage collector would let hundreds of megabytes pile up first. */
export const free = (value) => buffersIn(value).forEach((buffer) => buffer.byteLength && drop(buffer));

/** A Blob's bytes in parts of `size`. Each is freed when the next is asked for. */
export async function* partsOf(blob, size) {
  for (let at = 0; at < blob.size; at += size) {
    const part = new Uint8Array(await blob.slice(at, at + size).arrayBuffer());
    yield part;
    free(part);
  }
}
