// Keeps Python's folder of games in IndexedDB. Python borrows the folder for each request, so tabs take turns, and
// a request's changes are stored all together or not at all. Only the games that it names are held in memory whole.

import { oneAtATime } from "../common/api.js";

const GAME_FILE = "game.json"; // all that the list of games needs

let database = null;

/** Runs `act` on the files, whose keys are `[game, name, version]`, and resolves to its result once that is stored. */
async function transact(mode, act) {
  database ??= new Promise((resolve, reject) => Object.assign(indexedDB.open("kunugi-games", 1), {
    onupgradeneeded: ({ target }) => target.result.createObjectStore("files"),
    onsuccess: ({ target }) => resolve(target.result),
    onerror: ({ target }) => reject(target.error),
  }));
  try {
    const transaction = (await database).transaction("files", mode, { durability: "strict" });
    return await new Promise((resolve, reject) => {
      transaction.onabort = () => reject(transaction.error ?? new Error("The browser gave up."));
      try {
        const result = act(transaction.objectStore("files"));
        transaction.oncomplete = () => resolve(result);
      } catch (error) {
        reject(error);
        transaction.abort();
      }
    });
  } catch (error) {
    database = null; // a browser closes it when the phone sleeps
    throw error;
  }
}

export function gamesFolder(FS, root) {
  const copies = new Map(); // by path: the `key` of each file in memory, and its `state` when it last matched that key
  const inTurn = oneAtATime();
  let release;

  const pathOf = ([game, name]) => `${root}/${game}/${name}`;
  const within = (folder) => FS.readdir(folder).filter((name) => !name.startsWith("."));
  const files = () => within(root).flatMap((game) => within(`${root}/${game}`).map((name) => [game, name]));
  const stateOf = (path) => (({ ino, mtime, size }) => `${ino} ${+mtime} ${size}`)(FS.stat(path));
  const isUntouched = (path) => copies.get(path)?.state === stateOf(path);

  async function load(request) {
    const keys = (await transact("readonly", (store) => store.getAllKeys())).result;
    const stored = new Map(keys.map((key) => [pathOf(key), key]));
    const isNeeded = ([game, name]) => name === GAME_FILE || request.includes(game);
    const present = new Set();
    for (const file of files()) {
      const path = pathOf(file);
      if (isNeeded(file) && isUntouched(path) && copies.get(path).key[2] === stored.get(path)?.[2]) present.add(path);
      else FS.unlink(path);
    }
    for (const path of copies.keys()) if (!present.has(path)) copies.delete(path);
    const lacking = keys.filter((key) => isNeeded(key) && !present.has(pathOf(key)));
    for (const [key, { result }] of await transact("readonly", (store) => lacking.map((key) => [key, store.get(key)]))) {
      FS.mkdirTree(`${root}/${key[0]}`);
      FS.writeFile(pathOf(key), result, { canOwn: true });
      copies.set(pathOf(key), { key, state: stateOf(pathOf(key)) });
    }
  }

  async function save() {
    const now = files();
    const written = now.filter((file) => !isUntouched(pathOf(file))).map((file) => [...file, Math.random()]);
    const paths = new Set(now.map(pathOf));
    const stale = [...copies].filter(([path]) => !paths.has(path) || !isUntouched(path));
    if (!written.length && !stale.length) return;
    await transact("readwrite", (store) => {
      for (const [, { key }] of stale) store.delete(key);
      for (const key of written) store.put(FS.readFile(pathOf(key)), key);
    });
    for (const key of written) copies.set(pathOf(key), { key, state: stateOf(pathOf(key)) });
  }

  const failure = (work) => work.then(() => "", (error) => error.name);

  /** Both resolve to the name of what went wrong, or to "". `giveBack` must follow every `borrow`. */
  return {
    async borrow(request) {
      release = await new Promise((granted) => inTurn(() => {
        const hold = () => new Promise(granted);
        return navigator.locks?.request("kunugi games", hold).catch(hold) ?? hold();
      }));
      return failure(load(request));
    },
    giveBack: (keep) => failure(keep ? save() : Promise.resolve()).finally(release),
  };
}
