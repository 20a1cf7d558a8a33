/** Runs Python. The page hands it every file, since it may not fetch from the site itself. */

import { loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";

const SIGINT = 2;
const RING_AGAIN_MS = 20;
const PATIENCE_MS = 2000;
const BEAT_MS = 1000;
const NOWHERE = "http://pyodide.invalid/";
const IMPORT_SESSION = `
import gc, sys
sys.path[:] = [*filter(None, sys.path), "/libraries", "/kit/engine"]
gc.disable()  # imports make no garbage
from gradkit.site.browser.session import Session
gc.freeze()
gc.enable()
Session`;

/** @type {Map<string, {promise: Promise<ArrayBuffer>, resolve: (bytes: ArrayBuffer) => void}>} */
const arrivals = new Map();

/** @param {string} name */
function arrival(name) {
  /** @type {any} */
  const made = {};
  made.promise = new Promise((resolve) => {
    made.resolve = resolve;
  });
  if (!arrivals.has(name)) arrivals.set(name, made);
  return arrivals.get(name) ?? made;
}

/**
 * Static hosts cannot give shared memory, through which the page would interrupt Python. But
 * Python reads this "buffer" every few steps, so the buffer itself can watch the clock.
 * @param {() => void} beat tells the page that Python is alive, and not past saving
 */
function alarmClock(beat) {
  let [deadline, nextRing, nextBeat] = [Infinity, Infinity, 0];
  const buffer = {
    get 0() {
      const now = performance.now();
      if (now > nextBeat && now < deadline + PATIENCE_MS) {
        nextBeat = now + BEAT_MS;
        beat();
      }
      if (now < nextRing) return 0;
      nextRing = now + RING_AGAIN_MS;
      return SIGINT;
    },
    set 0(_) {},
  };
  const signalIn = (/** @type {number} */ seconds) => {
    deadline = nextRing = performance.now() + 1000 * seconds;
  };
  return { buffer, signalIn };
}

/** See `pack` in runtime.py. @type {(FS: any, name: string) => Promise<void>} */
async function install(FS, name) {
  const arrived = new Blob([await arrival(name).promise]);
  const isPack = name.endsWith(".pack");
  const stream = arrived.stream();
  const body = isPack ? stream.pipeThrough(new DecompressionStream("gzip")) : stream;
  const bytes = new Uint8Array(await new Response(body).arrayBuffer());
  let start = isPack ? bytes.indexOf(10) + 1 : 0;
  const listing = isPack
    ? JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)))
    : [[`kit/files/${name}`, bytes.length]];
  for (const [path, size] of listing) {
    FS.mkdirTree(`/${path.slice(0, path.lastIndexOf("/"))}`);
    FS.writeFile(`/${path}`, bytes.subarray(start, start + size), { canOwn: true });
    start += size;
  }
}

/** @param {MessagePort} page */
async function start(page) {
  globalThis.fetch = async (address) => {
    const isWasm = `${address}`.endsWith(".wasm");
    const bytes = await arrival(isWasm ? "python.wasm" : "standard-library.zip").promise;
    return new Response(bytes, { headers: { "Content-Type": "application/wasm" } });
  };
  const python = await loadPyodide({
    createPyodideModule,
    indexURL: NOWHERE,
    lockFileContents: /** @type {any} */ ({ info: { abi_version: "2026_0" }, packages: {} }),
    env: { PYTHONHASHSEED: "0" },
    jsglobals: {},
  });
  globalThis.fetch = () => Promise.reject(new Error("Python has no network here."));
  const packs = ["libraries.pack", "engine.pack", "course.pack"];
  await Promise.all(packs.map((name) => install(python.FS, name)));
  const { buffer, signalIn } = alarmClock(() => page.postMessage({}));
  python.setInterruptBuffer(/** @type {any} */ (buffer));
  const session = python.runPython(IMPORT_SESSION)("/kit", signalIn);
  page.postMessage({ isReady: true });
  return { FS: python.FS, session };
}

/** @param {MessagePort} page */
export function serve(page) {
  const started = start(page);
  const installed = new Set();
  page.onmessage = async ({ data }) => {
    if (data.bytes) return arrival(data.name).resolve(data.bytes);
    try {
      const { FS, session } = await started;
      for (const name of data.files) {
        if (!installed.has(name)) await install(FS, name);
        installed.add(name);
      }
      page.postMessage({ reply: session.answer(data.request) });
    } catch (error) {
      console.error(error);
      page.postMessage({ crash: `${error}`.trim().split("\n").at(-1) });
    }
  };
}
