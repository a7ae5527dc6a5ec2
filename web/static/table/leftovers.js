// Before the score: count the pieces that are not on the tree, while the photos are being read.

import { button, capital, fill, h, notify } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { field } from "./fields.js";
import { progress } from "./photos.js";

const counted = ({ game }) => Object.entries(game.left).filter(([, number]) => number !== null);

/** What was counted, and the way back to change it. */
export function leftoversLink(table) {
  const counts = counted(table).map(([kind, number]) => `${number} ${number === 1 ? kind : table.setup.kinds[kind].plural}`);
  return h("a", { class: "button", href: table.link("leftovers"), "data-key": "leftovers" },
    counts.length ? `Left over: ${counts.join(", ")}` : "Count the leftovers");
}

export function leftoversScreen(table) {
  const rows = Object.entries(table.setup.kinds).map(([kind, { plural, in_the_box: most }]) => {
    const attributes = { type: "number", min: 0, max: most, inputmode: "numeric", placeholder: "?", "aria-label": `${capital(plural)} left` };
    const input = field(attributes, () => String(table.game.left[kind] ?? ""), (text) => {
      if (input.validity.valid) table.setUp("the leftovers", { left: { [kind]: text ? Number(text) : null } }, `left ${kind}`);
      else notify(`The box holds ${most} ${plural}. Give a whole number from 0 to ${most}.`, { error: true });
    });
    const label = h("label", { class: "panel row" }, icon(kind),
      h("span", { class: "grow lines" }, h("b", {}, capital(plural)), h("span", { class: "soft" }, `${most} in the box`)), input);
    return { input, label };
  });
  const status = h("div", {});
  const next = button({ class: "primary grow", onclick: finish });

  function finish() {
    if (!table.game.leftovers_asked) table.setUp("the leftovers", { leftovers_asked: true });
    location.replace(table.link("score"));
  }

  function update() {
    for (const { input } of rows) input.update();
    fill(status, table.busy && progress(table));
    fill(next, counted(table).length ? "See the score" : "Skip", icon("next"));
  }

  const element = h("div", { class: "stack" },
    h("h1", {}, "Count the leftovers"),
    h("p", { class: "soft" }, "How many pieces are not on the tree? Count those that fell too. Leave any kind blank."),
    rows.map(({ label }) => label), status, h("div", { class: "actions" }, next));
  return { element, update };
}
