// The laptop's live camera, with the pieces that the model sees drawn on it.

import { api } from "../common/api.js";
import { complain, fill, h, notify, plural, svg } from "../common/dom.js";
import { markShape } from "./photo-view.js";

const PREVIEW_WIDTH = 960;
const PAUSE_MS = 400; // between looks, which leaves the computer time to read the photos

export function webcam(table, onchange) {
  const video = h("video", { playsinline: true, "aria-label": "Webcam" });
  const overlay = svg("svg", { class: "marks", "aria-hidden": true });
  const caption = h("figcaption", { class: "soft" });
  const element = h("figure", { class: "webcam", hidden: true }, h("div", {}, video, overlay), caption);
  let stream = null;
  let turn = 0; // changes at each start and stop, which ends the work of the one before

  function frame(width) {
    const canvas = h("canvas", { width, height: Math.round((width * video.videoHeight) / video.videoWidth) });
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92)).finally(() => (canvas.width = 0));
  }

  async function look() {
    const size = { width: video.videoWidth, height: video.videoHeight };
    const marks = await api("PUT", "look", await frame(Math.min(PREVIEW_WIDTH, size.width)));
    const unit = size.height / (overlay.clientHeight || size.height);
    overlay.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
    fill(overlay, marks.map((mark) => markShape(mark, size, unit)));
    const pieces = marks.filter((mark) => mark.kind !== "trunk").length;
    caption.textContent = pieces < marks.length
      ? `The trunk and ${plural(pieces, "piece")} in view. Take a photo, then turn the tree a little.`
      : "No trunk in view. Get the whole tree and its base in the frame.";
  }

  async function start() {
    const mine = ++turn;
    notify(); // such as that it did not start
    try {
      const wanted = { width: { ideal: 1920 }, height: { ideal: 1080 }, facingMode: "environment" };
      const opened = await navigator.mediaDevices.getUserMedia({ video: wanted });
      if (mine !== turn) return opened.getTracks().forEach((track) => track.stop());
      video.srcObject = stream = opened;
      element.hidden = false;
      await video.play();
    } catch (error) {
      if (mine !== turn) return;
      stop();
      return notify(`The webcam did not start (${error.message}). Allow it in the browser, or choose photos.`, { error: true });
    }
    onchange();
    while (mine === turn) {
      try {
        if (!table.busy && !document.hidden) await look();
      } catch (error) {
        if (mine === turn) (complain(error), stop());
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
  }

  function stop() {
    turn += 1;
    stream?.getTracks().forEach((track) => track.stop());
    stream = null;
    element.hidden = true;
    onchange();
  }

  async function shoot() {
    const name = `webcam ${new Date().toTimeString().slice(0, 8).replaceAll(":", ".")}.jpg`;
    table.upload([new File([await frame(video.videoWidth)], name)]);
  }

  return {
    element, start, stop, shoot,
    label: "Use the webcam",
    available: Boolean(navigator.mediaDevices), // over plain HTTP, only on the computer that runs Kunugi
    get on() {
      return stream !== null;
    },
  };
}
