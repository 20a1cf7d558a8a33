/** A square to draw in, with a finger, a mouse or the keyboard. */

import { ARROWS, clamp, html, placeIn, set, svg } from "./draw.js";

const KEYS = "The arrow keys move the pen, Space lowers and lifts it, and Delete clears.";
const STEP = 5;

/** @param {() => unknown} changed */
export function drawingPad(changed) {
  /** @type {number[][][]} */
  const strokes = [];
  const [ink, nib] = [svg("path"), svg("circle", { r: 3, cx: 30, cy: 20 })];
  const usage = { tabindex: 0, role: "application", "aria-label": `Drawing pad. ${KEYS}` };
  const hints = [
    html("span", { class: "x-invite" }, "Draw a digit here"),
    html("span", { class: "x-keys" }, KEYS),
  ];
  const element = html(
    "div",
    { class: "x-pad", ...usage },
    svg("svg", { viewBox: "0 0 100 100" }, ink, nib),
    ...hints,
  );
  let [pen, isDown] = [[30, 20], false];

  function redraw() {
    set(ink, { d: strokes.map((stroke) => `M${stroke[0]}L${stroke.join(" ")}`).join("") });
    set(nib, { cx: pen[0], cy: pen[1] });
    element.classList.toggle("x-inked", strokes.length > 0);
  }

  /** @type {(place: number[], begins?: boolean) => void} */
  function move(place, begins = false) {
    pen = place.map((each) => clamp(Math.round(10 * each) / 10, 2, 98));
    if (begins) strokes.push([]);
    isDown ||= begins;
    if (isDown) strokes[strokes.length - 1].push(pen);
    redraw();
    if (isDown) changed();
  }

  function clear() {
    [strokes.length, isDown] = [0, false];
    redraw();
  }

  const under = (/** @type {PointerEvent} */ event) =>
    placeIn(event, element).map((each) => 100 * each);
  element.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    element.setPointerCapture(event.pointerId);
    move(under(event), true);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId) && event.isPrimary) move(under(event));
  });
  element.addEventListener("lostpointercapture", () => {
    isDown = false;
  });
  element.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) move(pen.map((each, axis) => each + STEP * arrow[axis]));
    else if (event.key === " " && isDown) isDown = false;
    else if (event.key === " ") move(pen, true);
    else if (["Delete", "Backspace"].includes(event.key)) {
      clear();
      changed();
    } else return;
    event.preventDefault();
  });
  return { element, strokes, clear };
}
