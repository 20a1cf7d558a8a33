/** The page "Your work": handing in, and moving work to and from files. */

import "./main.js";
import { checksFor, course } from "./course.js";
import { all, failure, make, note, one, onPress } from "./dom.js";
import { host } from "./host.js";
import { recording, status } from "./progress.js";
import * as python from "./python.js";
import * as store from "./store.js";

const MAX_BYTES = 100 * 2 ** 20;
const EXERCISES = Object.keys(course.exercises);

/** @type {(box: HTMLElement, doing: string, act: () => Promise<HTMLElement[]>) => Promise<void>} */
async function reporting(box, doing, act) {
  const outcome = one(".outcome", box);
  if (outcome.ariaBusy === "true") return;
  outcome.ariaBusy = "true";
  outcome.replaceChildren(note(doing, "waiting"));
  outcome.replaceChildren(...(await act().catch((error) => [failure(error)])));
  outcome.ariaBusy = "false";
}

/** @param {{name: string, data: string}} file */
function download({ name, data }) {
  const zip = new Blob([python.bytesOf(data)], { type: "application/zip" });
  make("a", { href: URL.createObjectURL(zip), download: name }).click();
}

/** @type {(file: File) => Promise<[string, string]>} */
const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, `${reader.result}`.split("base64,")[1] ?? ""]);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });

/** @param {File[]} files */
async function bring(files) {
  if (files.reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
    throw new Error("That is more than 100 MB. Choose only your scripts and notebooks.");
  }
  const chosen = Object.fromEntries(await Promise.all(files.map(encoded)));
  /** @type {{texts: [string, string][], notes: string[]}} */
  const { texts, notes } = await python.call("bring", { files: chosen });
  const changed = texts.filter(([key, text]) => store.get(key)?.text !== text);
  for (const [key, text] of changed) store.replace(key, text);
  const names = [...new Set(changed.map(([key]) => key.split("/").at(-1)))];
  const summary = names.length
    ? note(`Your work on ${names.join(", ")} was brought in.`, "good")
    : note("These files hold no new work.");
  checkWhatIsNew();
  return [summary, ...notes.map((text) => note(text, "wary"))];
}

async function checkWhatIsNew() {
  for (const [exercise, { cell, isSlow }] of Object.entries(course.exercises)) {
    if (isSlow || status(exercise) || !store.get(cell)) continue;
    const judge = () => python.call("check", { exercise }, checksFor([exercise]));
    await recording(exercise, judge).catch(() => {}); // it then stays unchecked
  }
}

/** @param {HTMLElement} box */
function offerHandingIn(box) {
  const assignment = box.dataset.assignment ?? "";
  /** @type {(deliver: (zip: {name: string, data: string}) => Promise<HTMLElement>) => unknown} */
  const packing = (deliver) =>
    reporting(box, "Checking and packing…", async () => {
      await host.catchUp?.();
      const options = { assignment, learner: store.get("learner")?.text.trim() ?? "" };
      const files = checksFor(EXERCISES);
      // Code that hangs or crashes Python must not keep anyone from handing in.
      const zip = await python
        .call("pack", options, files)
        .catch(() => python.call("pack", { ...options, checked: false }, files));
      return [
        await deliver(zip),
        ...zip.warnings.map((/** @type {string} */ text) => note(text, "wary")),
      ];
    });
  onPress(box, "pack", () =>
    packing(async (zip) => {
      download(zip);
      return note(`Downloaded ${zip.name}. It is not handed in until you upload it.`);
    }),
  );
  const { handIn } = host;
  if (!handIn) return;
  one('[data-do="hand-in"]', box).hidden = false;
  onPress(box, "hand-in", () => packing(({ data }) => handIn(assignment, python.bytesOf(data))));
}

/** Modules that came with the work. Answers can import them, but no lesson shows them. */
function listOwnFiles() {
  const own = Object.entries(store.texts()).filter(([key]) => key.startsWith("file/"));
  const rows = own.map(([key, text]) => {
    const name = key.replace("file/", "");
    const remove = () => confirm(`Remove ${name} from this browser?`) && store.replace(key, "");
    const shown = make("details", {}, make("summary", {}, name), make("pre", {}, text));
    return make("li", {}, shown, make("button", { type: "button", onclick: remove }, "Remove"));
  });
  one("#own-files").replaceChildren(...rows);
}

listOwnFiles();
store.watch((key) => key.startsWith("file/") && listOwnFiles());

const transfer = one("#transfer");
/** @type {HTMLInputElement[]} */
const [chooser, learner] = [one("input", transfer), one("#learner")];
learner.value = store.get("learner")?.text ?? "";
learner.addEventListener("input", () => store.put("learner", learner.value));
one("#by-upload").hidden = one("#where-kept").hidden = Boolean(host.handIn);
one("#on-server").hidden = !host.handIn;
all(".hand-in").forEach(offerHandingIn);
onPress(transfer, "export", () =>
  reporting(transfer, "Packing…", async () => {
    const zip = await python.call("export");
    download(zip);
    return [note(`Downloaded ${zip.name}.`, "good")];
  }),
);
onPress(transfer, "bring", () => chooser.click());
chooser.addEventListener("change", () => {
  const files = [...(chooser.files ?? [])];
  chooser.value = "";
  if (files.length) reporting(transfer, "Reading…", () => bring(files));
});
navigator.serviceWorker?.ready.then(() => {
  one("#offline").textContent =
    "This browser has a copy of the site, so everything except the videos works offline.";
});
python.prepare();
