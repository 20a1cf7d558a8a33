/** The learner's work. Each cell is saved by itself at every keystroke, so tabs never collide. */

import { course } from "./course.js";
import { host } from "./host.js";

/**
 * `stub` is a digest of the cell as the course gave it, when this text was written.
 * `device` names the browser that wrote it, once it has come from a server.
 * @typedef {{text: string, at: number, stub?: string, device?: string}} Entry
 * @typedef {(key: string, entry: Entry, isLocal: boolean) => void} Watcher
 */

const MAX_VERSIONS = 15;
const OWNER = JSON.stringify([course.title, host.namespace ?? ""]);
const CURRENT = `gradkit ${OWNER} `;
const EARLIER = `gradkit-earlier ${OWNER} `;

/** @type {Map<string, Entry>} */
const entries = new Map();
/** What the browser has refused to save. @type {Map<string, unknown>} */
const unsaved = new Map();
/** @type {Watcher[]} */
const watchers = [];

/** @param {string} name */
function read(name) {
  try {
    return unsaved.get(name) ?? JSON.parse(localStorage.getItem(name) ?? "null");
  } catch {
    return null;
  }
}

/** @type {(name: string, value: unknown) => void} */
function write(name, value) {
  unsaved.set(name, value);
  try {
    for (const [each, waiting] of unsaved) {
      localStorage.setItem(each, JSON.stringify(waiting));
      unsaved.delete(each);
    }
  } catch {
    // `isSaved` tells the page, and the next write tries again.
  }
}

/** @type {Watcher} */
function announce(key, entry, isLocal) {
  entries.set(key, entry);
  for (const watcher of watchers) watcher(key, entry, isLocal);
}

/** Takes in what other tabs have saved. A tab that was asleep has missed their events. */
function refresh() {
  /** @type {string[]} */
  let names = [];
  try {
    names = Object.keys(localStorage).filter((name) => name.startsWith(CURRENT));
  } catch {
    // Storage is blocked, which the first write reports.
  }
  for (const name of names) takeIn(name);
}

/** @param {string} name */
function takeIn(name) {
  const [key, entry] = [name.slice(CURRENT.length), read(name)];
  const known = entries.get(key);
  const isNews = entry?.at !== known?.at || entry?.text !== known?.text;
  if (typeof entry?.text === "string" && isNews) announce(key, entry, false);
}

const isWork = (/** @type {string} */ key) => /^(cell|file)\//.test(key);

export const isSaved = () => unsaved.size === 0;
export const all = () => Object.fromEntries(entries);
export const get = (/** @type {string} */ key) => entries.get(key);
export const watch = (/** @type {Watcher} */ watcher) => void watchers.push(watcher);

/** The texts that make up the learner's files. */
export const texts = () =>
  Object.fromEntries(
    [...entries]
      .filter(([key, { text }]) => isWork(key) && (text || key.startsWith("cell/")))
      .map(([k, e]) => [k, e.text]),
  );

/** The newest first. @type {(key: string) => Entry[]} */
export const earlier = (key) => read(EARLIER + key) ?? [];

/** Adds to a cell's earlier versions. @type {(key: string, entry?: Entry) => void} */
export function keep(key, entry = get(key)) {
  if (!entry || !isWork(key)) return;
  const others = earlier(key).filter((each) => each.text !== entry.text);
  write(EARLIER + key, [entry, ...others].slice(0, MAX_VERSIONS));
}

/** @type {(key: string, text: string, stub?: string) => void} */
export function put(key, text, stub) {
  const stored = read(CURRENT + key);
  if (stored && stored.text !== get(key)?.text) keep(key, stored);
  // Later than what it replaces, even if that came from a device whose clock is ahead.
  const entry = { text, at: Math.max(Date.now(), (stored?.at ?? 0) + 1), stub };
  write(CURRENT + key, entry);
  announce(key, entry, true);
}

/** As `put`, for a change that was not typed. @type {typeof put} */
export function replace(key, text, stub) {
  if (get(key)?.text !== text) keep(key);
  put(key, text, stub);
}

/**
 * Takes in a server's entry, if it is newer, and its earlier versions. A text that it replaces is
 * kept too, unless the server had that already.
 * @type {(key: string, entry: Entry, versions: Entry[]) => void}
 */
export function merge(key, entry, versions) {
  takeIn(CURRENT + key);
  const own = get(key);
  const known = earlier(key).map(({ text }) => text);
  const added = versions.filter(({ text }) => !known.includes(text));
  for (const version of added.reverse()) keep(key, version);
  const shown = own && own.at > entry.at ? own : entry;
  if (own && !own.device && own.text !== shown.text) keep(key, own);
  const isNews = own?.at !== shown.at || own.text !== shown.text;
  if (isNews) write(CURRENT + key, entry);
  if (isNews || added.length) announce(key, isNews ? entry : own, false);
}

refresh();
window.addEventListener("storage", ({ key }) => key?.startsWith(CURRENT) && takeIn(key));
addEventListener("pageshow", refresh);
document.addEventListener("visibilitychange", refresh);
