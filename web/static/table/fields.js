// Fields that are saved as they are typed, and that follow what another screen types.

import { button, fill, h, notify } from "../common/dom.js";

const FEWEST_SEATS = 2;

/** An input with an `update()`. `stored()` gives its value in the game, and `save(text)` sends a new one. */
export function field(attributes, stored, save) {
  let seen = null;
  const input = h("input", {
    enterkeyhint: "done", autocomplete: "off", ...attributes,
    oninput: () => save(input.value), onblur: () => (input.value = stored()), onkeydown: ({ key }) => key === "Enter" && input.blur(),
  });
  input.update = () => {
    if (stored() !== seen && stored() !== input.value.trim()) {
      // A key that was about to replace the whole text still does, and is not added to the new one.
      const isReplacing = document.activeElement === input && input.selectionEnd - input.selectionStart === input.value.length;
      input.value = stored();
      if (isReplacing) input.select();
    }
    seen = stored();
  };
  return input;
}

export function gameName(table) {
  const input = field({ type: "text", maxlength: 80 }, () => table.game.typed_name,
    (name) => table.setUp("the name", { name: name.trim() }, "name"));
  const update = () => ((input.placeholder = table.game.name), input.update());
  return { element: h("label", { class: "stack field" }, "Name of this game", input), update };
}

export function playerNames(table, legend = "Who played?") {
  const inputs = table.game.seats.map((_, seat) => field(
    { type: "text", maxlength: 80, autocapitalize: "words", placeholder: `Name ${seat + 1}`, "aria-label": `Name ${seat + 1}` },
    () => table.game.seats[seat].name,
    (name) => table.setUp("a player's name", { seats: { [seat]: { name: name.trim() } } }, `name ${seat}`)));
  const element = h("fieldset", { class: "players" }, h("legend", {}, legend), inputs);
  return { element, update: () => inputs.forEach((input) => input.update()) };
}

/** A field for each player's acorns. One that is empty and has no name is nobody's, and changes nothing. */
export function acornFields(table) {
  const send = (seat, change, topic) => table.setUp("the acorns", { seats: { [seat]: change } }, topic);
  const seats = table.game.seats.map((_, seat) => {
    const name = h("span", {});
    const input = field({ type: "number", min: 0, inputmode: "numeric" }, () => String(table.game.seats[seat].acorns ?? ""), (text) => {
      if (input.validity.valid) send(seat, { acorns: text ? Number(text) : null }, `acorns ${seat}`);
      else notify("Acorns are whole numbers, from 0 up.", { error: true });
    });
    return { name, input, label: h("label", { class: "grow soft" }, name, input) };
  });
  const hint = h("p", { class: "soft", role: "status" });
  const more = button({ onclick: () => ((count += 1), update(), seats[count - 1].input.focus()) }, "Add a player");
  const fewer = button({ onclick: dropSeat }, "One fewer");
  let count = FEWEST_SEATS;

  function dropSeat() {
    const seat = (count -= 1);
    const before = table.game.seats[seat];
    if (before.acorns === null && !before.name) return update();
    send(seat, { name: "", acorns: null });
    notify(`Removed ${before.name || `player ${seat + 1}`}.`, { action: { label: "Put back", run: () => send(seat, before) } });
  }

  function update() {
    const { game } = table;
    count = Math.max(count, game.seats.findLastIndex(({ name, acorns }) => name || acorns !== null) + 1);
    seats.forEach(({ name, input, label }, seat) => {
      label.hidden = seat >= count;
      name.textContent = game.seats[seat].name || `Player ${seat + 1}`;
      input.update();
    });
    [more.disabled, fewer.disabled] = [count >= seats.length, count <= FEWEST_SEATS];
    const lacking = game.seats.filter(({ name, acorns }) => name && acorns === null).map(({ name }) => name);
    fill(hint, lacking.length ? `Harvester still needs the acorns of ${lacking.join(" and ")}.` : game.acorns ? `Scored for ${game.acorns.length} players.` : "Harvester is scored once every player has a number.");
  }

  const element = h("fieldset", { class: "acorns stack" }, h("legend", {}, "Acorns left at the end"),
    h("div", { class: "row" }, seats.map(({ label }) => label)), h("div", { class: "row" }, more, fewer), hint);
  return { element, update };
}
