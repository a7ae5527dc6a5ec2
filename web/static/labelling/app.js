// The labelling page: the list of photos, the toolbar and the keys.

import { api } from "../common/api.js";
import { button, complain, fill, h, notify, spoken, typing } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { Desk } from "./desk.js";
import { openDraft, unsaved } from "./draft.js";
import { inspector } from "./inspector.js";
import { POINT_NAMES } from "./shapes.js";

const { photos, kinds, rules } = await api("GET", "photos").catch((error) => (complain(error), Promise.reject(error)));
const desk = new Desk(rules, draw);
const current = () => photos.find(({ number }) => number === desk.draft.number);
const go = (photo) => (location.hash = photo.number);
const turn = (by) => go(photos.at((photos.indexOf(current()) + by) % photos.length));

function confirmAndGoOn() {
  if (!desk.confirm()) return;
  const at = photos.indexOf(current());
  const next = [...photos.slice(at), ...photos].find(({ confirmed }) => !confirmed);
  if (next) go(next);
  else notify("Every photo is confirmed.");
}

// [keys, as the help shows them, what they do, the action]
const KEYS = [
  [[], "1 to 6", `Add a ${kinds.join(", ")}`],
  [[], "Shift + 1 to 6", "Change the chosen label's kind"],
  [["]", ".", "[", ","], "] and [", "Next and previous label", (key) => desk.step("].".includes(key) ? 1 : -1)],
  [["arrowleft", "arrowright", "arrowup", "arrowdown"], "Arrows", "Move the label or its point; with Shift, resize", (key, event) =>
    desk.nudge({ left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] }[key.slice(5)], event.shiftKey)],
  [["e"], "E", "Choose the point that the arrows move", () => desk.nextPart()],
  [["s"], "S", "Set supports", () => desk.pickSupports()],
  [["a"], "A", "This label is right; go to the next", () => (desk.label && desk.draft.put(desk.label), desk.step(1))],
  [["delete", "backspace"], "Delete", "Delete the label", () => desk.remove()],
  [["+", "=", "-"], "+ and −", "Zoom, as the wheel does", (key) => desk.stage.zoom(key === "-" ? 1 / 1.4 : 1.4)],
  [["f"], "F", "Show the whole photo", () => desk.stage.fit()],
  [["h"], "H", "Hide the other labels", () => desk.set({ bare: !desk.bare })],
  [["c"], "C", "Confirm the photo, and go to the next", confirmAndGoOn],
  [["n", "p"], "N and P", "Next and previous photo", (key) => turn(key === "n" ? 1 : -1)],
  [["escape"], "Esc", "Stop, or choose nothing", () => desk.select(desk.tool ? desk.selected : null)],
  [[], "Ctrl + Z", "Undo; with Shift, redo"],
  [["?"], "?", "This list", () => help.showModal()],
];

function actionOf(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) return key === "z" && (event.shiftKey ? desk.draft.redo : desk.draft.undo);
  const kind = kinds[/^Digit(\d)$/.exec(event.code)?.[1] - 1];
  if (kind) return () => (event.shiftKey ? desk.changeKind(kind) : desk.startAdding(kind));
  if (key === "enter" && desk.tool?.kind) return () => desk.addInMiddle();
  const action = KEYS.find(([keys]) => keys.includes(key))?.[3];
  return action && (() => action(key, event));
}

function hint() {
  const { tool, label } = desk;
  if (tool?.supports) return `Click what holds ${spoken(label.id)}. Click it again to take it away.`;
  if (tool) return `Drag along the ${tool.kind}: from ${POINT_NAMES[tool.kind][1]} to ${POINT_NAMES[tool.kind][2]}. Enter puts it in the middle.`;
  return label ? "Drag its points, its corners, or the whole label." : "Click a label to correct it. Dashed boxes are the model's. Drag to pan, scroll to zoom.";
}

