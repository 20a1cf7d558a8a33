/** A cell's buttons: Check, Run, Stop and Hint. */

import { checksFor, course } from "./course.js";
import { all, failure, note, one, onPress } from "./dom.js";
import { transcript, verdictCard } from "./feedback.js";
import { host } from "./host.js";
import { recording } from "./progress.js";
import * as python from "./python.js";
import * as store from "./store.js";

/** @typedef {import("./cell.js").Cell} Cell */

const QUICK_MS = 250; // anything faster needs no "Checking…"
const NOT_A_MARK = "This was a trial run. Only what you hand in earns a mark.";
const REVEALED_PX = 300; // of an outcome, which is enough for its first message

/** They also hold the data files that this page's answers may open. */
export const PAGE_CHECKS = checksFor(all("[data-exercise]").map((b) => b.dataset.exercise ?? ""));

/** Fires "work" after each Check and Run. */
export const events = new EventTarget();

/** @type {(cell: Cell, cells: Cell[]) => void} */
export function offerActions(cell, cells) {
  const { element } = cell;
  const [outcome, stop] = [one(".outcome", element), one('[data-do="stop"]', element)];
  let turn = 0;

  /** @type {(shown: Node, marks?: [string, number][]) => void} */
  function show(shown, marks = []) {
    outcome.replaceChildren(shown);
    outcome.classList.remove("outdated");
    for (const each of cells) {
      const lines = marks.filter(([key]) => key === each.key).map(([, line]) => line);
      if (lines.length || each === cell) each.editor.mark(lines);
    }
  }

  /** @type {(doing: string, act: (isCurrent: () => boolean) => Promise<void>) => Promise<void>} */
  async function busy(doing, act) {
    if (outcome.ariaBusy === "true") return;
    const [own, scrolled] = [++turn, scrollY];
    outcome.ariaBusy = "true";
    const waiting = setTimeout(() => {
      show(note(python.isReady() ? doing : "Starting Python…", "waiting"));
      stop.hidden = false;
    }, QUICK_MS);
    try {
      await act(() => turn === own);
    } catch (error) {
      show(failure(error));
    }
    clearTimeout(waiting);
    if (document.activeElement === stop) cell.editor.view.focus();
    stop.hidden = true;
    if (turn === own && scrollY === scrolled) reveal(outcome); // unless the learner has moved on
    outcome.ariaBusy = "false";
    events.dispatchEvent(new Event("work"));
  }

  /** @param {string} exercise */
  async function trial(exercise) {
    const { data } = await python.call(
      "pack",
      { exercise },
      checksFor(Object.keys(course.exercises)),
    );
    const stopping = new AbortController();
    stop.addEventListener("click", () => stopping.abort(), { once: true });
    const report = (/** @type {string} */ text) =>
      outcome.textContent === text || show(note(text, "waiting"));
    return host.trial?.(exercise, python.bytesOf(data), report, stopping.signal);
  }

  /** @param {HTMLElement} button */
  function check({ dataset: { exercise = "", section = "" } }) {
    const { isSlow } = course.exercises[exercise];
    const ask = (/** @type {string} */ name) =>
      python.call(name, { exercise }, checksFor([exercise]));
    return busy(isSlow ? "Running it on the server…" : "Checking…", async (isCurrent) => {
      const verdict = await recording(exercise, () => (isSlow ? trial(exercise) : ask("check")));
      show(verdictCard(verdict, exercise, section), isCurrent() ? verdict.marks : []);
      if (isSlow) outcome.append(note(NOT_A_MARK, "quiet"));
      outcome.classList.toggle("outdated", !isCurrent());
      if (verdict.status === "passed" && isCurrent()) store.keep(cell.key);
      if (!verdict.mayBeLocated || !isCurrent()) return;
      ask("locate").then(
        (found) =>
          isCurrent() &&
          found.html !== verdict.html &&
          show(verdictCard(found, exercise, section), found.marks),
        () => {}, // the verdict stands without its line
      );
    });
  }

  for (const each of all(host.trial ? ".no-trial" : ".trial", element)) each.remove();
  onPress(element, "check", check);
  onPress(element, "stop", python.stop);
  onPress(element, "run", () =>
    busy("Running…", async (isCurrent) => {
      const { steps, marks } = await python.call("run", { key: cell.key }, PAGE_CHECKS);
      show(transcript(steps), isCurrent() ? marks : []);
    }),
  );
  let text = store.get(cell.key)?.text;
  store.watch((key, entry) => {
    if (key !== cell.key || entry.text === text) return;
    text = entry.text;
    turn += 1;
    outcome.classList.add("outdated");
  });
  offerHints(cell);
}

/** An answer's last line is often the last on the screen. @param {HTMLElement} outcome */
function reveal(outcome) {
  const { top, height } = outcome.getBoundingClientRect();
  const below = top + Math.min(height + 16, REVEALED_PX, innerHeight / 2) - innerHeight;
  if (below > 0) scrollBy({ top: below });
}

/** @param {Cell} cell */
function offerHints({ element, key }) {
  const hints = all(".hints li", element);
  if (!hints.length) return;
  const seen = () => Number(store.get(`hints/${key}`)?.text ?? 0);
  const update = () => {
    for (const [index, hint] of hints.entries()) hint.hidden = index >= seen();
    const words = seen() < hints.length ? `Hint ${seen() + 1} of ${hints.length}` : "Hide hints";
    one('[data-do="hint"]', element).textContent = words;
  };
  onPress(element, "hint", () =>
    store.put(`hints/${key}`, `${seen() < hints.length ? seen() + 1 : 0}`),
  );
  store.watch((changed) => changed === `hints/${key}` && update());
  update();
}
