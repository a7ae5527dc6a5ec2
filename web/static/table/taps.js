// Guards on taps: a double tap is one tap, and nothing is redrawn under a finger.

const WITHIN_MS = 500;
const WITHIN_PIXELS = 24;

const controlAt = ({ target }) => target.closest?.("button, a, label") ?? target;

const CLICK_MS = 400; // for the click that follows a release
const LONGEST_PRESS_MS = 5000; // a native menu may swallow the release

let press = null; // the redraws that wait for it, and the timer that ends it

function endPress() {
  clearTimeout(press?.timer);
  for (const redraw of press?.waiting ?? []) setTimeout(redraw);
  press = null;
}

function endPressIn(ms) {
  clearTimeout(press?.timer);
  press = { waiting: press?.waiting ?? [], timer: setTimeout(endPress, ms) };
}

/** A control that is replaced between press and release gets no click. So a redraw waits until the press ends. */
export const betweenTaps = (redraw) => (press ? void press.waiting.push(redraw) : redraw());

export function watchPresses() {
  const isSpaceOnButton = ({ key, target }) => key === " " && target.matches("button");
  addEventListener("pointerdown", () => endPressIn(LONGEST_PRESS_MS), true);
  addEventListener("keydown", (event) => isSpaceOnButton(event) && endPressIn(LONGEST_PRESS_MS), true);
  for (const type of ["pointerup", "keyup"]) addEventListener(type, () => press && endPressIn(CLICK_MS), true);
  for (const type of ["click", "change", "pointercancel"]) addEventListener(type, endPress, true);
}

/** The second half of a double tap would land on whatever the first has put under the finger. */
export function ignoreSecondTaps() {
  let first = null;
  let isSecond = false;

  addEventListener("pointerdown", (event) => {
    const isNear = first && event.timeStamp - first.time < WITHIN_MS && Math.hypot(event.clientX - first.x, event.clientY - first.y) < WITHIN_PIXELS;
    const wasScrolledTo = isNear && first.control.isConnected && first.control !== controlAt(event) && first.scrollY !== scrollY && first.hash === location.hash;
    isSecond = isNear && !wasScrolledTo;
  }, true);
  addEventListener("keydown", () => (isSecond = false), true);
  addEventListener("click", (event) => {
    if (!event.isTrusted) return;
    if (isSecond) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.detail) {
      first = { time: event.timeStamp, x: event.clientX, y: event.clientY, control: controlAt(event), scrollY, hash: location.hash };
    }
  }, true);
}
