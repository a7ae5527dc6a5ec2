// The photos and the 3D tree: one at a time on a phone, both at once on a wide screen.

import { button, fill, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { photoView } from "./photo-view.js";
import { treeView } from "./tree-view.js";

/** How well a photo shows what is to be seen: many of the lit pieces, or one piece whole and from its side. */
function clarity({ marks }, { lit = [], focus }) {
  if (!marks[focus]) return lit.filter((id) => marks[id]?.confidence > 0).length;
  const { confidence, ends: [one, other] } = marks[focus];
  return confidence + 2 * Math.hypot(one[0] - other[0], one[1] - other[1]);
}

/** Returns the `element` and `show(what)`, which takes what `photoView` does. `what.photo` is the one to start with. */
export function viewer(table, onpick) {
  const [photoPane, treePane] = [photoView(table, onpick), treeView(table, onpick)];
  const controls = h("div", { class: "controls", role: "group", "aria-label": "View" });
  const element = h("section", { class: "viewer", "aria-label": "The tree" }, h("div", { class: "panes" }, photoPane.element, treePane.element, controls));
  let chosen = null;
  let inSpace = false;
  let shown = {};

  function show(next = shown) {
    const { photos } = table.game;
    let photo = photos.find(({ id }) => id === chosen) ?? photos.find(({ marks }) => marks.trunk) ?? photos[0];
    const subject = ({ lit, focus }) => `${focus} ${lit ?? ""}`;
    if (subject(next) !== subject(shown)) {
      photo = next.photo ?? photos.reduce((best, other) => (clarity(other, next) > clarity(best, next) ? other : best), photo);
    }
    [chosen, shown] = [photo?.id, next];
    const index = photos.indexOf(photo);
    const turn = () => (([chosen, inSpace] = [photos[(index + (inSpace ? 0 : 1)) % photos.length].id, false]), show());
    element.classList.toggle("no-photos", !photo);
    element.classList.toggle("in-space", inSpace || !photo);
    fill(controls,
      button({
        class: "enlarge", "data-key": "large", "aria-label": "Larger view", "aria-pressed": element.classList.contains("large"),
        onclick: () => (element.classList.toggle("large"), show()),
      }, h("span", {}, icon("fit"))),
      photo && [
        button({ class: "space", "data-key": "3D", "aria-pressed": inSpace, onclick: () => ((inSpace = !inSpace), show()) }, h("span", {}, "3D")),
        button({ class: "turn", "data-key": "turn", "aria-label": "Next photo", onclick: turn }, h("span", {}, `${index + 1}/${photos.length}`, icon("next"))),
      ]);
    if (photo) photoPane.show({ ...shown, photo });
    treePane.show({ lit: shown.lit ?? [shown.focus ?? [], shown.holders ?? []].flat(), pickable: shown.pickable });
  }

  return { element, show };
}
