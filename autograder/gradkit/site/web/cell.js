/** A cell of a lesson: its editor, kept in step with the store, and its earlier versions. */

import { make, moment, one, onPress } from "./dom.js";
import { Editor } from "./editor.js";
import * as store from "./store.js";

export class Cell {
  /** @param {HTMLElement} element */
  constructor(element) {
    const { key = "", line = "1", stub = "" } = element.dataset;
    this.element = element;
    this.key = key;
    this.stub = stub;
    this.line = Number(line);
    this.given = one(".editor", element).textContent ?? "";
    const isCode = !element.matches(".written");
    const name = key.split("/").at(-1);
    const press = (/** @type {string} */ action) => () =>
      /** @type {HTMLElement | null} */ (element.querySelector(`[data-do="${action}"]`))?.click();
    this.editor = new Editor(one(".editor", element), {
      text: store.get(key)?.text ?? this.given,
      label: isCode
        ? `Code of ${name}. To leave, press Escape and then Tab.`
        : `Your answer to ${name}`,
      isCode,
      isFixed: element.matches(".lab"),
      onEdit: (text) => store.put(key, text, store.get(key)?.stub ?? stub),
      keys: isCode
        ? {
            "Shift-Enter": press(element.matches(".exercise") ? "check" : "run"),
            "Mod-Enter": press("run"),
          }
        : {},
    });
    onPress(element, "reset", () => this.restore(this.given, stub));
    onPress(element, "earlier", (button) => {
      button.ariaExpanded = `${button.ariaExpanded !== "true"}`;
      this.update();
    });
    store.watch((changed) => changed === key && this.update());
    this.update();
  }

  /** How many lines the learner has added. */
  get growth() {
    return this.editor.view.state.doc.lines - this.given.split("\n").length;
  }

  /** @type {(text: string, stub?: string) => void} */
  restore(text, stub) {
    store.replace(this.key, text, stub);
    this.editor.view.focus();
  }

  update() {
    const { element, editor } = this;
    const entry = store.get(this.key);
    editor.text = entry?.text ?? this.given;
    if (element.matches(".lab")) return;
    const versions = store
      .earlier(this.key)
      .filter(({ text }) => ![editor.text, this.given].includes(text));
    const [button, list] = [one('[data-do="earlier"]', element), one(".earlier", element)];
    one('[data-do="reset"]', element).hidden = editor.text === this.given;
    one(".revised", element).hidden = (entry?.stub ?? this.stub) === this.stub;
    button.hidden = !versions.length;
    list.hidden = button.hidden || button.ariaExpanded !== "true";
    list.replaceChildren(...(list.hidden ? [] : versions.map((each) => this.version(each))));
  }

  /** @param {import("./store.js").Entry} entry */
  version({ text, at, stub }) {
    const button = make(
      "button",
      { type: "button", onclick: () => this.restore(text, stub) },
      "Restore",
    );
    const shown = make("details", {}, make("summary", {}, moment(at)), make("pre", {}, text));
    return make("li", {}, shown, button);
  }
}
