// Canvases. Safari sets them no limit and frees them late, so too many end the tab: release each one.

import { h } from "../common/dom.js";

/** Returns the canvas's context. A canvas of the right size keeps its memory. */
export function drawn(source, width, height, canvas = h("canvas")) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, width, height);
  return context;
}

/** RGBA. It is a plain object, since a message would copy an ImageData and not move it. */
export function frameOf(context) {
  const { width, height, data } = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
  return { width, height, data };
}

export const jpegOf = (canvas, quality) => new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", quality));

export const release = (...canvases) => canvases.forEach((canvas) => Object.assign(canvas, { width: 0, height: 0 }));
