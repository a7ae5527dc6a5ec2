// What the photo view and the 3D view share: finding a tapped piece, and writing names beside pieces.

import { classes, svg } from "../common/dom.js";

export const MOST_NAMES = 5; // more would hide the tree
export const REACH = 26; // how far from a piece a thumb may land, in CSS pixels

/** The point of the segment from `a` to `b` that is nearest to `point`, in any number of dimensions. */
export function nearestOn([a, b], point) {
  const along = b.map((value, axis) => value - a[axis]);
  const dot = (u, v) => u.reduce((sum, value, axis) => sum + value * v[axis], 0);
  const share = dot(point.map((value, axis) => value - a[axis]), along) / (dot(along, along) || 1);
  return a.map((value, axis) => value + Math.min(Math.max(share, 0), 1) * along[axis]);
}

/** The id of the shape nearest to `point`. Shapes are `{ id, kind, centre, ends }`. */
export function pieceAt(shapes, point, reach) {
  const gap = (other) => Math.hypot(other[0] - point[0], other[1] - point[1]);
  let best = { id: null, distance: reach };
  for (const { id, kind, centre, ends } of shapes) {
    // Wood is long and runs behind decorations, so a decoration wins a close call.
    const isWood = kind === "twig" || kind === "trunk";
    const distance = isWood ? gap(nearestOn(ends, point)) + reach / 4 : gap(centre);
    if (distance < best.distance) best = { id, distance };
  }
  return best.id;
}

/** Name tags `{ text, at, role }`, kept apart and inside `frame`. `unit` is the length of a CSS pixel. */
export function nameTags(tags, unit, [left, top, width, height]) {
  const placed = [];
  return tags.map(({ text, at, role }) => {
    const [wide, high] = [(text.length * 7.2 + 12) * unit, 19 * unit];
    const spots = [[1, -1], [-1, -1], [1, 1], [-1, 1], [1, -2.2], [-1, 2.2], [1, 2.2], [-1, -2.2]].map(([side, rise]) => [
      Math.min(Math.max(at[0] + side * (wide / 2 + 10 * unit), left + wide / 2), left + width - wide / 2),
      Math.min(Math.max(at[1] + rise * high, top + high / 2), top + height - high / 2),
    ]);
    const free = ([x, y]) => placed.every((other) => Math.abs(other.y - y) > high || Math.abs(other.x - x) > (other.wide + wide) / 2);
    const [x, y] = spots.find(free) ?? spots[0];
    placed.push({ x, y, wide });
    return svg("g", { class: classes("name-tag", role) },
      svg("path", { d: `M${at}L${x} ${y}` }),
      svg("rect", { x: x - wide / 2, y: y - high / 2, width: wide, height: high, rx: high / 2 }),
      svg("text", { x, y, "font-size": 12 * unit }, text));
  });
}
