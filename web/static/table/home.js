// The list of stored games.

import { api } from "../common/api.js";
import { button, complain, confirmed, h } from "../common/dom.js";
import { icon } from "../common/icons.js";

export async function newGame() {
  try {
    location.hash = `#${(await api("POST", "games")).id}/cards`;
  } catch (error) {
    complain(error);
  }
}

/** Resolves to whether the game is gone. */
export async function deleteGame(game) {
  if (!(await confirmed(`Delete “${game.name}” and its photos? This cannot be undone.`, "Delete"))) return false;
  return api("DELETE", `games/${game.id}`).then(() => true, complain);
}

function gameRow(game) {
  const when = game.created && new Date(game.created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const row = h("li", { class: "panel row" },
    h("a", { class: "row grow", href: game.problem ? null : `#${game.id}/${game.step}` },
      h("span", { class: game.total == null ? "total small open" : "total small" }, h("b", {}, game.total ?? "–")),
      h("span", { class: "grow" }, h("b", {}, game.name),
        h("div", { class: "soft" }, game.problem ?? `${game.rank ?? "Not scored yet"} · ${when}`))),
    button({
      class: "plain", "aria-label": `Delete ${game.name}`,
      onclick: async () => (await deleteGame(game)) && row.remove(),
    }, icon("bin")));
  return row;
}

export const homeScreen = (games) =>
  h("main", { class: "home stack" },
    h("header", { class: "welcome stack" },
      h("img", { src: "static/common/icon.svg", alt: "", width: 72, height: 72 }),
      h("h1", {}, "Kunugi"),
      h("p", {}, "Pick your cards, walk around the tree with your camera, and get your score.")),
    games.length > 0 && [h("h2", {}, "Your games"), h("ul", { class: "stack games" }, games.map(gameRow))],
    h("div", { class: "actions" }, button({ class: "primary grow", onclick: newGame }, icon("plus"), "Score a new game")));
