// Repairs all the jobs that match: it counts them, asks, and then touches only those counted.

import { scan, tubePath } from "./api.js";
import { sentenceOf } from "./complaints.js";
import { ask, prepare } from "./dialogs.js";
import { h } from "./dom.js";
import { describeFilter } from "./filter.js";
import { counted, number, stateWord } from "./format.js";
import { facts } from "./parts.js";
import { reportOf } from "./repair_report.js";
import { DELETE, MOVE, RERUN, RETRY, SET_PRIORITY, questionFor, trimmed } from "./repairs.js";
import { toast } from "./toasts.js";

/** @typedef {import("./repairs.js").BulkRepair} Repair */

/** How many of the tubes that it touches a question names. */
const TUBES_NAMED = 5;

/**
 * @param {Scope["state"]} state
 * @returns {Repair[]}
 */
export function repairsOfAll(state) {
  const forWaiting = [MOVE, SET_PRIORITY, DELETE];
  return {
    ready: forWaiting,
    delayed: [RETRY, ...forWaiting],
    buried: [RETRY, ...forWaiting],
    failures: [RETRY, ...forWaiting],
    live: [RETRY, ...forWaiting],
    reserved: [],
    finished: [RERUN],
  }[state];
}

/**
 * The part of a scope that a repair covers, as the API counts it.
 * @param {Repair} repair
 * @param {Scope} scope
 * @returns {{state: string, filter: Query, kind: string}}
 */
function coveredBy(repair, { state, filter }) {
  if (repair === RERUN) {
    const outcome = filter.outcome || "failed";
    return { state, filter: { ...filter, outcome, rerun: "false" }, kind: `${outcome} job` };
  }
  if (state === "live" && repair !== RETRY) {
    return { state: "all", filter, kind: "job" };
  }
  if (state === "failures" && repair === RETRY) {
    return { state, filter, kind: "failed job" };
  }
  const narrow = state === "live" || state === "failures" ? "buried" : state;
  return { state: narrow, filter, kind: `${stateWord(narrow)} job` };
}

/**
 * @param {Scope} scope
 * @param {Count} count by tube
 */
function details({ tube, filter }, { groups, ungrouped, too_large: tooLarge }) {
  const tubes = groups.map(({ key, count }) => `${key} (${number(count)})`).join(", ") +
    (ungrouped > 0 ? `, and ${number(ungrouped)} in others` : "");
  return [
    facts([["Tubes", !tube && groups.length > 1 && tubes], ...describeFilter(filter)]),
    tooLarge > 0 &&
      h("p", {}, `${counted(tooLarge, "job")} had too large a body to be searched to the end.`),
  ];
}

/**
 * @param {Repair} repair
 * @param {Scope} scope
 * @param {Count} count
 */
function noteOf(repair, { state }, { count, finished }) {
  if (state === "failures" && repair !== RETRY) {
    return `${repair.note} This covers only the failed jobs that are still in their tube.`;
  }
  if (state === "failures" && finished > 0) {
    return finished === count ? `They are all in the history. ${RERUN.note}`
      : `${repair.note} The history has ${number(finished)} of them. ${RERUN.note}`;
  }
  return state === "live" ? `${repair.note} Reserved jobs are left alone.` : repair.note;
}

/**
 * With groups, a change to all that match differs from the same change to each.
 * @param {Repair} repair
 * @param {string} state
 */
function groupNote(repair, state) {
  if (repair === DELETE) {
    return h("p", {}, "Those in a group do not count as done: the jobs that wait for them fail.");
  }
  return repair === RETRY && h("p", {}, state === "delayed"
    ? "Those that wait for a group are left alone."
    : "Those that never ran, and whose group is not done, wait for it again.");
}

/**
 * Failed jobs that wait are kicked, and those in the history are put again.
 * @param {string} tube
 * @param {Query} query
 * @param {Count} count
 */
async function retryBothKinds(tube, query, { count, finished }) {
  const kicked = count > finished
    ? (await RETRY.all(tube, { state: "buried", ...query }, {})).count : 0;
  try {
    const sweep = finished > 0 ? await RERUN.all(tube, query, {}) : { count: 0 };
    return reportOf(RETRY, {}, { ...sweep, count: sweep.count + kicked }, count);
  } catch (error) {
    if (kicked === 0) {
      throw error;
    }
    return reportOf(RETRY, {}, { count: kicked }, count,
      `Then came those in the history. ${sentenceOf(error)}`);
  }
}

/**
 * @param {Repair} repair
 * @param {Scope} scope
 * @param {Count} count
 * @param {Server} server
 */
function askAndRepair(repair, scope, count, server) {
  const { state, filter, kind } = coveredBy(repair, scope);
  if (count.count === 0) {
    toast(repair === RERUN ? `No ${kind} here is left to run again.`
      : `No ${kind} ${state === "failures" ? "matches" : "in a tube matches"} now.`);
    return;
  }
  const place = count.groups.length === 1 && count.ungrouped === 0 ? count.groups[0].key
    : "several tubes";
  const note = noteOf(repair, scope, count);
  const question = questionFor({ ...repair, note }, `${counted(count.count, kind)} in ${place}`,
    ...details(scope, count), server.groups !== 0 && groupNote(repair, state));
  ask(question, async (typed) => {
    const values = trimmed(typed);
    const query = { ...filter, mark: count.mark };
    if (state === "failures") {
      return retryBothKinds(scope.tube, query, count);
    }
    const sweep =
      await repair.all(scope.tube, repair === RERUN ? query : { state, ...query }, values);
    const skipsWaiting = repair === RETRY && state === "delayed" && server.groups !== 0;
    const spared = skipsWaiting ? "waited for a group" : repair.spared;
    return reportOf({ ...repair, spared }, values, sweep, count.count);
  });
}

/**
 * @param {Repair} repair
 * @param {Scope} scope
 * @param {Server} server
 */
export function repairAll(repair, scope, server) {
  const { state, filter } = coveredBy(repair, scope);
  const query = { state, ...filter, group_by: "tube", limit: TUBES_NAMED };
  prepare("Counting the jobs…", (signal) => scan(`${tubePath(scope.tube)}/count`, query, signal),
    (count) => askAndRepair(repair, scope, count, server));
}
