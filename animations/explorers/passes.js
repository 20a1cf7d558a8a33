/** Steps through the 2-3-1 network, with each gradient beside the numerical one. */

import { box, button, fixed, html, set, slider, svg } from "./draw.js";
import { openSource } from "./source.js";

const STEPS = [
  ["Inputs", "The inputs arrive. Each edge has a weight, and each later neuron a bias."],
  [
    "Hidden layer",
    "Each hidden neuron adds up its weighted inputs and its bias, and applies the sigmoid.",
  ],
  ["Prediction", "The output neuron does the same with the three hidden values."],
  ["Loss", "The loss is half the square of the gap between the prediction and the target."],
  [
    "Back through layer 2",
    "A weight’s gradient is the value that went in, times the gradient that came back.",
  ],
  [
    "Back through layer 1",
    "Each hidden neuron takes its share of the gradient, and hands it to its own weights.",
  ],
];
const PLACES = [
  [
    [34, 105],
    [34, 235],
  ],
  [
    [215, 48],
    [215, 170],
    [215, 292],
  ],
  [[376, 170]],
];
const RADIUS = 26;

/** @type {(element: HTMLElement, lesson: import("./source.js").Lesson) => Promise<void>} */
export default async function mount(element, lesson) {
  const source = await openSource(element, lesson, "passes");
  /** @type {Record<string, number>} */
  const weights = source.given.weights;
  /** @type {{hidden?: number[], prediction?: number, loss?: number, rows?: Record<string, {gradient: number, slope: number, agrees: boolean}>}} */
  let shown = {};
  let step = 0;

  const refresh = source.following(async () => {
    const [x1, x2, target] = inputs.map((each) => each.value);
    const forward = await source.ask(["forward", x1, x2], { x1, x2 });
    const backward = await source.ask(["backward", x1, x2, target], { x1, x2, target });
    shown = { ...forward.shown, ...backward.shown };
    const wrong = Object.values(shown.rows ?? {}).filter((row) => !row.agrees).length;
    if (wrong)
      backward.problem ||= `${wrong} of the 13 gradients differ from the slope of your own loss.`;
    source.explain([forward, backward]);
    draw();
  });
  const inputs = [
    slider("First input", -2, 2, 1, refresh),
    slider("Second input", -2, 2, 2, refresh),
    slider("Target", 0, 1, 1, refresh),
  ];
  const picture = svg("svg", { viewBox: "0 -6 420 352", role: "img" });
  const [rows, story] = [html("tbody"), html("p", { class: "x-story", "aria-live": "polite" })];
  const go = (/** @type {number} */ to) => {
    step = (to + STEPS.length) % STEPS.length;
    draw();
  };
  const dots = STEPS.map(([title], n) =>
    button(`${n + 1}`, () => go(n), { "aria-label": `Step ${n + 1}: ${title}` }),
  );

  /** Layer 2 comes back first. @param {string} name */
  const rowOf = (name) => (step >= 6 - Number(name[1]) ? shown.rows?.[name] : undefined);

  /** A weight, or its gradient once that is known. @type {(name: string, x: number, y: number) => SVGElement} */
  function tag(name, x, y) {
    const row = rowOf(name);
    const kind = !row ? name[0] : row.agrees ? "gradient" : "wrong";
    const text = row ? fixed(row.gradient, 3) : fixed(weights[name], 2);
    const plate = svg("rect", { x: x - 27, y: y - 10, width: 54, height: 20, rx: 10 });
    return svg(
      "g",
      { class: `x-tag x-${kind}`, "data-name": name },
      plate,
      svg("text", { x, y }, text),
    );
  }

  function draw() {
    const values = [
      inputs.slice(0, 2).map((each) => each.value),
      shown.hidden ?? [],
      [shown.prediction],
    ];
    const [edges, marks] = [svg("g"), svg("g")];
    for (const [layer, places] of PLACES.entries()) {
      for (const [j, [x, y]] of places.entries()) {
        for (const [i, [x1, y1]] of (PLACES[layer - 1] ?? []).entries()) {
          const name = `w${layer}[${i}, ${j}]`;
          const [row, along] = [rowOf(name), layer === 1 ? 0.38 : 0.5];
          const flow = step === layer ? "x-forth" : step === 6 - layer ? "x-back" : "";
          const width =
            1 + Math.min(row ? 25 * Math.abs(row.gradient) : 2 * Math.abs(weights[name]), 5);
          const look = {
            class: `x-edge x-${row ? "gradient" : "w"} ${flow}`,
            "stroke-width": width,
          };
          edges.append(svg("line", { x1, y1, x2: x, y2: y, ...look, "data-name": name }));
          const place = layer === 1 && Math.abs(y - y1) > 100 ? 0.76 : along;
          marks.append(tag(name, x1 + place * (x - x1), y1 + place * (y - y1)));
        }
        const value = step >= layer ? values[layer][j] : 0;
        const glow = 0.5 * Math.min(Math.abs(value ?? 0), 1);
        marks.append(
          svg("circle", { cx: x, cy: y, r: RADIUS, class: "x-neuron" }),
          svg("circle", { cx: x, cy: y, r: RADIUS, class: "x-glow", "fill-opacity": glow }),
          svg("text", { x, y, class: "x-value" }, step >= layer ? fixed(value, layer ? 3 : 0) : ""),
          layer ? tag(`b${layer}[${j}]`, x, y + (y < 100 ? -1 : 1) * (RADIUS + 14)) : "",
        );
      }
    }
    const loss = svg("text", { x: 362, y: 62, class: "x-loss" }, `loss ${fixed(shown.loss, 3)}`);
    const target = svg("text", { x: 362, y: 38 }, `target ${inputs[2].value}`);
    const known = values
      .slice(0, step + 1)
      .map((each) => each.map((value) => fixed(value, 3)).join(", "));
    const label = `The network’s values, layer by layer: ${known.join("; ")}.`;
    const words = step >= 3 ? `${label} The loss is ${fixed(shown.loss, 3)}.` : label;
    set(picture, { "aria-label": words }, [edges, marks, ...(step >= 3 ? [target, loss] : [])]);
    story.replaceChildren(html("b", {}, `${STEPS[step][0]}. `), STEPS[step][1]);
    for (const [n, dot] of dots.entries()) dot.ariaCurrent = n === step ? "step" : null;
    const names = Object.keys(weights).sort((a, b) => Number(b[1]) - Number(a[1]));
    rows.replaceChildren(...names.map(line));
  }

  /** @param {string} name */
  function line(name) {
    const [row, slope] = [rowOf(name), shown.rows?.[name]?.slope];
    const cells = [
      row ? fixed(row.gradient, 4) : "·",
      fixed(slope, 4),
      !row ? "" : row.agrees ? "✓" : "✗",
    ];
    const look = { class: !row ? "" : row.agrees ? "x-agrees" : "x-differs", "data-name": name };
    return html(
      "tr",
      look,
      html("th", { scope: "row" }, name),
      ...cells.map((text) => html("td", {}, text)),
    );
  }

  element.addEventListener("pointerover", ({ target }) => {
    const name =
      target instanceof Element && target.closest("[data-name]")?.getAttribute("data-name");
    for (const each of element.querySelectorAll("[data-name]")) {
      each.classList.toggle("x-lit", each.getAttribute("data-name") === name);
    }
  });
  const heads = ["Parameter", "Gradient", "Numerical", "Same"].map((text) =>
    html("th", { scope: "col" }, text),
  );
  const next = button("Next step", () => go(step + 1), { class: "primary" });
  element.prepend(
    box("x-controls", ...inputs.map((each) => each.element)),
    box(
      "x-halves",
      box("", picture, box("x-row", box("x-steps", ...dots), next), story),
      html("table", {}, html("thead", {}, html("tr", {}, ...heads)), rows),
    ),
  );
  draw();
}
