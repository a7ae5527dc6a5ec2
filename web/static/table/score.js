// Step 3: the score sheet, on which the players have the last word. Without a tree it is a score pad.

import { button, classes, fill, h, plural, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { leftoversLink } from "./leftovers.js";
import { progress, readingNotes } from "./photos.js";
import { questionCard } from "./question.js";
import { saveReminder } from "./reminder.js";
import { viewer } from "./viewer.js";

const SEALS = new Map([[true, ["yes", "Met"]], [false, ["no", "Not met"]], [null, ["unknown", "Unknown"]]]);

/** What stands in for a screen that needs a tree. */
export const noTree = (table) => !table.game.pieces.length && !table.busy && h("div", { class: "panel stack" },
  h("h1", {}, "No tree yet"),
  h("a", { class: "button primary", href: table.link("photos") }, icon("camera"), "Take the photos"),
  button({ onclick: () => table.enterByHand() }, "Enter it by hand"));

const noCards = (table) => h("div", { class: "advice stack" }, h("h1", {}, "No total yet"), "A total and a rank need the game's five cards.",
  h("a", { class: "button", href: table.link("cards") }, "Pick the cards"));

export function verdict(table) {
  const { result, pieces } = table.game;
  if (result?.total == null) return noCards(table);
  const [low, high] = result.total_range;
  const note = result.settled ? (result.questions.length ? "The total is sure, but a count is not." : "Nothing is left to check.")
    : pieces.length ? `Could be ${low} to ${high}, until the checks are made.`
    : `Tick what the tree meets. ${plural(result.unsettled, "condition")} to go.`;
  return h("div", { class: classes("verdict", !result.settled && "unsure") },
    h("p", { class: "total" }, h("b", {}, result.total), "of 20"),
    h("div", {}, h("h1", { class: "rank" }, result.settled ? result.rank : pieces.length ? `${result.rank}?` : "Score pad"), h("p", { class: "soft" }, note)));
}

/** The count of each kind: the quickest check of a reading against the real tree. */
export const census = (table) => h("ul", { class: "census", "aria-label": "Pieces on the tree" },
  Object.entries(table.setup.kinds).map(([kind, { plural: name }]) =>
    h("li", {}, h("span", { class: "row" }, icon(kind), h("b", {}, table.game.pieces.filter((piece) => piece.kind === kind).length)),
      h("span", {}, name))));

const adviceLink = (table) => h("div", { class: "panel stack" },
  table.game.result.advice && h("p", {}, spoken(table.game.result.advice)),
  h("a", { class: "button", href: table.link("earn"), "data-key": "earn" }, "What would earn more?"));

export function scoreScreen(table) {
  const view = viewer(table);
  const question = questionCard(table);
  const [head, notes, sheet] = [h("div", { class: "stack" }), h("div", { class: "stack" }), h("div", { class: "stack sheet" })];
  const element = h("div", { class: "split" }, h("div", { class: "stack lead" }, head, question.element, notes), view.element, sheet);
  const confirm = (verdicts) => table.edit({ op: "confirm", verdicts });
  let chosen = null;

  function conditionRow(condition) {
    const { id, text, worth, met } = condition;
    const { said: unsent = {}, pieces } = table.game;
    const said = Object.hasOwn(unsent, id) ? unsent[id] : condition.confirmed;
    const [seal, word] = SEALS.get(met);
    const wording = [
      h("span", { class: `seal ${seal}`, role: "img", "aria-label": `${word}, worth ${worth}` }, met ? `+${worth}` : met === null ? worth : icon("minus")),
      h("span", { class: "grow" }, text, " ",
        !condition.sure && h("span", { class: "tag" }, "unsure"),
        (pieces.length > 0 || condition.read !== null) && h("span", { class: "soft" }, spoken(condition.why))),
    ];
    // A second tap takes the word back.
    const lastWord = (value, name, label) => button({
      class: `word ${name}`, "data-key": `${id} ${name}`, "aria-label": `${label}: ${text}`, "aria-pressed": said === value,
      onclick: () => confirm({ [id]: said === value ? null : value }),
    }, h("span", {}, icon(name)));
    return h("li", { class: "row", "data-condition": id },
      pieces.length
        ? button({ class: "condition", "data-key": id, "aria-pressed": chosen === id, onclick: () => ((chosen = chosen === id ? null : id), update()) }, wording)
        : h("div", { class: "condition" }, wording),
      lastWord(true, "yes", "Met"), lastWord(false, "no", "Not met"));
  }

  function update() {
    const { result, pieces, said = {} } = table.game;
    const hasTree = pieces.length > 0;
    const isWaiting = !hasTree && table.busy && !table.game.tally; // for the first reading, which is no time for a pad
    fill(head, table.busy && progress(table), !isWaiting && verdict(table), readingNotes(table, true), table.game.tally?.settled && !table.busy && saveReminder(table));
    question.update();
    view.element.hidden = !hasTree;
    element.classList.toggle("empty", !hasTree);
    const maySpend = table.game.play?.now?.to_spend > 0;
    const oneMore = table.game.coverage.one_more && !table.busy &&
      h("a", { class: "button", href: table.link("photos"), "data-key": "one-more" }, icon("camera"), "One more photo may save a check");
    fill(notes, oneMore, hasTree && maySpend && adviceLink(table), result?.warnings.map((warning) => h("p", { class: "advice" }, warning)));
    if (!result || isWaiting) return fill(sheet);
    const conditions = result.cards.flatMap((card) => card.conditions);
    const blank = conditions.filter(({ id, met }) => met === null && !Object.hasOwn(said, id) && !id.startsWith("harvester"));
    const ticked = conditions.filter(({ confirmed }) => confirmed !== null);
    fill(sheet,
      hasTree && [census(table), table.game.photos.length > 0 && leftoversLink(table), h("p", { class: "soft" }, "Tap a condition to light up its pieces. Your tick or cross is the last word.")],
      result.cards.map((card) => h("section", { class: "panel objective" },
        h("header", {}, h("h2", {}, card.name), h("span", { class: "points" }, h("b", {}, card.points), " of 4")),
        h("ul", {}, card.conditions.map(conditionRow)))),
      !hasTree && blank.length > 0 &&
        button({ "data-key": "rest", onclick: () => table.edit({ op: "rest" }) }, "The rest are not met"),
      ticked.length > 1 &&
        button({ "data-key": "unsay", onclick: () => confirm(Object.fromEntries(ticked.map(({ id }) => [id, null]))) }, "Clear the ticks and crosses"),
      hasTree && !maySpend && adviceLink(table),
      h("div", { class: "row" },
        hasTree
          ? h("a", { class: "button grow", href: table.link("fix") }, icon("fix"), "Fix the tree")
          : h("a", { class: "button grow", href: table.link("photos") }, icon("camera"), "Use photos"),
        h("a", { class: "button primary grow", href: table.link("keep") }, icon("keep"), "Keep it")));
    if (hasTree) view.show({ lit: conditions.find(({ id }) => id === chosen)?.pieces });
  }

  return { element, update };
}
