// Hands a file to the player: through the share sheet where the browser has one, and else as a download.

import { isHandheld, isInstalled, isIos } from "./device.js";
import { button, h } from "./dom.js";
import { icon } from "./icons.js";

const DOWNLOAD_MS = 60_000; // for which a download's address lasts

export const canShare = (file) => Boolean(navigator.canShare?.({ files: [file] }));

/** In an app on an iPhone's home screen, a download does nothing, or opens a preview with no way back. */
export const canDownload = (file) => !(isIos && isInstalled && canShare(file));

function download(file) {
  const link = h("a", { download: file.name, href: URL.createObjectURL(file) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MS);
  return true;
}

/** Chrome says that it can share any file, and then refuses most kinds. */
const shared = (file) => navigator.share({ files: [file] }).then(() => true, (error) => {
  if (error.name === "AbortError") return false;
  return isIos ? Promise.reject(error) : download(file);
});

/** A browser shares only straight after a tap, so a file that took long needs another. */
const afterAnotherTap = (file) => new Promise((resolve) => {
  const choice = (act) => () => (resolve(act(file)), dialog.close());
  const dialog = h("dialog", { "aria-label": "Save the file", onclose: () => (dialog.remove(), resolve(false)) },
    h("p", {}, `${file.name} is ready.`, isIos && " Choose “Save to Files” to keep it on this device."),
    h("div", { class: "row end wrap" },
      button({ onclick: () => dialog.close() }, "Cancel"),
      canDownload(file) && button({ onclick: choice(download) }, icon("keep"), "Download"),
      button({ class: "primary", onclick: choice(shared) }, icon("share"), isHandheld ? "Save or send" : "Send")));
  document.body.append(dialog);
  dialog.showModal();
});

/** Resolves to false if the player backs out. A computer's share sheet cannot save, so there the player chooses. */
export async function saveFile(file) {
  if (!canShare(file)) return download(file);
  if (!isHandheld || navigator.userActivation?.isActive === false) return afterAnotherTap(file);
  return shared(file).catch(() => afterAnotherTap(file));
}
