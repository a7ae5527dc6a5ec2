// The labels of one tree's photos while they are edited: undo, and saving after every change.
//
// A step holds the labels of all the photos, since an edit in one propagates to the others. It inherits from the
// step before it (as its prototype) the photos that it did not change, so a propagation that arrives late reaches
// the steps that have followed. A photo's state is replaced, never changed.

import { api, oneAtATime } from "../common/api.js";
import { complain, notify, plural, spoken } from "../common/dom.js";

const RETRY_MS = 3000;
const inTurn = oneAtATime(); // a photo is fetched only after the saves that may propose labels in it
const drafts = new Map(); // by tree; kept, so that undo still works after a visit to another

export const unsaved = () => [...drafts.values()].some((draft) => draft.unsaved);
export const failure = () => [...drafts.values()].find((draft) => draft.failure)?.failure;

/** `pending` keeps what is not saved yet, for a page that is opened later. */
export async function openDraft({ number, tree }, pending, onchange) {
  if (!drafts.has(tree)) drafts.set(tree, new Draft(pending.of(tree), onchange));
  const draft = drafts.get(tree);
  await inTurn(async () => {
    const stored = await api("GET", `photos/${number}`);
    if (!draft.unsaved) draft.adopt(stored);
  });
  return draft;
}

class Draft {
  number = null; // of the open photo
  past = [];
  future = [];
  notPlaced = {}; // by piece, why its last edit could not be reprojected
  #step; // { photos, number: the photo that was edited, fresh: whether the edit has yet to propagate }
  #queue = []; // steps to save, in order
  #stored = {}; // by photo, the `state` and the `version` on the disk
  #timer;

  constructor(keep, onchange) {
    Object.assign(this, { keep, onchange });
  }

  adopt({ photos, faults }) {
    this.faults = faults;
    if (Object.entries(photos).every(([number, { version }]) => version === this.#stored[number]?.version)) return;
    Object.assign(this.#stored, photos);
    this.#step = { photos: Object.fromEntries(Object.entries(this.#stored).map(([number, { state }]) => [number, state])) };
    Object.assign(this, { past: [], future: [] });
  }

  get unsaved() {
    return this.#queue.length > 0;
  }

  /** Resolves once every change so far has been tried. */
  settled = () => inTurn(() => {});

  /** Pairs of a photo's number and its state. */
  get photos() {
    return Object.keys(this.#stored).map((number) => [Number(number), this.#step.photos[number]]);
  }

  get state() {
    return this.#step.photos[this.number];
  }

  /** The pieces of the tree's other photos by id, each `checked` if it is in any. */
  get elsewhere() {
    const labels = this.photos.filter(([number]) => number !== this.number)
      .flatMap(([, { labels, confirmed }]) => labels.map((label) => ({ ...label, checked: confirmed || label.source !== "model" })));
    return new Map(labels.sort((a, b) => a.checked - b.checked).map((label) => [label.id, label]));
  }

  label = (id) => this.state.labels.find((label) => label.id === id);
  checked = (label) => this.state.confirmed || label.source !== "model";

  /** An id that no photo of this tree uses, or has used. */
  spareId(kind) {
    if (kind === "trunk") return kind;
    const used = this.photos.flatMap(([, { labels, rejected }]) => [...rejected, ...labels.flatMap(({ id, on }) => [id, ...on])]);
    const taken = new Set(used.map(spoken));
    let number = 1;
    while (taken.has(spoken(kind + number))) number += 1;
    return kind + number;
  }

  change(part) {
    const photos = Object.assign(Object.create(this.#step.photos), { [this.number]: { ...this.state, ...part } });
    this.past.push(this.#step);
    this.future = [];
    this.#become({ photos, number: this.number, fresh: true });
  }

  /** Stores the user's version of a label. `id` is the one that it had, if that changes. */
  put(label, id = label.id) {
    const mine = { ...label, source: "user" };
    const follow = (other) => ({ ...other, on: [...new Set(other.on.map((support) => (support === id ? label.id : support)))] });
    const { labels, rejected } = this.state;
    this.change({
      labels: this.label(id) ? labels.map((other) => (other.id === id ? mine : follow(other))) : [...labels, mine],
      rejected: [...new Set([...rejected, id])].filter((other) => other !== label.id),
    });
  }

  /** The piece is not proposed in this photo again. It still holds others, as long as any photo shows it. */
  remove(id) {
    this.change({ labels: this.state.labels.filter((label) => label.id !== id), rejected: [...this.state.rejected, id] });
  }

  /** What is left no longer stands for the whole of a game's tree. */
  removeUnchecked() {
    this.change({ labels: this.state.labels.filter(this.checked), game: null });
  }

  /** These two return the photo in which the edit was made. */
  undo() {
    const { number } = this.#step;
    return this.#travel(this.past, this.future) ? number : this.number;
  }

  redo() {
    return this.#travel(this.future, this.past) ? this.#step.number : this.number;
  }

  #travel(from, to) {
    if (!from.length) return false;
    to.push(this.#step);
    this.#become(from.pop());
    return true;
  }

  #become(step) {
    this.#step = step;
    this.#queue.push(step);
    this.notPlaced = {};
    this.#changed();
    this.#save();
  }

  #changed() {
    this.kept = this.keep(this.unsaved ? this.#request(this.#step) : null);
    this.onchange(this);
  }

  /** What makes the disk agree with a step, or null if it does. */
  #request({ photos, number, fresh }) {
    const changed = Object.entries(this.#stored).filter(([at, { state }]) => state !== photos[at])
      .map(([at, { version }]) => [at, { version, state: photos[at] }]);
    return changed.length ? { photos: Object.fromEntries(changed), edited: fresh ? number : null } : null;
  }

  #save() {
    clearTimeout(this.#timer);
    inTurn(async () => {
      if (!this.unsaved) return;
      const [step] = this.#queue;
      try {
        const request = this.#request(step);
        if (request) this.#saved(step, await api("PUT", "labels", request));
        this.#queue.shift();
        this.failure = null;
      } catch (error) {
        await this.#failed(error);
      }
      this.#changed();
    });
  }

  #saved(step, { photos, faults, updated, proposed, not_placed: notPlaced, unconfirmed }) {
    for (const [number, { state }] of Object.entries(photos)) step.photos[number] = state;
    Object.assign(this.#stored, photos);
    Object.assign(this, { faults, notPlaced });
    step.fresh = false;
    const news = [
      updated && `Changed in ${plural(updated, "other photo")} of this tree too.`,
      proposed && `Proposed in ${plural(proposed, "other photo")} of this tree.`,
      unconfirmed.length && `No longer confirmed, until the supports are possible again: ${unconfirmed.join(", ")}.`,
    ].filter(Boolean);
    if (news.length) notify(news.join(" "), { error: unconfirmed.length > 0 });
  }

  async #failed(error) {
    const stored = error.status === 409 && await api("GET", `photos/${this.number}`).catch(() => null);
    if (stored) {
      complain(error);
      [this.#queue, this.#stored, this.failure] = [[], {}, null];
      return this.adopt(stored);
    }
    this.#queue = [this.#step];
    this.failure = `Your last edits are not saved. ${error.message} ${this.kept
      ? "They wait in this browser, and are saved when you open Kunugi's page on this port again."
      : "They are lost if you close this page."}`;
    if (error.status !== 403) this.#timer = setTimeout(() => this.#save(), RETRY_MS);
  }
}
