/** Python, in a worker that has an origin of its own: it sees no cookie, storage or cache. */

import { url } from "./course.js";
import { asJson } from "./dom.js";
import { texts } from "./store.js";

const RUNTIME = [
  "python.wasm",
  "standard-library.zip",
  "libraries.pack",
  "engine.pack",
  "course.pack",
];
const START = `onmessage = async ({ data, ports }) => {
  const address = URL.createObjectURL(new Blob([data], { type: "text/javascript" }));
  import(address).then((worker) => worker.serve(ports[0]), (error) => reportError(error));
};`;
const SILENT_SECONDS = 12;
const STARTING_SECONDS = 90;
const SAFE = "Your work is saved.";

const STUCK =
  "It ran out of time inside one very long step, such as building a huge array or range, so " +
  `Python was restarted. ${SAFE}`;

/** The learner's code did not give way, so no judge could report on it. */
export class Stuck extends Error {}

/** @param {string} name */
async function download(name) {
  const response = await fetch(url(name), { cache: "force-cache" }).catch(() => null);
  if (response?.ok) return response.arrayBuffer();
  throw new Error(`Part of the site could not be loaded. Go online and reload the page. ${SAFE}`);
}

class Interpreter {
  worker = new Worker(`data:text/javascript,${encodeURIComponent(START)}`, { type: "module" });
  channel = new MessageChannel();
  /** @type {Map<string, Promise<void>>} */
  files = new Map();
  /** @type {{resolve: (reply: string) => void, reject: (error: Error) => void} | undefined} */
  waiting;
  /** @type {Error | undefined} */
  end;
  isReady = false;
  silence = 0;

  constructor() {
    this.worker.onerror = () => this.close(`Python cannot start in this browser. ${SAFE}`);
    this.channel.port1.onmessage = ({ data }) => {
      this.silence = 0;
      this.isReady ||= Boolean(data.isReady);
      if (data.crash) this.close(`Python crashed (${data.crash}), and starts afresh. ${SAFE}`);
      if (data.reply) this.waiting?.resolve(data.reply);
    };
    const code = download("worker.js");
    const started = code.then((bytes) => this.worker.postMessage(bytes, [this.channel.port2]));
    this.loaded = Promise.all([started, this.provide(RUNTIME)]);
    this.loaded.catch((error) => this.close(error.message));
  }

  /** @param {string[]} names */
  provide(names) {
    for (const name of names.filter((each) => !this.files.has(each))) {
      const sent = download(name).then((b) =>
        this.channel.port1.postMessage({ name, bytes: b }, [b]),
      );
      sent.catch(() => this.files.delete(name));
      this.files.set(name, sent);
    }
    return Promise.all(names.map((name) => this.files.get(name)));
  }

  /** @type {(request: string, files: string[]) => Promise<string>} */
  async ask(request, files) {
    await Promise.all([this.loaded, this.provide(files)]);
    if (this.end) throw this.end;
    this.silence = 0;
    // Ticks are counted, so that a computer's sleep is not taken for a worker's silence.
    const watch = setInterval(() => {
      if (++this.silence < (this.isReady ? SILENT_SECONDS : STARTING_SECONDS)) return;
      if (this.isReady) this.close(STUCK, Stuck);
      else this.close(`Python did not start, and was stopped. ${SAFE}`);
    }, 1000);
    return new Promise((resolve, reject) => {
      this.waiting = { resolve, reject };
      this.channel.port1.postMessage({ request, files });
    }).finally(() => clearInterval(watch));
  }

  /** @type {(why: string, Kind?: new (why: string) => Error) => void} */
  close(why, Kind = Error) {
    this.worker.terminate();
    this.end ??= new Kind(why);
    this.waiting?.reject(this.end);
  }
}

/** @type {Interpreter | undefined} */
let current;
/** @type {Promise<unknown>} */
let queue = Promise.resolve();

function interpreter() {
  if (!current || current.end) current = new Interpreter();
  return current;
}

export const isStarting = () => Boolean(current && !current.isReady && !current.end);
export const isReady = () => Boolean(current?.isReady && !current.end);
export const stop = () => current?.close(`Stopped. ${SAFE}`);

/** Starts Python ahead of need. A failure shows at the first call. @param {string[]} files */
export function prepare(files = []) {
  return Promise.allSettled([interpreter().loaded, interpreter().provide(files)]);
}

/**
 * Calls a method of browser/session.py on the learner's work as it is now.
 * @param {string} name
 * @param {object} options
 * @param {string[]} files those of the site that it needs
 * @returns {Promise<any>}
 */
export async function call(name, options = {}, files = []) {
  const request = asJson({ name, options, texts: texts() });
  const asked = queue.then(() => interpreter().ask(request, files));
  queue = asked.catch(() => {});
  const reply = JSON.parse(await asked);
  if (reply.error) throw new Error(reply.error);
  return reply.value;
}

/** @type {(base64: string) => Uint8Array<ArrayBuffer>} */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
