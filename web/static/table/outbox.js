// Changes and files on their way to Kunugi. Each is kept in the browser until it is answered, so it outlasts a
// lost connection, a reload and a killed tab. It carries a key, by which one that arrives twice counts once.

import { api, connection } from "../common/api.js";
import { notify } from "../common/dom.js";
import { dropFile, filesKept, keepFile, keptFile } from "./queued-files.js";

const PREFIX = "kunugi-outbox ";
const PATIENCE = 30; // seconds to wait for the answer to a change before sending it again

/**
 * In the order of posting: `{ key, game, what, method, path, body }`, or `{ key, game, what, name }` with a `file`.
 * `what` names it for the player. A file that was refused stays, with its `error`, until it is dismissed.
 */
export const queue = [];

/** `onchange(entry, answer, error)` is called whenever an entry comes, goes or fails. */
export const outbox = { onchange: () => {} };

export const newId = () => [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** A browser may refuse to store anything. Entries then last as long as the page, which warns before it is left. */
export async function ifPossible(store) {
  try {
    return await store();
  } catch {
    return undefined;
  }
}

function erase({ key, name }) {
  ifPossible(() => localStorage.removeItem(PREFIX + key));
  if (name) ifPossible(() => dropFile(key));
}

export function dismiss(entry, answer, error) {
  if (queue.includes(entry)) queue.splice(queue.indexOf(entry), 1);
  erase(entry);
  outbox.onchange(entry, answer, error);
  entry.resolve?.(answer ?? null);
}

function keep(entry) {
  const isWanted = () => queue.includes(entry) && (!entry.error || entry.canRetry);
  keepFile(entry.key, entry.file, isWanted).catch(() => isWanted() &&
    notify(`This browser could not keep a copy of ${entry.name}. Leave the page open until its picture shows.`, { error: true }));
}

let lastTime = 0;

/** Resolves to the answer, or to null if it is refused. An entry replaces an unsent one just before it with the same `topic`. */
export function post(fields, file) {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const entry = { ...fields, key: `${lastTime}-${newId()}` };
  ifPossible(() => localStorage.setItem(PREFIX + entry.key, JSON.stringify(entry)));
  const before = queue.at(-1);
  entry.answered = new Promise((resolve) => queue.push(Object.assign(entry, { file, resolve })));
  if (file) keep(entry);
  if (entry.topic && before?.topic === entry.topic && before.game === entry.game && !before.sending) dismiss(before);
  outbox.onchange(entry);
  sendAll();
  return entry.answered;
}

/** Resolves once the changes among these entries have been answered, or cannot be. */
export function answered(entries) {
  const cut = new Promise((resolve) => (connection.problem ? resolve() : connection.addEventListener("change", resolve, { once: true })));
  return Promise.race([cut, entries.findLast(({ name }) => !name)?.answered]);
}

export function retry(entry) {
  entry.error = null;
  outbox.onchange(entry);
  sendAll();
}

async function send({ key, game, method, path, body, name, file }) {
  if (!name) return api(method, `games/${game}${path}?once=${key}`, body, PATIENCE);
  // Asked first, because a browser that is refused in mid-upload reports a lost connection.
  const { kind } = await api("GET", `games/${game}/room?${new URLSearchParams({ name, size: file.size })}`);
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${name} can no longer be opened on this device. Add it again.`);
  });
  await filesKept(); // looking at a photo may end the tab
  return kind && api("PUT", `games/${game}/files?${new URLSearchParams({ name, once: key })}`, file);
}

async function deliver(entry) {
  entry.sending = true;
  try {
    dismiss(entry, await send(entry));
  } catch (error) {
    entry.sending = false;
    if (error.undelivered) return;
    if (!entry.name || error.status === 404) dismiss(entry, null, error);
    else {
      Object.assign(entry, { error: error.message, canRetry: error.status >= 500 });
      if (!entry.canRetry) erase(entry);
      outbox.onchange(entry);
    }
  }
  sendAll();
}

/** Changes go one at a time, and so do files, but a change does not wait for a file. */
export function sendAll() {
  const change = queue.find(({ name }) => !name);
  const file = queue.find(({ name, error }) => name && !error);
  if (change && !change.sending) deliver(change);
  const isBusy = queue.some(({ name, sending }) => name && sending);
  if (file && !isBusy && !queue.some(({ game, method }) => game === file.game && method === "PUT")) deliver(file);
}

/** Takes up what an earlier visit could not send. */
export async function restore() {
  const stored = (await ifPossible(() => Object.entries(localStorage))) ?? [];
  for (const [key, text] of stored.filter(([name]) => name.startsWith(PREFIX)).sort()) {
    const entry = JSON.parse(text);
    if (entry.name) entry.file = await ifPossible(() => keptFile(entry.key));
    if (entry.name && !entry.file) entry.error = `${entry.name} was lost before it could be sent. Add it again.`;
    if (localStorage.getItem(key)) queue.push(entry); // unless another tab has just sent it
  }
  sendAll();
}

addEventListener("beforeunload", (event) => queue.some(({ error }) => !error) && event.preventDefault());
