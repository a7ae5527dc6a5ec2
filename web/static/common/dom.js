// Builds elements. Strings always become text nodes, never markup.

const PROPERTIES = new Set(["value", "checked"]);

function build(element, attributes, children) {
  element.append(...nodes(children));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (PROPERTIES.has(name)) element[name] = value;
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (attributes, ...children) => h("button", { type: "button", ...attributes }, children);

export const classes = (...names) => names.filter(Boolean).join(" ");

export const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

export const capital = (word) => word[0].toUpperCase() + word.slice(1);

/** Ids as people say them: "leaf3" is "leaf 3". */
export const spoken = (text) => text.replace(/\b(twig|leaf|lantern|nest|shimenawa)-?(\d+)\b/g, "$1\u00a0$2");

/** Replaces an element's children. The keyboard's focus goes to the new child with the same `data-key`. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement !== element;
  const key = document.activeElement?.dataset?.key;
  element.replaceChildren(...nodes(children));
  if (!focused) return;
  const controls = [...element.querySelectorAll("[data-key]:not(:disabled)")];
  (controls.find((control) => control.dataset.key === key) ?? controls[0])?.focus({ preventScroll: true });
}

let noticeTimer;

/** Shows a passing message, which screen readers speak too. Without one, it takes the last away. */
export function notify(message, { error = false, action } = {}) {
  const notice = document.getElementById("notice");
  const close = () => notice.replaceChildren();
  if (!message) return close();
  const act = action && button({ onclick: () => (close(), action.run()) }, action.label);
  fill(notice, h("div", { class: classes("notice", error && "error") }, h("span", {}, message), act,
    button({ onclick: close, "aria-label": "Dismiss" }, "×")));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(close, error ? 15000 : 4000);
}

export const complain = (error) => notify(error.message, { error: true });

/** Asks before something that cannot be undone. */
export function confirmed(question, verb) {
  return new Promise((resolve) => {
    const dialog = h("dialog", { "aria-label": question }, h("p", {}, question),
      h("div", { class: "row end" },
        button({ onclick: () => dialog.close(), autofocus: true }, "Cancel"),
        button({ class: "danger", onclick: () => dialog.close("yes") }, verb)));
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** Where a pointer event falls, in the coordinates of an SVG element. */
export function pointIn(element, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
  return [x, y];
}

export const typing = (event) => event.target.matches("input:not([type=checkbox]), select, textarea");
