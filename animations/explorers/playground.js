/** Trains on points in the plane, and shows the boundary and every neuron as they change. */

import { box, button, fixed, html, menu, paint, player, set, svg } from "./draw.js";
import { openSource } from "./source.js";

/** @type {Record<string, string>} */
const LABELS = {
  data: "Data",
  activation: "Activation",
  start: "Initialisation",
  optimiser: "Optimiser",
  rate: "Learning rate",
  dropout: "Dropout",
};
const LAST_FRAME = 400;
const [WIDTH, HEIGHT, TILE] = [440, 400, 40];

/** @typedef {{loss: number | null, right: number}} Score */

/** @type {(element: HTMLElement, lesson: import("./source.js").Lesson) => Promise<void>} */
export default async function mount(element, lesson) {
  const source = await openSource(element, lesson, "playground");
  /** @type {{choices: Record<string, [string | number, string][]>, points: Record<string, number[][]>, sizes: number[]}} */
  const { choices, points, sizes } = source.given;
  const [network, chart, plot] = [networkOf(sizes), chartOf(), plotOf()];
  const epoch = html("b", {}, "0");
  let [next, isRecorded, changed, turn] = [0, true, "", 0];

  /** Whether there may be another frame. @returns {Promise<boolean>} */
  async function advance() {
    const own = ++turn;
    const settings = Object.fromEntries(menus.map(([name, each]) => [name, each.value]));
    const reply = await source.ask(["frame", ...Object.values(settings), next], {
      ...settings,
      number: next,
    });
    if (own !== turn) return true;
    isRecorded = Boolean(reply.missing);
    if (isRecorded && !reply.shown.scores) {
      if (next) {
        next = 0;
        return false;
      }
      const other = menus.find(
        ([name, each]) => name !== changed && each.value !== choices[name][0][0],
      );
      if (other) other[1].value = choices[other[0]][0][0];
      return Boolean(other) && advance();
    }
    const limit = "Until then you see recordings, and can change only one menu at a time.";
    source.explain([reply], isRecorded ? limit : "");
    const { shown } = reply;
    if (shown.scores || !next) {
      epoch.textContent = `${shown.epoch ?? 0}`;
      plot.show(shown.boundary, points[settings.data], shown.scores);
      network.show(shown.weights, shown.neurons, shown.boundary);
      chart.add(shown.epoch ?? 0, shown.scores);
    }
    next = reply.problem || shown.frame >= LAST_FRAME ? 0 : shown.frame + 1;
    return next > 0;
  }

  const restart = source.following(() => {
    next = 0;
    return advance();
  });
  const play = player(
    "Train",
    () => (isRecorded ? 130 : 45),
    async () => {
      return element.ariaBusy === "true" || ((await advance()) && source.isNear());
    },
  );
  const menus = Object.entries(choices).map(([name, each]) => {
    const control = menu(LABELS[name], each, () => {
      changed = name;
      restart();
    });
    return /** @type {const} */ ([name, control]);
  });
  const stopping = (/** @type {() => unknown} */ act) => () => {
    play.stop();
    if (element.ariaBusy !== "true") act();
  };
  const buttons = [
    play.element,
    button("Step", stopping(advance)),
    button("Reset", stopping(restart)),
  ];
  element.prepend(
    box("x-controls", ...menus.map(([, each]) => each.element)),
    box("x-row", ...buttons, box("x-count", "Epoch ", epoch)),
    box("x-halves", network.element, box("x-results", plot.element, chart.element)),
  );
}

