/** Where an explorer's values come from: the learner's code, or else a recording. */

import { box, html } from "./draw.js";
import "./explorers.css";

/**
 * @typedef {import("gradkit/explorers").Lesson} Lesson
 * @typedef {{shown: any, uses: string[], problem: string, missing?: string[]}} Reply
 */

const WRONG = ["failed", "error", "timeout"];
const SLOW_MS = 400;
const LIST = new Intl.ListFormat("en-GB");

/** @param {string[]} names */
function listed(names) {
  const quoted = names.map((name) => `\`${name}\``);
  return LIST.format(
    names.length > 4 ? [...quoted.slice(0, 3), `${names.length - 3} more`] : quoted,
  );
}

/** @type {(text: string) => (Node | string)[]} */
const withCode = (text) =>
  text.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part));

/**
 * @param {HTMLElement} element
 * @param {Lesson} lesson
 * @param {string} name
 * @param {string[]} files those that its Python reads
 */
export async function openSource(element, lesson, name, files = []) {
  const { body } = await fetch(lesson.url(`${name}.recording`));
  const unpacked = new Response(body?.pipeThrough(new DecompressionStream("gzip")));
  /** @type {{replies: Record<string, Reply | undefined>, given: any}} */
  const { replies, given } = await unpacked.json();
  const status = html("div", { class: "x-status", role: "status" });
  let [isNear, isStale, said] = [true, false, ""];
  element.classList.add("x", `x-${name}`);
  element.append(status);

  /** @param {unknown[]} key */
  const recorded = (key) => replies[key.join(" ")];

  /**
   * @param {[string, ...unknown[]]} key the function's name, and the settings of its recording
   * @param {object} values its arguments
   * @returns {Promise<Reply>}
   */
  async function ask(key, values) {
    const { uses = [] } = recorded(key) ?? Object.values(replies)[0] ?? {};
    const endless = uses.filter((each) => lesson.status(each) === "timeout");
    const failed = (/** @type {string} */ problem) => ({ shown: {}, uses, problem });
    if (endless.length) return failed(`${listed(endless)} ran out of time when it was checked.`);
    const isBegun = Object.keys(lesson.store.texts()).length > 0;
    const slow = setTimeout(() => element.classList.add("x-waiting"), SLOW_MS);
    const reply = isBegun
      ? await lesson.call(key[0], values, files).catch((error) => failed(error.message))
      : { missing: uses };
    clearTimeout(slow);
    element.classList.remove("x-waiting");
    return reply.missing ? { ...failed(""), ...recorded(key), ...reply } : reply;
  }

  /** Says whose values these are, and what went wrong. @type {(all: Reply[], more?: string) => void} */
  function explain(all, more = "") {
    const missing = [...new Set(all.flatMap((each) => each.missing ?? []))];
    const own = all.flatMap((each) => (each.missing ? [] : each.uses));
    const wrong = own.filter((each) => WRONG.includes(lesson.status(each)));
    const problem = all.find((each) => each.problem)?.problem ?? "";
    const sentences = [
      own.length && `This is your ${listed(own)}.`,
      wrong.length && `${own.length > 1 ? listed(wrong) : "It"} did not pass when last checked.`,
      missing.length &&
        `Write ${listed(missing)}, and ${own.length ? "the rest" : "this"} will run on your own code.`,
      more,
    ];
    const text = sentences.filter(Boolean).join(" ");
    if (said === text + problem) return;
    said = text + problem;
    element.dataset.source = !own.length ? "recorded" : problem || wrong.length ? "faulty" : "own";
    const badge = !own.length ? "Recorded" : missing.length ? "Partly yours" : "Your code";
    status.replaceChildren(html("span", { class: "x-badge" }, badge), box("", ...withCode(text)));
    if (problem) status.append(box("x-problem", ...withCode(problem)));
  }

  /**
   * Runs `update` now, after each check, and on each call of the result; never two at once.
   * @param {() => Promise<unknown>} update
   */
  function following(update) {
    let [isBusy, isAskedFor] = [false, false];
    async function refresh() {
      isAskedFor = true;
      if (isBusy) return;
      for (isBusy = true; isAskedFor; ) {
        isAskedFor = isStale = false;
        element.ariaBusy = "true";
        await update().catch(reportError);
      }
      isBusy = false;
      element.ariaBusy = "false";
    }
    lesson.onWork(() => {
      isStale = true;
      if (isNear) refresh();
    });
    new IntersectionObserver((seen) => {
      isNear = seen[seen.length - 1].isIntersecting;
      if (isNear && isStale) refresh();
    }).observe(element);
    queueMicrotask(refresh);
    return refresh;
  }

  return { given, recorded, ask, explain, following, isNear: () => isNear };
}
