// Step 1: the five cards, the acorns, the house rules and the players.

import { fill, h, notify, plural } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { acornFields, playerNames } from "./fields.js";

export function cardsScreen(table) {
  const { cards, house_rules: rules, hand: handSize } = table.setup;
  const [acorns, players] = [acornFields(table), playerNames(table)];
  const next = h("div", { class: "actions" });

  function change({ target: { name, value, checked } }) {
    if (name === "cards" && checked && table.game.cards.length >= handSize) {
      notify("A game has five cards. Take one away first.");
      return update();
    }
    table.setUp(name === "cards" ? "the cards" : "the house rules", { [name]: { [value]: checked } });
  }

  const cardChoice = (card) => h("li", { class: "panel choice" },
    h("label", {},
      h("span", { class: "row" },
        h("input", { type: "checkbox", name: "cards", value: card.id, onchange: change, "aria-label": card.name, "aria-describedby": `about-${card.id}` }),
        h("h2", { class: "grow" }, card.name)),
      h("ul", { id: `about-${card.id}` }, card.conditions.map(({ text, worth }) =>
        h("li", {}, text, h("span", { class: "points" }, plural(worth, "pt")))))),
    card.needs_acorns && acorns.element);

  const ruleSwitch = (rule) => h("label", { class: "panel row" },
    h("span", { class: "grow" }, rule.text),
    h("input", { type: "checkbox", role: "switch", name: "house_rules", value: rule.id, onchange: change }));

  const element = h("div", { class: "stack" },
    h("h1", {}, "Pick the five cards"),
    h("p", { class: "soft" }, "The team's cards and every player's own."),
    h("ul", { class: "choices" }, cards.map(cardChoice)),
    h("h2", {}, "House rules"), rules.map(ruleSwitch), players.element, next);

  function update() {
    const { cards: hand, tally } = table.game;
    for (const input of element.querySelectorAll("[type=checkbox]")) input.checked = table.game[input.name].includes(input.value);
    acorns.element.hidden = !cards.some((card) => card.needs_acorns && hand.includes(card.id));
    for (const part of [acorns, players]) part.update();
    const [step, label] = tally ? ["score", "See the score"] : ["photos", "Take the photos"];
    fill(next, hand.length === handSize
      ? h("a", { class: "button primary grow", href: table.link(step), "data-key": "next" }, label, icon("next"))
      : h("p", { class: "grow waiting", role: "status" }, hand.length > handSize ? "A game has five cards" : `Pick ${plural(handSize - hand.length, hand.length ? "more card" : "card")}`));
  }

  return { element, update };
}
