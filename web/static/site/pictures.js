// Decodes photos and videos for the Python worker, with the browser's own codecs. What cannot be decoded gives null.

import { h } from "../common/dom.js";
import { drawn, frameOf, jpegOf, release } from "./canvases.js";
import { filmFocal } from "./focal.js";

const PATIENCE_MS = 60_000; // a video that a browser cannot play may give no event at all
const SHOWING_MS = 500; // for a frame of which the browser says nothing, such as the one shown already

const happened = (element, event) => new Promise((resolve) => {
  const timer = setTimeout(resolve, PATIENCE_MS, false);
  element[`on${event}`] = () => (clearTimeout(timer), resolve(true));
  element.onerror = () => (clearTimeout(timer), resolve(false));
});

/** The upright pixels at this size, and a JPEG for each `[width, height, quality]`. A bitmap is closed. */
async function decoded(source, [width, height], jpegs) {
  const context = drawn(source, width, height);
  source.close?.();
  const frame = frameOf(context);
  const copies = jpegs.map(([across, down]) => (across === width ? context : drawn(context.canvas, across, down)).canvas);
  const blobs = await Promise.all(copies.map((canvas, at) => jpegOf(canvas, jpegs[at][2])));
  release(context.canvas, ...copies);
  return { frame, jpegs: await Promise.all(blobs.map((blob) => blob.arrayBuffer())) };
}

/** The upright size, without decoding, and the focal length as on 35 mm film. */
export async function measurePhoto(file) {
  const image = h("img", { src: URL.createObjectURL(file) });
  const isPicture = await happened(image, "load");
  URL.revokeObjectURL(image.src);
  const [width, height] = [image.naturalWidth, image.naturalHeight];
  image.removeAttribute("src");
  return isPicture ? { width, height, film: await filmFocal(file) } : null;
}

export async function decodePhoto(file, size, jpegs) {
  const [resizeWidth, resizeHeight] = size;
  const bitmap = await createImageBitmap(file, { resizeWidth, resizeHeight, resizeQuality: "high" }).catch(() => null);
  return bitmap && decoded(bitmap, size, jpegs);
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
