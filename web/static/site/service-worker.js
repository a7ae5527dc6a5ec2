// Serves the site from the browser's cache. `kunugi site` puts this at the site's root, after a line that defines
// SMALL and PACKS: the hash of each small file and of each large one, by its path.

const CACHE = `kunugi ${registration.scope}`;
// With these a page may use threads. A plain static host does not send them.
const ISOLATING = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Cross-Origin-Resource-Policy": "same-origin",
};

// Two versions share the files that did not change. A pack has its hash in its name already.
const keyOf = (path) => new URL(path in SMALL ? `${path}?${encodeURIComponent(SMALL[path])}` : path, registration.scope).href;

async function keep(cache, path) {
  if (await cache.match(keyOf(path))) return;
  // Some hosts add to a page's HTML.
  const integrity = path === "index.html" ? "" : SMALL[path] ?? PACKS[path];
  const response = await fetch(path, { cache: "no-cache", integrity });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  await cache.put(keyOf(path), response);
}

// On the first visit the page downloads the packs itself, to show progress. An update must bring its own.
addEventListener("install", (event) => event.waitUntil(caches.open(CACHE).then((cache) =>
  Promise.all(Object.keys({ ...SMALL, ...(registration.active && PACKS) }).map((path) => keep(cache, path))))));

addEventListener("message", () => skipWaiting());

addEventListener("activate", (event) => event.waitUntil((async () => {
  const [cache, wanted] = [await caches.open(CACHE), Object.keys({ ...SMALL, ...PACKS }).map(keyOf)];
  for (const request of await cache.keys()) if (!wanted.includes(request.url)) await cache.delete(request);
  await clients.claim();
})()));

async function respond(path) {
  const { body, status, headers } = (await caches.match(keyOf(path), { cacheName: CACHE, ignoreVary: true })) ?? (await fetch(path));
  return new Response(body, { status, headers: { "Content-Type": headers.get("Content-Type"), ...ISOLATING } });
}

addEventListener("fetch", (event) => {
  const address = event.request.url.split(/[?#]/)[0];
  const path = address.slice(registration.scope.length) || "index.html";
  if (address.startsWith(registration.scope) && Object.hasOwn(SMALL, path)) event.respondWith(respond(path));
});
