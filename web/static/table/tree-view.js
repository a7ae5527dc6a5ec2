// The tree in 3D, turned by dragging or with the arrow keys. The trunk's foot is the origin, and z is up.

import { classes, fill, pointIn, spoken, svg } from "../common/dom.js";
import { MOST_NAMES, REACH, boxesAlong, nameTags, nearestOn, pieceAt } from "./drawing.js";

const BASE_RADIUS = 0.3;
const KEYS = { ArrowLeft: [-30, 0], ArrowRight: [30, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] };

const line = (a, b, attributes) => svg("path", { d: `M${a}L${b}`, ...attributes });

/** A limb that narrows from `a` to `b`. */
function limb([a, b], thick, thin) {
  const length = Math.hypot(b[0] - a[0], b[1] - a[1]) || 1;
  const side = (end, width) => [end[0] + ((a[1] - b[1]) / length) * width, end[1] + ((b[0] - a[0]) / length) * width];
  return svg("path", { class: "body", d: `M${side(a, thick)}L${side(b, thin)}L${side(b, -thin)}L${side(a, -thick)}Z` });
}

// Each takes a piece's points on the screen, and the size of a decoration there.
const SHAPES = {
  trunk: ({ ends }, size) => limb(ends, size * 0.95, size * 0.35),
  twig: ({ ends }, size) => limb(ends, size * 0.3, size * 0.13),
  leaf({ ends: [a, b], centre }, size) {
    const turn = (Math.atan2(b[1] - a[1], b[0] - a[0]) * 180) / Math.PI;
    return [line(a, centre, { class: "cord" }), svg("path", {
      class: "body", d: "M-1.4 0Q0-1.5 1.5 0Q0 1.5-1.4 0ZL.8 0", transform: `translate(${centre}) rotate(${turn}) scale(${size})`,
    })];
  },
  lantern: ({ ends, centre }, size) => [line(ends[0], centre, { class: "cord" }), svg("path", {
    class: "body", d: "M-.35-.8h.7c.6.4.6 1.2 0 1.6h-.7c-.6-.4-.6-1.2 0-1.6ZM-.8 0H.8", transform: `translate(${centre}) scale(${size})`,
  })],
  nest: ({ centre }, size) => svg("g", { transform: `translate(${centre}) scale(${size})` },
    [-0.35, 0.35].map((cx) => svg("ellipse", { class: "egg", cx, cy: -0.3, rx: 0.33, ry: 0.42 })),
    svg("path", { class: "body", d: "M-1.1-.2h2.2c0 1.1-2.2 1.1-2.2 0Z" })),
  shimenawa({ ends: [a, b], centre }, size) {
    const pull = centre.map((value, axis) => 2 * value - (a[axis] + b[axis]) / 2);
    return [svg("path", { class: "rope", d: `M${a}Q${pull} ${b}`, "stroke-width": size * 0.35 }), svg("path", {
      class: "egg", d: "M0 0l-.35.55h.3l-.25.7.7-.9h-.3L.3 0Z", transform: `translate(${centre}) scale(${size * 1.1})`,
    })];
  },
};

