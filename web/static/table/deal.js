// Before a game is played: who plays, and how.

import { button, fill, h } from "../common/dom.js";
import { playerNames } from "./fields.js";

export function dealForm(table) {
  const names = playerNames(table, "Who is playing?");
  const counts = h("div", { class: "picks", role: "group", "aria-label": "Players" });
  const option = (title, text) => {
    const input = h("input", { type: "checkbox", role: "switch" });
    return { input, label: h("label", { class: "panel row" }, h("span", { class: "grow lines" }, h("b", {}, title), h("span", { class: "soft" }, text)), input) };
  };
  const first = option("Our first game", "Easy personal cards, and medium ones for the team.");
  const own = option("We draw our own tokens", "Kunugi keeps only the seasons and the acorns.");
  let players = 2;

  function update() {
    names.update();
    fill(counts, table.game.seats.map((_, seat) =>
      button({ "data-key": `players ${seat}`, "aria-pressed": players === seat + 1, onclick: () => ((players = seat + 1), update()) }, seat ? `${seat + 1} players` : "Solo")));
    names.element.querySelectorAll("input").forEach((input, seat) => (input.hidden = seat >= players));
    first.label.hidden = players === 1;
  }

  const deal = () => table.move({ op: "start", players, first_game: first.input.checked, own_tokens: own.input.checked });
  const element = h("div", { class: "stack grow" }, h("h1", {}, "Play a game"), counts, names.element, first.label, own.label,
    h("div", { class: "actions" }, button({ class: "primary grow", onclick: deal }, "Deal the cards")));
  return { element, update };
}
