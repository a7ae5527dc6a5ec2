// IndexedDB, with promises.

/** Returns `transact(mode, act)`, which runs `act` on this database's files, and resolves to its result once that is stored. */
export function objectStore(name) {
  let database = null;
  return async (mode, act) => {
    database ??= new Promise((resolve, reject) => Object.assign(indexedDB.open(name, 1), {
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
  };
}
