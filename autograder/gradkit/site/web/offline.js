/** The service worker. It keeps one whole release, which is used when there is no network. */

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = worker.registration;
const FAMILY = `gradkit ${scope} `;
const CACHE = FAMILY + SITE.version;
const SLOW_MS = 4000;

/** These are named for their content. @param {string} name */
const neverChanges = (name) => name.startsWith("files/");

async function install() {
  const cache = await caches.open(CACHE);
  const keep = async (/** @type {string} */ name) => {
    const kept = neverChanges(name) && (await caches.match(scope + name));
    const response =
      kept || (await fetch(name, { cache: neverChanges(name) ? "force-cache" : "no-cache" }));
    if (!response.ok) throw new Error(`${name} is missing.`);
    // Some hosts redirect from page.html to page, and a browser refuses that from a cache.
    await cache.put(name, new Response(response.body, response));
  };
  const waiting = [...SITE.files];
  const drain = async () => {
    for (let name = waiting.pop(); name; name = waiting.pop()) await keep(name);
  };
  await Promise.all([drain(), drain(), drain()]);
}

/** Only once every tab of the earlier release has closed, since those still need its files. */
async function activate() {
  const stale = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** @type {(request: Request, name: string) => Promise<Response>} */
async function answer(request, name) {
  const kept = await caches.match(scope + name, { cacheName: CACHE });
  if (!kept) return fetch(request);
  if (neverChanges(name)) return kept;
  /** @type {Promise<Response>} */
  const late = new Promise((resolve) => setTimeout(resolve, SLOW_MS, kept));
  const fresh = fetch(request, { cache: "no-cache" }).then((r) => (r.status < 500 ? r : kept));
  return Promise.race([fresh.catch(() => kept), late]);
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const path = request.url.slice(scope.length).split(/[?#]/)[0] || "index.html";
  const name = [path, `${path}.html`].find((each) => SITE.files.includes(each));
  if (name) event.respondWith(answer(request, name));
});
