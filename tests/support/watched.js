// Runs before the site in every engine, and notes what the tests ask about. In WebKit it also imitates an iPhone
// with iOS 17: in Safari, or on the home screen if the address ends on ?app.

(() => {
  const fault = (text) => (localStorage.faults = `${localStorage.faults ?? ""}${text}\n`);
  addEventListener("error", ({ message }) => message.startsWith("ResizeObserver") || fault(message));
  addEventListener("unhandledrejection", ({ reason }) => fault(`${reason} ${reason?.stack}`));
  addEventListener("securitypolicyviolation", ({ blockedURI }) => fault(`Blocked: ${blockedURI}`));

  const wrap = (owner, name, wrapper) => {
    const real = owner[name];
    owner[name] = function (...args) {
      return wrapper.call(this, () => real.apply(this, args), ...args);
    };
  };
  const fix = (name, value) => Object.defineProperty(navigator, name, { value });

  window.canvases = new Set();
  wrap(HTMLCanvasElement.prototype, "getContext", function (real) {
    canvases.add(this);
    return real();
  });
  if (location.search === "?stalled") window.Worker = class extends EventTarget { postMessage() {} };

  if (!navigator.vendor.startsWith("Apple")) return;
  const isApp = location.search === "?app";
  fix("userAgent", "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148");
  fix("standalone", isApp);
  let isPersistent = false;
  fix("storage", { persist: async () => (isPersistent = isApp), persisted: async () => isPersistent });
  fix("wakeLock", { request: async () => ({ release() {} }) });

  wrap(IDBObjectStore.prototype, "put", (real, value) => {
    if (value instanceof Blob) throw new DOMException("Error preparing Blob/File data to be stored in object store", "UnknownError");
    return real();
  });

  // The share sheet opens only straight after a tap. A test may let the tap go stale, or cancel the sheet.
  window.sheet = { files: [], isStale: false, cancels: false };
  addEventListener("click", ({ target }) => (sheet.isStale &&= !target.closest("dialog")), true);
  fix("canShare", () => true);
  fix("share", async ({ files }) => {
    if (sheet.isStale) throw new DOMException("No tap", "NotAllowedError");
    if (sheet.cancels) throw new DOMException((sheet.cancels = false), "AbortError");
    sheet.files.push(...files);
  });
  wrap(HTMLAnchorElement.prototype, "click", function (real) {
    return this.download ? fault(`A download of ${this.download}`) : real();
  });
})();
