// Step 1: the five cards, the acorns and the house rules.

import { button, fill, h, notify, plural } from "../common/dom.js";
import { icon } from "../common/icons.js";

const MOST_PLAYERS = 4;

/** A field for each player's acorns. Sends them once all are filled in. */
function acornFields(table) {
  let counts = (table.game.acorns ?? ["", ""]).map(String);
  const element = h("fieldset", { class: "acorns stack" });
  const problem = h("p", { class: "soft", role: "status" });
  const send = async () => {
    const complete = counts.every((count) => /^\d+$/.test(count));
    const saved = await table.settle({ acorns: complete ? counts.map(Number) : null });
    problem.textContent = complete && saved ? "" : "Harvester is scored once every player has a valid number.";
    if (!saved) table.settle({ acorns: null });
  };
  const resize = (next) => ((counts = next), draw(), send());
  const draw = () => fill(element,
    h("legend", {}, "Acorns left at the end"),
    h("div", { class: "row" }, counts.map((count, player) =>
      h("label", { class: "grow soft" }, `Player ${player + 1}`, h("input", {
        type: "number", min: 0, inputmode: "numeric", value: count, "data-key": player,
        oninput: (event) => ((counts[player] = event.target.value), send()),
      })))),
    h("div", { class: "row" },
      button({ "data-key": "more", disabled: counts.length >= MOST_PLAYERS, onclick: () => resize([...counts, ""]) }, "Add a player"),
      button({ "data-key": "fewer", disabled: counts.length <= 2, onclick: () => resize(counts.slice(0, -1)) }, "One fewer")),
    problem);
  draw();
  return element;
}

export function cardsScreen(table) {
  const { cards, house_rules: rules, hand: handSize } = table.setup;
  const acorns = acornFields(table);
  const next = h("div", { class: "actions" });
  const ticked = (name) => [...element.querySelectorAll(`[name=${name}]:checked`)].map((input) => input.value);
  let unsent = 0;

  const change = async (event) => {
    if (ticked("cards").length > handSize) {
      event.target.checked = false;
      return notify("A game has five cards. Take one away first.");
    }
    unsent += 1;
    update();
    await table.settle({ [event.target.name]: ticked(event.target.name) });
    unsent -= 1;
    update();
  };

  const cardChoice = (card) => h("li", { class: "panel choice" },
    h("label", {},
      h("span", { class: "row" },
        h("input", { type: "checkbox", name: "cards", value: card.id, onchange: change, "aria-label": card.name, "aria-describedby": `about-${card.id}` }),
        h("h2", { class: "grow" }, card.name)),
      h("ul", { id: `about-${card.id}` }, card.conditions.map(({ text, worth }) =>
        h("li", {}, text, h("span", { class: "points" }, plural(worth, "pt")))))),
    card.needs_acorns && acorns);

  const ruleSwitch = (rule) => h("label", { class: "panel row" },
    h("span", { class: "grow" }, rule.text),
    h("input", { type: "checkbox", role: "switch", name: "house_rules", value: rule.id, onchange: change }));

  const element = h("div", { class: "stack" },
    h("h1", {}, "Pick the five cards"),
    h("p", { class: "soft" }, "The team's cards and every player's own."),
    h("ul", { class: "choices" }, cards.map(cardChoice)),
    h("h2", {}, "House rules"), rules.map(ruleSwitch), next);

  function update() {
    // While a tap is on its way to the server, the boxes know better than the server does.
    if (!unsent) {
      for (const input of element.querySelectorAll("[type=checkbox]")) input.checked = table.game[input.name].includes(input.value);
    }
    const hand = ticked("cards");
    acorns.hidden = !cards.some((card) => card.needs_acorns && hand.includes(card.id));
    const [step, label] = table.game.result ? ["score", "See the score"] : ["photos", "Take the photos"];
    fill(next, hand.length === handSize
      ? h("a", { class: "button primary grow", href: table.link(step), "data-key": "next" }, label, icon("next"))
      : h("p", { class: "grow waiting", role: "status" }, `Pick ${plural(handSize - hand.length, hand.length ? "more card" : "card")}`));
  }

  return { element, update };
}
