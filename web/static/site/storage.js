// Keeps Python's folder of games in IndexedDB. Python borrows the folder for each request, so tabs take turns, and
// a request's changes are stored all together or not at all. The folder holds only what that request reads.

import { oneAtATime } from "../common/api.js";
import { free } from "../common/buffers.js";
import { objectStore } from "../common/database.js";

export const GAME_FILE = "game.json";
const BULKY = /^(photo|small|prediction)-/;
const IO_ERROR = 29; // Emscripten's EIO

/** The files' keys are `[game, name, version]`. */
export const transact = objectStore("kunugi-games");

export function gamesFolder(FS, root) {
  const lent = new Map(); // by path: the `key` of each file in the folder, and its `state` as it was lent
  const inTurn = oneAtATime();
  let keys, missed, release;

  const pathOf = ([game, name]) => `${root}/${game}/${name}`;
  const within = (folder) => FS.readdir(folder).filter((name) => !/^\.\.?$/.test(name));
  const files = () => within(root).flatMap((game) => within(`${root}/${game}`).map((name) => [game, name]));
  const nodeOf = (file) => FS.lookupPath(pathOf(file)).node;
  const stateOf = (file) => (({ ino, mtime, size }) => `${ino} ${+mtime} ${size}`)(FS.stat(pathOf(file)));
  const isUntouched = (file) => lent.get(pathOf(file))?.state === stateOf(file);
  const kindOf = ([game, name]) => `${game} ${name.match(BULKY)[1]}`;

  function clear() {
    for (const file of files()) {
      if (nodeOf(file).usedBytes) free(nodeOf(file).contents);
      FS.unlink(pathOf(file));
    }
    for (const game of within(root)) FS.rmdir(`${root}/${game}`);
    lent.clear();
  }

  /** A bulky file is an empty stand-in until a request has tried to read it. From the second miss on, all of its kind come with it. */
  async function load() {
    const isWanted = (key) => !BULKY.test(key[1]) || missed.includes(key) || missed.slice(1).some((other) => kindOf(other) === kindOf(key));
    clear();
    for (const [key, request] of await transact("readonly", (store) => keys.map((key) => [key, isWanted(key) && store.get(key)]))) {
      FS.mkdirTree(`${root}/${key[0]}`);
      FS.writeFile(pathOf(key), request ? request.result : "", { canOwn: true });
      const node = nodeOf(key);
      node.mtime = 0; // so that any write shows
      if (!request) node.stream_ops = { ...node.stream_ops, read: () => miss(key) };
      lent.set(pathOf(key), { key, state: stateOf(key) });
    }
  }

  function miss(key) {
    missed.push(key);
    throw new FS.ErrnoError(IO_ERROR);
  }

  async function find(address) {
    const named = [...new Set(address.match(/\b[0-9a-f]{12}\b/g))];
    const ranges = address.startsWith("standings") ? [null] : named.map((game) => IDBKeyRange.bound([game], [game, []]));
    const found = await transact("readonly", (store) => ranges.map((range) => store.getAllKeys(range)));
    keys = found.flatMap(({ result }) => result).filter(([game, name]) => name === GAME_FILE || named.includes(game));
    missed = [];
  }

  async function save() {
    const now = files().filter(([game, name]) => !game.startsWith(".") && !name.startsWith("."));
    const written = now.filter((file) => !isUntouched(file));
    const untouched = new Set(now.filter(isUntouched).map(pathOf));
    const stale = [...lent].filter(([path]) => !untouched.has(path));
    if (!written.length && !stale.length) return;
    await transact("readwrite", (store) => {
      for (const [, { key }] of stale) store.delete(key);
      for (const file of written) {
        const content = FS.readFile(pathOf(file));
        store.put(content, [...file, Math.random()]);
        free(content);
      }
    });
  }

  const failure = (work) => work.then(() => "", (error) => error.name);

  /** Those that wait resolve to the name of what went wrong, or to "". `giveBack` must follow every `borrow`. */
  return {
    /** Lends the games whose ids are in `address`. The standings get every game, without its other files. */
    async borrow(address) {
      release = await new Promise((granted) => inTurn(() => {
        const hold = () => new Promise(granted);
        return navigator.locks?.request("kunugi games", hold).catch(hold) ?? hold();
      }));
      return failure(find(address));
    },
    /** Puts the stored files into the folder, in place of all that it holds. */
    fill: () => failure(load()),
    /** How many reads have met a stand-in. A request that raises this count is to be made again, after `fill`. */
    misses: () => missed.length,
    giveBack: (keep) => failure(keep ? save() : Promise.resolve()).finally(clear).finally(release),
  };
}
