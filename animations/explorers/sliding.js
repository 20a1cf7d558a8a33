/** A window that slides over a digit, beside the map that it makes. */

import { ARROWS, box, clamp, fixed, html, paint, placeIn, player, set, svg } from "./draw.js";

/**
 * @typedef {import("./draw.js").Plane} Plane
 * @typedef {object} Scene
 * @property {number[][]} image
 * @property {number} size of the window
 * @property {number} stride
 * @property {number} pad
 * @property {number[][]} [kernel] absent when pooling
 * @property {number[][]} expected the recorded map
 * @property {Plane} [map]
 * @property {number[][]} [wrong] rows and columns
 */

const SIDE = 28;

/** @type {(rows: Plane, full: number, places: number) => HTMLElement} */
function table(rows, full, places) {
  const cells = rows.flat().map((value) => {
    const cell = box((value ?? 0) < 0 ? "x-below" : "x-above", fixed(value, places));
    cell.style.setProperty("--strength", `${Math.min(Math.abs(value ?? 0) / full, 1) * 45}%`);
    return cell;
  });
  const element = box("x-numbers", ...cells);
  element.style.setProperty("--columns", `${rows.length}`);
  return element;
}

/** @param {string} label */
function panel(label) {
  const [canvas, marks, title] = [html("canvas"), svg("svg"), box("x-title")];
  const usage = {
    tabindex: 0,
    role: "application",
    "aria-label": `${label}. The arrow keys move the window.`,
  };
  const picture = html("div", { class: "x-pixels", ...usage }, canvas, marks);
  return { canvas, marks, title, picture, element: box("", title, picture) };
}

/** @type {(x: number, y: number, side: number, name: string) => SVGElement} */
const square = (x, y, side, name) => svg("rect", { x, y, width: side, height: side, class: name });

/** @param {() => boolean} isNear */
export function slidingWindow(isNear) {
  const [input, output] = [panel("The digit"), panel("The map")];
  const sum = html("div", { class: "x-sum", "aria-live": "polite" });
  /** @type {Scene | undefined} */
  let scene;
  let [row, column, full] = [0, 0, 1];

  const play = player(
    "Slide",
    () => 2400 / (scene?.expected.length ?? 1) ** 1.5,
    () => {
      const side = scene?.expected.length ?? 1;
      const next = sum.ariaLive === "off" ? row * side + column + 1 : 0;
      const goesOn = next < side * side - 1 && isNear();
      move(Math.floor(next / side), next % side, goesOn);
      return goesOn;
    },
  );

  /** While it slides, the map is uncovered only as far as the window has come. @type {(i: number, j: number, isSliding?: boolean) => void} */
  function move(i, j, isSliding = false) {
    if (!scene) return;
    const { image, size, stride, pad, kernel, expected, map, wrong = [] } = scene;
    [row, column] = [i, j].map((each) => clamp(each, 0, expected.length - 1));
    const [top, left, span] = [row * stride - pad, column * stride - pad, [...Array(size).keys()]];
    const isMade = (/** @type {number[]} */ [y, x]) =>
      !isSliding || y < row || (y === row && x <= column);
    paint(
      output.canvas,
      map?.map((line, y) => line.map((value, x) => (isMade([y, x]) ? value : 0))),
      full,
    );
    const border = pad ? [square(0, 0, SIDE, "x-border")] : [];
    input.marks.replaceChildren(...border, square(left, top, size, "x-window"));
    const crosses = wrong
      .filter(isMade)
      .map(([y, x]) => `M${x + 0.25},${y + 0.25}l.5,.5m0,-.5l-.5,.5`);
    output.marks.replaceChildren(
      svg("path", { d: crosses.join(""), class: "x-crosses" }),
      square(column, row, 1, "x-window"),
    );

    const patch = table(
      span.map((y) => span.map((x) => image[top + y]?.[left + x] ?? 0)),
      1,
      2,
    );
    const value = map?.[row]?.[column];
    const result = box("x-result", fixed(value, 2));
    const isOff = Math.abs((value ?? Number.POSITIVE_INFINITY) - expected[row][column]) > 0.011;
    const verdict = isOff ? box("x-off", `should be ${fixed(expected[row][column], 2)}`) : "";
    /** @type {(title: string, ...parts: (Node | string)[]) => HTMLElement} */
    const part = (title, ...parts) => box("", box("x-title", title), ...parts);
    sum.ariaLive = isSliding ? "off" : "polite";
    sum.replaceChildren(
      part("Window", patch),
      kernel ? part("times the filter", table(kernel, 2, 0)) : "",
      part(
        kernel ? "adds up to" : "pools to",
        result,
        verdict,
        box("x-note", `row ${row}, column ${column}`),
      ),
    );
  }

  for (const { picture } of [input, output]) {
    /** @param {PointerEvent} event */
    const point = (event) => {
      if (!scene || (play.isPlaying() && event.type === "pointermove")) return;
      play.stop();
      const { size, stride, pad, expected, map = expected } = scene;
      const [x, y] = placeIn(event, picture);
      const nearest = (/** @type {number} */ at) =>
        Math.round((at * (SIDE + 2 * pad) - size / 2) / stride);
      if (picture === input.picture) move(nearest(y), nearest(x));
      else move(Math.floor(y * map.length), Math.floor(x * map[0].length));
    };
    picture.addEventListener("pointerdown", point);
    picture.addEventListener("pointermove", point);
    picture.addEventListener("keydown", (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow) return;
      event.preventDefault();
      play.stop();
      move(row + arrow[1], column + arrow[0]);
    });
  }

  /** @param {Scene} next */
  function show(next) {
    const { image, size, stride, pad, expected, map } = next;
    const centre = (/** @type {number} */ at, /** @type {number} */ first) =>
      Math.round(
        ((scene ? at * scene.stride - scene.pad + scene.size / 2 : first) + pad - size / 2) /
          stride,
      );
    const [i, j] = [centre(row, 13), centre(column, 18)];
    scene = next;
    full = Math.max(...expected.flat().map(Math.abs));
    const side = [...Array(SIDE + 2 * pad).keys()];
    paint(
      input.canvas,
      side.map((y) => side.map((x) => image[y - pad]?.[x - pad] ?? 0)),
    );
    set(input.marks, { viewBox: `${-pad} ${-pad} ${side.length} ${side.length}` });
    const [height, width] = [(map ?? expected).length, (map ?? expected)[0].length];
    set(output.marks, { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" });
    input.picture.style.setProperty("--cells", `${side.length}`);
    output.picture.style.setProperty("--cells", `${width}`);
    input.title.replaceChildren(
      pad ? "Padded " : "Digit ",
      html("b", {}, `${side.length} × ${side.length}`),
    );
    output.title.replaceChildren("Map ", html("b", {}, map ? `${height} × ${width}` : "missing"));
    play.stop();
    move(i, j);
  }

  return {
    element: box("x-sliding", input.element, sum, output.element),
    button: play.element,
    show,
  };
}

/** @type {(named: object) => [string, string][]} */
export const namesIn = (named) => Object.keys(named).map((name) => [name, name]);
