// Edits that are not saved yet, kept in the browser. Kunugi's address changes at each start, but not its origin.

import { api } from "../common/api.js";
import { notify } from "../common/dom.js";

function attempt(action) {
  try {
    return action() ?? true;
  } catch {
    return false; // the browser's storage is full or turned off
  }
}

export class PendingEdits {
  constructor(folder) {
    this.prefix = `kunugi-labels ${JSON.stringify(folder)} `;
  }

  /** A function that keeps a tree's request, or with null forgets it, and says whether that worked. */
  of = (tree) => (request) => attempt(() =>
    (request ? localStorage.setItem(this.prefix + tree, JSON.stringify(request)) : localStorage.removeItem(this.prefix + tree)));

  /** Saves what an earlier page could not, and returns whether there was any. */
  async save() {
    const keys = (attempt(() => Object.keys(localStorage)) || []).filter((key) => key.startsWith(this.prefix));
    const faults = [];
    for (const key of keys) {
      const error = await api("PUT", "labels", JSON.parse(localStorage.getItem(key))).then(() => null, (error) => error);
      if (error) faults.push(error.status === 409 ? "The labels have changed since." : error.message);
      if (!error || error.status === 409) localStorage.removeItem(key);
    }
    if (faults.length) notify(`Edits from your last visit could not be saved. ${faults[0]}`, { error: true });
    else if (keys.length) notify("The edits that were waiting from your last visit are saved now.");
    return keys.length > 0;
  }
}
