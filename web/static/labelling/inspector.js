// The panel beside the photo: the chosen label, and the list of all of them.

import { button, capital, classes, h, plural, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { POINT_NAMES, firstPlace, withPoint } from "./shapes.js";

const nameOf = ({ id, kind }) => (id.startsWith(kind) ? spoken(id) : `${kind} (${spoken(id)})`);

const origin = ({ source, confidence }) =>
  ({ user: "checked", import: "imported", model: confidence ? `model, ${Math.round(confidence * 100)}%` : "placed from 3D" })[source];

const menu = (label, key, value, options, onchange) => h("label", { class: "row" }, h("span", { class: "grow" }, label),
  h("select", { "data-key": key, value, onchange: (event) => onchange(event.target.value) },
    options.map(([option, text]) => h("option", { value: option }, text))));

function chosenLabel(desk, kinds, absent) {
  const { label, draft } = desk;
  const twins = absent.filter(({ kind }) => kind === label.kind);
  const point = (name, index) => menu(capital(name), `point ${index}`, String(label.points[index]?.[2] ?? 0),
    [[2, "In view"], [1, "Hidden"], [0, "Not in the photo"]],
    (value) => {
      const [x, y] = label.points[index] ?? firstPlace(label, index);
      draft.put(withPoint(label, index, value === "0" ? null : [x, y, Number(value)]));
    });
  return h("section", { class: "panel stack chosen-label", "aria-label": "Chosen label" },
    h("div", { class: "row" }, icon(label.kind), h("h2", { class: "grow" }, capital(nameOf(label))),
      button({ class: "plain danger", "data-key": "delete", "aria-label": "Delete", onclick: () => desk.remove() }, icon("bin"))),
    menu("Kind", "kind", label.kind, kinds.map((kind) => [kind, kind]), (kind) => desk.changeKind(kind)),
    POINT_NAMES[label.kind].map(point),
    twins.length > 0 && menu("Same piece as", "same", label.id, [label, ...twins].map((one) => [one.id, nameOf(one)]), (id) => desk.identify(id)),
    desk.rules[label.kind] && h("div", { class: "row" },
      h("span", { class: "grow" }, label.on.length ? `On ${label.on.map(spoken).join(" and ")}` : "No support set"),
      button({ "data-key": "supports", "aria-pressed": Boolean(desk.tool?.supports), onclick: () => desk.pickSupports() },
        desk.tool?.supports ? "Done" : "Set supports")),
    label.source !== "user" && button({ "data-key": "accept", onclick: () => draft.put(label) }, icon("yes"), "This label is right"));
}

export function inspector(desk, kinds) {
  const { draft } = desk;
  const absent = Object.entries(draft.elsewhere).filter(([id]) => !draft.label(id)).map(([id, piece]) => ({ id, ...piece }));
  const toPlace = absent.filter(({ source }) => source === "user");
  const proposals = draft.state.labels.filter(({ source }) => source === "model").map(({ id }) => id);
  const choosable = desk.choosable();
  const pressed = desk.tool?.supports ? desk.label.on : [desk.selected];
  const byName = (a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || a.id.localeCompare(b.id, "en", { numeric: true });
  return [
    toPlace.length > 0 && [h("h2", {}, "In other photos, not in this one"), h("ul", {}, toPlace.map((piece) =>
      h("li", {}, button({ class: "entry", "data-key": `place ${piece.id}`, "aria-pressed": desk.tool?.id === piece.id, onclick: () => desk.startAdding(piece.kind, piece.id) },
        icon(piece.kind), h("span", { class: "grow" }, `Place ${nameOf(piece)}`)))))],
    h("h2", {}, `Labels (${draft.state.labels.length})`),
    h("ul", { "aria-label": "Labels" }, [...draft.state.labels].sort(byName).map((label) => h("li", {},
      button({
        class: "entry", "data-key": `label ${label.id}`, "aria-pressed": pressed.includes(label.id),
        disabled: !choosable.includes(label), onclick: () => desk.choose(label.id),
      }, icon(label.kind), h("span", { class: "grow" }, nameOf(label)),
      h("span", { class: classes(label.source === "model" && label.confidence < 0.5 ? "tag" : "soft") }, origin(label)))))),
    proposals.length > 0 && button({ "data-key": "clear", onclick: () => draft.remove(...proposals) }, `Delete ${plural(proposals.length, "unchecked label")}`),
    desk.label && chosenLabel(desk, kinds, absent),
  ];
}
