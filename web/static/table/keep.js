// Step 5: name the game and its players, save its files, or delete it.

import { api } from "../common/api.js";
import { button, complain, fill, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { transport } from "../common/transport.js";
import { gameName, playerNames } from "./fields.js";
import { saveGame } from "./game-files.js";
import { deleteGame, newGame } from "./home.js";
import { needsSaving, saveReminder } from "./reminder.js";
import { noTree, verdict } from "./score.js";
import { share } from "./share.js";

export function keepScreen(table) {
  const { batch } = table.setup;
  const [name, players] = [gameName(table), playerNames(table)];
  const [head, files, added] = [h("div", { class: "stack" }), h("div", { class: "stack" }), h("p", { class: "report", role: "status" })];
  const lasting = h("p", { class: "soft" });

  async function addToDataSet() {
    try {
      const { message, folder } = await api("POST", `${table.path}/data-set`);
      fill(added, message, " To train on them, run ", h("code", {}, `kunugi train "${folder}" --out my-model`));
    } catch (error) {
      fill(added);
      complain(error);
    }
  }

  async function shareGame() {
    await table.sent();
    await share(`${table.path}/poster`, table.game.name);
  }

  const offer = (control, text, ...rest) => h("div", { class: "panel stack offer" }, control, h("p", { class: "soft" }, text), rest);
  const saving = (path, label) => h("a", {
    class: "button", href: table.link("keep"), "data-key": path, onclick: (event) => (event.preventDefault(), saveGame(table, path)),
  }, icon("keep"), label);

  function update() {
    const { tally, photos, pieces } = table.game;
    name.update();
    players.update();
    fill(head, tally || pieces.length > 0 ? verdict(table) : table.game.step !== "play" && noTree(table), saveReminder(table));
    fill(lasting, transport.risk() ?? `The game stays ${transport.words.keptWhere}, with its corrections, until you delete it.`);
    fill(files,
      tally && offer(button({ class: !needsSaving(table.game) && "primary", "data-key": "share", onclick: shareGame }, icon("share"), "Share"), "One picture for a chat: the tree, the score and the players."),
      (tally || pieces.length > 0) && offer(saving("sheet", "Save the score sheet"), "One web page with the photos inside. It opens anywhere, without Kunugi."),
      offer(saving("file", "Save the whole game"), "One file with the photos and every correction, to go on with on another phone or laptop."),
      pieces.length > 0 && offer(saving("tree", "Save the tree file"), "Every piece and what holds it, with your cards and verdicts, to score again later."),
      transport.trains && photos.some(({ marks }) => Object.keys(marks).length) &&
        offer(button({ "data-key": "data-set", onclick: addToDataSet }, icon("plus"), "Add to my training photos"),
          "Teaches Kunugi your own box, from what you have checked on the Fix step. The photos stay on the computer.", added));
  }

  const element = h("div", { class: "stack" }, head, name.element, players.element,
    batch && h("a", { class: "button primary", href: "#" }, "Back to all the games"),
    files,
    !batch && [
      lasting,
      h("div", { class: "row" },
        button({ class: "danger grow", onclick: async () => (await deleteGame(table.game)) && (location.hash = "") }, icon("bin"), "Delete"),
        button({ class: "grow", onclick: newGame }, icon("plus"), "New game")),
    ]);
  return { element, update };
}
