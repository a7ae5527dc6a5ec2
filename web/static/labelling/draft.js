// One photo's labels while they are edited: undo, and saving after every change.

import { api, oneAtATime } from "../common/api.js";
import { complain, notify, plural, spoken } from "../common/dom.js";

const RETRY_MS = 3000;
const inTurn = oneAtATime(); // a photo is fetched only after the saves that may propose labels in it
const drafts = new Map(); // kept, so that undo still works after a visit to another photo

export const unsaved = () => [...drafts.values()].some((draft) => draft.unsaved);

export async function openDraft(number, onchange) {
  const stored = await inTurn(() => api("GET", `photos/${number}`));
  if (!drafts.has(number)) drafts.set(number, new Draft(number, onchange));
  const draft = drafts.get(number);
  if (!draft.unsaved) draft.adopt(stored);
  return draft;
}

class Draft {
  past = [];
  future = [];

  constructor(number, onchange) {
    Object.assign(this, { number, onchange });
  }

  /** `state` is `{ labels, confirmed }`, and is replaced, never changed. */
  adopt({ labels, confirmed, version, elsewhere, rejected }) {
    Object.assign(this, { elsewhere, rejected });
    if (version === this.version) return;
    const state = { labels, confirmed };
    Object.assign(this, { state, saved: state, version, past: [], future: [] });
  }

  get unsaved() {
    return this.state !== this.saved;
  }

  label = (id) => this.state.labels.find((label) => label.id === id);

  /** An id that no photo of this tree uses, or has used. */
  spareId(kind) {
    if (kind === "trunk") return kind;
    const taken = new Set([...this.state.labels.map(({ id }) => id), ...Object.keys(this.elsewhere), ...this.rejected].map(spoken));
    let number = 1;
    while (taken.has(spoken(kind + number))) number += 1;
    return kind + number;
  }

  change(part) {
    this.past.push(this.state);
    this.future = [];
    this.#become({ ...this.state, ...part });
  }

  /** Stores the user's version of a label. `id` is the one that it had, if that changes. */
  put(label, id = label.id) {
    const mine = { ...label, source: "user" };
    const follow = (other) => ({ ...other, on: other.on.map((support) => (support === id ? label.id : support)) });
    const { labels } = this.state;
    this.change({ labels: this.label(id) ? labels.map((other) => (other.id === id ? mine : follow(other))) : [...labels, mine] });
  }

  remove(...ids) {
    const others = this.state.labels.filter((label) => !ids.includes(label.id));
    this.change({ labels: others.map((label) => ({ ...label, on: label.on.filter((support) => !ids.includes(support)) })) });
  }

  confirm() {
    this.change({ confirmed: true, labels: this.state.labels.map((label) => ({ ...label, source: "user" })) });
  }

  undo = () => this.#travel(this.past, this.future);
  redo = () => this.#travel(this.future, this.past);

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.state);
    this.#become(from.pop());
  }

  #become(state) {
    this.state = state;
    this.onchange(this);
    this.#save();
  }

  #save() {
    inTurn(async () => {
      const { state } = this;
      if (state === this.saved) return;
      try {
        const stored = await api("PUT", `photos/${this.number}`, { ...state, version: this.version });
        Object.assign(this, { saved: state, version: stored.version, failed: false });
        this.adopt(stored);
        if (stored.proposed_in) notify(`Proposed in ${plural(stored.proposed_in, "other photo")} of this tree.`);
      } catch (error) {
        if (!this.failed) complain(error);
        this.failed = error.status !== 409;
        if (!this.failed) this.adopt(await api("GET", `photos/${this.number}`));
        else if (error.status === 0) setTimeout(() => this.#save(), RETRY_MS);
      }
      this.onchange(this);
    });
  }
}
