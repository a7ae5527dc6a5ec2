// Calls between the page and a worker, in both directions.

import { buffersIn, free } from "../common/buffers.js";

/** Buffers are copied and then moved, since a message holds those that it copies itself until it is collected. */
function copyOf(value) {
  if (ArrayBuffer.isView(value)) return value.slice();
  return value?.constructor === Object ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, copyOf(part)])) : value;
}

/**
 * Offers functions to the other end of `port`. Returns `call(name, ...args)`, whose `close(error)` fails all calls.
 * An offered function must keep no buffer of its arguments or of its answer.
 */
export function connect(port, offered) {
  const waiting = new Map();
  let [count, closed] = [0, null];
  port.addEventListener("message", async ({ data: { id, name, args, value, failure } }) => {
    if (name) {
      try {
        const answer = await offered[name](...args);
        port.postMessage({ id, value: answer }, buffersIn(answer));
      } catch (error) {
        console.warn(error);
        port.postMessage({ id, failure: { name: error?.name, message: String(error?.message ?? error) } });
      }
      free(args);
    } else {
      waiting.get(id)?.[failure ? "reject" : "resolve"](failure ? Object.assign(new Error(), failure) : value);
      waiting.delete(id);
    }
  });
  const call = (name, ...args) => new Promise((resolve, reject) => {
    if (closed) throw closed;
    waiting.set(++count, { resolve, reject });
    const copies = args.map(copyOf);
    port.postMessage({ id: count, name, args: copies }, buffersIn(copies));
  });
  call.close = (error) => {
    closed ??= error;
    for (const { reject } of waiting.values()) reject(closed);
    waiting.clear();
  };
  return call;
}

/** In a worker: connects to the page. It holds a lock for as long as it lives, by which the page notices its death. */
export const serve = (offered) => connect(self, {
  ...offered,
  hold: (lock) => new Promise((held) => navigator.locks.request(lock, () => new Promise(() => held())).catch(held)),
});

/**
 * In the page: starts a worker when it is first called, and again when it has died. A call that it dies in is made
 * once more. `prepare(call)` readies each new worker. Workers report bad input as a value: whatever they throw is fatal.
 * Its `rest()` ends the worker, unless a call is under way.
 */
export function supervised(script, offered, prepare) {
  let [current, busy] = [null, 0];

  function start() {
    const worker = new Worker(new URL(script, import.meta.url), { type: "module" });
    const call = connect(worker, offered);
    const life = { call, end: (error) => (current === life && (current = null), worker.terminate(), call.close(error)) };
    worker.onerror = ({ message }) => life.end(message ? new Error(message) : new DOMException(script, "NetworkError"));
    const lock = `kunugi worker ${Math.random()}`;
    if (navigator.locks) {
      call("hold", lock).then(() => navigator.locks.request(lock, () => life.end(new Error("The browser ended it.")))).catch(() => {});
    }
    life.ready = prepare(call);
    return life;
  }

  async function attempt(name, args) {
    const life = (current ??= start());
    busy += 1;
    try {
      await life.ready;
      return name && (await life.call(name, ...args));
    } catch (error) {
      life.end(error);
      throw error;
    } finally {
      busy -= 1;
    }
  }

  const rest = () => busy || current?.end(new Error("It was ended."));
  return Object.assign((name, ...args) => attempt(name, args).catch(() => attempt(name, args)), { rest });
}
