// The guided walk: the live camera, whose frames `web/site/walk.py` judges. The photos are looked at as they are
// taken, and the tree is read when the camera stops.

import { classes, fill, h, notify } from "../common/dom.js";
import { ring } from "../table/photos.js";
import { drawn } from "./pictures.js";

const WANTED = { facingMode: "environment", width: { ideal: 1600 }, height: { ideal: 1200 } };
const GLANCE_PIXELS = 640 * 480;
const PAUSE_MS = 100; // between glances
const INSTEAD = "You can still take single photos, or pick them from the gallery.";
const REFUSALS = {
  NotAllowedError: "The camera was refused. Allow it in the browser's settings for this site.",
  NotFoundError: "This device has no camera that the browser can use.",
  NotReadableError: "The camera is busy. Close the app that uses it.",
};

/** `glance(frame, isFirst)` resolves to the guidance for a frame's ImageData. */
export function guidedWalk(table, onchange, glance) {
  const video = Object.assign(h("video", { playsinline: true, "aria-label": "Camera" }), { muted: true });
  const [sides, advice] = [h("span", {}), h("p", { class: "grow", role: "status" })];
  const element = h("figure", { hidden: true }, video, h("figcaption", { class: "row" }, sides, advice));
  let stream = null;
  let turn = 0; // changes at each start and stop, which ends the work of the one before

  function show({ advice: text, framed, take, sides: seen }) {
    element.className = classes("walk", framed && "framed", take && "taken");
    if (advice.textContent !== text) advice.textContent = text;
    fill(sides, ring(seen));
  }

  const still = () => drawn(video, video.videoWidth, video.videoHeight).canvas;

  async function keep(canvas) {
    const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
    table.upload([new File([jpeg], `walk ${new Date().toTimeString().slice(0, 8).replaceAll(":", ".")}.jpg`)]);
    navigator.vibrate?.(40);
  }

  async function walk(mine) {
    let tookAny = false; // a round that was complete from the start leaves the camera on, for more photos
    for (let isFirst = true; mine === turn; await new Promise((resolve) => setTimeout(resolve, PAUSE_MS))) {
      if (document.hidden || !video.videoWidth) continue;
      const canvas = still();
      const scale = Math.sqrt(GLANCE_PIXELS / (canvas.width * canvas.height));
      const size = [canvas.width, canvas.height].map((length) => Math.round(length * scale));
      const guidance = await glance(drawn(canvas, ...size).getImageData(0, 0, ...size), isFirst);
      isFirst = false;
      if (mine !== turn) return;
      if (guidance.fault) return fail(guidance.fault);
      show(guidance);
      if (guidance.take) await keep(canvas);
      tookAny ||= guidance.take;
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
    try {
      const opened = await navigator.mediaDevices.getUserMedia({ video: WANTED });
      if (mine !== turn) return opened.getTracks().forEach((track) => track.stop());
      video.srcObject = stream = opened;
      stream.getVideoTracks()[0].onended = () => fail("The camera stopped. The photos so far are kept.");
      show({ advice: "Point the camera at the tree. The reader is getting ready.", sides: table.game.coverage.sides });
      element.hidden = false;
      await video.play();
    } catch (error) {
      if (mine === turn) fail(REFUSALS[error.name] ?? `The camera did not start (${error.message}).`);
      return;
    }
    if (mine !== turn) return;
    table.paused = true;
    onchange();
    const awake = navigator.wakeLock?.request().catch(() => null);
    await walk(mine);
    (await awake)?.release();
  }

  function stop() {
    turn += 1;
    stream?.getTracks().forEach((track) => track.stop());
    stream = null;
    element.hidden = true;
    table.paused = false;
    table.readIfNeeded();
    onchange();
  }

  return {
    element, start, stop,
    shoot: () => keep(still()),
    label: "Start the walk",
    available: Boolean(navigator.mediaDevices), // only over HTTPS
    get on() {
      return stream !== null;
    },
  };
}
