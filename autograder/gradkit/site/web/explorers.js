/** Mounts the course's own explorers, each when the reader comes near it. */

import { events } from "./actions.js";
import { course, url } from "./course.js";
import { all, failure, make } from "./dom.js";
import { host } from "./host.js";
import { status } from "./progress.js";
import * as python from "./python.js";
import * as store from "./store.js";

/** All that an explorer may use. @typedef {ReturnType<typeof lessonFor>} Lesson */

/** @param {string} explorer */
const lessonFor = (explorer) => ({
  /** Calls a function of the explorer's Python module. @type {(name: string, values?: object, files?: string[]) => Promise<any>} */
  call: (name, values = {}, files = []) =>
    python.call("explore", { explorer, function: name, values }, files),
  /** The file that the latest trial run on the server kept. */
  kept: async (/** @type {string} */ exercise) => (await host.kept?.(exercise)) ?? null,
  onWork: (/** @type {() => void} */ listener) => events.addEventListener("work", listener),
  status,
  store,
  url,
});

/** @param {HTMLElement} element */
async function mount(element) {
  const name = element.dataset.explorer ?? "";
  const styles = course.files[`explorer-${name}.css`];
  if (styles) document.head.append(make("link", { rel: "stylesheet", href: styles }));
  try {
    const module = await import(url(`explorer-${name}.js`));
    await module.default(element, lessonFor(name));
  } catch (error) {
    element.append(failure(error));
  }
}

export function mountExplorers() {
  const observer = new IntersectionObserver(
    (seen) => {
      for (const { target } of seen.filter((each) => each.isIntersecting)) {
        observer.unobserve(target);
        mount(/** @type {HTMLElement} */ (target));
      }
    },
    { rootMargin: "800px" },
  );
  for (const element of all("[data-explorer]")) observer.observe(element);
}
