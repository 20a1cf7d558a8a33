/** Chooses whose trained weights the network uses. */

import { box, button, html } from "./draw.js";

export const WEIGHTS = "cnn-weights.npz";
const EXERCISE = "train_cnn";
const SAVED = `weights/${EXERCISE}`;
const MOST_BYTES = 1_000_000;

const base64 = (/** @type {Uint8Array} */ bytes) =>
  btoa(Array.from(bytes, (each) => String.fromCharCode(each)).join(""));

/** @type {(lesson: import("./source.js").Lesson, changed: () => unknown) => {element: HTMLElement, chosen: () => string}} */
export function weightsChooser(lesson, changed) {
  const [select, fault] = [html("select"), html("div", { class: "x-off", role: "alert" })];
  const picker = html("input", { type: "file", accept: ".npz", hidden: "" });
  /** In base 64, by their names in the list. @type {Map<string, string>} */
  const known = new Map([["The course’s", ""]]);

  /** @type {(name: string, data?: string) => void} */
  function offer(name, data = "") {
    if (!data || known.get(name) === data) return;
    known.set(name, data);
    list();
    select.value = name;
    changed();
  }

  const list = () =>
    select.replaceChildren(...[...known.keys()].map((name) => html("option", {}, name)));
  const fromServer = () =>
    lesson.kept(EXERCISE).then(
      (bytes) => bytes && offer("Yours, from the server", base64(bytes)),
      () => {}, // offline, the other weights still serve
    );

  picker.addEventListener("change", async () => {
    const file = picker.files?.[0];
    if (!file) return;
    const own = base64(new Uint8Array(await file.slice(0, MOST_BYTES).arrayBuffer()));
    picker.value = "";
    fault.textContent = (
      await lesson.call("fault_in", { own }, [WEIGHTS]).catch((error) => error.message)
    ).replaceAll("`", "");
    if (fault.textContent) return;
    lesson.store.put(SAVED, own);
    offer("Yours, from a file", own);
  });
  select.addEventListener("change", changed);
  list();
  queueMicrotask(() => offer("Yours, from a file", lesson.store.get(SAVED)?.text));
  fromServer();
  lesson.onWork(fromServer);
  const control = html(
    "label",
    { class: "x-control" },
    html("span", {}, "Trained weights"),
    select,
  );
  const element = box(
    "x-weights",
    box(
      "x-row",
      control,
      button("Load…", () => picker.click()),
    ),
    picker,
    fault,
  );
  return { element, chosen: () => known.get(select.value) ?? "" };
}
