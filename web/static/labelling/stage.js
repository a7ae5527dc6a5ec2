// The photo with its labels: zoom, pan, and dragging labels, their corners and their points.

import { classes, fill, pointIn, svg } from "../common/dom.js";
import { iconPath } from "../common/icons.js";
import { POINT_NAMES, drawn, moved, pointMoved, resized } from "./shapes.js";

const CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]];
const CLICK = 4; // a press that travels fewer CSS pixels is no drag
const HANDLE_ROOM = 17; // CSS pixels between the middles of two handles
const MOST_ZOOM = 12; // CSS pixels for one of the photo's

/** `editor` holds the `draft`, the `selected` id and the `tool`, and has `choose(id)` and `add(shape)`. */
export function stage(editor) {
  const [image, layer] = [svg("image"), svg("g")];
  const element = svg("svg", { class: "stage", tabindex: 0, role: "application", "aria-label": "The photo and its labels" }, image, layer);
  let size = [1, 1];
  let view = { x: 0, y: 0, unit: 1 }; // the middle of the stage in the photo's pixels, and a CSS pixel's length
  let gesture = null;

  const pixels = ([x, y]) => [x * size[0], y * size[1]];
  const fractions = (event) => pointIn(element, event).map((value, axis) => value / size[axis]);
  const wholeUnit = () => Math.max(size[0] / element.clientWidth, size[1] / element.clientHeight);

  function shape(label) {
    const chosen = label.id === editor.selected;
    const [[x, y], [right, bottom]] = [pixels(label.box), pixels(label.box.slice(2))];
    const frame = { x, y, width: right - x, height: bottom - y };
    const [centre, first, second] = label.points.map((point) => point && pixels(point));
    const spine = [first, centre, second].filter(Boolean);
    const { unit } = view;
    const holds = editor.draft.label(editor.selected)?.on.includes(label.id);
    const style = classes("label", label.kind, !editor.draft.checked(label) && "model", chosen && "chosen", holds && "holds", editor.selected && !chosen && !holds && "aside");
    return svg("g", { class: style, "data-label": label.id },
      svg("rect", { class: "box", ...frame }),
      spine.length > 1 && svg("path", { class: "spine", d: `M${spine.join("L")}` }),
      !chosen && [
        first && svg("circle", { class: classes("dot", label.points[1][2] === 1 && "hidden"), cx: first[0], cy: first[1], r: 3 * unit }),
        svg("g", { class: "badge", transform: `translate(${centre ?? [(x + right) / 2, (y + bottom) / 2]}) scale(${unit * 0.62})` },
          svg("circle", { r: 15 }), svg("path", { d: iconPath(label.kind), transform: "translate(-12 -12)" })),
      ],
      chosen && handles(label));
  }

  /** The corners' lie just outside the box. A point's steps aside, on a line, where it would cover another. */
  function handles(label) {
    const { unit } = view;
    const corners = CORNERS.map((sides) => pixels(sides.map((side) => label.box[side])).map((at, axis) => at + (sides[axis] < 2 ? -5 : 5) * unit));
    const taken = [...corners];
    const isFree = ([x, y]) => taken.every(([across, down]) => Math.hypot(x - across, y - down) >= HANDLE_ROOM * unit);
    const points = label.points.map((point, index) => {
      if (!point) return null;
      const at = pixels(point);
      const inwards = point[1] < (label.box[1] + label.box[3]) / 2 ? 1 : -1;
      const [x, y] = [0, 1, -1, 2, -2, 3, -3].map((steps) => [at[0], at[1] + inwards * steps * (HANDLE_ROOM + 2) * unit]).find(isFree) ?? at;
      taken.push([x, y]);
      return { index, at, x, y, hidden: point[2] === 1 };
    }).filter(Boolean);
    const leftmost = Math.min(...points.map(({ x }) => x));
    return [
      corners.map(([x, y], index) => svg("rect", { class: "handle", "data-corner": index, x: x - 5 * unit, y: y - 5 * unit, width: 10 * unit, height: 10 * unit })),
      points.map(({ index, at, x, y, hidden }) => {
        // A name goes to the left of the leftmost point, and above a centre that has a point on each side.
        const beside = points.filter((other) => other.index !== index && Math.abs(other.y - y) < 14 * unit);
        const [dx, dy, anchor] = !beside.some((other) => other.x > x) ? [11, 4, "start"] : x === leftmost ? [-11, 4, "end"] : [0, -13, "middle"];
        return [
          y !== at[1] && svg("path", { class: "lead", d: `M${at}L${x},${y}` }),
          svg("circle", { class: classes("handle", hidden && "hidden", editor.part === index && "active"), "data-point": index, cx: x, cy: y, r: 7 * unit }),
          svg("text", { x: x + dx * unit, y: y + dy * unit, "text-anchor": anchor, "font-size": 12 * unit, "stroke-width": 3 * unit },
            POINT_NAMES[label.kind][index], hidden && " (hidden)"),
        ];
      }),
    ];
  }

  function draw() {
    element.classList.toggle("empty", !editor.draft);
    if (!editor.draft) return fill(layer);
    const [width, height] = [element.clientWidth * view.unit, element.clientHeight * view.unit];
    element.setAttribute("viewBox", [view.x - width / 2, view.y - height / 2, width, height].join(" "));
    element.classList.toggle("aiming", Boolean(editor.tool));
    const live = gesture?.label;
    const labels = editor.draft.state.labels.filter(({ id }) => id !== live?.id && (!editor.bare || id === editor.selected));
    fill(layer, labels.sort((a, b) => (a.id === editor.selected) - (b.id === editor.selected)).map(shape), live && shape(live));
  }

  /** Of the boxes under the pointer, the one whose piece's centre is nearest. */
  function labelAt([x, y], labels = editor.draft.state.labels) {
    const gap = ({ box, points }) => {
      const [cx, cy] = points[0] ?? [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
      return Math.hypot(...pixels([cx - x, cy - y]));
    };
    return labels.filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]).sort((a, b) => gap(a) - gap(b))[0];
  }

  /** What a drag that starts here does: a function from the pointer's place to a label, or null to pan. */
  function dragFrom(start, { corner, point }) {
    const label = editor.draft.label(editor.selected);
    const shift = (to) => [to[0] - start[0], to[1] - start[1]];
    if (editor.tool?.kind) return (to) => ({ ...editor.tool, ...drawn(editor.tool.kind, start, to, size[0] / size[1]) });
    if (!label || editor.tool) return null;
    if (corner) return (to) => resized(label, CORNERS[corner], shift(to));
    if (point) return (to) => pointMoved(label, Number(point), shift(to));
    return labelAt(start, [label]) ? (to) => moved(label, shift(to)) : null;
  }

  function zoom(factor, [x, y] = [view.x, view.y]) {
    const unit = Math.min(Math.max(view.unit / factor, 1 / MOST_ZOOM), wholeUnit() * 1.2);
    view = { x: x + ((view.x - x) * unit) / view.unit, y: y + ((view.y - y) * unit) / view.unit, unit };
    draw();
  }

  /** Frames these labels, or the whole photo. */
  function fit(labels = []) {
    const boxes = labels.length ? labels.map(({ box }) => box) : [[0, 0, 1, 1]];
    const [[left, top], [right, bottom]] = [[0, Math.min], [2, Math.max]].map(([side, pick]) =>
      pixels([side, side + 1].map((edge) => pick(...boxes.map((box) => box[edge])))));
    const unit = 1.1 * Math.max((right - left) / element.clientWidth, (bottom - top) / element.clientHeight);
    view = { x: (left + right) / 2, y: (top + bottom) / 2, unit: Math.min(Math.max(unit, wholeUnit() / 5), wholeUnit()) };
    draw();
  }

  element.addEventListener("pointerdown", (event) => {
    if (!editor.draft || !event.isPrimary || event.button > 1) return;
    const start = fractions(event);
    const drag = event.button === 0 && dragFrom(start, event.target.dataset);
    gesture = { start, drag, from: [event.clientX, event.clientY], onHandle: event.target.matches(".handle") };
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!gesture || !event.isPrimary) return;
    gesture.dragged ||= Math.hypot(event.clientX - gesture.from[0], event.clientY - gesture.from[1]) >= CLICK;
    if (!gesture.dragged) return;
    if (gesture.drag) gesture.label = gesture.drag(fractions(event));
    else {
      const [[x, y], [grabX, grabY]] = [pointIn(element, event), pixels(gesture.start)];
      Object.assign(view, { x: view.x + grabX - x, y: view.y + grabY - y });
    }
    draw();
  });
  element.addEventListener("pointerup", (event) => {
    if (!gesture || !event.isPrimary) return;
    const { start, drag, dragged, label, onHandle } = gesture;
    gesture = null;
    if (editor.tool?.kind && drag) editor.add(label ?? drag(start));
    else if (label) editor.draft.put(label);
    else if (!dragged && !onHandle) editor.choose(labelAt(start, editor.choosable())?.id);
  });
  element.addEventListener("pointercancel", () => ((gesture = null), draw()));
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), pointIn(element, event));
  }, { passive: false });
  new ResizeObserver(draw).observe(element);

  return {
    element, draw, zoom, fit,
    /** One of the photo's pixels, and the middle of the view, in fractions. */
    pixel: () => size.map((length) => 1 / length),
    middle: () => [view.x / size[0], view.y / size[1]],
    /** Shows a loaded `Image`, or nothing. */
    show(picture) {
      URL.revokeObjectURL(image.getAttribute("href"));
      if (!picture) return;
      size = [picture.naturalWidth, picture.naturalHeight];
      for (const [name, value] of Object.entries({ href: picture.src, width: size[0], height: size[1] })) image.setAttribute(name, value);
      fit(editor.draft.state.labels);
    },
  };
}
