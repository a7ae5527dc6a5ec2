// The labelling page: the list of photos and the toolbar.

import { api, contentOf } from "../common/api.js";
import { button, capital, complain, fill, h, notify, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { Editor } from "./editor.js";
import { failure, openDraft, unsaved } from "./draft.js";
import { inspector } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { POINT_NAMES } from "./shapes.js";
import { PendingEdits } from "./pending.js";

const SECOND_CLICK_MS = 600; // after a photo is confirmed and the next one shows, a click is still meant for the first

const listing = () => api("GET", "photos").catch((error) => (complain(error), Promise.reject(error)));
const album = await listing();
const pending = new PendingEdits(album.folder);
const { photos, kinds, rules } = (await pending.save()) ? await listing() : album;
const editor = new Editor(rules, draw);
let current = photos[0];
let confirming = false;

const photoAt = (number) => photos.find((photo) => photo.number === number);
const addressed = () => photos.find(({ number }) => `#${number}` === location.hash) ?? photos[0];

function go(photo) {
  if (photo === addressed()) return;
  history.pushState(null, "", `#${photo.number}`);
  return open();
}

/** Runs an action of the confirm button, which then rests, so that a double click counts once. */
async function once(action) {
  if (confirming) return;
  confirming = true;
  try {
    await action();
  } finally {
    draw();
    setTimeout(() => ((confirming = false), draw()), SECOND_CLICK_MS);
  }
}

async function confirmAndGoOn() {
  if (!(await editor.confirm())) return;
  const at = photos.indexOf(current);
  const next = [...photos.slice(at), ...photos].find(({ confirmed, problem }) => !confirmed && !problem);
  if (next) await go(next);
  else notify("Every photo is confirmed.");
}

const page = {
  confirm: () => once(confirmAndGoOn),
  turn: (by) => go(photos.at((photos.indexOf(addressed()) + by) % photos.length)),
  undo: () => go(photoAt(editor.draft.undo())),
  redo: () => go(photoAt(editor.draft.redo())),
  pickSupports() {
    editor.pickSupports();
    if (editor.tool?.supports) side.querySelector("[aria-label=Labels] button")?.focus();
  },
};

function hint() {
  const { tool, label, draft } = editor;
  if (tool?.supports) return `Click what holds ${spoken(label.id)}. Click it again to take it away.`;
  if (tool) return `Drag along the ${tool.kind}: from ${POINT_NAMES[tool.kind][1]} to ${POINT_NAMES[tool.kind][2]}. Enter puts it in the middle.`;
  if (!label) return "Click a label to correct it. Dashed boxes are the model's. Drag to pan, scroll to zoom.";
  const fault = draft.faults[draft.number]?.find(([id]) => id === label.id);
  if (fault) return `${capital(spoken(fault[1]))}.`;
  if (Object.hasOwn(draft.notPlaced, label.id)) return `${capital(spoken(label.id))} is not moved in the other photos, because ${draft.notPlaced[label.id]}.`;
  return "Drag its points, its corners, or the whole label.";
}

const help = listenToKeys(editor, kinds, page);
const [top, list, tools, warning, note, side] = [
  h("header", { class: "row wrap" }), h("nav", { "aria-label": "Photos" }), h("div", { class: "row wrap toolbar" }),
  h("p", { class: "advice error", role: "alert" }), h("p", { class: "soft hint", role: "status" }), h("aside", { class: "stack" }),
];
fill(document.getElementById("app"), top, list, h("main", {}, tools, warning, editor.stage.element, note), side, help);
// A click in the panel moves its buttons, so the second half of a double click would meet another.
side.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

function draw(changed = editor.draft) {
  for (const [number, { confirmed }] of changed?.photos ?? []) photoAt(number).confirmed = confirmed;
  const { draft } = editor;
  if (editor.selected && !editor.label) Object.assign(editor, { selected: null, tool: null });
  const tool = (name, label, onclick, disabled = false) =>
    button({ class: "plain", "data-key": label, "aria-label": label, title: label, disabled, onclick }, icon(name));
  const confirm = { "data-key": "confirm", "aria-disabled": confirming };
  fill(top, h("h1", { class: "grow" }, current.name),
    h("span", { class: failure() ? "tag" : "soft", id: "saved" }, failure() ? "Not saved" : unsaved() ? "Saving…" : "Saved"),
    tool("undo", "Undo", page.undo, !draft?.past.length), tool("redo", "Redo", page.redo, !draft?.future.length),
    button({ "data-key": "help", onclick: () => help.showModal() }, "Keys"),
    draft && (draft.state.confirmed
      ? button({ ...confirm, onclick: () => once(() => draft.change({ confirmed: false })) }, "Take back the confirmation")
      : button({ ...confirm, class: "primary", onclick: page.confirm }, icon("yes"), "Confirm photo")));
  fill(list, h("p", { class: "soft" }, `${photos.filter(({ confirmed }) => confirmed).length} of ${photos.length} confirmed. The least certain come first.`),
    h("ul", {}, photos.map((photo) => h("li", {},
      h("a", { class: "button entry", href: `#${photo.number}`, "data-key": photo.number, "aria-current": photo === current ? "page" : null, tabindex: photo === current ? null : -1 },
        h("span", { class: "grow" }, photo.name),
        photo.problem ? h("span", { class: "tag" }, "problem") : photo.confirmed && [icon("yes"), h("span", { class: "unseen" }, "confirmed")])))));
  fill(tools, draft && [h("span", { class: "soft" }, "Add"),
    kinds.map((kind, index) => button({
      "data-key": kind, "aria-label": `Add a ${kind}`, title: `Key ${index + 1}`, "aria-pressed": editor.tool?.kind === kind, onclick: () => editor.startAdding(kind),
    }, icon(kind), kind)),
    h("span", { class: "grow" }), tool("minus", "Zoom out", () => editor.stage.zoom(1 / 1.4)), tool("plus", "Zoom in", () => editor.stage.zoom(1.4)),
    tool("fit", "Whole photo", () => editor.stage.fit())]);
  say(warning, [current.problem, failure()].filter(Boolean).join("\n"));
  say(note, draft ? hint() : "");
  fill(side, draft && inspector(editor, kinds));
  editor.stage.draw();
}

async function pictureOf({ number }) {
  const picture = h("img", { src: URL.createObjectURL(await contentOf(`photos/${number}/image`)) });
  await picture.decode();
  return picture;
}

async function open() {
  const photo = addressed();
  const [draft, picture, error] = await Promise.all([openDraft(photo, pending, draw), pictureOf(photo)]).catch((error) => [null, null, error]);
  if (photo !== addressed()) return;
  if (error?.undelivered) complain(error);
  else {
    current = Object.assign(photo, { problem: error?.message });
    if (draft) draft.number = photo.number;
    editor.set({ draft, selected: null, tool: null });
    editor.stage.show(picture);
    list.scrollTop = list.querySelector("[aria-current]").offsetTop - list.clientHeight / 2;
    scrollTo(0, 0);
  }
  history.replaceState(null, "", `#${current.number}`); // a reload stays on this photo, though the order has changed
}

addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
addEventListener("hashchange", open);
open();
