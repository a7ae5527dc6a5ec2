// Step 4: change any piece, or enter a whole tree. The server says which supports a kind may have.

import { button, capital, classes, fill, h, notify, spoken } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { progress } from "./photos.js";
import { census, noTree } from "./score.js";
import { viewer } from "./viewer.js";

const isWood = (piece) => piece.kind === "twig" || piece.kind === "trunk";
const named = (id) => (id === "trunk" ? "the trunk" : spoken(id));

/** The trunk and each twig in the order that they grow, each with its decorations and those stacked on them. */
function outline(pieces, chip) {
  const heldBy = (id) => pieces.filter((piece) => piece.on[0] === id);
  const decorations = (id) => heldBy(id).filter((piece) => !isWood(piece)).flatMap((piece) => [piece, ...decorations(piece.id)]);
  const branch = (wood) => h("li", {},
    h("div", { class: "row wrap" }, chip(wood), decorations(wood.id).map((piece) => chip(piece, piece.on.filter((id) => id !== wood.id)))),
    h("ul", {}, heldBy(wood.id).filter(isWood).map(branch)));
  return h("ul", { class: "outline", "aria-label": "Pieces" }, branch(pieces[0]));
}

function facts(table) {
  const { free_trunk_notches: notches, loop_around_trunk: loop } = table.game.result.tree;
  const choice = (label, key, value, options, edit) => h("label", { class: "row" }, h("span", { class: "grow" }, label),
    h("select", { "data-key": key, value: String(value ?? null), onchange: (event) => table.edit(edit(JSON.parse(event.target.value))) },
      options.map(([option, text]) => h("option", { value: String(option) }, text))));
  const counts = Array.from({ length: Math.max(13, (notches ?? 0) + 1) }, (_, count) => [count, count]);
  return h("section", { class: "panel stack" },
    choice("Empty notches in the trunk", "notches", notches, [[null, "Not known"], ...counts], (number) => ({ op: "notches", number })),
    choice("Shimenawas loop around the trunk", "loop", loop, [[null, "Work it out"], [true, "Yes"], [false, "No"]], (present) => ({ op: "loop", present })));
}

