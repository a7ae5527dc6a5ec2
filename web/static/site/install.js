// Offline use, updates, and the home screen.

import { isInstalled, isIos } from "../common/device.js";
import { downloaded } from "./engine.js";
import { tell } from "./status.js";

const RETRY_MS = 15_000;

function offerHomeScreen() {
  addEventListener("beforeinstallprompt", async (offer) => {
    offer.preventDefault();
    await downloaded;
    if (localStorage["kunugi-offered"]) return; // the browser's menu goes on offering it
    localStorage["kunugi-offered"] = "yes";
    tell("install", "Kunugi can go on your home screen.", { action: { label: "Install", run: () => offer.prompt() }, dismissible: true });
  });
}

function switchTo(worker) {
  navigator.serviceWorker.addEventListener("controllerchange", () => location.reload());
  worker.postMessage("take over");
}

async function register() {
  const registration = await navigator.serviceWorker.register("service-worker.js");
  // A new version waits until it has all its files, and then for a moment at which the player loses nothing.
  if (registration.waiting && registration.active) return switchTo(registration.waiting);
  const watch = (worker) => worker?.addEventListener("statechange", () => {
    if (worker.state === "redundant" && !registration.active) setTimeout(keepOffline, RETRY_MS);
    if (worker.state !== "installed" || !registration.active) return;
    tell("update", "A new version of Kunugi is ready. Your games stay.", { action: { label: "Update", run: () => switchTo(worker) }, dismissible: true });
  });
  watch(registration.installing);
  registration.onupdatefound = () => watch(registration.installing);
}

const keepOffline = () => register().catch(() => navigator.serviceWorker.controller || setTimeout(keepOffline, RETRY_MS));

export async function install() {
  if (!navigator.serviceWorker) {
    return tell("offline", "Offline use and the live camera need an https address, outside private browsing.", { dismissible: true });
  }
  const isFirstVisit = !navigator.serviceWorker.controller;
  offerHomeScreen();
  keepOffline();
  const [{ kept }] = await Promise.all([downloaded, navigator.serviceWorker.ready]);
  const where = isIos && !isInstalled ? " in this browser, but not yet from the Home Screen" : "";
  if (kept && isFirstVisit) tell("offline", `Kunugi now works offline${where}.`, { dismissible: true });
}
