// The changes that a person can make, each with its form or its confirmation.

import { Refusal, call, tubePath } from "./api.js";
import { ask, field, perform } from "./dialogs.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { SETTINGS } from "./settings.js";

/** @typedef {keyof ACTIONS} Action */

const TIME_HINT = "Seconds, or such as 5m or 2h";

const ACTIONS = {
  retry: {
    verb: "Retry",
    done: "Retried",
    warning: "A retried job is ready at once. If it was buried, its attempts start from zero.",
    one: (/** @type {SeenJob} */ { id, state, mark }) =>
      call("POST", `jobs/${id}/retry`, { state, mark }),
    sweep: "kick",
  },
  delete: {
    verb: "Delete",
    done: "Deleted",
    warning: "A deleted job cannot be brought back.",
    one: (/** @type {SeenJob} */ { id, state, mark }) =>
      call("DELETE", `jobs/${id}`, { state, mark }),
    sweep: "flush",
  },
};

/**
 * @param {State} state
 * @returns {Action[]}
 */
export function actionsFor(state) {
  if (state === "reserved") {
    return [];
  }
  return state === "ready" ? ["delete"] : ["retry", "delete"];
}

/**
 * @param {Action} action
 * @param {string} scope what follows the verb on the button
 * @param {() => void} onclick
 * @param {string} classes
 */
export function actionButton(action, scope, onclick, classes = "") {
  return h(`button.${action === "delete" ? "danger" : ""}.${classes}`,
    { onclick, "data-key": action }, `${ACTIONS[action].verb} ${scope}`.trim());
}

/**
 * @param {Action} action
 * @param {string} subject
 * @param {() => Promise<string>} change
 */
function confirm(action, subject, change) {
  const { verb, warning } = ACTIONS[action];
  const content = [h("p.muted", {}, warning)];
  ask({ title: `${verb} ${subject}?`, content, verb, danger: action === "delete" },
    () => change().catch((error) => {
      if (error instanceof Refusal && error.code === "unknown_mark") {
        throw new Error("the server has restarted since this was shown. Cancel, and look again");
      }
      throw error;
    }));
}

/**
 * @param {Action} action
 * @param {SeenJob} job
 * @param {() => void} afterwards
 */
export function actOnJob(action, job, afterwards = () => {}) {
  confirm(action, `job ${job.id}`, async () => {
    await ACTIONS[action].one(job);
    afterwards();
    return `${ACTIONS[action].done} job ${job.id}.`;
  });
}

/**
 * @param {Action} action
 * @param {number} done
 * @param {number} asked how many jobs the question was about
 */
function reportOf(action, done, asked) {
  const report = `${ACTIONS[action].done} ${counted(done, "job")}.`;
  return done < asked ? `${report} ${counted(asked - done, "other")} had moved on.` : report;
}

/**
 * @param {Action} action
 * @param {SeenJob[]} jobs
 * @param {() => void} unselect
 */
export function actOnSelection(action, jobs, unselect) {
  confirm(action, counted(jobs.length, "job"), async () => {
    // A job that has moved on, or a restart, leaves a tick whose mark is of no more use.
    unselect();
    let missed = 0;
    for (const job of jobs) {
      await ACTIONS[action].one(job).catch((error) => {
        if (!(error instanceof Refusal && ["not_found", "wrong_state"].includes(error.code))) {
          throw error;
        }
        missed += 1;
      });
    }
    return reportOf(action, jobs.length - missed, jobs.length);
  });
}

/**
 * The tube's mark is of the same moment as its counts, so no job but those counted is touched.
 * @param {Action} action
 * @param {Tube} tube
 * @param {State} state
 */
export function actOnAll(action, { name, jobs, mark }, state) {
  confirm(action, `${counted(jobs[state], `${state} job`)} in ${name}`, async () => {
    const { count } = await call("POST", `${tubePath(name)}/${ACTIONS[action].sweep}`,
      { state, mark });
    return reportOf(action, count, jobs[state]);
  });
}

/** @param {string} text */
function withoutSpaces(text) {
  return text.trim().replace(/\s*([,:])\s*/g, "$1");
}

/**
 * The settings in the order of the form. A number takes half a row and a text takes a whole one,
 * so a later number moves up to fill a row that would be left half empty.
 */
function settingsByRow() {
  /** @type {(typeof SETTINGS)[]} */
  const rows = [];
  for (const setting of SETTINGS) {
    const halfEmpty = rows.find((row) => row.length === 1 && row[0].isNumber);
    if (setting.isNumber && halfEmpty) {
      halfEmpty.push(setting);
    } else {
      rows.push([setting]);
    }
  }
  return rows.flat();
}

/** @param {Tube} tube */
export function editSettings({ name, settings }) {
  const shown = (/** @type {string} */ key) =>
    (settings[key] === null || settings[key] === undefined ? "" : `${settings[key]}`);
  const content = settingsByRow().map(({ key, label, help, placeholder, isNumber }) =>
    field(key, label, { value: shown(key), placeholder, hint: help, wide: !isNumber }));
  ask({ title: `Retry rule and limits of ${name}`, content, verb: "Save" }, async (values) => {
    // Only what was edited is sent, so that another's change to the rest survives.
    const edits = Object.entries(values)
      .filter(([key, text]) => text !== shown(key))
      .map(([key, text]) => [key, withoutSpaces(text) || null]);
    const body = JSON.stringify(Object.fromEntries(edits));
    await call("PATCH", `${tubePath(name)}/settings`, {}, body);
    return "Saved the settings.";
  });
}

/** @param {string} name the tube that the form starts with */
export function putJob(name) {
  const content = [
    field("body", "Body", { rows: 6 }),
    field("tube", "Tube", { value: name, placeholder: "default" }),
    field("key", "Key", { placeholder: "None" }),
    field("pri", "Priority", { placeholder: "1024", hint: "The smallest goes first" }),
    field("delay", "Delay", { placeholder: "0", hint: TIME_HINT }),
    field("ttr", "Time to run", { placeholder: "60", hint: TIME_HINT }),
  ];
  ask({ title: "Put a job", content, verb: "Put" }, async ({ body, tube, ...options }) => {
    const query = Object.entries(options).map(([key, text]) => [key, text.trim()]);
    const path = `${tubePath(tube.trim() || "default")}/jobs`;
    const { id, created } = await call("POST", path, Object.fromEntries(query), body);
    return created ? `Put job ${id}.` : `Nothing was put: job ${id} has that key.`;
  });
}

/** @param {string} name */
export function pause(name) {
  const content = [
    h("p.muted", {}, "Workers get no jobs from a paused tube. Puts and running jobs go on."),
    field("seconds", "For", { placeholder: "Until it is resumed", hint: TIME_HINT, wide: true }),
  ];
  ask({ title: `Pause ${name}?`, content, verb: "Pause" }, async ({ seconds }) => {
    await call("POST", `${tubePath(name)}/pause`, { seconds: seconds.trim() });
    return `Paused ${name}.`;
  });
}

/** @param {string} name */
export function resume(name) {
  perform(async () => {
    await call("POST", `${tubePath(name)}/resume`);
    return `Resumed ${name}.`;
  });
}

/** @param {string} leader */
export function stepDown(leader) {
  const content = [h("p.muted", {},
    "Another node takes the lead. Clients keep their connections and jobs, and notice a pause.")];
  ask({ title: `Move the lead away from ${leader}?`, content, verb: "Step down" }, async () => {
    await call("POST", "cluster/step-down");
    return "The leader has stepped down.";
  });
}
