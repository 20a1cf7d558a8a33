/** Searches the lessons' sections. */

import { url } from "./course.js";
import { all, make, one } from "./dom.js";

/** @typedef {{address: string, unit: string, title: string, names: string, text: string}} Section */

const MAX_RESULTS = 12;
const CONTEXT = 70;

/** @type {(section: Section, words: string[]) => number} */
function relevance(section, words) {
  const count = (/** @type {string} */ text, /** @type {string} */ word) =>
    text.toLowerCase().split(word).length - 1;
  const scores = words.map(
    (word) =>
      10 * count(section.title, word) +
      8 * Math.sign(count(section.names, word)) +
      2 * count(section.unit, word) +
      Math.sqrt(count(section.text, word)),
  );
  return scores.includes(0) ? 0 : scores.reduce((sum, each) => sum + each, 0);
}

/** @type {(section: Section, word: string) => HTMLElement} */
function result({ address, unit, title, text }, word) {
  const at = text.toLowerCase().indexOf(word);
  const end = at < 0 ? 0 : at + word.length;
  const before =
    at < CONTEXT
      ? text.slice(0, Math.max(at, 0))
      : text.slice(at - CONTEXT, at).replace(/^\S*/, "…");
  const found = make("mark", {}, text.slice(at, end));
  const excerpt = make(
    "span",
    { className: "quiet" },
    before,
    found,
    text.slice(end, end + 3 * CONTEXT),
  );
  const heading = [make("span", { className: "eyebrow" }, unit), make("strong", {}, title)];
  return make("li", {}, make("a", { href: address }, ...heading, excerpt));
}

export function offerSearch() {
  /** @type {HTMLDialogElement} */
  const dialog = one("#search");
  /** @type {HTMLInputElement} */
  const input = one("input", dialog);
  /** @type {Promise<Section[]> | undefined} */
  let index;

  async function update() {
    index ??= fetch(url("search.json")).then((response) => response.json());
    const sections = await index;
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const ranked = sections.map((section) => ({ section, score: relevance(section, words) }));
    const found = ranked.filter((each) => each.score).sort((a, b) => b.score - a.score);
    const shown = found.slice(0, MAX_RESULTS).map((each) => result(each.section, words[0]));
    one("ol", dialog).replaceChildren(...shown);
    one("p", dialog).textContent = words.length && !found.length ? "No section mentions that." : "";
  }

  function open() {
    dialog.showModal();
    input.select();
    update();
  }

  one("#find").addEventListener("click", open);
  input.addEventListener("input", update);
  document.addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof Element && event.target.closest("input, textarea, .cm-editor");
    if (event.key !== "/" || isTyping) return;
    event.preventDefault();
    open();
  });
  dialog.addEventListener("click", ({ target }) => target !== input && dialog.close());
  dialog.addEventListener("keydown", (event) => {
    const stops = [input, ...all("a", dialog)];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step]?.focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else if (event.key === "Escape") dialog.close();
    else return;
    event.preventDefault();
  });
}
