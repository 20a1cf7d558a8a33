/** What every page does. */

import { offerContents } from "./contents.js";
import { all, moment, one } from "./dom.js";
import { host } from "./host.js";
import { showProgress } from "./progress.js";
import * as python from "./python.js";
import { offerSearch } from "./search.js";
import * as store from "./store.js";

const UNSAVED =
  "This browser is NOT saving your work: its storage is full or blocked. Copy your answers somewhere safe before you leave this page.";
const OFFLINE_DELAY_MS = 5000; // the first check goes first

/** @param {string} text */
function say(text) {
  if (one("#saved").textContent !== text) one("#saved").textContent = text;
}

function reportSaving() {
  let hasAsked = false;
  store.watch((key, _, isLocal) => {
    Object.assign(one("#alert"), { hidden: store.isSaved(), textContent: UNSAVED });
    if (!isLocal || !key.startsWith("cell/")) return;
    say(store.isSaved() ? "Saved in this browser" : "Not saved");
    if (!hasAsked) navigator.storage?.persist();
    hasAsked = true;
  });
  addEventListener("beforeunload", (event) => store.isSaved() || event.preventDefault());
}

showProgress();
offerContents();
offerSearch();
reportSaving();
for (const time of all("time")) time.textContent = moment(time.getAttribute("datetime") ?? "");
host.connect?.({ store, python, say });
// Browsers offer this only over HTTPS and on the computer itself.
setTimeout(() => navigator.serviceWorker?.register("offline.js"), OFFLINE_DELAY_MS);
