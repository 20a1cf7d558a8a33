/** Shows how far the learner is, on every element that lists exercises. */

import { course } from "./course.js";
import { all, one } from "./dom.js";
import { host } from "./host.js";
import { Stuck } from "./python.js";
import * as store from "./store.js";

/** @param {string} verdict */
export const isWrong = (verdict) => ["failed", "error", "timeout"].includes(verdict);

/** A question is only ever "answered", since its key is not here. @param {string} verdict */
const isDone = (verdict) => ["passed", "answered"].includes(verdict);

/** The last verdict, or "" if the answer has changed since. @param {string} id */
export function status(id) {
  const [verdict, cell] = [store.get(`status/${id}`), store.get(course.exercises[id]?.cell)];
  return verdict && verdict.at >= (cell?.at ?? 0) ? verdict.text : "";
}

/**
 * Judges by `judge`, and records the verdict unless the answer was edited meanwhile.
 * @template {{status: string}} T
 * @param {string} id
 * @param {() => Promise<T>} judge
 */
export async function recording(id, judge) {
  const answer = () => store.get(course.exercises[id].cell);
  const before = answer();
  const record = (/** @type {string} */ text) =>
    answer() === before && store.put(`status/${id}`, text);
  const verdict = await judge().catch((error) => {
    if (error instanceof Stuck) record("timeout");
    throw error;
  });
  record(verdict.status);
  return verdict;
}

/** Without a server, a trial can never pass, and must not hold progress back. @param {string} id */
const counts = (id) => id in course.exercises && (host.trial || !course.exercises[id].isSlow);

/** @param {string[]} statuses */
function stateOf(statuses) {
  if (!statuses.length) return "none";
  if (statuses.every(isDone)) return "done";
  return statuses.length === 1 && isWrong(statuses[0]) ? "wrong" : "open";
}

function show() {
  for (const element of all("[data-exercises]")) {
    const statuses = (element.dataset.exercises ?? "").split(/\s+/).filter(counts).map(status);
    const done = statuses.filter(isDone).length;
    const state = stateOf(statuses);
    const words = `${done} of ${statuses.length}`;
    if (element.dataset.state === state && element.dataset.words === words) continue;
    Object.assign(element.dataset, { state, words });
    element.style.setProperty("--done", `${(100 * done) / (statuses.length || 1)}%`);
    element.querySelector(".count")?.replaceChildren(words);
    const ring = element.querySelector(".ring");
    ring?.setAttribute("role", "img");
    ring?.setAttribute("aria-label", state === "wrong" ? "not right yet" : `${words} done`);
  }
}

/** The cover's button leads to the first exercise that has not passed. */
function offerToContinue() {
  const link = document.querySelector("#continue");
  const next = Object.keys(course.exercises).find((id) => counts(id) && !isDone(status(id)));
  if (!link || !Object.keys(store.texts()).length) return;
  link.setAttribute("href", next ? `${course.exercises[next].page}#answer-${next}` : "work.html");
  one("span", link).textContent = next ? `Continue with ${next}` : "Hand in your work";
}

export function showProgress() {
  show();
  offerToContinue();
  store.watch(show);
}
