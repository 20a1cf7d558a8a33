/** The controls of the convolution. */

import { box, menu, slider } from "./draw.js";
import { namesIn, slidingWindow } from "./sliding.js";
import { openSource } from "./source.js";

/** @type {(element: HTMLElement, lesson: import("./source.js").Lesson) => Promise<void>} */
export default async function mount(element, lesson) {
  const source = await openSource(element, lesson, "convolution");
  const { digits, kernels } = source.given;
  const sliding = slidingWindow(source.isNear);
  const refresh = source.following(async () => {
    const [stride, pad] = [strides.value, padding.value];
    /** @type {[string, ...unknown[]]} */
    const key = ["slide", digit.value, filter.value, stride, pad];
    const expected = source.recorded(key)?.shown.map;
    const values = {
      image: digits[digit.value],
      kernel: kernels[filter.value],
      stride,
      pad,
      expected,
    };
    const reply = await source.ask(key, values);
    source.explain([reply]);
    sliding.show({ ...values, size: values.kernel.length, ...reply.shown });
  });
  const [digit, filter] = [
    menu("Digit", namesIn(digits), refresh, "7"),
    menu("Filter", namesIn(kernels), refresh),
  ];
  const [strides, padding] = [
    slider("Stride", 1, 3, 1, refresh),
    slider("Padding", 0, 2, 1, refresh),
  ];
  const controls = [digit, filter, strides, padding].map((each) => each.element);
  element.prepend(box("x-controls", ...controls, sliding.button), sliding.element);
}
