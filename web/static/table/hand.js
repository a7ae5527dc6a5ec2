// A player's own cards, which the page holds only while that player has the phone.

import { api } from "../common/api.js";
import { button, complain, fill, h, plural } from "../common/dom.js";

export function cardPanel(table, id) {
  const { name, conditions } = table.setup.cards.find((card) => card.id === id);
  return h("section", { class: "panel choice dealt" }, h("h2", {}, name),
    h("ul", {}, conditions.map(({ text, worth }) => h("li", {}, text, h("span", { class: "points" }, plural(worth, "pt"))))));
}

export function showHand(table, player, name) {
  const content = h("div", { class: "stack" });
  const dialog = h("dialog", { class: "hand", "aria-label": `${name}'s cards` }, content);
  const close = () => dialog.close();

  async function show() {
    const cards = await api("GET", `${table.path}/hand?player=${player}`).catch(complain);
    if (cards) fill(content, cards.map((id) => cardPanel(table, id)), button({ class: "primary", "data-key": "hide", onclick: close }, "Hide my cards"));
  }

  fill(content, h("h2", {}, `Pass the phone to ${name}`),
    h("div", { class: "row end" }, button({ onclick: close }, "Cancel"), button({ class: "primary", onclick: show }, "Show my cards")));
  document.addEventListener("visibilitychange", close);
  dialog.addEventListener("close", () => (dialog.remove(), document.removeEventListener("visibilitychange", close)));
  document.body.append(dialog);
  dialog.showModal();
}
