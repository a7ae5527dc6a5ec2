// One game as the page knows it: the server's latest word, and the files still on their way there.

import { api, oneAtATime } from "../common/api.js";
import { complain, notify, spoken } from "../common/dom.js";

const tables = new Map(); // uploads go on while the player looks at another screen
let setup;

export async function openTable(id) {
  setup ??= await api("GET", "setup");
  if (!tables.has(id)) tables.set(id, new Table(await api("GET", `games/${encodeURIComponent(id)}`)));
  else tables.get(id).refresh();
  tables.get(id).readIfNeeded();
  return tables.get(id);
}

addEventListener("beforeunload", (event) => {
  if ([...tables.values()].some((table) => table.sending)) event.preventDefault();
});

class Table {
  setup = setup;
  uploads = []; // { file, error, canRetry }
  reading = false;
  onchange = () => {};
  #edits = oneAtATime();
  #files = oneAtATime();

  constructor(game) {
    this.game = game;
    this.path = `games/${game.id}`;
  }

  link = (step) => `#${this.game.id}/${step}`;
  piece = (id) => this.game.pieces.find((piece) => piece.id === id);
  photoAddress = (photo) => `api/${this.path}/photos/${photo.id}`;

  get sending() {
    return this.uploads.some((upload) => !upload.error);
  }

  get busy() {
    return this.sending || this.reading;
  }

  #accept(game) {
    if (game.revision <= this.game.revision) return;
    this.game = game;
    this.onchange();
  }

  /** Sends a change once those before it are done. Resolves to the game, or to null when it failed. */
  #change(method, path, body) {
    return this.#edits(async () => {
      try {
        const game = await api(method, this.path + path, body?.());
        this.#accept(game);
        return game;
      } catch (error) {
        complain(error);
        if (error.status === 409) await this.refresh();
        return null;
      }
    });
  }

  refresh() {
    // Without an answer the page keeps what it has; the player's next change reports the fault.
    return api("GET", this.path).then((game) => this.#accept(game), () => {});
  }

  /** Picks up what was changed on another screen, so that the laptop can follow the phone. */
  async follow() {
    const revision = await api("GET", `${this.path}/revision`).catch((error) => {
      if (error.status === 404) location.replace("#");
    });
    if (revision > this.game.revision) await this.refresh();
  }

  async resume() {
    for (const upload of this.uploads.filter((each) => each.canRetry)) this.retry(upload);
    await this.refresh();
    this.readIfNeeded();
  }

  settle = (settings) => this.#change("PATCH", "", () => settings);

  edit = (edit) => this.#change("POST", "/edits", () => ({ tree_revision: this.game.tree_revision, edit }));

  async travel(op) {
    const change = this.game[op];
    if (change && (await this.edit({ op }))) notify(`${op === "undo" ? "Undone" : "Redone"}: ${spoken(change)}`);
  }

  async enterByHand() {
    if (this.game.result || (await this.edit({ op: "clear" }))) location.hash = this.link("fix");
  }

  async removePhoto(photo) {
    await this.#change("DELETE", `/photos/${photo.id}`);
    this.readIfNeeded();
  }

  upload(files) {
    for (const file of files) {
      const upload = { file };
      this.uploads.push(upload);
      this.retry(upload);
    }
  }

  retry(upload) {
    Object.assign(upload, { error: null, canRetry: false });
    this.onchange();
    this.#files(async () => {
      try {
        const { file } = upload;
        // Asked first, because a browser that is refused in mid-upload reports a lost connection.
        const query = new URLSearchParams({ name: file.name, size: file.size });
        await api("GET", `${this.path}/room?${query}`);
        const game = await api("PUT", `${this.path}/files?${new URLSearchParams({ name: file.name })}`, file);
        this.uploads = this.uploads.filter((each) => each !== upload);
        this.#accept(game);
      } catch (error) {
        Object.assign(upload, { error: error.message, canRetry: error.status === 0 });
      }
      this.readIfNeeded();
      this.onchange();
    });
  }

  dismiss(upload) {
    this.uploads = this.uploads.filter((each) => each !== upload);
    this.onchange();
  }

  /** New photos are read without asking, unless that would replace the player's corrections. */
  readIfNeeded() {
    if (this.game.unread && !this.game.corrected && !this.busy) this.read(false);
  }

  async read(replace) {
    this.reading = true;
    this.onchange();
    try {
      this.#accept(await api("POST", `${this.path}/reading`, { replace }));
      this.reading = false;
      this.readIfNeeded();
    } catch (error) {
      this.reading = false;
      complain(error);
    }
    this.onchange();
  }
}
