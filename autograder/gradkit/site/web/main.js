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
const PAUSE_MS = 1000;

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

/** Starting Python goes first. Browsers offer this only over HTTPS and on the computer itself. */
async function keepOffline() {
  const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  do await pause();
  while (python.isStarting());
  await pause();
  await navigator.serviceWorker?.register("offline.js");
}

showProgress();
offerContents();
offerSearch();
reportSaving();
for (const time of all("time")) time.textContent = moment(time.getAttribute("datetime") ?? "");
host.connect?.({ store, python, say });
if (!host.isPassing) keepOffline();
