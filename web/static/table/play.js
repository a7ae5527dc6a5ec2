// Playing a game: the season's moves, the acorns and the cards. Kunugi decides every rule.

import { button, capital, classes, confirmed, fill, h, notify, plural } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { dealForm } from "./deal.js";
import { cardPanel, showHand } from "./hand.js";

const SEASONS = ["winter", "spring", "summer", "autumn"];

/** Undo and Redo for the moves, which are apart from the corrections to the tree. */
export const playHistory = (table) => ({
  next: (op) => table.game.play?.[op],
  async undoOrRedo(op) {
    const change = this.next(op);
    if (change && (await table.move({ op }))) notify(`${op === "undo" ? "Undone" : "Redone"}: ${change}`);
  },
});

export function playScreen(table) {
  const { years, prices, spots, far_out: farOut } = table.setup.play;
  const form = dealForm(table);
  const board = h("div", { class: "stack" });
  const element = h("div", { class: "stack" }, form.element, board);
  let picked = {}; // what the player has chosen for the next move
  let drawn = null;

  const pick = (choice) => (Object.assign(picked, choice), update());
  const chosen = (name, count) => Math.min(picked[name] ?? 0, count - 1);

  async function move(what) {
    const game = await table.move(what);
    if (game) picked.extra = null;
    update();
    return game;
  }

  /** One of `options` is chosen, by default the first. */
  const choices = (name, label, options) => h("div", { class: `picks ${name}`, role: "group", "aria-label": label }, options.map((content, index) =>
    button({ "data-key": `${name} ${index}`, "aria-pressed": chosen(name, options.length) === index, onclick: () => pick({ [name]: index }) }, content)));

  const named = (kind) => [icon(kind), capital(kind)];
  const twigName = (size) => [icon("twig"), capital(size)];
  const pile = (label, items) => h("ul", { class: "picks", "aria-label": label }, items.map((content) => h("li", {}, content)));
  const inReserve = (now) => Object.keys(now.reserve).filter((kind) => now.reserve[kind] > 0);

  /** A button for each player, which makes the move. */
  const byWhom = (now, question, verb, moveOf, may = () => true) => [
    now.players.length > 1 && h("p", { class: "soft" }, question),
    h("div", { class: "who", role: "group", "aria-label": question }, now.players.map((one, player) =>
      button({ class: "primary", "data-key": `${verb} ${player}`, disabled: !may(one), onclick: () => move({ ...moveOf(), player }) },
        now.players.length > 1 ? one.name : verb))),
  ];

  const spotName = ({ position, bare, acorns }) => [
    h("b", {}, !position ? "No twig" : bare ? "Bare twig" : "Decorated twig"),
    h("span", { class: "soft" }, !position ? "trunk or decoration" : position < farOut ? `position 1–${farOut - 1}` : `position ${farOut}+`, ` · +${acorns}`),
  ];

  async function reveal(step) {
    const { revealed, players } = table.game.play.now;
    const isSecret = players.some((one) => one.secret_cards);
    if (isSecret && !(await confirmed("This shows everyone's secret cards.", "Show the cards"))) return;
    if (revealed || (await move({ op: "reveal" }))) location.hash = table.link(step);
  }

  const SEASON_PANELS = {
    winter: (now) => [
      h("h2", {}, now.own_tokens ? "Draw your tokens, and make the piles" : "Make the piles"),
      now.twigs.length + now.decorations.length > 0 && [h("p", { class: "soft" }, "Left from last year"), pile("Left over", [...now.twigs.map(twigName), ...now.decorations.map(named)])],
      button({ class: "primary", "data-key": "draw", onclick: () => move({ op: "draw" }) }, now.own_tokens ? "The piles are made" : "Draw the tokens"),
    ],
    spring: (now) => [
      h("h2", {}, `Place twig ${now.placed + 1} of ${now.to_place}`),
      !now.own_tokens && choices("twig", "The twig pile", now.twigs.map(twigName)),
      byWhom(now, "Who placed it?", "Placed", () => ({ op: "twig", size: now.twigs[chosen("twig", now.twigs.length)] })),
      !now.own_tokens && [h("p", { class: "soft" }, "For the summer"), pile("The decoration pile", now.decorations.map(named))],
    ],
    summer(now) {
      const kinds = now.own_tokens ? inReserve(now) : now.decorations;
      const { position, bare } = spots[chosen("spot", spots.length)];
      return [
        h("h2", {}, `Place decoration ${now.placed + 1} of ${now.to_place}`),
        choices("kind", "The decoration pile", kinds.map(named)),
        h("p", { class: "soft" }, "Where? Positions count from the trunk. Of several twigs, take the one that drops most."),
        choices("spot", "Where it went", spots.map(spotName)),
        byWhom(now, "Who placed it?", "Placed", () => ({ op: "decorate", kind: kinds[chosen("kind", kinds.length)], position, bare }), (one) => one.may_decorate),
      ];
    },
    autumn: (now) => (now.is_last_autumn ? [
      h("h2", {}, "Spend the last acorns, then score"),
      now.to_spend > 0 && button({ "data-key": "advice", onclick: () => reveal("earn") }, "What would earn more?"),
      button({ class: "primary", "data-key": "score", onclick: () => reveal(table.game.pieces.length ? "score" : "photos") }, "Score the tree", icon("next")),
      table.game.pieces.length > 0 && h("p", { class: "soft" }, "If the tree has changed since its photos, take new ones or fix it."),
    ] : [
      h("h2", {}, "The acorns are harvested"),
      button({ class: "primary", "data-key": "year", onclick: () => move({ op: "next-year" }) }, `Begin year ${now.year + 1}`, icon("next")),
    ]),
  };

  const payers = (now, op, kind) => byWhom(now, "Who pays?", "Pay", () => ({ op, kind }), (one) => one.acorns >= prices[op]);

  function extras(now) {
    const kinds = inReserve(now);
    const toggle = (extra, label) =>
      button({ class: "grow", "data-key": extra, "aria-expanded": picked.extra === extra, onclick: () => pick({ extra: picked.extra === extra ? null : extra }) }, label);
    return [
      now.just_fallen && h("section", { class: "panel stack", "aria-label": "Put it back" },
        h("h2", {}, `Put the ${now.just_fallen} back for ${plural(prices["put-back"], "acorn")}?`), payers(now, "put-back"),
        h("p", { class: "soft" }, "Or play on, and it returns to the reserve.")),
      h("div", { class: "row" }, toggle("fall", "A piece fell"), toggle("buy", "Buy a piece")),
      picked.extra === "fall" && h("section", { class: "panel stack", "aria-label": "What fell" }, h("h2", {}, "What fell?"),
        h("div", { class: "picks" }, Object.entries(now.on_tree).map(([kind, count]) =>
          button({ "data-key": `fell ${kind}`, disabled: !count, onclick: () => move({ op: "fall", kind }) }, named(kind))))),
      picked.extra === "buy" && h("section", { class: "panel stack", "aria-label": "Buy" }, h("h2", {}, `A new one costs ${plural(prices.buy, "acorn")}`),
        choices("bought", "The reserve", kinds.map(named)), payers(now, "buy", kinds[chosen("bought", kinds.length)])),
    ];
  }

  const purse = ({ name, acorns, dropped, secret_cards: secret }, player) => h("li", { class: "row" },
    h("span", { class: "grow lines" }, h("b", {}, name),
      h("span", {}, plural(acorns, "acorn"), dropped > 0 && h("span", { class: "soft" }, ` and ${dropped} in autumn`))),
    secret > 0 && button({ "data-key": `hand ${player}`, "aria-label": `${name}'s cards`, onclick: () => showHand(table, player, name) }, icon("cards"), secret > 1 ? "Cards" : "Card"));

  function update() {
    const now = table.game.play?.now;
    form.element.hidden = Boolean(now);
    form.update();
    element.setAttribute("aria-busy", table.isMoving);
    if (!now) return fill(board);
    const turn = `${now.year} ${now.season} ${now.placed}`;
    if (drawn !== turn) picked = {};
    drawn = turn;
    fill(board,
      h("h1", { "aria-live": "polite" }, `${capital(now.season)}, year ${now.year} of ${years}`),
      h("ol", { class: "seasons", "aria-hidden": true }, SEASONS.map((season) => h("li", { class: classes(season === now.season && "now") }, season))),
      h("section", { class: "panel stack", "aria-label": "This season" }, SEASON_PANELS[now.season](now)),
      extras(now),
      h("ul", { class: "panel stack purses", "aria-label": "Acorns" }, now.players.map(purse)),
      now.cards.length > 0 && h("h2", {}, now.revealed || now.players.length === 1 ? "The cards" : now.cards.length > 1 ? "The team's cards" : "The team's card"),
      now.cards.map((id) => cardPanel(table, id)));
  }

  return { element, update, history: playHistory(table) };
}
