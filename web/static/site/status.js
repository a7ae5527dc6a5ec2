// The bar above every screen: the download's progress, faults, and offers. Each topic has one line in it.

import { button, classes, fill, h } from "../common/dom.js";

export const status = h("div", { class: "site-status" });
const lines = new Map();

/** Without `text`, removes the topic's line. `done` is a fraction, and `action` a `{ label, run }`. */
export function tell(topic, text, { error, done, action, dismissible } = {}) {
  if (!text) {
    lines.get(topic)?.remove();
    return void lines.delete(topic);
  }
  if (!lines.has(topic)) lines.set(topic, status.appendChild(h("div", { "data-topic": topic })));
  const line = Object.assign(lines.get(topic), { className: classes("row wrap", error && "error") });
  line.setAttribute("role", error ? "alert" : done == null ? "status" : "group");
  fill(line, h("span", { class: "grow" }, text),
    action && button({ onclick: () => (tell(topic), action.run()) }, action.label),
    dismissible && button({ class: "plain", "aria-label": "Dismiss", onclick: () => tell(topic) }, "×"),
    done != null && h("progress", { value: done, "aria-label": text }));
}

/** Shows a fault, and resolves when the player asks to try again, or the network comes back. */
export const tellAndWait = (topic, text) => new Promise((run) => {
  tell(topic, text, { error: true, action: { label: "Try again", run } });
  addEventListener("online", run, { once: true });
}).then(() => tell(topic));
