// Decodes photos and videos for the Python worker, with the browser's own codecs. What cannot be decoded gives null.

import exifr from "../../runtimes/full.esm.js";
import { h } from "../common/dom.js";

const PATIENCE_MS = 60_000; // a video that a browser cannot play may give no event at all
const SHOWING_MS = 500; // for a frame of which the browser says nothing, such as the one shown already

const happened = (element, event) => new Promise((resolve) => {
  const timer = setTimeout(resolve, PATIENCE_MS, false);
  element[`on${event}`] = () => (clearTimeout(timer), resolve(true));
  element.onerror = () => (clearTimeout(timer), resolve(false));
});

export function drawn(source, width, height) {
  const context = h("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, width, height);
  return context;
}

/** The upright pixels at this size, and a JPEG for each `[width, height, quality]`. */
async function decoded(source, [width, height], jpegs) {
  const context = drawn(source, width, height);
  const frame = context.getImageData(0, 0, width, height);
  const copies = jpegs.map(([across, down]) => (across === width ? context : drawn(context.canvas, across, down)).canvas);
  const blobs = await Promise.all(copies.map((canvas, at) => new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", jpegs[at][2]))));
  for (const canvas of [context.canvas, ...copies]) canvas.width = 0; // frees its pixels at once
  return { frame, jpegs: await Promise.all(blobs.map((blob) => blob.arrayBuffer())) };
}

/** The upright size, without decoding, and the focal length as on 35 mm film. */
export async function measurePhoto(file) {
  const image = h("img", { src: URL.createObjectURL(file) });
  const isPicture = await happened(image, "load");
  URL.revokeObjectURL(image.src);
  if (!isPicture) return null;
  const tags = await exifr.parse(file, ["FocalLengthIn35mmFormat"]).catch(() => null);
  return { width: image.naturalWidth, height: image.naturalHeight, film: tags?.FocalLengthIn35mmFormat };
}

export async function decodePhoto(file, size, jpegs) {
  const [resizeWidth, resizeHeight] = size;
  const bitmap = await createImageBitmap(file, { resizeWidth, resizeHeight, resizeQuality: "high" }).catch(() => null);
  return bitmap && decoded(bitmap, size, jpegs).finally(() => bitmap.close());
}

let video = null; // one is open at a time

export async function openVideo(file) {
  closeVideo();
  video = Object.assign(h("video", { playsinline: true, preload: "auto" }), { muted: true, src: URL.createObjectURL(file) });
  if (!(await happened(video, "loadedmetadata")) || !video.videoWidth) return null;
  if (video.duration === Infinity) await seek(Number.MAX_SAFE_INTEGER); // a browser's own recording states no length
  return { width: video.videoWidth, height: video.videoHeight, seconds: video.duration };
}

function seek(seconds) {
  video.currentTime = seconds;
  return happened(video, "seeked");
}

const frameShown = () => new Promise((resolve) => {
  video.requestVideoFrameCallback?.(resolve);
  setTimeout(resolve, SHOWING_MS);
});

/** At `seeked` the frame from before may still be drawn, so one that is kept as JPEGs waits until it is shown. */
export async function decodeFrame(seconds, size, jpegs) {
  const [found] = await Promise.all([seek(seconds), jpegs.length && frameShown()]);
  return found ? decoded(video, size, jpegs) : null;
}

export function closeVideo() {
  if (!video) return;
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
  video = null;
}
