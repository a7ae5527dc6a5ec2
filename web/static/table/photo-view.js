// A photo with its pieces marked, cut to the part that matters.

import { classes, fill, pointIn, spoken, svg } from "../common/dom.js";
import { iconPath } from "../common/icons.js";
import { MOST_NAMES, REACH, nameTags, pieceAt } from "./drawing.js";

const inPixels = (mark, { width, height }) => ({
  kind: mark.kind,
  centre: [mark.centre[0] * width, mark.centre[1] * height],
  ends: mark.ends.map(([x, y]) => [x * width, y * height]),
});

/** Wood as a line from its joint, a decoration as a badge with its icon. `unit` is the length of a CSS pixel. */
export function markShape(mark, photo, unit, attributes = {}) {
  const { kind, centre, ends } = inPixels(mark, photo);
  const group = { ...attributes, class: classes("mark", kind, attributes.class) };
  if (kind === "twig" || kind === "trunk") {
    const d = `M${ends[0]}L${ends[1]}`;
    return svg("g", group, svg("path", { class: "edge", d }), svg("path", { class: "wood", d }),
      svg("circle", { cx: ends[0][0], cy: ends[0][1], r: 3 * unit }));
  }
  return svg("g", { ...group, transform: `translate(${centre}) scale(${unit * 0.6})` },
    svg("circle", { r: 15 }), svg("path", { class: "glyph", d: iconPath(kind), transform: "translate(-12 -12)" }));
}

/** The part of the photo to show, as a viewBox that holds `boxes` and has the shape of `element`. */
function frame(element, photo, boxes, margin) {
  const edge = (side, pick) => pick(...boxes.map((box) => box[side])) * (side % 2 ? photo.height : photo.width);
  const [left, top, right, bottom] = [edge(0, Math.min), edge(1, Math.min), edge(2, Math.max), edge(3, Math.max)];
  const [wide, high] = [element.clientWidth || 300, element.clientHeight || 300];
  const closest = Math.max(photo.width, photo.height) / 6 / Math.min(wide, high);
  const unit = Math.max(((right - left) * margin) / wide, ((bottom - top) * margin) / high, closest);
  const start = (middle, span, whole) => (span > whole ? (whole - span) / 2 : Math.min(Math.max(middle - span / 2, 0), whole - span));
  const [width, height] = [wide * unit, high * unit];
  return { unit, box: [start((left + right) / 2, width, photo.width), start((top + bottom) / 2, height, photo.height), width, height] };
}

/**
 * Returns the SVG `element` and `show({ photo, lit, pickable, closeUp })`. With nothing `lit`, every
 * piece is marked. `closeUp` is a box to cut to, in which only the lit pieces are marked,
 * and the first of them is not hidden behind its name.
 */
export function photoView(table, onpick) {
  const [image, overlay] = [svg("image", { preserveAspectRatio: "none" }), svg("g", { class: "marks" })];
  const element = svg("svg", { class: "photo-view", role: "img" }, image, overlay);
  const shade = `shade-${Math.random().toString(36).slice(2)}`;
  let shown, unit;

  function draw() {
    if (!shown) return;
    const { photo, lit = [], pickable, closeUp } = shown;
    const { width, height, marks } = photo;
    const isMarked = (id) => Object.hasOwn(marks, id);
    const present = Object.keys(marks).filter((id) => table.piece(id));
    const spots = lit.filter(isMarked);
    const middles = spots.filter((id) => id !== "trunk").map((id) => [...marks[id].centre, ...marks[id].centre]);
    const boxes = closeUp ? [closeUp, ...middles] : present.map((id) => marks[id].box);
    const view = frame(element, photo, boxes.length ? boxes : [[0, 0, 1, 1]], 1.1);
    unit = view.unit;
    element.setAttribute("viewBox", view.box.join(" "));
    element.setAttribute("aria-label", `Photo ${table.game.photos.findIndex(({ id }) => id === photo.id) + 1}`);
    image.setAttribute("width", width);
    image.setAttribute("height", height);
    table.show(image, photo);
    const ringOf = (id, attributes) => {
      const [left, top, right, bottom] = marks[id].box;
      const pad = 4 * unit;
      return svg("rect", {
        x: left * width - pad, y: top * height - pad, rx: 10 * unit,
        width: (right - left) * width + 2 * pad, height: (bottom - top) * height + 2 * pad, ...attributes,
      });
    };
    const isWood = (id) => ["twig", "trunk"].includes(marks[id].kind);
    const marked = lit.length || closeUp ? [...new Set([...spots.filter(isWood), ...(pickable ?? []).filter(isMarked)])] : present;
    fill(overlay,
      lit.length > 0 && [
        svg("mask", { id: shade }, svg("rect", { width, height, fill: "#fff" }), spots.map((id) => ringOf(id, { fill: "#000" }))),
        svg("rect", { width, height, opacity: closeUp || pickable ? 0.25 : 0.45, mask: `url(#${shade})` }),
      ],
      marked.sort((a, b) => isWood(b) - isWood(a))
        .map((id) => markShape(marks[id], photo, unit, { "data-piece": id, class: spots.includes(id) && "lit" })),
      spots.filter((id) => !isWood(id)).map((id) => ringOf(id, { class: "lit halo", "data-piece": id })),
      spots.length <= MOST_NAMES &&
        nameTags(spots.filter((id) => !closeUp || id !== lit[0] || isWood(id)).map((id) => ({ text: spoken(id), at: inPixels(marks[id], photo).centre })), unit, view.box));
  }

  element.addEventListener("click", (event) => {
    const { photo, pickable } = shown;
    const shapes = Object.entries(photo.marks)
      .filter(([id]) => table.piece(id) && (pickable?.includes(id) ?? true))
      .map(([id, mark]) => ({ id, ...inPixels(mark, photo) }));
    onpick?.(pieceAt(shapes, pointIn(element, event), REACH * unit));
  });
  new ResizeObserver(draw).observe(element);

  return { element, show: (next) => ((shown = next), draw()) };
}
