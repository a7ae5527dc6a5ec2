// The photos and the 3D tree: one at a time on a phone, both at once on a wide screen.

import { button, fill, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { photoView } from "./photo-view.js";
import { treeView } from "./tree-view.js";

/** Returns the `element` and `show({ lit, pickable })`, each a list of piece ids. */
export function viewer(table, onpick) {
  const [photoPane, treePane] = [photoView(table, onpick), treeView(table, onpick)];
  const tabs = h("div", { class: "tabs row grow", role: "group", "aria-label": "View" });
  const enlarge = button({
    class: "plain enlarge", "aria-label": "Larger view", "aria-pressed": false,
    onclick: () => enlarge.setAttribute("aria-pressed", element.classList.toggle("large")),
  }, icon("fit"));
  const element = h("section", { class: "viewer", "aria-label": "The tree" },
    h("div", { class: "panes" }, photoPane.element, treePane.element), h("div", { class: "row" }, tabs, enlarge));
  let chosen = null;
  let inSpace = false;
  let shown = {};

  function show(next = shown) {
    const { photos } = table.game;
    const lit = next.lit ?? [];
    const seenIn = (photo) => lit.filter((id) => photo.marks[id]?.confidence > 0).length;
    let photo = photos.find(({ id }) => id === chosen) ?? photos.find(({ marks }) => marks.trunk) ?? photos[0];
    if (String(lit) !== String(shown.lit ?? [])) photo = photos.reduce((best, other) => (seenIn(other) > seenIn(best) ? other : best), photo);
    [chosen, shown] = [photo?.id, next];
    element.classList.toggle("no-photos", !photo);
    element.classList.toggle("in-space", inSpace || !photo);
    const choose = (id) => (([chosen, inSpace] = id ? [id, false] : [chosen, true]), show());
    fill(tabs,
      button({ class: "space", "data-key": "3D", "aria-pressed": inSpace, onclick: () => choose(null) }, "3D"),
      photos.map(({ id }, index) => button({
        "data-key": id, "aria-label": `Photo ${index + 1}`, "aria-pressed": !inSpace && id === chosen, onclick: () => choose(id),
      }, index + 1)));
    if (photo) photoPane.show({ ...shown, photo });
    treePane.show(shown);
  }

  return { element, show };
}
