// The repairs, in one table: which jobs each one fits, what it asks, and its requests for one job
// and for all that match.

import { jobPath, send, tubePath } from "./api.js";
import { h } from "./dom.js";
import { field } from "./fields.js";

/** @typedef {Record<string, string>} Values what was typed into the question's fields */

/**
 * @typedef {object} Repair
 * @property {(subject: string) => string} phrase as in "Run 3 jobs again"
 * @property {string} verb alone on a button
 * @property {(subject: string, values: Values) => string} done
 * @property {string} note
 * @property {(job: AnyJob) => boolean} fits
 * @property {(job: AnyJob, values: Values) => Promise<any>} one
 * @property {() => HTMLElement[]} [fields]
 * @property {string} [spared] why else than by moving on a job may be passed over
 * @property {boolean} [danger]
 */

/**
 * @typedef {Repair & {all: (tube: string, query: Query, values: Values) => Promise<Sweep>}}
 *   BulkRepair
 */

/**
 * Marks are good for these jobs only.
 * @param {AnyJob} job
 * @returns {job is Job}
 */
export function isUnheld(job) {
  return ["ready", "delayed", "buried"].includes(job.state);
}

/**
 * With these, a change is refused once the job has left the state in which it was shown.
 * @param {AnyJob} job
 * @returns {Query}
 */
function asSeen(job) {
  return { state: job.state, mark: isUnheld(job) ? job.mark : null };
}

const isHeld = (/** @type {AnyJob} */ job) => job.state === "reserved";
const waitsForGroup = (/** @type {AnyJob} */ job) => job.state === "delayed" && job.waiting;

/** @type {BulkRepair} */
export const RERUN = {
  phrase: (subject) => `Run ${subject} again`,
  verb: "Run again",
  done: (subject) => `Put ${subject} again.`,
  note: "A finished job is put again under a new id, with the same tube and body.",
  fits: (job) => job.state === "finished" && !job.body_lost,
  one: (job) => send("POST", `${jobPath(job)}/rerun`,
    { once: job.state === "finished" && job.rerun_as === null ? "true" : null }),
  all: (tube, query) => send("POST", `${tubePath(tube)}/rerun`, query),
};

/** @type {BulkRepair} */
export const RETRY = {
  phrase: (subject) => `Retry ${subject}`,
  verb: "Retry",
  done: (subject) => `Retried ${subject}.`,
  note: "A retried job is ready at once. If it had failed, its attempts start from zero. " +
    "Laravel runs it only if its tube has “Reset on retry”.",
  fits: (job) =>
    ["delayed", "buried"].includes(job.state) && !job.body_lost && !waitsForGroup(job),
  one: (job) => send("POST", `${jobPath(job)}/retry`, asSeen(job)),
  all: (tube, query) => send("POST", `${tubePath(tube)}/kick`, query),
};

/** @type {Repair} */
export const START = {
  phrase: (subject) => `Start ${subject}`,
  verb: "Start",
  done: (subject) => `Started ${subject}.`,
  note: "A started job is ready at once, although the group that it waits for is not done.",
  fits: waitsForGroup,
  one: RETRY.one,
};

/** @type {BulkRepair} */
export const MOVE = {
  phrase: (subject) => `Move ${subject}`,
  verb: "Move",
  done: (subject, { to }) => `Moved ${subject} to ${to}.`,
  note: "A moved job keeps its id and its state. One whose key is taken there stays here.",
  spared: "were there already",
  fits: isUnheld,
  fields: () => [field("to", "To the tube", { wide: true, required: true })],
  one: (job, { to }) => send("POST", `${jobPath(job)}/move`, { to, ...asSeen(job) }),
  all: (tube, query, { to }) => send("POST", `${tubePath(tube)}/move`, { to, ...query }),
};

/** @type {BulkRepair} */
export const SET_PRIORITY = {
  phrase: (subject) => `Set the priority of ${subject}`,
  verb: "Set priority",
  done: (subject, { pri }) => `Gave ${subject} priority ${pri}.`,
  note: "The smallest goes first. Most clients put jobs with 1024.",
  spared: "had that priority",
  fits: isUnheld,
  fields: () => [field("pri", "Priority", { wide: true, required: true })],
  one: (job, { pri }) => send("POST", `${jobPath(job)}/set`, { pri, ...asSeen(job) }),
  all: (tube, query, { pri }) => send("POST", `${tubePath(tube)}/set`, { pri, ...query }),
};

/** @type {BulkRepair} */
export const DELETE = {
  phrase: (subject) => `Delete ${subject}`,
  verb: "Delete",
  done: (subject) => `Deleted ${subject}.`,
  note: "A deleted job cannot be brought back, unless its tube has a history.",
  danger: true,
  fits: isUnheld,
  one: (job) => send("DELETE", jobPath(job), asSeen(job)),
  all: (tube, query) => send("POST", `${tubePath(tube)}/flush`, query),
};

/** @type {Repair} */
export const FORCE_RELEASE = {
  phrase: (subject) => `Release ${subject} by force`,
  verb: "Release",
  done: (subject) => `Released ${subject}.`,
  note: "The job is taken from its worker and is ready at once. The worker is not stopped, so " +
    "the job may run twice.",
  fits: isHeld,
  one: (job) => send("POST", `${jobPath(job)}/release`),
};

/** @type {Repair} */
export const FORCE_DELETE = {
  phrase: (subject) => `Delete ${subject} by force`,
  verb: "Delete",
  done: DELETE.done,
  note: "The job is taken from its worker and deleted. The worker is not stopped.",
  danger: true,
  fits: isHeld,
  one: (job) => send("DELETE", jobPath(job), { force: "true", ...asSeen(job) }),
};

export const REPAIRS =
  [RETRY, START, RERUN, FORCE_RELEASE, MOVE, SET_PRIORITY, DELETE, FORCE_DELETE];

/**
 * @param {Repair} repair
 * @param {string} text
 * @param {() => void} onclick
 * @param {string | null} label for a screen reader, where the text alone does not say enough
 */
export function repairButton(repair, text, onclick, classes = "", label = null) {
  return h(`button.change.${repair.danger ? "danger" : ""}.${classes}`,
    { onclick, "data-key": repair.phrase("job"), "aria-label": label }, text);
}

/**
 * @param {Repair} repair
 * @param {string} subject
 * @param {Child[]} details
 * @returns {import("./dialogs.js").Question}
 */
export function questionFor({ phrase, verb, note, fields, danger }, subject, ...details) {
  const content = [...details, h("p.muted", {}, note), ...(fields ? fields() : [])];
  return { title: `${phrase(subject)}?`, content, verb, danger };
}

/** @param {Values} values */
export function trimmed(values) {
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, text.trim()]));
}
