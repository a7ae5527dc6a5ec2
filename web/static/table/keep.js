// Step 5: name the game, save its files, or delete it.

import { api } from "../common/api.js";
import { button, complain, fill, h, plural } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { deleteGame, newGame } from "./home.js";
import { noTree, verdict } from "./score.js";

export function keepScreen(table) {
  const name = h("input", {
    type: "text", value: table.game.name, maxlength: 80, enterkeyhint: "done",
    oninput: () => name.value.trim() && table.settle({ name: name.value }),
  });
  const [head, files, added] = [h("div", { class: "stack" }), h("div", { class: "stack" }), h("p", { role: "status" })];

  async function addToDataSet() {
    try {
      const { photos, folder } = await api("POST", `${table.path}/data-set`);
      fill(added, `Added ${plural(photos, "photo")}. To check their labels, run `, h("code", {}, `kunugi annotate "${folder}"`));
    } catch (error) {
      complain(error);
    }
  }

  const offer = (control, text, ...rest) => h("div", { class: "panel stack" }, control, h("p", { class: "soft" }, text), rest);
  const download = (path, label, style) =>
    h("a", { class: `button ${style}`, href: `api/${table.path}/${path}`, download: "", "data-key": path }, icon("keep"), label);

  function update() {
    const { result, photos } = table.game;
    fill(head, result ? verdict(table) : noTree(table));
    fill(files, result && [
      offer(download("sheet", "Save the score sheet", "primary"), "One web page with the photos inside. It opens anywhere, without Kunugi."),
      offer(download("tree", "Save the tree file", ""), "Every piece and what holds it, to score again later."),
      photos.some(({ marks }) => Object.keys(marks).length) &&
        offer(button({ "data-key": "data-set", onclick: addToDataSet }, icon("plus"), "Add to my training photos"),
          "Helps to teach Kunugi your own box. The photos stay on the computer.", added),
    ]);
  }

  const element = h("div", { class: "stack" }, head,
    h("label", { class: "stack field" }, "Name of this game", name), files,
    h("p", { class: "soft" }, "The game stays on the computer, with its corrections, until you delete it."),
    h("div", { class: "row" },
      button({ class: "danger grow", onclick: async () => (await deleteGame(table.game)) && (location.hash = "") }, icon("bin"), "Delete"),
      button({ class: "grow", onclick: newGame }, icon("plus"), "New game")));
  return { element, update };
}