const help = h("dialog", { "aria-label": "Keys" }, h("h2", {}, "Keys"),
  h("table", {}, KEYS.map(([, keys, text]) => h("tr", {}, h("th", { scope: "row" }, keys), h("td", {}, text)))),
  h("div", { class: "row end" }, button({ onclick: () => help.close() }, "Close")));
const [top, list, tools, note, side] = [
  h("header", { class: "row wrap" }), h("nav", { "aria-label": "Photos" }), h("div", { class: "row wrap toolbar" }),
  h("p", { class: "soft hint", role: "status" }), h("aside", { class: "stack" }),
];
fill(document.getElementById("app"), top, list, h("main", {}, tools, desk.stage.element, note), side, help);

function draw(changed = desk.draft) {
  photos.find(({ number }) => number === changed.number).confirmed = changed.state.confirmed;
  const { draft } = desk;
  if (desk.selected && !desk.label) Object.assign(desk, { selected: null, tool: null });
  const tool = (name, label, onclick, disabled = false) =>
    button({ class: "plain", "data-key": label, "aria-label": label, title: label, disabled, onclick }, icon(name));
  fill(top, h("h1", { class: "grow" }, current().name),
    h("span", { class: draft.failed ? "tag" : "soft", id: "saved" }, draft.failed ? "Not saved" : unsaved() ? "Saving…" : "Saved"),
    tool("undo", "Undo", draft.undo, !draft.past.length), tool("redo", "Redo", draft.redo, !draft.future.length),
    button({ "data-key": "help", onclick: () => help.showModal() }, "Keys"),
    draft.state.confirmed
      ? button({ "data-key": "confirm", onclick: () => draft.change({ confirmed: false }) }, "Take back the confirmation")
      : button({ class: "primary", "data-key": "confirm", onclick: confirmAndGoOn }, icon("yes"), "Confirm photo"));
  fill(list, h("p", { class: "soft" }, `${photos.filter(({ confirmed }) => confirmed).length} of ${photos.length} confirmed. The least certain come first.`),
    h("ul", {}, photos.map((photo) => h("li", {},
      h("a", { class: "button entry", href: `#${photo.number}`, "data-key": photo.number, "aria-current": photo === current() ? "page" : null },
        h("span", { class: "grow" }, photo.name), photo.confirmed && [icon("yes"), h("span", { class: "unseen" }, "confirmed")])))));
  fill(tools, h("span", { class: "soft" }, "Add"),
    kinds.map((kind, index) => button({
      "data-key": kind, "aria-label": `Add a ${kind}`, title: `Key ${index + 1}`, "aria-pressed": desk.tool?.kind === kind, onclick: () => desk.startAdding(kind),
    }, icon(kind), kind)),
    h("span", { class: "grow" }), tool("minus", "Zoom out", () => desk.stage.zoom(1 / 1.4)), tool("plus", "Zoom in", () => desk.stage.zoom(1.4)),
    tool("fit", "Whole photo", () => desk.stage.fit()));
  if (note.textContent !== hint()) note.textContent = hint();
  fill(side, inspector(desk, kinds));
  desk.stage.draw();
}

async function open() {
  const address = location.hash;
  const { number } = photos.find((photo) => `#${photo.number}` === address) ?? photos[0];
  const picture = h("img", { src: `api/photos/${number}/image` });
  const loaded = picture.decode().then(() => true, () => false);
  try {
    const draft = await openDraft(number, draw);
    if (!(await loaded)) throw new Error("This photo cannot be shown. It may have been moved or damaged.");
    if (address !== location.hash) return;
    history.replaceState(null, "", `#${number}`); // a reload stays on this photo, though the order has changed
    desk.set({ draft, selected: null, tool: null });
    desk.stage.show(picture);
    list.scrollTop = list.querySelector("[aria-current]").offsetTop - list.clientHeight / 2;
    scrollTo(0, 0);
  } catch (error) {
    complain(error);
  }
}

addEventListener("keydown", (event) => {
  const action = desk.draft && !help.open && !typing(event) && actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
addEventListener("hashchange", open);
open();
