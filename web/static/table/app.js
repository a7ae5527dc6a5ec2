// Picks the screen for the address, and draws the bars above and below it.

import { api, connection, dropPictures } from "../common/api.js";
import { button, classes, complain, fill, h, plural, typing } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { transport } from "../common/transport.js";
import { adviceScreen } from "./advice.js";
import { cardsScreen } from "./cards.js";
import { editorScreen } from "./editor.js";
import { homeScreen } from "./home.js";
import { keepScreen } from "./keep.js";
import { leftoversScreen } from "./leftovers.js";
import { queue, restore, sendAll } from "./outbox.js";
import { photosScreen } from "./photos.js";
import { playScreen } from "./play.js";
import { scoreScreen } from "./score.js";
import { standingsScreen } from "./standings.js";
import { POLL_PATIENCE, loadSetup, openTable, watchOutbox } from "./table.js";
import { betweenTaps, ignoreSecondTaps, watchPresses } from "./taps.js";

// A screen takes the table and the address's last part, and returns its `element`, an `update()`, and perhaps a `leave()`
// and a `history` of its own for Undo.
const STEPS = {
  play: { label: "Play", icon: "trunk", screen: playScreen },
  cards: { label: "Cards", icon: "cards", screen: cardsScreen },
  photos: { label: "Photos", icon: "camera", screen: photosScreen },
  leftovers: { under: "score", screen: leftoversScreen },
  score: { label: "Score", icon: "score", screen: scoreScreen },
  earn: { under: "score", screen: adviceScreen },
  fix: { label: "Fix", icon: "fix", screen: editorScreen },
  keep: { label: "Keep", icon: "keep", screen: keepScreen },
};

const FOLLOW_MS = 2000;

const app = document.getElementById("app");
const offline = h("div", { class: "offline", role: "alert", hidden: true });
const lag = h("div", { class: "offline", role: "alert", hidden: true });
let shown = null; // { follow, leave, table, history }
let isDrawn = false; // whether the address's screen is the one shown

function topBar(table, history) {
  const historyButton = (op, label) => button({
    class: "plain", "data-key": op, disabled: !history.next(op), onclick: () => history.undoOrRedo(op), "aria-label": label, title: history.next(op),
  }, icon(op));
  return [
    h("a", { class: "button plain", href: "#", "aria-label": "All games", "data-key": "home" }, icon("back")),
    h("span", { class: "grow name" }, table.game.name),
    (history.next("undo") || history.next("redo")) && [historyButton("undo", "Undo"), historyButton("redo", "Redo")],
  ];
}

/** While a game is played its cards are secret, so the steps that score it wait. */
function isOffered(id, step, { play }) {
  const isPlayed = step === "play" || Boolean(play?.now);
  return id === "play" ? isPlayed : id === "keep" || !isPlayed || Boolean(play?.now?.revealed);
}

function showGame(table, step, detail) {
  const screen = STEPS[step].screen(table, detail);
  const { history = table } = screen;
  const bar = h("div", { class: "row grow" });
  const tally = h("a", { href: table.link("score"), "aria-live": "polite" });
  const main = h("main", { tabindex: -1, class: step }, screen.element);
  const steps = Object.entries(STEPS).filter(([, { under }]) => !under).map(([id, { label, icon: name }]) =>
    h("a", { href: table.link(id), "data-step": id, "aria-current": id === (STEPS[step].under ?? step) ? "step" : null }, icon(name), label));
  fill(app, h("header", { class: "top row" }, bar, tally), h("nav", { "aria-label": "Steps" }, steps), main);
  table.onchange = () => {
    const { name, tally: score } = table.game;
    document.title = `${name} · Kunugi`;
    fill(bar, topBar(table, history));
    for (const link of steps) link.hidden = !isOffered(link.dataset.step, step, table.game);
    tally.hidden = !score || step === "leftovers"; // a total would lead the count
    tally.className = classes("tally", !score?.settled && "unsure");
    if (score && tally.textContent !== `${score.total} / 20`) tally.textContent = `${score.total} / 20`;
    screen.update();
  };
  table.onchange();
  main.focus({ preventScroll: true });
  return { table, history, follow: () => table.follow(), leave: () => ((table.onchange = () => {}), screen.leave?.()) };
}

function showOverview({ element, follow }) {
  document.title = "Kunugi";
  fill(app, element);
  return { follow };
}

async function route() {
  const address = location.hash;
  const isStandings = address === "#standings";
  const [id, step, detail] = isStandings ? [] : address.slice(1).split("/");
  try {
    const next = await (id ? openTable(id) : loadSetup());
    if (address !== location.hash) return;
    if (id && step !== "play" && !isOffered(step, step, next.game) && next.game.play?.now) return location.replace(next.link("play"));
    if (id && step === "score" && next.wantsLeftovers) return location.replace(next.link("leftovers"));
    shown?.leave?.();
    dropPictures(document);
    document.querySelector("dialog")?.close();
    scrollTo(0, 0);
    shown = id ? showGame(next, Object.hasOwn(STEPS, step) ? step : "score", detail && decodeURIComponent(detail)) : showOverview(isStandings ? standingsScreen() : homeScreen(next));
    isDrawn = true;
    if (detail === "acorns") app.querySelector(".acorns input")?.focus();
  } catch (error) {
    isDrawn = !error.undelivered;
    if (!isDrawn) return;
    complain(error);
    if (id) location.replace("#");
  }
}

function showConnection() {
  const unsent = queue.filter(({ error }) => !error);
  const named = [...new Set(unsent.map(({ what }) => what))];
  offline.hidden = !connection.problem;
  fill(offline, connection.problem && [
    h("span", {}, connection.problem), " ",
    unsent.length > 0 && h("b", {}, `Not saved yet: ${named.length > 2 ? plural(unsent.length, "change") : named.join(" and ")}. This browser keeps trying.`),
  ]);
}

async function showLag() {
  const problem = await api("GET", "lag", null, POLL_PATIENCE).catch(() => null);
  const text = problem ? `Your changes are kept, but the table of scores lags behind. ${problem}` : "";
  lag.hidden = !text;
  if (lag.textContent !== text) lag.textContent = text;
}

let isFollowing = false;

/** Sends what is waiting, and picks up what other screens have changed. */
async function keepUp() {
  sendAll();
  if (document.hidden || isFollowing) return;
  isFollowing = true;
  await (isDrawn ? shown?.follow() : route());
  if (isDrawn && (await loadSetup()).batch) await showLag();
  isFollowing = false;
}

watchPresses();
ignoreSecondTaps();
app.before(h("div", { class: "bars" }, offline, lag, transport.status));
new ResizeObserver(([{ contentRect }]) => document.documentElement.style.setProperty("--bars", `${contentRect.height}px`)).observe(offline.parentNode);
watchOutbox(() => (showConnection(), shown?.table || shown?.follow()));
connection.addEventListener("change", () => (showConnection(), betweenTaps(() => shown?.table?.onchange())));
addEventListener("keydown", (event) => {
  if (!shown?.table || typing(event) || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  shown.history.undoOrRedo(event.shiftKey ? "redo" : "undo");
});
await restore();
addEventListener("hashchange", route);
await route();
addEventListener("online", keepUp);
document.addEventListener("visibilitychange", keepUp);
setInterval(keepUp, FOLLOW_MS);
