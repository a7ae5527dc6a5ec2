// A photo with its pieces marked, cut to the part that matters.

import { classes, fill, pointIn, spoken, svg } from "../common/dom.js";
import { MOST_NAMES, REACH, boxesAlong, nameTags, nearestOn, pieceAt } from "./drawing.js";

const inPixels = (mark, { width, height }) => ({
  kind: mark.kind,
  centre: [mark.centre[0] * width, mark.centre[1] * height],
  ends: mark.ends.map(([x, y]) => [x * width, y * height]),
});

const isWood = ({ kind }) => kind === "twig" || kind === "trunk";

/** The point of a twig that is nearest to one of a piece's ends. */
function nearestTo(wood, piece) {
  const pairs = piece.ends.map((end) => [nearestOn(wood.ends, end), end]);
  const gap = ([a, b]) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  return pairs[gap(pairs[0]) <= gap(pairs[1]) ? 0 : 1][0];
}

/** Wood as a line from its joint, a decoration as a dot. Both let the photo show. `unit` is the length of a CSS pixel. */
export function markShape(mark, photo, unit, attributes = {}) {
  const { kind, centre, ends } = inPixels(mark, photo);
  const d = `M${ends[0]}L${ends[1]}`;
  const [cx, cy] = isWood(mark) ? ends[0] : centre;
  return svg("g", { ...attributes, class: classes("mark", kind, attributes.class) },
    isWood(mark) && [svg("path", { class: "edge", d }), svg("path", { class: "wood", d })],
    svg("circle", { cx, cy, r: (isWood(mark) ? 2 : 3.5) * unit }));
}

/** Shimenawas cross, and so do their boxes, so one is told by its course from end to end. */
function ropeShape(mark, photo, unit, attributes) {
  const { centre, ends: [a, b] } = inPixels(mark, photo);
  const d = `M${a}Q${centre.map((value, axis) => 2 * value - (a[axis] + b[axis]) / 2)} ${b}`;
  return svg("g", { ...attributes, class: classes("mark rope", attributes.class) },
    svg("path", { class: "edge", d }), svg("path", { class: "wood", d }), [a, b].map(([cx, cy]) => svg("circle", { cx, cy, r: 4.5 * unit })));
}

/** The part of the photo to show, as a viewBox that holds `boxes` and has the shape of `element`. */
function frame(element, photo, boxes, margin) {
  const edge = (side, pick) => pick(...boxes.map((box) => box[side])) * (side % 2 ? photo.height : photo.width);
  const [left, top, right, bottom] = [edge(0, Math.min), edge(1, Math.min), edge(2, Math.max), edge(3, Math.max)];
  const [wide, high] = [element.clientWidth || 300, element.clientHeight || 300];
  const closest = Math.max(photo.width, photo.height) / 7 / Math.min(wide, high);
  const unit = Math.max(((right - left) * margin) / wide, ((bottom - top) * margin) / high, closest);
  const start = (middle, span, whole) => (span > whole ? (whole - span) / 2 : Math.min(Math.max(middle - span / 2, 0), whole - span));
  const [width, height] = [wide * unit, high * unit];
  return { unit, box: [start((left + right) / 2, width, photo.width), start((top + bottom) / 2, height, photo.height), width, height] };
}

/**
 * Returns the SVG `element` and `show(what)`, where `what` has the `photo` and one of these:
 * - `lit` pieces, in the whole tree, which may be `isNumbered` for counting;
 * - a `focus`, seen close and named, with its `holders`. While `isPicking`, what is `pickable` is marked too;
 * - neither, and then every piece is marked.
 */
