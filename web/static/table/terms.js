// The words that a check uses, each with a small drawing. `scoring/terms.py` says what they mean.

import { h, svg } from "../common/dom.js";
import { iconPath } from "../common/icons.js";

const line = (role, d) => svg("path", { class: role, d });
const piece = (kind, x, y) => svg("path", { class: `thin ${kind}`, d: iconPath(kind), transform: `translate(${x} ${y})` });

// On a grid of 96 by 64. Twigs are grey, those that are meant are green, and shimenawas are red.
const DRAWINGS = {
  "last twig": () => [line("", "M14 48 40 38 62 26"), line("meant", "M62 26 86 10M40 38 70 52"), line("trunk", "M14 60V30")],
  branch: () => [line("", "M30 48 8 36"), line("meant", "M30 44 48 36M53 33 67 23M72 20 87 9M46 42 66 51"), line("trunk", "M30 60V26")],
  stacked: () => [line("", "M8 57H88"), piece("leaf", 26, 34), piece("leaf", 46, 34), piece("nest", 40, 17)],
  pair: () => [line("", "M8 46H88"), piece("leaf", 20, 24), piece("nest", 52, 25)],
  loop: () => [
    line("", "M48 32V6M48 32H80M48 32V58M48 32H16"), line("trunk", "M48 32h.01"),
    line("rope", "M48 11Q70 12 73 32Q70 52 48 53Q26 52 23 32Q26 12 48 11"),
  ],
  sequence: () => [line("", "M10 14V54M35 14V54M61 14V54M86 14V54"), line("rope", "M10 24Q22 46 35 24Q48 46 61 24Q74 46 86 24")],
  linked: () => [line("", "M14 14V54M82 14V54"), line("meant", "M48 14V54"), line("rope", "M14 22Q31 44 48 22M48 34Q65 56 82 34")],
};

export const termList = (terms) => terms.map(({ name, text }) =>
  h("li", {}, svg("svg", { viewBox: "0 0 96 64", role: "img", "aria-label": `Drawing: ${name}` }, DRAWINGS[name]?.()), text));
