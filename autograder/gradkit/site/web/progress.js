/** Shows how far the learner is, on every element that lists exercises. */

import { course } from "./course.js";
import { all, one } from "./dom.js";
import * as store from "./store.js";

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
  const verdict = await judge();
  if (answer() === before) store.put(`status/${id}`, verdict.status);
  return verdict;
}

function show() {
  for (const element of all("[data-exercises]")) {
    const statuses = (element.dataset.exercises ?? "").split(/\s+/).filter(Boolean).map(status);
    const passed = statuses.filter((each) => each === "passed").length;
    const isWrong = statuses.length === 1 && ["failed", "error", "timeout"].includes(statuses[0]);
    const isDone = passed === statuses.length;
    const words = `${passed} of ${statuses.length}`;
    element.dataset.state = !statuses.length
      ? "none"
      : isDone
        ? "done"
        : isWrong
          ? "wrong"
          : "open";
    element.style.setProperty("--done", `${(100 * passed) / (statuses.length || 1)}%`);
    element.querySelector(".count")?.replaceChildren(words);
    const ring = element.querySelector(".ring");
    ring?.setAttribute("role", "img");
    ring?.setAttribute("aria-label", isWrong ? "not right yet" : `${words} passed`);
  }
}

/** The cover's button leads to the first exercise that has not passed. */
function offerToContinue() {
  const link = document.querySelector("#continue");
  const next = Object.keys(course.exercises).find((id) => status(id) !== "passed");
  if (!link || !Object.keys(store.texts()).length) return;
  link.setAttribute("href", next ? `${course.exercises[next].page}#answer-${next}` : "work.html");
  one("span", link).textContent = next ? `Continue with ${next}` : "Hand in your work";
}

export function showProgress() {
  show();
  offerToContinue();
  store.watch(show);
}
