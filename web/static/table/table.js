// One game as the page knows it: the server's last answer, with the unanswered changes applied.

import { api, connection, contentOf, showPicture } from "../common/api.js";
import { complain, confirmed, notify, spoken } from "../common/dom.js";
import { answered, ifPossible, queue, newId, outbox, post } from "./outbox.js";
import { betweenTaps } from "./taps.js";

export const POLL_PATIENCE = 10; // seconds

const tables = new Map();
let setup;

// Undo takes back this screen's own changes.
const SCREEN = (await ifPossible(() => (sessionStorage["kunugi-screen"] ??= newId()))) ?? newId();

export const loadSetup = async () => (setup ??= await api("GET", "setup"));

export async function openTable(id) {
  await loadSetup();
  const isNew = queue.some(({ game, method }) => game === id && method === "PUT");
  if (tables.has(id)) tables.get(id).follow();
  else tables.set(id, new Table(isNew ? { ...setup.blank, id } : await api("GET", `games/${encodeURIComponent(id)}`)));
  tables.get(id).readIfNeeded();
  return tables.get(id);
}

/** `onchange` is called when any game's queue changes. */
export function watchOutbox(onchange) {
  outbox.onchange = (entry, answer, error) => {
    const table = tables.get(entry.game);
    if (error) notify(error.status === 404 ? `Not saved: ${entry.what}. ${error.message}` : error.message, { error: true });
    if (error) table?.follow();
    table?.accept(answer);
    onchange();
  };
}

/** The game as it will be once `entry` has arrived, as far as that takes no scoring. */
function withPending(game, { method, path, body }) {
  const [, photo, action] = path?.match(/^\/photos\/(\w+)\/(.*)/) ?? [];
  if (action === "remove") return { ...game, photos: game.photos.map((one) => (one.id === photo ? { ...one, leaving: true } : one)) };
  if (body?.edit?.op === "confirm") return { ...game, said: { ...game.said, ...body.edit.verdicts } };
  if (method !== "PATCH") return game;
  const ticked = (field) => [...new Set([...game[field], ...Object.keys(body[field] ?? {})])].filter((id) => body[field]?.[id] ?? true);
  return {
    ...game, name: body.name || game.name, typed_name: body.name ?? game.typed_name, cards: ticked("cards"), house_rules: ticked("house_rules"),
    left: { ...game.left, ...body.left }, leftovers_asked: game.leftovers_asked || body.leftovers_asked,
    seats: game.seats.map((seat, index) => ({ ...seat, ...body.seats?.[index] })),
  };
}

class Table {
  setup = setup;
  reading = false;
  paused = false; // while set, new photos are not read by themselves
  onchange = () => {};
  #known;
  #failedAt = null; // the revision that could not be read, and is not tried again unasked
  #removed = null; // the photo that Undo would put back

  constructor(game) {
    this.path = `games/${game.id}`;
    this.#known = game;
    this.game = this.queue.reduce(withPending, game);
  }

  link = (step) => `#${this.game.id}/${step}`;
  piece = (id) => this.game.pieces.find((piece) => piece.id === id);
  show = (element, photo, small) => showPicture(element, `${this.path}/photos/${photo.id}${small ? "?small=1" : ""}`);

