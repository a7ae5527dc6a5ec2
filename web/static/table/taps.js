// A double tap is one tap. Its second half would land on whatever the first has put under the finger.

const WITHIN_MS = 500;
const WITHIN_PIXELS = 24;

const controlAt = ({ target }) => target.closest?.("button, a, label") ?? target;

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
