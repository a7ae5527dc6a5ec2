// How requests reach Kunugi's Python: here, over HTTP. The static site replaces these members before the page starts.
// Addresses are relative, so each carries the token in the page's own path.

export const transport = {
  /** Resolves to a `Response`, and throws when there is none. `body` is JSON text or a file. */
  send: (method, path, body, signal) => fetch(`api/${path}`, {
    method, body, signal,
    headers: body ? { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json" } : {},
  }),

  /** Where an image finds the picture at `path`. It may be a promise. */
  address: (path) => `api/${path}`,

  /** A live camera in place of the webcam: `(table, onchange) => ({ element, label, available, on, start, stop, shoot })`. */
  camera: null,

  /** An element to show above every screen. */
  status: null,

  /** Says when stored games may be deleted unasked, if they may. */
  risk: () => null,

  /** Perhaps an element for the list of games, on how to install the page. */
  installGuide: (hasGames) => null,

  /** Whether a game can be added to the training photos. */
  trains: true,

  words: {
    unreachable: "The computer does not answer. Check that Kunugi still runs on it, and that you share its Wi-Fi.",
    failed: "Something failed: see Kunugi's terminal.",
    keptWhere: "on the computer",
  },
};
