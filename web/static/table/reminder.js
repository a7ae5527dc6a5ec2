// Where the browser may delete games, saving one as a file is the last step of scoring it.

import { button, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { transport } from "../common/transport.js";
import { isSaved, saveGame } from "./game-files.js";

export const needsSaving = (game) => Boolean(transport.risk()) && !game.empty && !isSaved(game);

export const saveReminder = (table) => needsSaving(table.game) && h("div", { class: "advice stack reminder" }, transport.risk(),
  button({ class: "primary", "data-key": "finish", onclick: () => saveGame(table, "file") }, icon("keep"), "Save it to finish"));
