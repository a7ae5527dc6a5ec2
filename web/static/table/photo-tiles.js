// A game's photos as tiles. A tap enlarges one, and offers what can be done with it.

import { api } from "../common/api.js";
import { button, classes, complain, confirmed, fill, h, notify } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { gameSummary } from "./home.js";

const ADVICE = {
  blurred: "The tree is blurred. Add light, tap it to focus, and hold still.",
  "cut off": "Part of the tree is outside the frame. Step back until all of it and its base are in view.",
  "not used": "This photo shows no tree, or does not seem to show the same tree as the others.",
};

function enlarge(table, photo, title) {
  const isAside = table.game.aside.some(({ id }) => id === photo.id);
  const picture = table.show(h("img", { alt: title }), photo);
  const frame = h("div", { class: "frame", onclick: zoom }, picture);
  const choices = h("div", { class: "row wrap" });
  const act = (label, run, style) => button({ class: classes("grow", style), onclick: () => (dialog.close(), run()) }, label);

  function zoom({ offsetX, offsetY }) {
    const [across, down] = [offsetX / picture.clientWidth, offsetY / picture.clientHeight];
    frame.classList.toggle("zoomed");
    frame.scrollTo(across * frame.scrollWidth - frame.clientWidth / 2, down * frame.scrollHeight - frame.clientHeight / 2);
  }

  async function chooseGame() {
    const others = (await api("GET", "games")).filter(({ id, step }) => step && id !== table.game.id);
    if (!others.length) return fill(choices, h("p", {}, "There is no other game to move it to."));
    const gap = ({ created }) => Math.abs(new Date(created) - new Date(table.game.created));
    const move = async (game) => (await table.movePhoto(photo, game.id)) && notify(`Moved to “${game.name}”.`);
    fill(choices, h("ul", { class: "stack games grow", "aria-label": "Other games" }, others.sort((a, b) => gap(a) - gap(b)).map((game) =>
      h("li", {}, button({ class: "row", onclick: () => (dialog.close(), move(game)) }, gameSummary(game))))));
  }

  const discard = async () => (await confirmed("Delete this photo? This cannot be undone.", "Delete")) && table.discard(photo);
  fill(choices,
    isAside ? act(photo.stray ? "Add to this game" : "Put back", () => table.putBack(photo), "primary") : act("Remove", () => table.removePhoto(photo), "danger"),
    button({ class: "grow", onclick: () => chooseGame().catch(complain) }, "Move to another game"),
    isAside && !photo.stray && act("Delete for good", discard, "danger"));
  const dialog = h("dialog", { class: "enlarged", "aria-label": title, onclose: () => dialog.remove() },
    h("header", { class: "row" }, h("h2", {}, title), h("span", { class: "grow soft" }, photo.name),
      button({ class: "plain", "aria-label": "Close", autofocus: true, onclick: () => dialog.close() }, icon("no"))),
    frame, photo.note && h("div", { class: "advice" }, ADVICE[photo.note]), choices);
  document.body.append(dialog);
  dialog.showModal();
}

/** Returns a function that gives a photo's button. Its picture is kept, so that it does not blink at each change. */
function pictures(table) {
  const made = new Map();
  return (photo, title) => {
    if (!made.has(photo.id)) made.set(photo.id, h("img", {}));
    const picture = Object.assign(table.show(made.get(photo.id), photo, true), { alt: `${title}: ${photo.name}` });
    return button({ class: "open", "aria-label": `Enlarge ${title.toLowerCase()}`, "data-key": `open ${photo.id}`, onclick: () => enlarge(table, photo, title) }, picture);
  };
}

/** A removed photo keeps its place, so that nothing slides under the finger and it is easy to put back. */
export function photoGrid(table) {
  const element = h("ul", { class: "tiles", "aria-label": "Photos" });
  const picture = pictures(table);

  const kept = (photo, number) => h("li", { class: "tile" }, picture(photo, `Photo ${number}`),
    h("span", { class: "number", "aria-hidden": true }, number),
    photo.note && h("span", { class: "tag" }, photo.note),
    button({ class: "remove", "aria-label": `Remove photo ${number}`, "data-key": photo.id, onclick: () => table.removePhoto(photo) }, icon("no")));

  const removed = (photo) => h("li", { class: "removed" }, picture(photo, "Removed photo"),
    button({ class: "back", "data-key": photo.id, onclick: () => table.putBack(photo) }, icon("undo"), "Put back"));

  function update() {
    const { photos, aside } = table.game;
    const all = [...photos, ...aside.filter(({ stray }) => !stray)].sort((a, b) => a.number - b.number);
    fill(element, all.map((photo) => (photos.includes(photo) && !photo.leaving ? kept(photo, photos.indexOf(photo) + 1) : removed(photo))),
      table.uploads.filter(({ error }) => !error).map(({ name }) =>
        h("li", { class: "tile pending" }, h("span", { class: "spinner" }), h("span", { class: "soft" }, name))));
  }

  return { element, update };
}

/** The photos of a tree that a batch found next to this game, but could not place. */
export function strayPhotos(table) {
  const element = h("section", { class: "strays", "aria-label": "Stray photos" });
  const picture = pictures(table);

  function update() {
    const strays = table.game.aside.filter(({ stray }) => stray);
    element.hidden = !strays.length;
    fill(element, h("p", { class: "soft" }, "Taken next to this game. Tap one to enlarge it."),
      h("ul", { class: "row" }, strays.map((photo, index) => h("li", {}, picture(photo, `Stray photo ${index + 1}`)))));
  }

  return { element, update };
}