export function editorScreen(table, selected = "trunk") {
  const { kinds } = table.setup;
  const view = viewer(table, (id) => id && (tap(id), reveal(id)));
  const [head, list, tools] = [h("div", { class: "stack lead" }), h("div", { class: "stack" }), h("section", { class: "tools", "aria-label": "Tools" })];
  const element = h("div", { class: "split" }, head, view.element, h("div", { class: "stack sheet" }, list, tools));
  let draft = null; // a piece whose supports are being picked: { id, kind, on, only }
  let choosingKind = false;
  let adding = false; // whether a short screen has unfolded the kinds that a decoration can hold

  const carries = (id, other) => id === other || table.piece(other).on.some((support) => carries(id, support));
  const canHold = ({ id, kind }, support) => kinds[kind].on.includes(support.kind) && !(id && carries(id, support.id));
  const isComplete = ({ kind, on }) => kinds[kind].counts.includes(on.length);
  const reveal = (id) => list.querySelector(`[data-key="${CSS.escape(`piece ${id}`)}"]`)?.scrollIntoView({ block: "nearest" });
  const rest = () => (([draft, choosingKind] = [null, false]), update());

  async function put(piece) {
    const before = new Set(table.game.pieces.map(({ id }) => id));
    rest();
    const game = await table.edit({ op: "put", ...piece });
    const made = game?.pieces.find(({ id }) => !before.has(id));
    // A piece that changes kind gets a new id. After a new piece, its support stays chosen for the next.
    if (made && piece.id) selected = made.id;
    update();
    if (made) reveal(made.id);
  }

  async function remove({ id, kind }) {
    const count = ({ pieces }) => pieces.filter((piece) => piece.kind === kind).length;
    const [before, answer] = [count(table.game), table.edit({ op: "remove", id })];
    selected = "trunk";
    update();
    const game = await answer;
    if (game && kind in game.left && count(game) >= before) {
      notify(`By your leftovers the tree has ${before}, so another ${kind} took its place.`, { action: { label: "Recount", run: () => (location.hash = table.link("leftovers")) } });
    }
  }

  /** Puts the piece at once if its supports are settled, and otherwise asks for them. */
  function place(piece) {
    if (isComplete(piece)) return put(piece);
    [draft, choosingKind] = [piece, false];
    update();
  }

  function tap(id) {
    if (!draft) return ((selected = id), rest(), reveal(id));
    draft.on = draft.on.includes(id) ? draft.on.filter((other) => other !== id) : [...draft.on, id];
    if (kinds[draft.kind].counts.length === 1) place(draft);
    else update();
  }

  function changeKind(piece, kind) {
    const on = piece.on.filter((id) => canHold({ kind }, table.piece(id)));
    const only = on.length === piece.on.length && isComplete({ kind, on }) ? "kind" : null;
    place({ id: piece.id, kind, only, on: on.length > Math.max(...kinds[kind].counts) ? [] : on });
  }

  const kindButtons = (verb, allowed, choose) => h("div", { class: "kinds" }, Object.keys(kinds).map((kind) =>
    button({ "data-key": `${verb} ${kind}`, "aria-label": `${verb} ${kind}`, disabled: !allowed(kind), onclick: () => choose(kind) }, icon(kind), kind)));

  const cancel = () => button({ "data-key": "cancel", onclick: rest }, "Cancel");

  function pickingTools() {
    const { counts } = kinds[draft.kind];
    const subject = draft.id ? spoken(draft.id) : `the new ${draft.kind}`;
    const prompt = counts.length > 1 ? `Tap everything that holds ${subject}.`
      : draft.on.length ? `One end is on ${named(draft.on[0])}. Tap what holds the other end.`
      : `Tap what holds ${counts[0] > 1 ? "one end of " : ""}${subject}.`;
    return h("div", { class: "row" }, h("b", { class: "grow", role: "status" }, prompt), cancel(),
      counts.length > 1 && button({ class: "primary", "data-key": "done", disabled: !isComplete(draft), onclick: () => put(draft) }, "Done"));
  }

  function pieceTools(piece) {
    if (choosingKind) {
      return [h("div", { class: "row" }, h("b", { class: "grow" }, `What is ${spoken(piece.id)} really?`), cancel()),
        kindButtons("Make it a", (kind) => kind !== piece.kind, (kind) => changeKind(piece, kind))];
    }
    return [
      h("div", { class: "row" },
        h("p", { class: "grow", role: "status" }, h("b", {}, capital(spoken(piece.id))),
          h("span", { class: "soft" }, piece.on.length ? `on ${piece.on.map(named).join(" and ")}` : "Tap any piece to change it, or add to it.")),
        piece.kind !== "trunk" && [
          button({ "data-key": "move", onclick: () => place({ id: piece.id, kind: piece.kind, only: "on", on: [] }) }, "Move"),
          button({ "data-key": "kind", onclick: () => ((choosingKind = true), update()) }, "Kind"),
          !isWood(piece) && button({
            class: "unfold", "data-key": "add", "aria-label": "Add to it", "aria-expanded": adding, onclick: () => ((adding = !adding), update()),
          }, icon("plus")),
          button({ class: "danger", "data-key": "remove", "aria-label": "Remove", onclick: () => remove(piece) }, icon("bin")),
        ]),
      h("div", { class: classes("adding row", !isWood(piece) && !adding && "folded") }, h("span", { class: "soft" }, "Add"),
        kindButtons("Add a", (kind) => canHold({ kind }, piece), (kind) => place({ kind, on: [piece.id] }))),
    ];
  }

  function update() {
    const { pieces } = table.game;
    const hasTree = pieces.length > 0;
    fill(head, table.busy && progress(table), noTree(table));
    view.element.hidden = tools.hidden = !hasTree;
    element.classList.toggle("empty", !hasTree);
    if (!hasTree) return fill(list);
    if (!table.piece(selected)) selected = "trunk";
    if (draft && ![draft.id ?? "trunk", ...draft.on].every(table.piece)) draft = null;
    const pickable = pieces.filter((piece) => !draft || canHold(draft, piece)).map(({ id }) => id);
    const pressed = draft ? draft.on : [selected];
    const chip = (piece, alsoOn = []) => button({
      class: classes("chip", isWood(piece) && "wood"), "data-key": `piece ${piece.id}`, "aria-pressed": pressed.includes(piece.id),
      "aria-label": piece.id, disabled: !pickable.includes(piece.id), onclick: () => tap(piece.id),
    }, icon(piece.kind), h("span", {}, spoken(piece.id),
      alsoOn.length > 0 && h("small", {}, `${alsoOn.length < piece.on.length ? "and" : "on"} ${alsoOn.map(spoken).join(", ")}`)));
    fill(list, h("h1", { class: "unseen" }, "Fix the tree"), census(table), outline(pieces, chip), facts(table),
      table.game.photos.length > 0 && button({ "data-key": "vouch", disabled: table.game.vouched, onclick: () => table.edit({ op: "vouch" }) },
        icon("yes"), table.game.vouched ? "You have checked every piece" : "I have checked every piece: all are right"),
      pieces.length > 1 && button({ "data-key": "clear", onclick: () => table.edit({ op: "clear" }) }, "Start again from a bare trunk"));
    fill(tools, draft ? pickingTools() : pieceTools(table.piece(selected)));
    const focus = draft ? draft.id : selected === "trunk" ? undefined : selected;
    view.show({ focus, holders: draft ? draft.on : table.piece(selected).on, pickable, isPicking: Boolean(draft) });
  }

  requestAnimationFrame(() => reveal(selected));
  element.addEventListener("keydown", (event) => event.key === "Escape" && rest());
  return { element, update };
}
