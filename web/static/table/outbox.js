// Changes and files on their way to Kunugi. Each is kept in the browser until it is answered, so it outlasts a
// lost connection, a reload and a killed tab. It carries a key, by which one that arrives twice counts once.

import { api } from "../common/api.js";

const PREFIX = "kunugi-outbox ";
const PATIENCE = 30; // seconds to wait for the answer to a change before sending it again

/**
 * In the order of posting: `{ key, game, what, method, path, body }`, or `{ key, game, what, name }` with a `file`.
 * `what` names it for the player. A file that was refused stays, with its `error`, until it is dismissed.
 */
export const letters = [];

/** `onchange(letter, answer, error)` is called whenever a letter comes, goes or fails. */
export const outbox = { onchange: () => {} };

export const newId = () => [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** A browser may refuse to store anything. Letters then last as long as the page, which warns before it is left. */
export async function ifPossible(store) {
  try {
    return await store();
  } catch {
    return undefined;
  }
}

let database;

async function files(act) {
  database ??= new Promise((resolve, reject) => Object.assign(indexedDB.open("kunugi-outbox"), {
    onupgradeneeded: ({ target }) => target.result.createObjectStore("files"),
    onsuccess: ({ target }) => resolve(target.result),
    onerror: reject,
  }));
  const transaction = (await database).transaction("files", "readwrite");
  const request = act(transaction.objectStore("files"));
  return new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: () => resolve(request.result), onabort: reject }));
}

function erase({ key, name }) {
  ifPossible(() => localStorage.removeItem(PREFIX + key));
  if (name) ifPossible(() => files((store) => store.delete(key)));
}

export function dismiss(letter, answer, error) {
  if (letters.includes(letter)) letters.splice(letters.indexOf(letter), 1);
  erase(letter);
  outbox.onchange(letter, answer, error);
  letter.resolve?.(answer ?? null);
}

let lastTime = 0;

/** Resolves to the answer, or to null if it is refused. A letter replaces an unsent one just before it with the same `topic`. */
export function post(fields, file) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const letter = { ...fields, key: `${lastTime}-${newId()}` };
  ifPossible(() => localStorage.setItem(PREFIX + letter.key, JSON.stringify(letter)));
  if (file) ifPossible(() => files((store) => store.put(file, letter.key)));
  const before = letters.at(-1);
  letter.answered = new Promise((resolve) => letters.push(Object.assign(letter, { file, resolve })));
  if (letter.topic && before?.topic === letter.topic && before.game === letter.game && !before.sending) dismiss(before);
  outbox.onchange(letter);
  sendAll();
  return letter.answered;
}

export function retry(letter) {
  letter.error = null;
  outbox.onchange(letter);
  sendAll();
}

async function send({ key, game, method, path, body, name, file }) {
  if (!name) return api(method, `games/${game}${path}?once=${key}`, body, PATIENCE);
  // Asked first, because a browser that is refused in mid-upload reports a lost connection.
  const { kind } = await api("GET", `games/${game}/room?${new URLSearchParams({ name, size: file.size })}`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${name} can no longer be opened on this device. Add it again.`);
  });
  return kind && api("PUT", `games/${game}/files?${new URLSearchParams({ name, once: key })}`, file);
}

async function deliver(letter) {
  letter.sending = true;
  try {
    dismiss(letter, await send(letter));
  } catch (error) {
    letter.sending = false;
    if (error.undelivered) return;
    if (!letter.name || error.status === 404) dismiss(letter, null, error);
    else {
      Object.assign(letter, { error: error.message, canRetry: error.status >= 500 });
      if (!letter.canRetry) erase(letter);
      outbox.onchange(letter);
    }
  }
  sendAll();
}

/** Changes go one at a time, and so do files, but a change does not wait for a file. */
export function sendAll() {
  const change = letters.find(({ name }) => !name);
  const file = letters.find(({ name, error }) => name && !error);
  if (change && !change.sending) deliver(change);
  const isBusy = letters.some(({ name, sending }) => name && sending);
  if (file && !isBusy && !letters.some(({ game, method }) => game === file.game && method === "PUT")) deliver(file);
}

/** Takes up what an earlier visit could not send. */
export async function restore() {
  const stored = (await ifPossible(() => Object.entries(localStorage))) ?? [];
  for (const [key, text] of stored.filter(([name]) => name.startsWith(PREFIX)).sort()) {
    const letter = JSON.parse(text);
    if (letter.name) letter.file = await ifPossible(() => files((store) => store.get(letter.key)));
    if (letter.name && !letter.file) letter.error = `${letter.name} was lost before it could be sent. Add it again.`;
    if (localStorage.getItem(key)) letters.push(letter); // unless another tab has just sent it
  }
  sendAll();
}

addEventListener("beforeunload", (event) => letters.some(({ error }) => !error) && event.preventDefault());
