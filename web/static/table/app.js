// Picks the screen for the address, and draws the bars above and below it.

import { api } from "../common/api.js";
import { button, complain, fill, h, typing } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { cardsScreen } from "./cards.js";
import { editorScreen } from "./editor.js";
import { homeScreen } from "./home.js";
import { keepScreen } from "./keep.js";
import { photosScreen } from "./photos.js";
import { scoreScreen } from "./score.js";
import { openTable } from "./table.js";

// A screen takes the table and the address's last part, and returns its `element`, an `update()`, and perhaps a `leave()`.
const STEPS = {
  cards: { label: "Cards", icon: "cards", screen: cardsScreen },
  photos: { label: "Photos", icon: "camera", screen: photosScreen },
  score: { label: "Score", icon: "score", screen: scoreScreen },
  fix: { label: "Fix", icon: "fix", screen: editorScreen },
  keep: { label: "Keep", icon: "keep", screen: keepScreen },
};

const FOLLOW_MS = 2000;

const app = document.getElementById("app");
let shown = null;

function topBar(table) {
  const { game } = table;
  const travel = (op, change) => button({
    class: "plain", "data-key": op, disabled: !change, onclick: () => table.travel(op),
    "aria-label": op === "undo" ? "Undo" : "Redo", title: change,
  }, icon(op));
  return [
    h("a", { class: "button plain", href: "#", "aria-label": "All games", "data-key": "home" }, icon("back")),
    h("span", { class: "grow name" }, game.name),
    game.result && [travel("undo", game.undo), travel("redo", game.redo)],
  ];
}

function showGame(table, step, detail) {
  const screen = STEPS[step].screen(table, detail);
  const bar = h("div", { class: "row grow" });
  const tally = h("a", { class: "tally", href: table.link("score"), "aria-live": "polite" });
  const main = h("main", { tabindex: -1, class: step }, screen.element);
  const steps = Object.entries(STEPS).map(([id, { label, icon: name }]) =>
    h("a", { href: table.link(id), "aria-current": id === step ? "step" : null }, icon(name), label));
  fill(app, h("header", { class: "top row" }, bar, tally), h("nav", { "aria-label": "Steps" }, steps), main);
  table.onchange = () => {
    const total = table.game.result?.total;
    document.title = `${table.game.name} · Kunugi`;
    fill(bar, topBar(table));
    tally.hidden = total == null;
    tally.classList.toggle("unsure", table.game.result?.questions.length > 0);
    if (tally.textContent !== `${total} / 20`) tally.textContent = `${total} / 20`;
    screen.update();
  };
  table.onchange();
  main.focus({ preventScroll: true });
  return { table, leave: () => ((table.onchange = () => {}), screen.leave?.()) };
}

async function route() {
  const address = location.hash;
  const [id, step, detail] = address.slice(1).split("/");
  try {
    const next = id ? await openTable(id) : await api("GET", "games");
    if (address !== location.hash) return;
    shown?.leave();
    shown = id ? showGame(next, Object.hasOwn(STEPS, step) ? step : "score", detail && decodeURIComponent(detail)) : null;
    if (!id) {
      document.title = "Kunugi";
      fill(app, homeScreen(next));
    }
    scrollTo(0, 0);
    if (detail === "acorns") app.querySelector(".acorns input")?.focus();
  } catch (error) {
    complain(error);
    if (id && error.status) location.replace("#");
  }
}

addEventListener("hashchange", route);
// A phone that slept may have dropped an upload, or missed another player's changes.
addEventListener("online", () => shown?.table.resume());
document.addEventListener("visibilitychange", () => document.hidden || shown?.table.resume());
setInterval(() => document.hidden || shown?.table.follow(), FOLLOW_MS);
addEventListener("keydown", (event) => {
  if (!shown || typing(event) || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  shown.table.travel(event.shiftKey ? "redo" : "undo");
});
route();
