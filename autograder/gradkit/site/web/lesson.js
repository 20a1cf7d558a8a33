/** A lesson's page. */

import "./main.js";
import { offerActions, PAGE_CHECKS } from "./actions.js";
import { Cell } from "./cell.js";
import { all } from "./dom.js";
import { mountExplorers } from "./explorers.js";
import * as python from "./python.js";
import * as store from "./store.js";
import { offerChapters } from "./video.js";

python.prepare().then(() => python.prepare(PAGE_CHECKS));

const cells = all(".cell[data-key]").map((element) => new Cell(element));

function numberLines() {
  let growth = 0;
  for (const cell of cells) {
    cell.editor.numberFrom(cell.line + growth);
    growth += cell.growth;
  }
}

numberLines();
store.watch(numberLines);
for (const cell of cells.filter(({ element }) => element.matches(".exercise, .given"))) {
  offerActions(cell, cells);
}
offerChapters();
mountExplorers();