  get queue() {
    return queue.filter(({ game }) => game === this.#known.id);
  }

  get uploads() {
    return this.queue.filter(({ name }) => name);
  }

  get sending() {
    return this.uploads.some((upload) => !upload.error);
  }

  get busy() {
    return (this.sending && !connection.problem) || this.reading;
  }

  /** The leftovers are asked for once, before the first score from photos that leaves anything to check. */
  get wantsLeftovers() {
    const { leftovers_asked: asked, left, photos, unread, tally } = this.game;
    return !asked && !Object.keys(left).length && (this.sending || (photos.length > 0 && (unread || !tally?.settled)));
  }

  accept(game) {
    betweenTaps(() => {
      if (game?.revision > this.#known.revision) this.#known = game;
      this.game = this.queue.reduce(withPending, this.#known);
      this.readIfNeeded();
      this.onchange();
    });
  }

  /** Picks up what was changed on another screen. Without an answer, the bar at the top says so. */
  async follow() {
    if (this.queue.some(({ method }) => method === "PUT")) return;
    try {
      const revision = await api("GET", `${this.path}/revision`, null, POLL_PATIENCE);
      if (revision > this.#known.revision) this.accept(await api("GET", this.path));
      else this.readIfNeeded();
    } catch (error) {
      if (error.status !== 404) return;
      tables.delete(this.game.id);
      if (!location.hash.startsWith(`#${this.game.id}`)) return;
      notify(`“${this.game.name}” has been deleted.`);
      location.replace("#");
    }
  }

  sent = () => answered(this.queue);

  /** Resolves to the game, or to null when the change was refused. */
  #change = (what, method, path, body, topic) => post({ game: this.game.id, what, method, path, body, topic });

  /** By this Kunugi refuses a change that would overwrite one from another screen, which this one does not show yet. */
  get #sender() {
    return { screen: SCREEN, seen: this.game.revision };
  }

  /** Sends only what the player touched. */
  setUp = (what, settings, topic) => this.#change(what, "PATCH", "", { ...settings, ...this.#sender }, topic);

  edit(edit, overrule) {
    this.#removed = null;
    return this.#change("a change to the score", "POST", "/edits", { edit, ...this.#sender, reading: this.game.reading, overrule });
  }

  get isMoving() {
    return this.queue.some(({ path }) => path === "/play");
  }

  /** A move of play. It is chosen by what the screen shows, so none is taken until the last is answered. */
  async move(move, piece) {
    if (!this.isMoving) return this.#change("a move", "POST", "/play", { move, piece, ...this.#sender, reading: this.game.reading });
    notify("The last move is still being saved. Try again in a moment.");
    return null;
  }

  get #ownChange() {
    return this.#removed ? "removed a photo" : this.game.undo[SCREEN] ?? this.game.undo[""];
  }

  /** What Undo or Redo would change, in words. */
  next = (op) => (op === "undo" ? this.#ownChange ?? this.game.last : this.game.redo);

  async undoOrRedo(op) {
    const [change, revision] = [this.next(op), this.game.tree_revision];
    if (!change) return;
    const isOthers = op === "undo" && !this.#ownChange;
    if (isOthers && !(await confirmed(`The last change was made on another screen: ${spoken(change)}. Undo it?`, "Undo it"))) return;
    const done = await (op === "undo" && this.#removed ? this.putBack(this.#removed) : this.edit({ op }, isOthers ? revision : null));
    if (done) notify(`${op === "undo" ? "Undone" : "Redone"}: ${spoken(change)}`);
  }

  async enterByHand() {
    if (this.game.pieces.length || (await this.edit({ op: "clear" }))) location.hash = this.link("fix");
  }

  removePhoto(photo) {
    this.#removed = photo;
    return this.#change("the removal of a photo", "POST", `/photos/${photo.id}/remove`);
  }

  putBack(photo) {
    this.#removed = null;
    return this.#change("a photo to put back", "POST", `/photos/${photo.id}/put-back`);
  }

  discard(photo) {
    this.#removed = null;
    return this.#change("the deletion of a photo", "DELETE", `/photos/${photo.id}`);
  }

  movePhoto = (photo, to) => this.#change("the move of a photo", "POST", `/photos/${photo.id}/move/${to}`);

  upload(files) {
    for (const file of files) post({ game: this.game.id, what: file.name, name: file.name }, file);
  }

  /** Photos are read without asking once they have all arrived. */
  readIfNeeded() {
    const isQuiet = !this.busy && !this.paused && !connection.problem && !this.queue.some(({ error }) => !error);
    if (this.game.unread && isQuiet && this.#failedAt !== this.game.revision) this.read(false);
  }

  /** A game from the command line or from an earlier Kunugi comes without what the detector saw in its photos. */
  async #lookAgain() {
    for (const photo of await api("GET", `${this.path}/unseen`)) {
      await api("PUT", `${this.path}/files?name=${photo}.jpg&photo=${photo}`, await contentOf(`${this.path}/photos/${photo}`));
    }
  }

  /** `replace` lets the photos' tree take the place of one that the players made. */
  async read(replace) {
    this.reading = true;
    this.accept();
    const ask = () => api("POST", `${this.path}/reading`, { replace });
    const game = await ask().catch((error) => (error.status === 428 ? this.#lookAgain().then(ask) : Promise.reject(error))).catch((error) => {
      if (!error.undelivered) this.#failedAt = this.game.revision;
      if (replace || !error.undelivered) complain(error);
    });
    betweenTaps(() => ((this.reading = false), this.accept(game)));
  }
}
