// The list of stored games.

import { api, showPicture } from "../common/api.js";
import { button, classes, complain, confirmed, fill, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { transport } from "../common/transport.js";
import { openSaved, saveAllGames } from "./game-files.js";
import { newId, post, queue } from "./outbox.js";
import { needsSaving } from "./reminder.js";
import { POLL_PATIENCE } from "./table.js";
import { betweenTaps } from "./taps.js";

function start(step) {
  const id = newId();
  post({ game: id, what: "the new game", method: "PUT", path: "" });
  location.hash = `#${id}/${step}`;
}

export const newGame = () => start("cards");

/** Resolves to whether the game is gone. */
export async function deleteGame(game) {
  if (!(await confirmed(`Delete “${game.name}” and its photos? This cannot be undone.`, "Delete"))) return false;
  return api("DELETE", `games/${game.id}`).then(() => true, complain);
}

/** A game's picture, name, standing and total, as every list shows them. */
export function gameSummary({ id, name, created, players, photo, tally, step, playing, problem }) {
  const when = created && new Date(created).toLocaleString([], { dateStyle: "medium" });
  const open = tally && (tally.range[0] < tally.range[1] ? `Not settled: ${tally.range.join(" to ")}` : "Not settled");
  const standing = problem ?? (tally ? (tally.settled ? tally.rank : open) : step === "play" ? playing ?? "Not dealt yet" : step === "cards" ? "Needs its cards" : "Not scored yet");
  return [
    h("span", { class: "cover" }, photo ? showPicture(h("img", { alt: "", loading: "lazy" }), `games/${id}/photos/${photo}?small=1`) : icon("trunk")),
    h("span", { class: "grow lines" }, h("b", {}, name),
      h("span", { class: classes("soft", !tally?.settled && "open") }, standing),
      h("span", { class: "soft" }, [players?.join(", "), when].filter(Boolean).join(" · "))),
    tally && h("span", { class: classes("total small", !tally.settled && "unsure") }, h("b", {}, tally.total, !tally.settled && "?")),
  ];
}

/** The stored games with what is still on its way to them, and without those in which nothing was done. */
function withPending(stored, blank) {
  const changesOf = (id) => queue.filter(({ game, method }) => game === id && method !== "PUT");
  const unborn = queue.filter(({ game, method }) => method === "PUT" && !stored.some(({ id }) => id === game));
  return [...unborn.reverse().map(({ game }) => ({ ...blank, id: game })), ...stored]
    .filter(({ id, empty }) => !empty || changesOf(id).length > 0)
    .map((game) => ({ ...game, empty: false, name: changesOf(game.id).findLast(({ body }) => body?.name)?.body.name ?? game.name }));
}

export function homeScreen(setup) {
  const { batch } = setup;
  const list = h("section", { class: "stack games" });
  const picker = h("input", {
    id: "saved-game", type: "file", hidden: true,
    onchange: ({ target }) => (target.files[0] && openSaved(target.files[0], setup).then(follow), (target.value = "")),
  });
  const guide = h("div", { class: "stack" });
  let [drawn, asked] = [null, 0];

  const row = (game) => h("li", { class: "panel row" },
    h("a", { class: "row grow", "data-key": game.id, href: game.step && `#${game.id}/${game.step}` }, gameSummary(game)),
    button({ class: "plain", "aria-label": `Delete ${game.name}`, onclick: async () => (await deleteGame(game)) && follow() }, icon("bin")));

  function saving(games) {
    const unsaved = games.filter(needsSaving).length;
    return h("div", { class: classes("stack", unsaved && "advice") },
      unsaved > 0 && `${unsaved === 1 ? "One game is" : `${unsaved} games are`} in no file yet. ${transport.risk()}`,
      button({ "data-key": "save", onclick: () => saveAllGames().then(follow) }, icon("keep"), "Save all games"));
  }

  async function follow() {
    const mine = ++asked;
    const stored = await api("GET", "games", null, drawn && POLL_PATIENCE).catch((error) => void (drawn || error.undelivered || complain(error)));
    if (!stored || (mine !== asked && drawn)) return;
    const games = withPending(stored, setup.blank);
    const state = JSON.stringify([games, games.map(needsSaving)]);
    if (state === drawn) return;
    drawn = state;
    const open = games.filter(({ tally }) => !tally?.settled).length;
    const heading = !batch ? "Your games" : open ? `${open} of ${games.length} still to finish` : "Every game is settled";
    const standings = games.some(({ tally }) => tally) && h("a", { class: "button", href: "#standings", "data-key": "standings" }, icon("standings"), "Standings");
    const rows = (batch ? games.reverse() : games).map(row);
    betweenTaps(() => {
      fill(list, rows.length > 0 && [h("div", { class: "row" }, h("h2", { class: "grow" }, heading), standings), !batch && saving(games), h("ul", { class: "stack" }, rows)]);
      fill(guide, transport.installGuide(rows.length > 0));
    });
  }

  follow();
  const element = h("main", { class: "home stack" },
    h("header", { class: "welcome stack" },
      h("img", { src: "static/common/icon.svg", alt: "", width: 72, height: 72 }),
      h("h1", {}, batch ?? "Kunugi"),
      h("p", {}, batch
        ? "Open each game to pick its cards, name its players and answer its checks. The table of scores follows."
        : "Pick your cards, walk around the tree with your camera, and get your score.")),
    list, guide,
    !batch && h("div", { class: "actions wrap", role: "group", "aria-label": "New game" },
      button({ class: "primary whole", onclick: newGame }, icon("camera"), "Score a finished tree"),
      button({ class: "grow", onclick: () => start("play") }, icon("trunk"), "Play a game"),
      button({ "aria-label": "Open a saved game", onclick: () => picker.click() }, icon("open"), "Open"), picker));
  return { element, follow };
}
