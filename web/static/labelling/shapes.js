// A label's geometry, in fractions of the photo. Every function returns a new label.

const LEAST = 0.003; // the side of the smallest box

export const POINT_NAMES = {
  twig: ["centre", "joint", "tip"],
  leaf: ["centre", "joint", "tip"],
  lantern: ["centre", "hook", "bottom"],
  nest: ["centre", "one resting point", "other resting point"],
  shimenawa: ["centre", "one end", "other end"],
  trunk: ["centre", "foot", "top"],
};

const clamp = (value, low = 0, high = 1) => Number(Math.min(Math.max(value, low), high).toFixed(5));

export function moved(label, [dx, dy]) {
  const [left, top, right, bottom] = label.box;
  const shift = [clamp(dx, -left, 1 - right), clamp(dy, -top, 1 - bottom)];
  return {
    ...label,
    box: label.box.map((edge, side) => clamp(edge + shift[side % 2])),
    points: label.points.map((point) => point && [clamp(point[0] + shift[0]), clamp(point[1] + shift[1]), point[2]]),
  };
}

/** `corner` is the two sides of the box that meet there, such as [0, 3] for left and bottom. */
export function resized(label, corner, shift) {
  const box = label.box.map((edge, side) => {
    if (!corner.includes(side)) return edge;
    const to = edge + shift[side % 2];
    return side < 2 ? clamp(to, 0, Math.max(label.box[side + 2] - LEAST, 0)) : clamp(to, Math.min(label.box[side - 2] + LEAST, 1), 1);
  });
  return { ...label, box };
}

export const withPoint = (label, index, point) =>
  ({ ...label, points: label.points.map((old, at) => (at === index ? point : old)) });

export function pointMoved(label, index, [dx, dy]) {
  const [x, y, visibility] = label.points[index];
  return withPoint(label, index, [clamp(x + dx), clamp(y + dy), visibility]);
}

/** How far the points that a piece rests on are from another's spine, for offering the likeliest supports first. */
export function gapTo(label, other) {
  const place = (one, index) => one.points[index] ?? firstPlace(one, index);
  const rests = (["nest", "shimenawa"].includes(label.kind) ? [1, 2] : [1]).map((index) => place(label, index));
  const [centre, ...ends] = [0, 1, 2].map((index) => place(other, index));
  const spine = ends.flatMap((end) => [0, 0.25, 0.5, 0.75, 1].map((share) => [0, 1].map((axis) => centre[axis] + share * (end[axis] - centre[axis]))));
  return Math.min(...rests.flatMap(([x, y]) => spine.map(([across, down]) => Math.hypot(x - across, y - down))));
}

/** Where a point starts out when it is first put in the photo. */
export function firstPlace({ box: [left, top, right, bottom] }, index) {
  const share = [0.5, 0.15, 0.85][index];
  return [clamp(left + (right - left) * share), clamp(top + (bottom - top) * share), 2];
}

/** The box and points of a piece drawn from its first end to its second. `aspect` is width over height. */
export function drawn(kind, from, to, aspect) {
  const [a, b] = [from, to].map((point) => point.map((value) => clamp(value)));
  const length = Math.hypot((b[0] - a[0]) * aspect, b[1] - a[1]);
  const bulk = Math.max(length * (["twig", "trunk", "shimenawa"].includes(kind) ? 0.15 : 0.3), 0.012);
  const centre = [0, 1].map((axis) => clamp((a[axis] + b[axis]) / 2));
  const reach = [bulk / aspect, bulk];
  const edge = (pick, sign) => [0, 1].map((axis) =>
    clamp(pick(a[axis], b[axis], centre[axis] + sign * reach[axis]) + sign * LEAST));
  return { box: [...edge(Math.min, -1), ...edge(Math.max, 1)], points: [centre, a, b].map((point) => [...point, 2]) };
}
