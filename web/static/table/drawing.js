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

const DIRECTIONS = 12; // in which a tag is tried, at each of these distances in CSS pixels
const DISTANCES = [14, 26, 42, 62, 86];
const COVER_COST = 4; // of covering one square pixel, where a line one pixel longer costs 1

const overlap = (a, b) => Math.max(0, Math.min(a[2], b[2]) - Math.max(a[0], b[0])) * Math.max(0, Math.min(a[3], b[3]) - Math.max(a[1], b[1]));

/** Small boxes along a line of points: what a long piece covers. */
export const boxesAlong = (points, radius) => points.slice(1).flatMap((end, index) => {
  const start = points[index];
  const count = Math.min(40, Math.ceil(Math.hypot(end[0] - start[0], end[1] - start[1]) / radius / 2)) || 1;
  return Array.from({ length: count + 1 }, (_, step) => {
    const [x, y] = start.map((value, axis) => value + ((end[axis] - value) * step) / count);
    return [x - radius, y - radius, x + radius, y + radius];
  });
});

/**
 * Name tags `{ text, at, role }` inside `frame`. Each goes to the nearest spot that covers no other tag, and none of
 * the boxes to keep `clear`. `unit` is the length of a CSS pixel.
 */
export function nameTags(tags, unit, [left, top, width, height], clear = []) {
  const taken = [...clear];
  return tags.map(({ text, at, role }) => {
    const [wide, high] = [(text.length * 7.2 + 12) * unit, 19 * unit];
    const spots = DISTANCES.flatMap((distance) => Array.from({ length: DIRECTIONS }, (_, turn) => {
      const angle = (2 * Math.PI * turn) / DIRECTIONS;
      const x = Math.min(Math.max(at[0] + Math.sin(angle) * (distance * unit + wide / 2), left + wide / 2), left + width - wide / 2);
      const y = Math.min(Math.max(at[1] - Math.cos(angle) * (distance * unit + high / 2), top + high / 2), top + height - high / 2);
      const box = [x - wide / 2, y - high / 2, x + wide / 2, y + high / 2];
      return { x, y, box, cost: distance + (COVER_COST * taken.reduce((sum, other) => sum + overlap(box, other), 0)) / unit ** 2 };
    }));
    const { x, y, box } = spots.reduce((best, spot) => (spot.cost < best.cost ? spot : best));
    taken.push(box);
    return svg("g", { class: classes("name-tag", role) },
      svg("path", { d: `M${at}L${x} ${y}` }),
      svg("rect", { x: box[0], y: box[1], width: wide, height: high, rx: high / 2 }),
      svg("text", { x, y, "font-size": 12 * unit }, text));
  });
}
