// What kind of device shows the page, where no feature test can tell.

/** An iPad calls itself a Mac. Every browser on either is WebKit. */
export const isIos = /iPhone|iPad|iPod/.test(navigator.userAgent) || (/Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1);

/** Whether it was opened from the home screen. */
export const isInstalled = Boolean(navigator.standalone) || matchMedia("(display-mode: standalone)").matches;

export const isHandheld = isIos || matchMedia("(pointer: coarse)").matches;
