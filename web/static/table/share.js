// Turns a game's or an evening's picture into a PNG, and offers it to the phone's share sheet or to save.

import { contentOf } from "../common/api.js";
import { button, complain, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { canDownload, canShare } from "../common/saving.js";

const SETTLE_MS = 150; // Safari draws an SVG's photos only some time after it first draws the SVG

async function pngOf(svg) {
  const image = h("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = h("canvas", { width: image.naturalWidth, height: image.naturalHeight });
  canvas.getContext("2d").drawImage(image, 0, 0);
  await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
  canvas.getContext("2d").drawImage(image, 0, 0);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png")).finally(() => (canvas.width = 0));
}

/** The picture is shown first, since a browser shares only straight after a tap, and never over plain HTTP. */
export async function share(path, name) {
  try {
    const files = [new File([await pngOf(await contentOf(path))], `${name}.png`, { type: "image/png" })];
    const [address, hasSheet] = [URL.createObjectURL(files[0]), canShare(files[0])];
    const send = () => navigator.share({ files }).then(() => dialog.close(), (error) => error.name === "AbortError" || complain(error));
    const dialog = h("dialog", { class: "poster", "aria-label": "Share the picture", onclose: () => (dialog.remove(), URL.revokeObjectURL(address)) },
      h("img", { src: address, alt: name }),
      h("div", { class: "row end" },
        button({ onclick: () => dialog.close() }, "Close"),
        canDownload(files[0]) && h("a", { class: hasSheet ? "button" : "button primary", href: address, download: files[0].name }, icon("keep"), "Save"),
        hasSheet && button({ class: "primary", onclick: send }, icon("share"), "Send")));
    document.body.append(dialog);
    dialog.showModal();
  } catch (error) {
    complain(error);
  }
}
