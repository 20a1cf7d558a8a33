/** Draw a digit, and watch each layer of the network respond. */

import { box, button, html, paint, placeIn, set, svg } from "./draw.js";
import { drawingPad } from "./pad.js";
import { openSource } from "./source.js";
import { WEIGHTS, weightsChooser } from "./weights.js";

/** One entry of a map sees `field` pixels across, and its neighbour's are `jump` further on. */
const LAYERS = [
  { name: "conv1", title: "Convolution and ReLU", maps: 8, side: 24, field: 5, jump: 1 },
  { name: "pool1", title: "Pooling", maps: 8, side: 12, field: 6, jump: 2 },
  { name: "conv2", title: "Convolution and ReLU", maps: 16, side: 8, field: 14, jump: 2 },
  { name: "pool2", title: "Pooling", maps: 16, side: 4, field: 16, jump: 4 },
  { name: "dense", title: "Dense layer and ReLU", maps: 1, side: 1, field: 28, jump: 0 },
];
const DIGITS = [...Array(10).keys()];

/** @type {(element: HTMLElement, lesson: import("./source.js").Lesson) => Promise<void>} */
export default async function mount(element, lesson) {
  const source = await openSource(element, lesson, "digit", [WEIGHTS]);
  /** @type {number | undefined} */
  let sample = 7;

  const refresh = source.following(async () => {
    if (pad.strokes.length) sample = undefined;
    for (const [n, each] of samples.entries()) each.ariaPressed = `${n === sample}`;
    if (sample === undefined && !pad.strokes.length) return show({});
    const image = source.recorded(["read", sample])?.shown.image;
    const values = { drawing: image ?? pad.strokes, is_strokes: !image, own: weights.chosen() };
    const reply = await source.ask(["read", sample], values);
    source.explain([reply], reply.missing ? "Until then, it can read only the ten samples." : "");
    show({ image, ...reply.shown }, Boolean(reply.missing));
  });
  const pad = drawingPad(refresh);
  const weights = weightsChooser(lesson, refresh);
  const choose = (/** @type {number | undefined} */ digit) => {
    sample = digit;
    pad.clear();
    refresh();
  };
  const samples = DIGITS.map((digit) => {
    const each = button("", () => choose(digit), { "aria-label": `A sample ${digit}` });
    each.append(paint(html("canvas"), source.recorded(["read", digit])?.shown.image));
    return each;
  });

  const [seen, field] = [html("canvas"), svg("rect", { class: "x-window" })];
  const answer = html("div", { class: "x-answer", "aria-live": "polite" });
  const bars = DIGITS.map((digit) =>
    box("x-bar", html("span"), html("i"), html("b", {}, `${digit}`)),
  );
  const layers = LAYERS.map((layer) => {
    const maps = Array.from({ length: layer.maps }, () => html("canvas"));
    for (const map of maps) {
      map.addEventListener("pointermove", (event) => {
        const [x, y] = placeIn(event, map).map((at) => Math.floor(at * layer.side) * layer.jump);
        set(field, { x, y, width: layer.field, height: layer.field });
      });
      map.addEventListener("pointerleave", () => set(field, { width: 0 }));
    }
    const shape = layer.jump
      ? `${layer.maps} maps of ${layer.side} × ${layer.side}`
      : "128 neurons";
    const title = box("x-title", `${layer.title} `, html("b", {}, shape));
    return { ...layer, maps, row: box(`x-layer x-${layer.name}`, title, box("x-maps", ...maps)) };
  });

  /** @type {(shown: {image?: number[][], layers?: Record<string, number[][][]>, chances?: number[]}, isRecorded?: boolean) => void} */
  function show({ image, layers: values, chances = [] }, isRecorded = false) {
    paint(seen, image);
    for (const { name, maps, row } of layers) {
      for (const [n, map] of maps.entries()) paint(map, values?.[name]?.[n], 0.55);
      row.classList.toggle("x-unseen", Boolean(values && !values[name]));
    }
    const best = chances.indexOf(Math.max(...chances));
    const percent = (/** @type {number} */ digit) => `${Math.round(100 * chances[digit])}%`;
    for (const [digit, bar] of bars.entries()) {
      bar.style.setProperty("--chance", `${chances[digit] ?? 0}`);
      bar.classList.toggle("x-best", digit === best);
      bar.children[0].textContent = chances[digit] >= 0.005 ? percent(digit) : "";
    }
    const reads = box("x-title", isRecorded ? "The recording reads" : "Your network reads");
    const parts = [
      reads,
      html("output", {}, best < 0 ? "?" : `${best}`),
      box("x-note", best < 0 ? "" : `${percent(best)} sure`),
    ];
    if (parts.map((each) => each.textContent).join("") !== answer.textContent)
      answer.replaceChildren(...parts);
  }

  const small = box("x-pixels", seen, svg("svg", { viewBox: "0 0 28 28" }, field));
  const clear = button("Clear", () => choose(undefined), { class: "x-clear" });
  const reading = box("x-reading", box("", box("x-title", "Its input"), small), answer);
  const scores = box(
    "x-layer",
    box("x-title", "Dense layer and softmax ", html("b", {}, "10 digits")),
    box("x-bars", ...bars),
  );
  const desk = [
    box("x-sheet", pad.element, clear),
    reading,
    box("x-samples", ...samples),
    weights.element,
  ];
  const rows = layers.map((each) => each.row);
  element.prepend(box("x-halves", box("x-desk", ...desk), box("x-layers", ...rows, scores)));
}
