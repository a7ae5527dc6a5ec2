// The page's side of the two workers: Python, which has all the logic, and the detector's network.

import { free } from "../common/buffers.js";
import { ifPossible } from "../table/outbox.js";
import { supervised } from "./channel.js";
import { BROKEN, fetchPacks } from "./downloads.js";
import { persist } from "./lasting.js";
import { storedGames } from "./listing.js";
import * as pictures from "./pictures.js";
import { site } from "./site.js";
import { tell, tellAndWait } from "./status.js";

const TOO_OLD = "This browser is too old for Kunugi's reader. Update it, or open this address in another browser.";
const STOPPED = "Kunugi's reader stopped, perhaps for lack of memory. Nothing is lost. Close other tabs and apps, and try again.";
const NO_STORAGE = ({ name }) => `This browser cannot reach its storage (${name}). Try again, or allow this site to store data.`;
const MOST_ATTEMPTS = 2;

export const downloaded = fetchPacks(site.packs);

const network = supervised("network-worker.js", {}, async (call) => call("start", (await downloaded).blobs));

const python = supervised("python-worker.js", { ...pictures, forward: (...input) => network("forward", ...input) }, async (call) => {
  const { blobs } = await downloaded;
  tell("start", "Starting the reader…");
  await call("start", blobs).finally(() => tell("start"));
});

let fault = null; // the one message that all failed calls wait on

/** Calls the Python worker, or without a `name` only starts it. If a fresh one fails too, the player says when to try again. */
export async function ask(name, ...args) {
  for (;;) {
    await fault;
    try {
      return await python(name, ...args);
    } catch (error) {
      const isOld = /CompileError|SyntaxError/.test(`${error.name} ${error.message}`);
      fault ??= tellAndWait("reader", isOld ? TOO_OLD : error.name === "NetworkError" ? BROKEN : STOPPED).then(() => (fault = null));
    }
  }
}

const request = (call, method, path, body) => call("request", method, path, body instanceof Blob ? body : new Blob([body ?? ""]))
  .then(({ content, status, headers }) => {
    const blob = new Blob([content]);
    free(content);
    return new Response(blob, { status, headers });
  });

const json = (content, status = 200) => new Response(JSON.stringify(content), { status, headers: { "Content-Type": "application/json" } });

const refusal = (detail) => json({ detail }, 500);

/**
 * Decoding and reading may be more than a phone can do. The page would start the same work again after each crash,
 * and never let the player take the photo away. So unfinished attempts are counted, in a place that outlasts the tab.
 */
async function heavy(method, path, body) {
  await ask();
  const key = `kunugi-attempts ${path}`;
  const attempts = await ifPossible(() => (localStorage[key] = Number(localStorage[key] ?? 0) + 1));
  try {
    return attempts > MOST_ATTEMPTS ? refusal(STOPPED) : await request(python, method, path, body);
  } catch {
    return refusal(STOPPED);
  } finally {
    ifPossible(() => localStorage.removeItem(key));
  }
}

export async function send(method, path, body) {
  if (path === "setup") return json(site.setup);
  if (path === "games") return storedGames((id) => send("GET", `games/${id}/revision`)).then(json, (error) => refusal(NO_STORAGE(error)));
  if (method === "PUT" && !path.includes("/files")) persist(); // a new game
  if (path.endsWith("/reading")) network.rest(); // the reading gets its memory
  return /\/(files\?|move\/|reading$)/.test(path) ? heavy(method, path, body) : request(ask, method, path, body);
}

/** The detector takes a third of the memory, so it starts only when photos are near. The first of them reports a fault. */
export const startDetector = () => ask().then(() => network()).catch(() => {});

ask();
