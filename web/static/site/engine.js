// The page's side of the two workers: Python, which has all the logic, and the detector's network.

import { supervised } from "./channel.js";
import { BROKEN, fetchPacks } from "./downloads.js";
import * as pictures from "./pictures.js";
import { site } from "./site.js";
import { tell, tellAndWait } from "./status.js";

const TOO_OLD = "This browser is too old for Kunugi's reader. Update it, or open this address in another browser.";
const STOPPED = "Kunugi's reader stopped, perhaps for lack of memory. Nothing is lost. Close other tabs and apps, and try again.";

export const downloaded = fetchPacks(site.packs);

let mayUseGpu = true;

const network = supervised("network-worker.js", {}, async (call) => {
  const tryGpu = mayUseGpu;
  mayUseGpu = false; // if this worker dies, the next one keeps to the processor
  await call("start", (await downloaded).blobs, tryGpu);
});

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

export async function send(method, path, body) {
  if (path === "setup") return new Response(JSON.stringify(site.setup));
  if (method === "PUT" && !body) navigator.storage?.persist?.().catch(() => {}); // a new game, which the browser is not to clear away
  const { content, status, headers } = await ask("request", method, path, body instanceof Blob ? body : new Blob([body ?? ""]));
  return new Response(content, { status, headers });
}

ask();
network().catch(() => {}); // the first photo reports it
