// The panel beside the photo: the list of its labels, and the chosen one.

import { button, capital, classes, h, plural, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { POINT_NAMES, firstPlace, withPoint } from "./shapes.js";

const nameOf = ({ id, kind }) => (id.startsWith(kind) ? spoken(id) : `${kind} (${spoken(id)})`);

const menu = (label, key, value, options, onchange) => h("label", { class: "row" }, h("span", { class: "grow" }, label),
  h("select", { "data-key": key, value, onchange: (event) => onchange(event.target.value) },
    options.map(([option, text]) => h("option", { value: option }, text))));

function origin(draft, label) {
  const { source, confidence } = label;
  if (draft.checked(label)) return h("span", { class: "soft" }, source === "import" ? "imported" : "checked");
  const doubted = draft.state.game?.pieces.includes(label.id);
  const text = doubted ? "in doubt" : confidence ? `model, ${Math.round(confidence * 100)}%` : "placed from 3D";
  return h("span", { class: classes(doubted || confidence < 0.5 ? "tag" : "soft") }, text);
}

/** A menu for each support, and one more while the piece can have another. The nearest pieces come first. */
function supports(editor) {
  const { label } = editor;
  const slots = label.on.length < editor.mostSupports(label.kind) ? [...label.on, ""] : label.on;
  const holders = editor.holders();
  return slots.map((support, slot) => {
    const others = holders.filter(({ id }) => id === support || !label.on.includes(id)).map((one) => [one.id, nameOf(one)]);
    const impossible = support && !holders.some(({ id }) => id === support) ? [[support, spoken(support)]] : [];
    return menu(slot ? "And on" : "Rests on", `support ${slot}`, support, [...impossible, ...others, ["", "not set"]],
      (id) => editor.draft.put({ ...label, on: slots.with(slot, id).filter(Boolean) }));
  });
}

function chosenLabel(editor, kinds, absent) {
  const { label, draft } = editor;
  const twins = absent.filter(({ kind }) => kind === label.kind);
  const point = (name, index) => menu(capital(name), `point ${index}`, String(label.points[index]?.[2] ?? 0),
    [[2, "In view"], [1, "Hidden"], [0, "Not in the photo"]],
    (value) => {
      const [x, y] = label.points[index] ?? firstPlace(label, index);
      draft.put(withPoint(label, index, value === "0" ? null : [x, y, Number(value)]));
    });
  return h("section", { class: "panel stack chosen-label", "aria-label": "Chosen label" },
    h("div", { class: "row" }, icon(label.kind), h("h2", { class: "grow" }, capital(nameOf(label))),
      button({ class: "plain danger", "data-key": "delete", "aria-label": "Delete", onclick: () => editor.remove() }, icon("bin"))),
    menu("Kind", "kind", label.kind, kinds.map((kind) => [kind, kind]), (kind) => editor.changeKind(kind)),
    supports(editor),
    POINT_NAMES[label.kind].map(point),
    twins.length > 0 && menu("Same piece as", "same", label.id, [label, ...twins].map((one) => [one.id, nameOf(one)]), (id) => editor.identify(id)),
    h("div", { class: "row" },
      editor.rules[label.kind] && button({ class: "grow", "data-key": "supports", "aria-pressed": Boolean(editor.tool?.supports), onclick: () => editor.pickSupports() },
        editor.tool?.supports ? "Done" : "Set supports"),
      !draft.checked(label) && button({ "data-key": "accept", onclick: () => draft.put(label) }, "This label is right")));
}

export function inspector(editor, kinds) {
  const { draft } = editor;
  const { labels, game, confirmed } = draft.state;
  const absent = [...draft.elsewhere.values()].filter(({ id }) => !draft.label(id));
  const toPlace = absent.filter(({ checked }) => checked);
  const unchecked = labels.filter((label) => !draft.checked(label)).length;
  const byName = (a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || a.id.localeCompare(b.id, "en", { numeric: true });
  const picking = editor.tool?.supports;
  const listed = picking ? editor.choosable() : labels.toSorted(byName);
  const pressed = picking ? editor.label.on : [editor.selected];
  // The list is one stop for Tab, since ] and [ walk through it. While supports are picked, each is one.
  const isStop = (label) => picking || label === (editor.label ?? listed[0]);
  return [
    !confirmed && game?.unplaced.length > 0 && h("p", { class: "advice" }, `The players found more than is labelled here: ${game.unplaced.join(", ")}.`),
    toPlace.length > 0 && [h("h2", {}, "In other photos, not in this one"), h("ul", {}, toPlace.map((piece) =>
      h("li", {}, button({ class: "entry", "data-key": `place ${piece.id}`, "aria-pressed": editor.tool?.id === piece.id, onclick: () => editor.startAdding(piece.kind, piece.id) },
        icon(piece.kind), h("span", { class: "grow" }, `Place ${nameOf(piece)}`)))))],
    h("h2", {}, picking ? `What can hold ${nameOf(editor.label)}` : `Labels (${labels.length})`),
    h("ul", { "aria-label": "Labels" }, listed.map((label) => h("li", {},
      button({
        class: "entry", "data-key": `label ${label.id}`, "aria-pressed": pressed.includes(label.id),
        tabindex: isStop(label) ? null : -1, onclick: () => editor.choose(label.id),
      }, icon(label.kind), h("span", { class: "grow" }, nameOf(label)), origin(draft, label))))),
    unchecked > 0 && !picking && button({ "data-key": "clear", onclick: () => draft.removeUnchecked() }, `Delete ${plural(unchecked, "unchecked label")}`),
    editor.label && chosenLabel(editor, kinds, absent),
  ];
}
