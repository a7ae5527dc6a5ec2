// Line icons on a 24 px grid. Each kind of piece has a shape of its own, so none is told by colour alone.

import { svg } from "./dom.js";

const PATHS = {
  trunk: "M5 21c3-1 4-3 4-7v-3L6 5m13 16c-3-1-4-3-4-7v-3l3-6M12 9V3M4 21h16",
  twig: "M5 20 19 4M10 14.3 8 7m6 2.7 6 2.3",
  leaf: "M5 19C4 10 10 4 20 4c0 10-6 16-15 15Zm-2 2L14 10",
  lantern: "M10 4a2 2 0 1 1 2 2v2m-3 0h6c4 3 4 9 0 12H9c-4-3-4-9 0-12Zm-3 6h12",
  nest: "M3 12h18c0 5-4 8-9 8s-9-3-9-8Zm4 0c0-7 5-7 5 0 0-7 5-7 5 0M6 16h12",
  shimenawa: "M2 5c4 8 16 8 20 0M8 10.5 6.5 14h3L8 19m8-8.5L14.5 14h3L16 19",
  cards: "M9 3h11v15H9zM5 7v14h11",
  camera: "M3 8h4l2-3h6l2 3h4v11H3Zm9 1.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7Z",
  gallery: "M3 5h18v14H3Zm0 11 5-5 5 5 3-3 5 5M16 9h.01",
  score: "M6 3h12v18H6Zm3 5h6m-6 4h6m-6 4h3",
  fix: "m4 20 1-5L16 4l4 4L9 19Zm9-13 4 4",
  keep: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  share: "M12 15V3M8 7l4-4 4 4m-8 4H5v10h14V11h-3",
  standings: "M9 20V5h6v15M9 11H3v9h18v-6h-6",
  open: "M3 19V5h6l2 3h8v3M3 19l3-8h16l-3 8Z",
  back: "m15 5-7 7 7 7",
  next: "m9 5 7 7-7 7",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  redo: "m16 5 4 4-4 4m4-4H10a5 5 0 0 0 0 10h4",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  yes: "m5 13 5 5 9-11",
  no: "m7 7 10 10M17 7 7 17",
  unknown: "M8.5 9a3.5 3.5 0 1 1 5.5 2.9c-1.3.9-2 1.4-2 3.1m0 4h.01",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5m6 0h5v5m0 6v5h-5m-6 0H4v-5",
};

export const iconPath = (name) => PATHS[name];

export const icon = (name) =>
  svg("svg", { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
