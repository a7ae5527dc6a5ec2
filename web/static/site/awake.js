// Keeps the screen on while nobody touches it.

import { isInstalled, isIos } from "../common/device.js";

/** Before iOS 18.4, an app on the home screen is granted a lock that does nothing. An iPad names no version. */
function isLockIdle() {
  const [, major = 0, minor = 0] = navigator.userAgent.match(/ OS (\d+)_(\d+) /) ?? [];
  return isIos && isInstalled && 100 * major + Number(minor) < 1804;
}

/** Returns the function that ends it. `onfail` is called if the screen will dim all the same. */
export function keepAwake(onfail) {
  let lock;
  // A browser takes the lock back whenever the page is hidden.
  const ask = () => document.hidden || (lock = navigator.wakeLock?.request("screen").catch(() => void onfail()));
  if (!navigator.wakeLock || isLockIdle()) onfail();
  ask();
  document.addEventListener("visibilitychange", ask);
  return async () => {
    document.removeEventListener("visibilitychange", ask);
    (await lock)?.release();
  };
}
