// How long this browser keeps games, and what the player can do about it.

import { isInstalled, isIos } from "../common/device.js";
import { h } from "../common/dom.js";
import { icon } from "../common/icons.js";

const isSafari = isIos || navigator.vendor?.startsWith("Apple");

let isPersistent = false;
const note = (granted) => (isPersistent ||= granted);
navigator.storage?.persisted?.().then(note, () => {});

/** Asks the browser never to clear the games away. Firefox asks the player in turn, and may wait for ever. */
export const persist = () => navigator.storage?.persist?.().then(note, () => {});

/** When the browser will delete games unasked, or null if it has promised not to. */
export function risk() {
  if (isPersistent) return null;
  return isSafari && !isInstalled
    ? "This browser deletes your games after seven days of use without a visit here, or sooner in a private tab."
    : `This browser may delete your games when the device runs short of space${isInstalled ? "" : ", or when a private window closes"}.`;
}

/** iOS has no prompt to install, and the app does not get the games or the download of the browser's tab. */
export const installGuide = (hasGames) => isIos && !isInstalled && h("section", { class: "panel stack install" },
  h("h2", {}, hasGames ? "Move Kunugi to your Home Screen" : "First, add Kunugi to your Home Screen"),
  h("p", { class: "soft" }, hasGames ? "Games last there, but the app starts without those that are here." : `${risk() ?? ""} On the Home Screen they last.`),
  h("ol", {},
    hasGames && h("li", {}, "Tap ", h("b", {}, "Save all games"), ", and save the file."),
    h("li", {}, "In the browser's menu, tap ", icon("share"), h("b", {}, "Share"), ", then ", h("b", {}, "Add to Home Screen"), "."),
    h("li", {}, "Open it from there while online, until it says that it works offline."),
    hasGames && h("li", {}, "There, tap ", h("b", {}, "Open"), " and pick the file.")));