/** Each neuron is drawn as its own output over the plane. @param {number[]} sizes */
function networkOf(sizes) {
  const drawn = [...sizes.slice(0, -1), 1];
  /** @type {(layer: number, n: number) => [number, number]} */
  const place = (layer, n) => [
    TILE / 2 + (layer * (WIDTH - TILE)) / (drawn.length - 1),
    HEIGHT / 2 + (n - (drawn[layer] - 1) / 2) * (layer ? HEIGHT / drawn[1] : 110),
  ];
  const edges = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` });
  const tiles = drawn.map((count, layer) =>
    Array.from({ length: count }, (_, n) => {
      const [tile, [x, y]] = [html("canvas"), place(layer, n)];
      const [left, top, width] = [x / WIDTH, y / HEIGHT, TILE / WIDTH].map(
        (each) => `${100 * each}%`,
      );
      Object.assign(tile.style, { left, top, width });
      return tile;
    }),
  );
  paint(tiles[0][0], [[-1, -0.5, 0, 0.5, 1]]);
  paint(tiles[0][1], [[1], [0.5], [0], [-0.5], [-1]]);
  const label = "The network. Each neuron shows its output over the plane, and each line a weight.";
  const picture = html(
    "div",
    { class: "x-network", role: "img", "aria-label": label },
    edges,
    ...tiles.flat(),
  );
  const legend =
    "Each square is one neuron’s output over the plane, and each line a weight. Blue is positive, and orange negative.";

  /** @type {(weights?: number[][][], neurons?: number[][][][], boundary?: number[][]) => void} */
  function show(weights = [], neurons = [], boundary) {
    const lines = weights.flatMap((rows, layer) =>
      rows.flatMap((row, i) =>
        // Only the gap between the two logits decides, so they are drawn as one output.
        (layer === weights.length - 1 ? [(row[1] - row[0]) / 2] : row).map((weight, j) => {
          const [[x1, y1], [x2, y2]] = [place(layer, i), place(layer + 1, j)];
          const d = `M${x1 + TILE / 2},${y1}C${(x1 + x2) / 2},${y1} ${(x1 + x2) / 2},${y2} ${x2 - TILE / 2},${y2}`;
          const look = {
            "stroke-width": 0.4 + 5 * Math.abs(weight),
            opacity: 0.15 + Math.abs(weight),
          };
          return svg("path", { d, class: weight < 0 ? "x-below" : "x-above", ...look });
        }),
      ),
    );
    edges.replaceChildren(...lines);
    for (const [layer, column] of tiles.slice(1).entries()) {
      for (const [n, tile] of column.entries())
        paint(tile, column.length > 1 ? neurons[layer]?.[n] : boundary);
    }
  }
  return { element: box("", picture, box("x-note", legend)), show };
}

function plotOf() {
  const [shade, dots] = [html("canvas"), svg("svg", { viewBox: "-100 -100 200 200" })];
  const element = html(
    "div",
    { class: "x-plot", role: "img", "aria-label": "The points" },
    shade,
    dots,
  );
  /** @type {number[][] | undefined} */
  let drawn;

  /** @type {(boundary: number[][] | undefined, points: number[][], scores?: Score[]) => void} */
  function show(boundary, points, scores) {
    paint(shade, boundary, 2.2);
    const right = scores
      ? ` The network gets ${percent(scores[0])} of the training points right.`
      : "";
    element.ariaLabel = `Points of two classes, over the network’s prediction.${right}`;
    if (drawn === points) return;
    drawn = points;
    const marks = points.slice(0, 160).map(([x, y, label]) =>
      label
        ? svg("circle", { cx: 100 * x, cy: -100 * y, r: 2.5, class: "x-above" })
        : svg("rect", {
            x: 100 * x - 2.2,
            y: -100 * y - 2.2,
            width: 4.4,
            height: 4.4,
            class: "x-below",
          }),
    );
    dots.replaceChildren(...marks);
  }
  return { element, show };
}

const percent = (/** @type {Score} */ { right }) => `${Math.round(100 * right)}%`;

function chartOf() {
  const names = ["Training", "Held out"];
  const lines = names.map((_, n) => svg("polyline", { class: `x-series-${n}` }));
  const keys = names.map((_, n) => box(`x-key x-series-${n}`));
  const frame = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };
  /** @type {{epoch: number, scores: Score[]}[]} */
  let history = [];

  /** @type {(epoch: number, scores?: Score[]) => void} */
  function add(epoch, scores) {
    history = [
      ...history.filter((each) => each.epoch < epoch),
      ...(scores ? [{ epoch, scores }] : []),
    ];
    const top = Math.max(
      0.7,
      ...history.flatMap((each) => each.scores.map(({ loss }) => loss ?? 0)),
    );
    for (const [n, line] of lines.entries()) {
      const path = history.map((each) => [
        (100 * each.epoch) / Math.max(epoch, 20),
        98 - (96 * (each.scores[n].loss ?? top)) / top,
      ]);
      set(line, { points: path.join(" ") });
      const words = scores ? `loss ${fixed(scores[n].loss, 3)}, ${percent(scores[n])} right` : "";
      keys[n].replaceChildren(html("span", {}, names[n]), html("b", {}, words));
    }
  }
  return { element: box("x-chart", svg("svg", frame, ...lines), ...keys), add };
}