export function photoView(table, onpick) {
  const [image, overlay] = [svg("image", { preserveAspectRatio: "none" }), svg("g", { class: "marks" })];
  const element = svg("svg", { class: "photo-view", role: "img" }, image, overlay);
  const shade = `shade-${Math.random().toString(36).slice(2)}`;
  let shown, unit;

  function draw() {
    if (!shown) return;
    const { photo, lit = [], focus, isNumbered, isPicking, pickable } = shown;
    const { width, height, marks } = photo;
    const isMarked = (id) => Object.hasOwn(marks, id);
    const present = Object.keys(marks).filter((id) => table.piece(id));
    const [spots, holders] = [focus ? [focus] : lit, shown.holders ?? []].map((ids) => ids.filter(isMarked));
    // A twig is long, so a close view takes in only its point that is nearest to what it holds.
    const contact = (id) => (isWood(marks[id]) && isMarked(focus) ? nearestTo(marks[id], marks[focus]) : marks[id].centre);
    const isClose = isMarked(focus);
    const boxes = isClose
      ? [marks[focus].box, ...holders.map((id) => (isWood(marks[id]) ? [...contact(id), ...contact(id)] : marks[id].box))]
      : present.map((id) => marks[id].box);
    const view = frame(element, photo, boxes.length ? boxes : [[0, 0, 1, 1]], !isClose ? 1.06 : isPicking ? 2.2 : 1.5);
    unit = view.unit;
    element.setAttribute("viewBox", view.box.join(" "));
    element.setAttribute("aria-label", `Photo ${table.game.photos.findIndex(({ id }) => id === photo.id) + 1}`);
    image.setAttribute("width", width);
    image.setAttribute("height", height);
    table.show(image, photo);

    const ringOf = (id, attributes) => {
      const [left, top, right, bottom] = marks[id].box;
      const pad = 3 * unit;
      return svg("rect", {
        x: left * width - pad, y: top * height - pad, rx: 9 * unit,
        width: (right - left) * width + 2 * pad, height: (bottom - top) * height + 2 * pad, ...attributes,
      });
    };
    const outline = (id, role) => {
      const attributes = { "data-piece": id, class: role };
      if (isWood(marks[id])) return markShape(marks[id], photo, unit, attributes);
      return marks[id].kind === "shimenawa" ? ropeShape(marks[id], photo, unit, attributes) : ringOf(id, { ...attributes, class: `${role} halo` });
    };
    const isStressed = (id) => spots.includes(id) || holders.includes(id);
    const plain = isPicking ? present.filter((id) => pickable.includes(id)) : spots.length ? [] : present;
    const tag = (id, at, text, role) => ({ text, role, at: [at[0] * width, at[1] * height] });
    const above = ({ box }) => [(box[0] + box[2]) / 2, box[1]];
    const anchor = (id) => (isWood(marks[id]) || marks[id].kind === "shimenawa" ? marks[id].centre : above(marks[id]));
    const tags = isNumbered
      ? [...spots].sort((a, b) => marks[a].centre[0] - marks[b].centre[0]).map((id, index) => tag(id, anchor(id), `${index + 1}`))
      : spots.length > MOST_NAMES ? [] : [
        ...spots.map((id) => tag(id, anchor(id), spoken(id))),
        ...holders.map((id) => tag(id, contact(id), spoken(id), "holder")),
      ];
    const covered = (id) => {
      const { kind, centre, ends } = inPixels(marks[id], photo);
      if (isWood({ kind }) || kind === "shimenawa") return boxesAlong([ends[0], centre, ends[1]], 7 * unit);
      return [marks[id].box.map((edge, side) => edge * (side % 2 ? height : width) + (side < 2 ? -3 : 3) * unit)];
    };
    fill(overlay,
      spots.length > 0 && [
        svg("mask", { id: shade }, svg("rect", { width, height, fill: "#fff" }), spots.map((id) => ringOf(id, { fill: "#000" }))),
        svg("rect", { width, height, opacity: isClose ? 0.2 : 0.4, mask: `url(#${shade})` }),
      ],
      plain.filter((id) => !isStressed(id)).map((id) => markShape(marks[id], photo, unit, { "data-piece": id })),
      holders.map((id) => outline(id, "holder")),
      spots.map((id) => outline(id, "lit")),
      nameTags(tags, unit, view.box, [...spots, ...holders].flatMap(covered)));
  }

  element.addEventListener("click", (event) => {
    const { photo, pickable } = shown;
    const shapes = Object.entries(photo.marks)
      .filter(([id]) => table.piece(id) && (pickable?.includes(id) ?? true))
      .map(([id, mark]) => ({ id, ...inPixels(mark, photo) }));
    onpick?.(pieceAt(shapes, pointIn(element, event), REACH * unit));
  });
  new ResizeObserver(() => element.isConnected && draw()).observe(element);

  return { element, show: (next) => ((shown = next), draw()) };
}
