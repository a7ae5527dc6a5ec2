// Step 3: the score sheet. A tap on a condition lights up the pieces that it counts.

import { button, fill, h, plural, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { progress, readingNotes } from "./photos.js";
import { questionCard } from "./question.js";
import { viewer } from "./viewer.js";

const SEALS = new Map([[true, ["yes", "Met"]], [false, ["no", "Not met"]], [null, ["unknown", "Unknown"]]]);

/** What stands in for a screen that needs a tree. */
export const noTree = (table) => !table.game.result && !table.busy && h("div", { class: "panel stack" },
  h("h1", {}, "No tree yet"),
  h("a", { class: "button primary", href: table.link("photos") }, icon("camera"), "Take the photos"),
  button({ onclick: () => table.enterByHand() }, "Enter it by hand"));

export function verdict(table) {
  const { result, pieces, photos } = table.game;
  if (result.total === null) {
    return h("div", { class: "advice stack" }, h("h1", {}, "No total yet"), "A total and a rank need the game's five cards.",
      h("a", { class: "button", href: table.link("cards") }, "Pick the cards"));
  }
  const [low, high] = result.total_range;
  const note = low < high ? `Could be ${low} to ${high}, until the questions are settled.`
    : result.questions.length ? "An open question could add to it."
    : `${plural(pieces.length - 1, "piece")}${photos.length ? ", and no open questions" : ""}.`;
  return h("div", { class: "verdict" },
    h("p", { class: "total" }, h("b", {}, result.total), "of 20"),
    h("div", {}, h("h1", { class: "rank" }, result.rank), h("p", { class: "soft" }, note)));
}

/** The count of each kind: the quickest check of a reading against the real tree. */
export const census = (table) => h("ul", { class: "census", "aria-label": "Pieces on the tree" },
  Object.entries(table.setup.kinds).map(([kind, { plural: name }]) =>
    h("li", {}, h("span", { class: "row" }, icon(kind), h("b", {}, table.game.pieces.filter((piece) => piece.kind === kind).length)),
      h("span", {}, name))));

export function scoreScreen(table) {
  const view = viewer(table);
  const question = questionCard(table);
  const [head, notes, sheet] = [h("div", { class: "stack" }), h("div", { class: "stack" }), h("div", { class: "stack sheet" })];
  const element = h("div", { class: "split" }, h("div", { class: "stack lead" }, head, question.element, notes), view.element, sheet);
  let chosen = null;

  function conditionRow(condition, key) {
    const [seal, word] = SEALS.get(condition.met);
    const onclick = () => ((chosen = chosen === key ? null : key), update());
    return button({ class: "condition", "data-key": key, "aria-pressed": chosen === key, onclick },
      h("span", { class: `seal ${seal}`, role: "img", "aria-label": word }, icon(seal)),
      h("span", { class: "grow" }, condition.text, " ", !condition.sure && h("span", { class: "tag" }, "unsure"),
        h("span", { class: "soft" }, spoken(condition.why))),
      h("span", { class: condition.met ? "worth" : "soft points" }, condition.met ? `+${condition.worth}` : plural(condition.worth, "pt")));
  }

  function update() {
    const { result } = table.game;
    fill(head, table.busy && progress(table), result && verdict(table), readingNotes(table), noTree(table));
    question.update();
    view.element.hidden = !result;
    element.classList.toggle("empty", !result);
    fill(notes, result?.warnings.map((warning) => h("p", { class: "advice" }, warning)));
    if (!result) return fill(sheet);
    fill(sheet, census(table),
      h("p", { class: "soft" }, "Tap a condition to light up the pieces that it counts."),
      result.cards.map((card) => h("section", { class: "panel objective" },
        h("header", {}, h("h2", {}, card.name), h("span", { class: "points" }, h("b", {}, card.points), " of 4")),
        card.conditions.map((condition, index) => conditionRow(condition, `${card.id}/${index}`)))),
      h("div", { class: "row" },
        h("a", { class: "button grow", href: table.link("fix") }, icon("fix"), "Fix the tree"),
        h("a", { class: "button primary grow", href: table.link("keep") }, icon("keep"), "Keep it")));
    const [card, index] = chosen?.split("/") ?? [];
    view.show({ lit: result.cards.find(({ id }) => id === card)?.conditions[index].pieces });
  }

  return { element, update };
}
