// The guided walk: the live camera, whose frames `web/site/walk.py` judges. The photos are looked at as they are
// taken, and the tree is read when the camera stops.

import { free } from "../common/buffers.js";
import { classes, fill, h, notify } from "../common/dom.js";
import { ring } from "../table/photos.js";
import { keepAwake } from "./awake.js";
import { drawn, frameOf, jpegOf, release } from "./canvases.js";

const WANTED = { facingMode: "environment", width: { ideal: 1600 }, height: { ideal: 1200 } };
const GLANCE_PIXELS = 640 * 480;
const PAUSE_MS = 100; // between glances
const INSTEAD = "You can still take single photos, or pick them from the gallery.";
const REFUSALS = {
  NotAllowedError: "The camera was refused. Allow it in the browser's settings for this site.",
  NotFoundError: "This device has no camera that the browser can use.",
  NotReadableError: "The camera is busy. Close the app that uses it.",
};

/** `glance(frame, isFirst, isTaken)` resolves to the guidance for a frame, which may be a photo already. */
export function guidedWalk(table, onchange, glance) {
  const video = Object.assign(h("video", { playsinline: true, "aria-label": "Camera" }), { muted: true });
  const [sides, advice] = [h("span", {}), h("p", { role: "status" })];
  const dims = h("small", { hidden: true }, "Touch the screen now and then, or it will lock.");
  const element = h("figure", { hidden: true }, video, h("figcaption", { class: "row" }, sides, h("div", {}, advice, dims)));
  let stream = null;
  let turn = 0; // changes at each start and stop, which ends the work of the one before
  let byHand = []; // frames of the photos that the player took, which the guidance does not know yet

  function show({ advice: text, framed, take, sides: seen }) {
    element.className = classes("walk", framed && "framed", take && "taken");
    if (advice.textContent !== text) advice.textContent = text;
    fill(sides, ring(seen));
  }

  /** Draws the camera's picture on the first canvas, and gives its pixels at the size of a glance. */
  function capture([still, small]) {
    drawn(video, video.videoWidth, video.videoHeight, still);
    const scale = Math.sqrt(GLANCE_PIXELS / (still.width * still.height));
    const size = [still.width, still.height].map((length) => Math.round(length * scale));
    return frameOf(drawn(still, ...size, small));
  }

  async function withCanvases(act) {
    const canvases = [h("canvas"), h("canvas")];
    await act(canvases).finally(() => release(...canvases));
  }

  async function keep([still]) {
    table.upload([new File([await jpegOf(still, 0.95)], `walk ${new Date().toTimeString().slice(0, 8).replaceAll(":", ".")}.jpg`)]);
    navigator.vibrate?.(40);
  }

  const shoot = () => video.videoWidth && withCanvases((canvases) => (byHand.push(capture(canvases)), keep(canvases)));

  async function walk(mine, canvases) {
    const refused = () => table.uploads.filter(({ error }) => error).length;
    const refusedBefore = refused();
    let [tookAny, wasComplete] = [false, false]; // a round that was complete from the start leaves the camera on, for more photos
    for (let isFirst = true; mine === turn; await new Promise((resolve) => setTimeout(resolve, PAUSE_MS))) {
      if (refused() > refusedBefore) return stop(); // the camera's picture would cover the message
      if (document.hidden || !video.videoWidth || stream.getVideoTracks()[0].muted) continue;
      if (video.paused) {
        await video.play().catch(() => {}); // a locked screen leaves it on its last frame
        continue;
      }
      const isTaken = byHand.length > 0;
      const frame = byHand.shift() ?? capture(canvases);
      const guidance = await glance(frame, isFirst, isTaken);
      free(frame);
      if (mine !== turn) return;
      if (guidance.fault) return fail(guidance.fault);
      show(guidance);
      if (guidance.take && !isTaken) await keep(canvases);
      tookAny ||= guidance.take && !(isTaken && wasComplete);
      [isFirst, wasComplete] = [false, guidance.complete];
      if (tookAny && guidance.complete) {
        stop();
        notify(guidance.advice);
        location.hash = table.link("score");
      }
    }
  }

  function fail(message) {
    stop();
    notify(`${message} ${INSTEAD}`, { error: true });
  }

  async function start() {
    const mine = ++turn;
    notify(); // such as that the camera was refused
    try {
      const opened = await navigator.mediaDevices.getUserMedia({ video: WANTED });
      if (mine !== turn) return opened.getTracks().forEach((track) => track.stop());
      video.srcObject = stream = opened;
      stream.getVideoTracks()[0].onended = () => fail("The camera stopped. The photos so far are kept.");
      show({ advice: "Point the camera at the tree. The reader is getting ready.", sides: table.game.coverage.sides });
      element.hidden = false;
      table.paused = true;
      onchange();
      await video.play();
    } catch (error) {
      if (mine === turn) fail(REFUSALS[error.name] ?? `The camera did not start (${error.message}).`);
      return;
    }
    const letSleep = keepAwake(() => (dims.hidden = false));
    await withCanvases((canvases) => walk(mine, canvases)).finally(letSleep);
  }

  function stop() {
    turn += 1;
    stream?.getTracks().forEach((track) => track.stop());
    video.srcObject = stream = null;
    byHand = [];
    element.hidden = true;
    table.paused = false;
    table.readIfNeeded();
    onchange();
  }

  return {
    element, start, stop, shoot,
    label: "Start the walk",
    available: Boolean(navigator.mediaDevices), // only over HTTPS
    get on() {
      return stream !== null;
    },
  };
}
