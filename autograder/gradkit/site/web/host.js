/** What the server adds. A static host adds nothing; the dashboard serves its own host.js. */

import { dashboardHost } from "./dashboard.js";

/**
 * @typedef {object} Host
 * @property {string} [namespace] keeps learners who share a browser apart
 * @property {boolean} [isPassing] this address will not be used again, so no copy is kept
 * @property {() => Promise<void>} [catchUp] takes in the work of the learner's other devices
 * @property {(site: Connection) => unknown} [connect] called once on each page
 * @property {(assignment: string, zip: Uint8Array<ArrayBuffer>) => Promise<HTMLElement>} [handIn] gives what to show
 * @property {(exercise: string, zip: Uint8Array<ArrayBuffer>, report: (text: string) => void, stopped: AbortSignal) => Promise<{status: string, html: string}>} [trial]
 * @property {(exercise: string) => Promise<Uint8Array | null>} [kept] what its last trial run kept
 *
 * @typedef {object} Connection
 * @property {typeof import("./store.js")} store
 * @property {typeof import("./python.js")} python
 * @property {(text: string) => void} say
 */

const served = (await import(new URL("host.js", location.href).href)).default;

/** @type {Host} */
export const host = served.dashboard ? dashboardHost(served.dashboard) : served;
