/** Elements, controls and heat maps. */

/** @typedef {Record<string, string | number>} Attributes @typedef {(number | null)[][]} Plane */

/** @type {<T extends Element>(element: T, attributes: Attributes, children?: (Node | string)[]) => T} */
export const set = (element, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  if (children) element.replaceChildren(...children);
  return element;
};

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes?: Attributes, ...children: (Node | string)[]) => HTMLElementTagNameMap[K]} */
export const html = (tag, attributes = {}, ...children) =>
  set(document.createElement(tag), attributes, children);

/** @type {<K extends keyof SVGElementTagNameMap>(tag: K, attributes?: Attributes, ...children: (Node | string)[]) => SVGElementTagNameMap[K]} */
export const svg = (tag, attributes = {}, ...children) =>
  set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(name: string, ...children: (Node | string)[]) => HTMLElement} */
export const box = (name, ...children) => html("div", { class: name }, ...children);

/** @type {(text: string, act: () => unknown, attributes?: Attributes) => HTMLButtonElement} */
export function button(text, act, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", act);
  return element;
}

/**
 * A labelled list of choices.
 * @template T
 * @param {string} label
 * @param {[T, string][]} choices
 * @param {() => unknown} changed
 */
export function menu(label, choices, changed, first = choices[0][0]) {
  const select = html("select", {}, ...choices.map(([, text]) => html("option", {}, text)));
  select.addEventListener("change", changed);
  const control = {
    element: html("label", { class: "x-control" }, html("span", {}, label), select),
    get value() {
      return choices[select.selectedIndex][0];
    },
    set value(chosen) {
      select.selectedIndex = choices.findIndex(([each]) => each === chosen);
    },
  };
  control.value = first;
  return control;
}

/** @type {(label: string, min: number, max: number, value: number, changed: () => unknown) => {element: HTMLElement, value: number}} */
export function slider(label, min, max, value, changed) {
  const input = html("input", { type: "range", min, max, value, "aria-label": label });
  const shown = html("b", {}, fixed(value, 0));
  const title = html("span", {}, `${label} `, shown);
  const control = { element: html("label", { class: "x-control" }, title, input), value };
  input.addEventListener("input", () => {
    control.value = input.valueAsNumber;
    shown.textContent = fixed(control.value, 0);
    changed();
  });
  return control;
}

/** Null is NaN or infinity, and undefined is unknown. @type {(value: number | null | undefined, places: number) => string} */
export function fixed(value, places) {
  if (typeof value !== "number") return value === null ? "NaN" : "?";
  const text = Math.abs(value) < 1e4 ? value.toFixed(places) : value.toExponential(0);
  return Number(text) === 0 ? text.replace("-", "") : text.replace("-", "−");
}

const [ABOVE, BELOW, BROKEN] = [
  [31, 134, 214],
  [236, 130, 24],
  [220, 40, 90],
];

/** Zero is transparent, so a map suits both themes. @type {(canvas: HTMLCanvasElement, plane: Plane | undefined, full?: number) => HTMLCanvasElement} */
export function paint(canvas, plane = [[0]], full = 1) {
  const image = new ImageData(plane[0].length, plane.length);
  for (const [index, value] of plane.flat().entries()) {
    const colour = value === null ? BROKEN : value < 0 ? BELOW : ABOVE;
    image.data.set([...colour, 255 * Math.abs((value ?? full) / full)], 4 * index);
  }
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** Where the pointer is, from 0 to 1 across and down. @type {(event: MouseEvent, element: Element) => [number, number]} */
export function placeIn(event, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height];
}

/** Across and down. @type {Record<string, [number, number] | undefined>} */
export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/**
 * A button that repeats `step` until that returns false, or the button is pressed again.
 * @param {string} text
 * @param {() => number} milliseconds
 * @param {() => boolean | Promise<boolean>} step
 */
export function player(text, milliseconds, step) {
  let turn = 0;
  const element = button(text, () => (isPlaying() ? stop() : play()), { class: "primary x-play" });
  const isPlaying = () => element.textContent !== text;
  function stop() {
    turn += 1;
    element.textContent = text;
  }
  async function play() {
    const own = ++turn;
    element.textContent = "Pause";
    while (own === turn) {
      const pause = new Promise((done) => setTimeout(done, milliseconds()));
      const [goesOn] = await Promise.all([step(), pause]);
      if (!goesOn && own === turn) stop();
    }
  }
  return { element, stop, isPlaying };
}
