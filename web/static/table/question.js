// The most valuable open question, with a close-up and one button for each answer.

import { button, capital, fill, h, spoken } from "../common/dom.js";
import { photoView } from "./photo-view.js";

export function questionCard(table) {
  const closeUp = photoView(table);
  const [heading, choices] = [h("div", { "aria-live": "polite" }), h("div", { class: "stack" })];
  const element = h("section", { class: "panel stack question", "aria-label": "Question" }, heading, closeUp.element, choices);
  let skipped = 0;
  let answering = false;

  async function answer(question, index) {
    if (answering) return; // a double tap must not answer the next question
    answering = true;
    await table.edit({ op: "answer", question: question.id, answer: index });
    answering = false;
  }

  function update() {
    const { result, photos } = table.game;
    const open = result?.questions ?? [];
    element.hidden = !open.length;
    if (!open.length) return;
    const position = skipped % open.length;
    const question = open[position];
    const cards = [...new Set(question.settles.map(([id]) => result.cards.find((card) => card.id === id).name))];
    fill(heading,
      h("p", { class: "soft" }, `Question ${position + 1} of ${open.length} · for ${cards.length > 2 ? `${cards.length} cards` : cards.join(" and ")}`),
      h("h2", {}, spoken(question.text)));

    const photo = photos[question.photo_index];
    closeUp.element.toggleAttribute("hidden", !photo);
    const counted = table.game.pieces.filter(({ kind }) => kind === table.game.counting[question.id]).map(({ id }) => id);
    const about = question.topic === "notches" || !question.piece ? counted : [question.piece];
    const lit = [...new Set([...about, ...question.answers.flatMap(({ pieces }) => pieces)])];
    if (photo) closeUp.show({ photo, lit, closeUp: question.box });

    // The reading's own guess comes first in the result. In a fixed order, it does not lead the player.
    // The same two supports the other way round are one answer to a player.
    const meanings = question.answers.map(({ text, pieces }) => JSON.stringify(pieces.length ? [...pieces].sort() : text));
    const answers = question.answers.map(({ text }, index) => ({ text, index })).filter(({ index }) => meanings.indexOf(meanings[index]) === index);
    const order = ({ text }) => ({ None: "0", Yes: "0" })[text] ?? text;
    answers.sort((a, b) => order(a).localeCompare(order(b), "en", { numeric: true }));
    const inEditor = table.piece(question.piece) ? `fix/${encodeURIComponent(question.piece)}` : "fix";
    fill(choices,
      h("div", { class: "row wrap answers" },
        question.topic === "acorns" && h("a", { class: "button primary", href: table.link("cards/acorns"), "data-key": "acorns" }, "Enter the acorns"),
        answers.map(({ text, index }) => button({ class: "primary", "data-key": index, onclick: () => answer(question, index) }, capital(spoken(text))))),
      h("div", { class: "row end" },
        !["acorns", "loop"].includes(question.topic) && h("a", { class: "button plain", href: table.link(inEditor) }, "Something else"),
        open.length > 1 && button({ class: "plain", "data-key": "skip", onclick: () => ((skipped += 1), update()) }, "Skip")));
  }

  return { element, update };
}