/** Returns the SVG `element` and `show({ lit, pickable })`. */
export function treeView(table, onpick) {
  const element = svg("svg", {
    class: "tree-view", tabindex: 0, role: "img", "aria-label": "The tree in 3D. Drag it, or turn it with the arrow keys.",
  });
  let [yaw, pitch] = [0.5, 0.3];
  let shown = {};
  let shapes = [];
  let drag = null;
  let wasTapped = false;

  function draw() {
    const [width, height] = [element.clientWidth, element.clientHeight];
    const { pieces } = table.game;
    if (!width || !pieces.length) return;
    const { lit = [], pickable } = shown;
    // The scale holds while the tree turns: it comes from the cylinder that the tree sweeps.
    const ends = pieces.flatMap(({ place }) => place.ends);
    const [midX, midY] = [0, 1].map((axis) => ends.map((end) => end[axis])).map((values) => (Math.min(...values) + Math.max(...values)) / 2);
    const centred = ([x, y, z]) => [x - midX, y - midY, z];
    const rim = [[1, 0], [0, 1], [-1, 0], [0, -1]].map(([x, y]) => [x * BASE_RADIUS, y * BASE_RADIUS, 0]);
    const points = [...ends, ...rim].map(centred);
    const radius = Math.max(...points.map(([x, y]) => Math.hypot(x, y)));
    const rises = points.flatMap(([x, y, z]) => [-1, 1].map((far) => z * Math.cos(pitch) + far * Math.hypot(x, y) * Math.sin(pitch)));
    const [low, high] = [Math.min(...rises), Math.max(...rises)];
    const scale = Math.min((width - 36) / (2 * radius), (height - 24) / (high - low));
    const away = ([x, y]) => x * Math.sin(yaw) + y * Math.cos(yaw);
    const project = (place) => onScreen(centred(place));
    const onScreen = ([x, y, z]) => [
      width / 2 + scale * (x * Math.cos(yaw) - y * Math.sin(yaw)),
      height / 2 - scale * (z * Math.cos(pitch) + away([x, y]) * Math.sin(pitch) - (low + high) / 2),
    ];
    const size = Math.min(Math.max(scale * 0.055, 8), 17);

    shapes = pieces.map(({ id, kind, place, on }) => ({
      id, kind, centre: project(place.centre), ends: place.ends.map(project), depth: away(place.centre),
      ties: on.map((support, end) => {
        const from = kind === "nest" ? place.centre : place.ends[kind === "shimenawa" ? end : 0];
        return [from, nearestOn(table.piece(support).place.ends, from)].map(project);
      }),
    }));
    const isLit = ({ id }) => lit.includes(id);
    const faded = (shape) => lit.length > 0 && !isLit(shape) && !pickable?.includes(shape.id);
    const [cx, cy] = project([0, 0, 0]);
    const named = shapes.filter(isLit);
    element.setAttribute("viewBox", `0 0 ${width} ${height}`);
    fill(element,
      svg("ellipse", { class: "ground", cx, cy, rx: BASE_RADIUS * scale, ry: BASE_RADIUS * scale * Math.sin(pitch) }),
      shapes.sort((a, b) => isLit(a) - isLit(b) || b.depth - a.depth).map((shape) =>
        svg("g", { class: classes("piece", shape.kind, isLit(shape) && "lit", faded(shape) && "faded"), "data-piece": shape.id },
          shape.ties.map(([a, b]) => line(a, b, { class: "tie", "stroke-width": shape.kind === "twig" ? size * 0.4 : 1.2 })),
          SHAPES[shape.kind](shape, size))),
      named.length <= MOST_NAMES && nameTags(named.map(({ id, centre }) => ({ text: spoken(id), at: centre })), 1, [0, 0, width, height],
        named.flatMap(({ centre, ends }) => boxesAlong([ends[0], centre, ends[1]], 7))));
  }

  function turn(right, down) {
    yaw += right / 90;
    pitch = Math.min(Math.max(pitch + down / 150, 0.05), Math.PI / 2);
    draw();
  }

  element.addEventListener("pointerdown", (event) => {
    drag = { x: event.clientX, y: event.clientY, travelled: 0 };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
    if (!drag) return;
    turn(x - drag.x, y - drag.y);
    drag = { x, y, travelled: drag.travelled + Math.hypot(x - drag.x, y - drag.y) };
  });
  element.addEventListener("pointerup", () => ([wasTapped, drag] = [drag?.travelled < 8, null]));
  element.addEventListener("click", (event) => {
    if (wasTapped) onpick?.(pieceAt(shapes.filter(({ id }) => shown.pickable?.includes(id) ?? true), pointIn(element, event), REACH));
  });
  element.addEventListener("pointercancel", () => (drag = null));
  element.addEventListener("keydown", (event) => {
    if (!KEYS[event.key]) return;
    event.preventDefault();
    turn(...KEYS[event.key]);
  });
  new ResizeObserver(draw).observe(element);

  return { element, show: (next) => ((shown = next), draw()) };
}
