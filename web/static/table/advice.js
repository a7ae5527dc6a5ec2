// What would earn more: the best use of some acorns, drawn on the photos and in 3D.

import { api } from "../common/api.js";
import { button, fill, h, plural, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { progress } from "./photos.js";
import { playHistory } from "./play.js";
import { noTree } from "./score.js";
import { viewer } from "./viewer.js";

const USUAL_SPEND = 6;

/** The table as the views need it, with the advised pieces on its tree. */
const withAdvice = (table, advice) => ({
  show: table.show,
  get game() {
    const { pieces, photos } = table.game;
    return { pieces: [...pieces, ...advice()?.pieces ?? []], photos: photos.map((photo) => ({ ...photo, marks: { ...photo.marks, ...advice()?.marks[photo.id] } })) };
  },
  piece(id) {
    return this.game.pieces.find((piece) => piece.id === id);
  },
});

export function adviceScreen(table) {
  const { prices: { buy: price }, most_acorns: most } = table.setup.play;
  let answer = null; // { question, advice } or { question, problem }
  let [asked, wanted, chosen] = [null, null, null];
  const now = () => table.game.play?.now;
  const spend = () => Math.min(wanted ?? now()?.to_spend ?? USUAL_SPEND, now()?.to_spend ?? most);
  const question = () => `${table.game.revision} ${spend()}`;
  const advice = () => (answer?.question === question() ? answer.advice : null);
  const view = viewer(withAdvice(table, advice));
  const [head, sheet] = [h("div", { class: "stack" }), h("div", { class: "stack sheet" })];
  const amount = h("select", { "aria-label": "Acorns to spend", onchange: () => ((wanted = Number(amount.value)), update()) });
  const title = h("div", { class: "row" }, h("h1", { class: "grow" }, "What would earn more"), amount);
  const element = h("div", { class: "split" }, h("div", { class: "stack lead" }, title, head), view.element, sheet);

  async function ask() {
    const mine = (asked = question());
    const reply = await api("GET", `${table.path}/advice?spend=${spend()}`).then((found) => ({ advice: found }), (error) => ({ problem: error.message }));
    if (asked !== mine) return;
    [answer, chosen] = [{ question: mine, ...reply }, null];
    update();
  }

  /** In a game that Kunugi keeps, one tap pays for the piece and puts it on the tree. */
  function placing({ kind, on, bearings }, paid) {
    const { players } = now();
    const player = paid ? paid.findIndex(Boolean) : players.findIndex(({ acorns }) => acorns === Math.max(...players.map((one) => one.acorns)));
    async function buy() {
      if ((await table.move({ op: "buy", player, kind }, { kind, on, bearings })) && wanted > price) wanted -= price;
      update();
    }
    return on.every(table.piece) && button({ "data-key": `buy ${kind} ${on}`, onclick: buy },
      players.length > 1 ? `Placed: ${players[player].name} pays ${price}` : `Placed: pay ${price}`);
  }

  function plan({ gain, cost, total, rank, steps, pieces, paid, notes }) {
    fill(head, h("p", { role: "status" }, gain
      ? [h("b", {}, `${plural(cost, "acorn")} would earn ${plural(gain, "more point")}`), rank && `, for ${total} of 20: ${rank}`, "."]
      : `Nothing that ${plural(spend(), "acorn")} can buy would earn more.`));
    return [
      steps.map((step, index) => h("div", { class: "panel stack step" },
        button({ class: "condition", "data-key": `step ${index}`, "aria-pressed": chosen === index, onclick: () => ((chosen = chosen === index ? null : index), update()) },
          h("span", { class: `seal ${step.gain > 0 ? "yes" : "unknown"}` }, step.gain < 0 ? step.gain : `+${step.gain}`),
          h("span", { class: "grow" }, spoken(step.text), h("span", { class: "soft" }, step.why || "It holds another of these."))),
        now() && placing(pieces[index], paid))),
      notes.map((note) => h("p", { class: "advice" }, note)),
    ];
  }

  function update() {
    if (now() && !now().revealed) return location.replace(table.link("play")); // Undo has hidden the cards again
    const hasTree = table.game.pieces.length > 0;
    if (hasTree && !table.busy && asked !== question()) ask();
    const amounts = Array.from({ length: (now()?.to_spend ?? most) / price }, (_, index) => (index + 1) * price);
    if (amount.length !== amounts.length) fill(amount, amounts.map((acorns) => h("option", { value: acorns }, plural(acorns, "acorn"))));
    amount.value = spend();
    amount.hidden = !hasTree || !amounts.length;
    view.element.hidden = !hasTree;
    element.classList.toggle("empty", !hasTree);
    const problem = answer?.question === question() && answer.problem;
    fill(head, table.busy ? progress(table) : !hasTree ? noTree(table) : problem
      ? h("div", { class: "advice error stack" }, problem, button({ onclick: ask }, "Try again"))
      : h("p", { class: "row working", role: "status" }, h("span", { class: "spinner" }), "Searching…"));
    fill(sheet, advice() && plan(advice()), h("div", { class: "row" },
      now() && h("a", { class: "button grow", href: table.link("play") }, icon("back"), "The game"),
      hasTree && h("a", { class: "button primary grow", href: table.link("score") }, "The score", icon("next"))));
    const pieces = advice()?.pieces ?? [];
    const one = pieces[chosen];
    if (hasTree) view.show(one ? { focus: one.id, holders: one.on } : { lit: pieces.map(({ id }) => id) });
  }

  return { element, update, history: now() ? playHistory(table) : table };
}
