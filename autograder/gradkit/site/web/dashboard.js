/** The host that a learner's link gives: it keeps work, takes it in, and does trial runs. */

import { all, failure, make, moment, note, one } from "./dom.js";
import { keeping } from "./keeping.js";

/** @typedef {{namespace: string, learner: string, isLasting: boolean, deadlines: Record<string, string>}} Facts */
/** @typedef {Uint8Array<ArrayBuffer>} Zip */

const POLL_MS = 1500;
const MAX_MISSED_POLLS = 40;
const UNSURE =
  "The server did not answer, so this may NOT be handed in. Go online and press Hand in again. The same work never makes a second attempt.";

/** The site lies in a folder of the learner's own pages. @param {string} path */
const own = (path) => new URL(`../${path}`, location.href).href;

/** Null if no answer came from the dashboard itself. @type {(path: string, zip?: Zip) => Promise<any>} */
const ask = (path, zip) =>
  fetch(own(path), zip && { method: "POST", body: zip })
    .then((response) => response.json())
    .catch(() => null);

/** @type {(assignment: string, zip: Zip, late?: string) => Promise<HTMLElement>} */
async function handIn(assignment, zip, late = "") {
  const reply = await ask(`submit?${new URLSearchParams({ assignment, late })}`, zip);
  if (reply?.cost) return lateQuestion(reply.cost, (answer) => handIn(assignment, zip, answer));
  if (!reply?.receipt)
    throw new Error(reply?.error ? `Your work was not handed in. ${reply.error}` : UNSURE);
  if (late === "no") return note("Your earlier work still counts, and this does not.");
  const said = note(
    `Handed in on ${moment(reply.received_at)}. Your receipt is ${reply.receipt}. `,
    "good",
  );
  const href = own(`assignments/${encodeURIComponent(assignment)}`);
  said.append(make("a", { href }, "See the results"));
  return said;
}

/** @type {(cost: string, send: (answer: string) => Promise<HTMLElement>) => HTMLElement} */
function lateQuestion(cost, send) {
  const box = make("div", {}, note(`This does not count yet. ${cost}`, "wary"));
  const choice = (/** @type {string} */ answer, /** @type {string} */ words) => {
    const onclick = async () => {
      box.replaceChildren(note("Sending your answer…", "waiting"));
      box.replaceChildren(await send(answer).catch(failure));
    };
    return make("button", { type: "button", onclick }, words);
  };
  const choices = [choice("no", "No, keep my earlier work"), choice("yes", "Yes, count this")];
  box.append(make("div", { className: "tools" }, ...choices));
  return box;
}

/** @type {NonNullable<import("./host.js").Host["trial"]>} */
async function trial(exercise, zip, report, stopped) {
  let reply = await ask(`trials/${encodeURIComponent(exercise)}`, zip);
  if (!reply) throw new Error("A trial run needs the server, which cannot be reached.");
  const { id } = reply;
  for (let missed = 0; missed < MAX_MISSED_POLLS; missed = reply ? 0 : missed + 1) {
    if (reply?.verdict) return reply.verdict;
    if (reply?.error) throw new Error(reply.error);
    if (stopped.aborted) throw new Error("Stopped waiting. The server finishes the run itself.");
    if (reply?.ahead) report(`Waiting for the server. Runs ahead of yours: ${reply.ahead}.`);
    else report(reply ? "Running it on the server…" : "Waiting to reach the server…");
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    reply = await ask(`trials/${id}`);
  }
  throw new Error("The server could not be reached for a minute. Try again when you are online.");
}

/** @param {string} exercise */
async function kept(exercise) {
  const response = await fetch(own(`weights/${encodeURIComponent(exercise)}`));
  return response.status === 200 ? new Uint8Array(await response.arrayBuffer()) : null;
}

/** @param {string} learner */
function linkToMarks(learner) {
  const link = make("a", { href: own(""), className: "marks" }, "Deadlines, results and marks");
  one("#contents").prepend(make("p", { className: "eyebrow" }, learner), link);
}

/** The pages have the class's deadlines, and this learner may have an extension. @param {Facts["deadlines"]} deadlines */
function showOwn(deadlines) {
  for (const time of all("time[data-due]")) {
    const dateTime = deadlines[time.dataset.due ?? ""];
    if (dateTime) Object.assign(time, { dateTime, textContent: moment(dateTime) });
  }
}

/** @type {(facts: Facts) => import("./host.js").Host} */
export function dashboardHost({ namespace, learner, isLasting, deadlines }) {
  let catchUp = async () => {};
  return {
    namespace,
    isPassing: !isLasting,
    connect({ store, say }) {
      linkToMarks(learner);
      showOwn(deadlines);
      catchUp = keeping(own("kept-work"), store, say);
    },
    catchUp: () => catchUp(),
    handIn,
    trial,
    kept,
  };
}
