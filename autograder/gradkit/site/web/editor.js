/** A CodeMirror editor for one cell. */

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { Annotation, Compartment, EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";

// Pygments' classes, so that one style sheet colours the lessons and the editors.
const COLOURS = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: "k" },
  { tag: tags.string, class: "s" },
  { tag: tags.number, class: "m" },
  { tag: tags.comment, class: "c" },
  { tag: tags.function(tags.definition(tags.variableName)), class: "nf" },
]);

const MAX_HANG = 20;
const FROM_OUTSIDE = Annotation.define();
/** @type {import("@codemirror/state").StateEffectType<number[]>} */
const MARK = StateEffect.define();
const FAULTY = Decoration.line({ class: "faulty" });

/** A mark is a claim about the text that was judged, so any edit removes it. */
const MARKS = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, docChanged, newDoc }) {
    const lines = effects.find((each) => each.is(MARK))?.value;
    if (!lines) return docChanged ? Decoration.none : marks;
    const present = lines.filter((/** @type {number} */ line) => line <= newDoc.lines);
    return Decoration.set(
      present.map((/** @type {number} */ n) => FAULTY.range(newDoc.line(n).from)),
      true,
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** A wrapped line goes on deeper than it began, or it would look like the end of a block. */
const HANGING = EditorView.decorations.compute(["doc"], ({ doc }) =>
  Decoration.set(
    Array.from({ length: doc.lines }, (_, index) => {
      const { from, text } = doc.line(index + 1);
      const style = `--hang: ${Math.min(text.length - text.trimStart().length, MAX_HANG) + 2}ch`;
      return Decoration.line({ attributes: { style } }).range(from);
    }),
  ),
);

export class Editor {
  numbers = new Compartment();
  firstLine = 0;

  /**
   * @param {HTMLElement} parent
   * @param {{text: string, label: string, isCode: boolean, isFixed: boolean,
   *   onEdit: (text: string) => void, keys: Record<string, () => unknown>}} options
   */
  constructor(parent, { text, label, isCode, isFixed, onEdit, keys }) {
    const own = Object.entries(keys).map(([key, act]) => ({ key, run: () => Boolean([act()]) }));
    const code = [
      pythonLanguage,
      syntaxHighlighting(COLOURS),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      HANGING,
      isFixed ? [] : keymap.of([indentWithTab]),
      this.numbers.of([]),
    ];
    const prose = [
      placeholder("Write here."),
      EditorView.contentAttributes.of({ spellcheck: "true" }),
    ];
    parent.replaceChildren();
    this.view = new EditorView({
      parent,
      doc: text,
      extensions: [
        keymap.of([...own, ...defaultKeymap, ...historyKeymap]),
        history(),
        MARKS,
        EditorView.lineWrapping,
        EditorState.readOnly.of(isFixed),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          const isTyped = !transactions.some((each) => each.annotation(FROM_OUTSIDE));
          if (docChanged && isTyped) onEdit(state.doc.toString());
        }),
        isCode ? code : prose,
      ],
    });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  set text(text) {
    if (text === this.text) return;
    const changes = { from: 0, to: this.view.state.doc.length, insert: text };
    this.view.dispatch({ changes, annotations: FROM_OUTSIDE.of(true) });
  }

  /** Lines are numbered as in the unit's file, which is how messages name them. @param {number} first */
  numberFrom(first) {
    if (first === this.firstLine) return;
    this.firstLine = first;
    const gutter = lineNumbers({ formatNumber: (line) => `${line + first - 1}` });
    this.view.dispatch({ effects: this.numbers.reconfigure(gutter) });
  }

  /** @param {number[]} lines counted from the cell's first */
  mark(lines) {
    if (lines.length) this.view.dom.closest("details")?.setAttribute("open", "");
    this.view.dispatch({ effects: MARK.of(lines) });
  }
}
