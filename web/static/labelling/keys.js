// The labelling page's keys, and the dialog that lists them.

import { button, h } from "../common/dom.js";

// What a menu that has the focus keeps for itself. It would take letters too, and jump to an option.
const MENU_KEYS = /^(arrow|page|home|end|enter|escape|tab| $)/;

/** `page` has the actions that reach beyond one photo. Returns the dialog. */
export function listenToKeys(editor, kinds, page) {
  // [keys, as the help shows them, what they do, the action]
  const keys = [
    [[], "1 to 6", `Add a ${kinds.join(", ")}`],
    [[], "Shift + 1 to 6", "Change the chosen label's kind"],
    [["]", ".", "[", ","], "] and [", "Next and previous label", (key) => editor.step("].".includes(key) ? 1 : -1)],
    [["arrowleft", "arrowright", "arrowup", "arrowdown"], "Arrows", "Move the label or its point; with Shift, resize", (key, event) =>
      editor.nudge({ left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] }[key.slice(5)], event.shiftKey)],
    [["e"], "E", "Choose the point that the arrows move", () => editor.nextPart()],
    [["s"], "S", "Set supports; Tab goes through them, the nearest first", page.pickSupports],
    [["a"], "A", "This label is right; go to the next", () => (editor.label && editor.draft.put(editor.label), editor.step(1))],
    [["delete", "backspace"], "Delete", "Delete the label", () => editor.remove()],
    [["+", "=", "-"], "+ and −", "Zoom, as the wheel does", (key) => editor.stage.zoom(key === "-" ? 1 / 1.4 : 1.4)],
    [["f"], "F", "Show the whole photo", () => editor.stage.fit()],
    [["h"], "H", "Hide the other labels", () => editor.set({ bare: !editor.bare })],
    [["c"], "C", "Confirm the photo, and go to the next", (key, event) => event.repeat || page.confirm()],
    [["n", "p"], "N and P", "Next and previous photo", (key) => page.turn(key === "n" ? 1 : -1)],
    [["escape"], "Esc", "Stop, or choose nothing", () => editor.select(editor.tool ? editor.selected : null)],
    [[], "Ctrl + Z", "Undo; with Shift, redo"],
    [["?"], "?", "This list", () => help.showModal()],
  ];

  function actionOf(event) {
    const key = event.key.toLowerCase();
    if (!editor.draft && !["n", "p", "?"].includes(key)) return null;
    if (event.ctrlKey || event.metaKey) return key === "z" && (event.shiftKey ? page.redo : page.undo);
    const inMenu = event.target.matches("select");
    if (inMenu && MENU_KEYS.test(key)) return null;
    const kind = kinds[/^Digit(\d)$/.exec(event.code)?.[1] - 1];
    if (kind) return () => (event.shiftKey ? editor.changeKind(kind) : editor.startAdding(kind));
    if (key === "enter" && editor.tool?.kind) return () => editor.addInMiddle();
    const action = keys.find(([some]) => some.includes(key))?.[3];
    return action ? () => action(key, event) : inMenu && key.length === 1 && (() => {});
  }

  const help = h("dialog", { "aria-label": "Keys" }, h("h2", {}, "Keys"),
    h("table", {}, keys.map(([, shown, text]) => h("tr", {}, h("th", { scope: "row" }, shown), h("td", {}, text)))),
    h("div", { class: "row end" }, button({ onclick: () => help.close() }, "Close")));

  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true));
  // After a menu is used with the mouse, the arrows move the label again.
  addEventListener("change", () => byPointer && editor.stage.element.focus({ preventScroll: true }));
  addEventListener("keydown", (event) => {
    byPointer = false;
    const action = !help.open && actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  return help;
}
