// The most valuable open question, with what to look at and one button for each answer.

import { button, capital, classes, fill, h, spoken } from "../common/dom.js";
import { termList } from "./terms.js";
import { viewer } from "./viewer.js";

const NUMBERS_SHOWN = 5; // of a count, around the one that was read

/** In a fixed order, which does not lead the player. The same two supports the other way round are one answer. */
function answersTo(question) {
  const meanings = question.answers.map(({ text, pieces }) => JSON.stringify(pieces.length ? [...pieces].sort() : text));
  const order = ({ text }) => ({ None: "0", Yes: "0" })[text] ?? text;
  return question.answers.map((answer, index) => ({ ...answer, index }))
    .filter(({ index }) => meanings.indexOf(meanings[index]) === index)
    .sort((a, b) => order(a).localeCompare(order(b), "en", { numeric: true }));
}

export function questionCard(table) {
  const view = viewer(table);
  const [heading, choices, terms] = [h("div", { "aria-live": "polite" }), h("div", { class: "stack" }), h("ul", { class: "terms" })];
  const element = h("section", { class: "panel stack question", "aria-label": "Question" }, heading, view.element, choices, terms);
  let skipped = 0;
  let unfolded = null; // the count whose every number is shown
  let given = null; // the answer that is on its way

  async function give(question, { index, text, pieces }) {
    if (given) return;
    given = `${question.id} ${index}`;
    update();
    await table.edit({ op: "answer", question: question.id, index, text, pieces });
    given = null;
    update();
  }

  /** What the photos gave, so that the player knows what is being checked. */
  function asRead({ id, topic, read, answers, pieces }) {
    const unseen = pieces.filter((piece) => !table.game.photos.some(({ marks }) => marks[piece])).length;
    if (topic === "count" && read !== null) {
      return `Kunugi counted ${answers[read].text}${unseen ? `, of which no photo shows ${unseen}` : ""}. Count on the real tree.`;
    }
    const condition = table.game.result.cards.flatMap((card) => card.conditions).find((one) => id === `condition:${one.id}`);
    return condition && `Kunugi read: ${spoken(condition.why)}.`;
  }

  function update() {
    const { result, photos, pieces } = table.game;
    // On the score pad, the sheet itself asks for each condition.
    const open = (result?.questions ?? []).filter(({ topic }) => pieces.length || topic === "acorns");
    element.hidden = !open.length;
    if (!open.length) return;
    const position = skipped % open.length;
    const question = open[position];
    const { id, topic, piece } = question;
    const cards = [...new Set(question.settles.map(([card]) => result.cards.find((one) => one.id === card).name))];
    fill(heading,
      h("p", { class: "soft" }, `Check ${position + 1} of ${open.length}`,
        cards.length > 0 && ` · for ${cards.length > 2 ? `${cards.length} cards` : cards.join(" and ")}`),
      h("h2", {}, spoken(question.text)),
      h("p", { class: "soft" }, asRead(question)));
    fill(terms, termList(question.terms));

    const photo = photos[question.photo_index];
    const isOnPiece = ["present", "support"].includes(topic);
    view.element.hidden = !photo || !(question.pieces.length || piece);
    if (!view.element.hidden) {
      view.show(isOnPiece
        ? { photo, focus: piece, holders: [...new Set(question.answers.flatMap((answer) => answer.pieces))] }
        : { photo, lit: topic === "notches" ? [piece] : question.pieces, isNumbered: topic === "count" });
    }

    const all = answersTo(question);
    const first = Math.max(0, Math.min((question.read ?? all.length) - (NUMBERS_SHOWN - 1) / 2, all.length - NUMBERS_SHOWN));
    const answers = topic === "count" && unfolded !== id ? all.slice(first, first + NUMBERS_SHOWN) : all;
    fill(choices,
      h("div", { class: classes("answers", topic === "count" ? "numbers" : "row wrap") },
        topic === "acorns" && h("a", { class: "button primary", href: table.link("cards/acorns"), "data-key": "acorns" }, "Enter the acorns"),
        answers.map((answer) => button({
          class: "primary", "data-key": answer.index, "aria-disabled": given && given !== `${id} ${answer.index}`, onclick: () => give(question, answer),
        }, capital(spoken(answer.text))))),
      h("div", { class: "row end" },
        answers.length < all.length && button({ class: "plain", "data-key": "more", onclick: () => ((unfolded = id), update()) }, "Another number"),
        isOnPiece && h("a", { class: "button plain", href: table.link(table.piece(piece) ? `fix/${encodeURIComponent(piece)}` : "fix") }, "Something else"),
        open.length > 1 && button({ class: "plain", "data-key": "skip", onclick: () => ((skipped += 1), update()) }, "Skip")));
  }

  return { element, update };
}
