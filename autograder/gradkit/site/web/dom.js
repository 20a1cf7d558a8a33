/** Small helpers for the page. */

/**
 * An element that the templates always provide.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function one(selector, root = document) {
  const found = root.querySelector(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return /** @type {T} */ (found);
}

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
export const all = (selector, root = document) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * Strings among the children stay text.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Enables each button with this `data-do`. @type {(root: ParentNode, name: string, act: (button: HTMLElement) => unknown) => void} */
export function onPress(root, name, act) {
  for (const button of all(`[data-do="${name}"]`, root)) {
    button.removeAttribute("disabled");
    button.addEventListener("click", () => act(button));
  }
}

/** @type {(text: string, kind?: string) => HTMLElement} */
export const note = (text, kind = "") => make("p", { className: `note ${kind}` }, text);

/** @type {(error: unknown) => HTMLElement} */
export const failure = (error) => note(error instanceof Error ? error.message : `${error}`, "bad");

/** Python cannot read half of a surrogate pair. @param {unknown} data */
export const asJson = (data) =>
  JSON.stringify(data, (_, value) =>
    typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value,
  );

/** @type {(time: number | string) => string} */
export const moment = (time) =>
  new Date(time).toLocaleString([], {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short", // the device's zone need not be the course's
  });
