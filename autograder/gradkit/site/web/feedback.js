/** What Python has said, as elements. The learner's code ran there, so none of it is trusted. */

import DOMPurify from "dompurify";
import { course } from "./course.js";
import { all, make } from "./dom.js";
import { isWrong } from "./progress.js";
import { linkToVideo } from "./video.js";

/** @typedef {{code: string, output: string, error: string, expected: string}} Step */

const LENT =
  "When your work is graded, the course’s own version takes the place of an earlier function " +
  "that is missing or wrong, so this answer can still earn full points.";

const letters = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** @param {string} title */
function sectionLink(title) {
  const heading = all("article :is(h2, h3, h4)").find(
    (h) => letters(h.textContent) === letters(title),
  );
  return heading ? make("a", { href: `#${heading.id}` }, title) : title;
}

/**
 * @param {{status: string, html: string, fixFirst?: string[]}} verdict
 * @param {string} exercise
 * @param {string} section the exercise's own, for a message that names none
 */
export function verdictCard({ status, html, fixFirst = [] }, exercise, section) {
  const card =
    DOMPurify.sanitize(html, {
      RETURN_DOM_FRAGMENT: true,
      USE_PROFILES: { html: true, svg: true },
      FORBID_TAGS: [
        "a",
        "form",
        "button",
        "input",
        "style",
        "img",
        "image",
        "video",
        "audio",
        "use",
      ],
      FORBID_ATTR: ["style", "id"],
      ALLOW_DATA_ATTR: false,
    }) ?? new DocumentFragment();
  const named = all(".gk-section", card);
  for (const each of named) each.replaceChildren(sectionLink(each.textContent));
  const links = fixFirst
    .filter((id) => Object.hasOwn(course.exercises, id))
    .map((id) => make("a", { href: `${course.exercises[id].page}#answer-${id}` }, `Go to ${id}`));
  /** @type {HTMLElement[]} */
  const further = [...links];
  if (links.length && !course.exercises[exercise].isSlow) further.push(make("span", {}, LENT));
  if (isWrong(status) && !links.length) {
    if (section && !named.length) further.push(make("span", {}, "Lesson: ", sectionLink(section)));
    further.push(...linkToVideo(exercise));
  }
  if (further.length)
    card.firstElementChild?.append(make("div", { className: "further" }, ...further));
  return card;
}

/** @param {Step[]} steps */
export function transcript(steps) {
  const line = (/** @type {string} */ className, /** @type {string} */ text) =>
    text ? [make("div", { className }, text)] : [];
  const lines = steps.flatMap(({ code, output, error, expected }) => [
    ...line("asked", code && `>>> ${code}`),
    ...line("printed", output),
    ...line("raised", error),
    ...line("differs", expected && `The docstring shows:\n${expected}`),
  ]);
  const shown = lines.length ? lines : line("asked", "It ran, and printed nothing.");
  return make("div", { className: "transcript" }, ...shown);
}
