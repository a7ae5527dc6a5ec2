// The outbox's files in IndexedDB. They are kept as bytes, since WebKit can refuse to store a File.

import { oneAtATime } from "../common/api.js";
import { free, partsOf } from "../common/buffers.js";
import { objectStore } from "../common/database.js";

const PART = 4 << 20; // bytes

// A file's parts have the keys `[key, number]`. Once all are there, `key` itself holds its type.
const transact = objectStore("kunugi-outbox");
const partsUnder = (key) => IDBKeyRange.bound([key], [key, []]);
const inTurn = oneAtATime();

/** Stores the file, unless it is no longer wanted. */
export const keepFile = (key, file, isWanted) => inTurn(async () => {
  let number = 0;
  for await (const part of partsOf(file, PART)) {
    if (!isWanted()) return;
    await transact("readwrite", (store) => store.put(part, [key, number++]));
  }
  await transact("readwrite", (store) => store.put(file.type, key));
});

/** Resolves when the files so far are stored, or cannot be. */
export const filesKept = () => inTurn(() => {});

/** Resolves to a Blob, or to undefined if it was not stored whole. */
export async function keptFile(key) {
  const [{ result: type }, { result: keys }] = await transact("readonly", (store) => [store.get(key), store.getAllKeys(partsUnder(key))]);
  if (typeof type !== "string") return type; // up to 0.3.0, the File itself
  const parts = [];
  for (const part of keys) {
    const { result } = await transact("readonly", (store) => store.get(part));
    parts.push(new Blob([result]));
    free(result);
  }
  return new Blob(parts, { type });
}

export const dropFile = (key) => inTurn(() => transact("readwrite", (store) => [store.delete(key), store.delete(partsUnder(key))]));
