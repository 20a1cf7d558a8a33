/** What the server adds. A static host adds nothing; the dashboard serves its own host.js. */

/**
 * @typedef {object} Host
 * @property {string} [namespace] keeps learners who share a browser apart
 * @property {(site: Connection) => unknown} [connect] called once on each page
 * @property {(assignment: string, zip: Uint8Array<ArrayBuffer>) => Promise<string>} [handIn]
 * @property {(exercise: string, zip: Uint8Array<ArrayBuffer>) => Promise<{status: string, html: string}>} [trial]
 * @property {(exercise: string) => Promise<Uint8Array | null>} [kept] what its last trial run kept
 *
 * @typedef {object} Connection
 * @property {typeof import("./store.js")} store
 * @property {typeof import("./python.js")} python
 * @property {(text: string) => void} say
 */

/** @type {Host} */
export const host = (await import(new URL("host.js", location.href).href)).default;
