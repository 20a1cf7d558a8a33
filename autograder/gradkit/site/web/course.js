/** What the build says about the course. */

import { one } from "./dom.js";

/**
 * @typedef {{cell: string, page: string, calls: string[], isSlow: boolean}} Exercise
 * @type {{title: string, exercises: Record<string, Exercise>, files: Record<string, string>}}
 */
export const course = JSON.parse(one("#course").textContent ?? "");

/** The address of one of the site's files. @param {string} name */
export function url(name) {
  if (!course.files[name]) throw new Error(`The site has no file ${name}.`);
  return new URL(course.files[name], location.href).href;
}

/** The files that judging these exercises needs. @param {string[]} ids */
export const checksFor = (ids) =>
  ids.flatMap((id) => [id, ...course.exercises[id].calls]).map((id) => `check-${id}.pack`);
