/**
 * Keeps the store in step with the server's copy. A page first sends all that it has, so nothing
 * rests on a memory of what the server was once given.
 */

import { asJson, make, one } from "./dom.js";

/**
 * @typedef {import("./store.js").Entry} Entry
 * @typedef {{entry: Entry, earlier: {entry: Entry}[]}} Kept
 * @typedef {{revision: number, cells: Record<string, Kept>, refused: Record<string, string>}} News
 */

const TYPING_MS = 1500;
const RETRY_MS = 5000;
const LOOK_MS = 20_000;
const PATIENCE_MS = 30_000;
const MAX_KEEPALIVE = 20_000; // characters, within the 64 kB that may outlive a page
const KEPT = /^(cell|file|status|hints)\//;
const HERE = "Saved in this browser";

/** Tabs share it. Without storage each page has its own, which only keeps more versions. */
function deviceName() {
  const fresh = crypto.getRandomValues(new Uint32Array(2)).join("-");
  try {
    localStorage["gradkit device"] ??= fresh;
    return `${localStorage["gradkit device"]}`;
  } catch {
    return fresh;
  }
}

/**
 * Returns a function that makes an exchange at once.
 * @param {string} address
 * @param {typeof import("./store.js")} store
 * @param {(text: string) => void} say
 */
export function keeping(address, store, say) {
  const device = deviceName();
  const alert = make("p", { className: "alert", role: "alert", hidden: true });
  one("#alert").after(alert);
  /** What the server has answered for, by key. @type {Map<string, string>} */
  const sent = new Map();
  /** @type {Map<string, string>} */
  const refused = new Map();
  let [since, timer, dueAt, isMerging, trouble] = [0, 0, Infinity, false, ""];
  let queue = Promise.resolve();

  const signed = (/** @type {Entry} */ entry) => ({ device, ...entry });
  /** @param {string} key */
  const stateOf = (key) => JSON.stringify([store.get(key), store.earlier(key)[0]?.at]);
  const keys = () => Object.keys(store.all()).filter((key) => KEPT.test(key));
  const unsent = () => keys().filter((key) => sent.get(key) !== stateOf(key));
  const sayLocal = (why = "") => say(store.isSaved() ? HERE + why : "Not saved");

  /** @param {string[]} changed */
  async function post(changed) {
    const changes = changed.map((key) => {
      const [entry, earlier] = [store.all()[key], store.earlier(key)[0]];
      return { key, entry: signed(entry), earlier: earlier && signed(earlier) };
    });
    const body = asJson({ since, changes });
    const [keepalive, signal] = [body.length < MAX_KEEPALIVE, AbortSignal.timeout(PATIENCE_MS)];
    const response = await fetch(address, { method: "POST", body, keepalive, signal });
    const reply = await response.json();
    const passes = response.ok || response.status === 429 || response.status >= 500;
    trouble = passes ? "" : `Your work is NOT being saved on the server. ${reply.error}`;
    if (!response.ok) throw new Error(reply.error);
    return /** @type {News} */ (reply);
  }

  /** @type {(news: News, states: Map<string, string>) => void} */
  function takeIn(news, states) {
    for (const [key, state] of states) {
      sent.set(key, state);
      refused.delete(key);
    }
    for (const [key, why] of Object.entries(news.refused)) refused.set(key, why);
    isMerging = true;
    for (const [key, { entry, earlier }] of Object.entries(news.cells)) {
      const wasSent = !store.get(key) || sent.get(key) === stateOf(key);
      const versions = earlier.map((each) => each.entry);
      store.merge(key, entry, versions);
      if (wasSent) sent.set(key, stateOf(key));
    }
    isMerging = false;
    const wasRestored = news.revision < since; // from a backup, which lacks what was sent since
    if (wasRestored) sent.clear();
    since = wasRestored ? 0 : news.revision;
  }

  async function exchange() {
    const states = new Map(unsent().map((key) => [key, stateOf(key)]));
    const news = await post([...states.keys()]).catch(() => null);
    if (news) takeIn(news, states);
    const isBehind = unsent().length > 0;
    const warnings = [...refused].map(
      ([key, why]) => `${key.split("/").at(-1)} is NOT saved on the server, since ${why}.`,
    );
    const warning = trouble || warnings.join(" ");
    if (alert.textContent !== warning) alert.textContent = warning;
    alert.hidden = !warning;
    if (refused.size || (isBehind && !news)) sayLocal(" only");
    else if (isBehind) sayLocal();
    else if (keys().length) say("Saved on the server");
    plan(!isBehind || trouble ? LOOK_MS : news ? TYPING_MS : RETRY_MS);
  }

  function now() {
    clearTimeout(timer);
    dueAt = Infinity;
    queue = queue.then(exchange, exchange);
    return queue;
  }

  /** Typing never puts off an exchange that is due. @param {number} delay */
  function plan(delay) {
    if (performance.now() + delay >= dueAt) return;
    clearTimeout(timer);
    dueAt = performance.now() + delay;
    timer = window.setTimeout(() => {
      dueAt = Infinity;
      if (!document.hidden || unsent().length) now();
    }, delay);
  }

  store.watch((key, _, isLocal) => {
    if (isMerging || !KEPT.test(key)) return;
    if (key.startsWith("cell/") || key.startsWith("file/")) sayLocal();
    plan(isLocal ? TYPING_MS : RETRY_MS); // the tab where it was typed goes first
  });
  addEventListener("online", now);
  document.addEventListener("visibilitychange", now);
  now();
  return now;
}
