/** The controls of the pooling. */

import { box, menu, slider } from "./draw.js";
import { namesIn, slidingWindow } from "./sliding.js";
import { openSource } from "./source.js";

/** @type {(element: HTMLElement, lesson: import("./source.js").Lesson) => Promise<void>} */
export default async function mount(element, lesson) {
  const source = await openSource(element, lesson, "pooling");
  const sliding = slidingWindow(source.isNear);
  const refresh = source.following(async () => {
    const settings = { size: size.value, stride: stride.value };
    /** @type {[string, ...unknown[]]} */
    const key = ["slide", digit.value, settings.size, settings.stride];
    const values = {
      image: source.given.digits[digit.value],
      ...settings,
      expected: source.recorded(key)?.shown.map,
    };
    const reply = await source.ask(key, values);
    source.explain([reply]);
    sliding.show({ ...values, pad: 0, ...reply.shown });
  });
  const digit = menu("Digit", namesIn(source.given.digits), refresh, "7");
  const [size, stride] = [slider("Window", 2, 4, 2, refresh), slider("Stride", 1, 4, 2, refresh)];
  element.prepend(
    box("x-controls", digit.element, size.element, stride.element, sliding.button),
    sliding.element,
  );
}
