// The form that puts a job.

import { send, tubePath } from "./api.js";
import { ask } from "./dialogs.js";
import { TIME_HINT, field } from "./fields.js";
import { trimmed } from "./repairs.js";
import { covers, currentRule, tubesInWords } from "./rights.js";
import { fetchSettings } from "./settings_form.js";

/** @type {Record<string, {label: string} & import("./fields.js").Look>} */
const OPTIONS = {
  lane: { label: "Lane", placeholder: "By “Lanes by”, or none", hint: "Lanes take turns" },
  key: { label: "Key", placeholder: "By “Keys by”, if set", hint: "Stops a second put of it" },
  on_duplicate: {
    label: "If the key is taken",
    choices: [["", "As the tube says"], ["ignore", "Put nothing"], ["replace", "Replace that job"]],
  },
  pri: { label: "Priority", placeholder: "1024", hint: "The smallest goes first" },
  delay: { label: "Delay", placeholder: "0", hint: TIME_HINT },
  ttr: { label: "Time to run", placeholder: "60", hint: TIME_HINT },
  ttl: { label: "Time to live", placeholder: "The tube's", hint: "After its delay; 0 is no limit" },
  group: { label: "Group", placeholder: "None", hint: "Other jobs can wait for it" },
  wait_for: { label: "Wait for group", placeholder: "None", hint: "Until its jobs are done" },
};

/**
 * The fields for a job's options, which a schedule has too.
 * @param {Record<string, string>} values
 */
export function optionFields(values = {}) {
  return Object.entries(OPTIONS).map(([name, look]) =>
    field(name, look.label, { ...look, value: values[name] }));
}

/** @param {string} value */
export function tubeField(value) {
  const rule = currentRule();
  return field("tube", "Tube", {
    value,
    placeholder: covers("default") ? "default" : "",
    required: !covers("default"),
    hint: rule && !covers("*") ? `Your rule has ${tubesInWords(rule)}` : "",
  });
}

/**
 * @param {Put} put
 * @returns {Report}
 */
export function reportOfPut({ id, created, replaced }) {
  if (created || replaced) {
    return created ? `Put job ${id}.` : `Replaced job ${id}, which has that key.`;
  }
  return { text: `Nothing was put: job ${id} has that key.`, details: [] };
}

function randomKey() {
  const words = [...crypto.getRandomValues(new Uint32Array(2))];
  return `dashboard-${words.map((word) => word.toString(36)).join("")}`;
}

/**
 * @param {string} tube
 * @param {AbortSignal} signal
 */
async function takesKeysFromBodies(tube, signal) {
  return covers(tube) && Boolean((await fetchSettings(tube, signal)).in_effect.key_by);
}

/** @param {string} name the tube that the form starts with */
export function putJob(name) {
  const content = [field("body", "Body", { rows: 6 }), tubeField(name), ...optionFields()];
  // When an answer is lost, a person may press again, and a browser may resend without a word.
  // The same key for the same job makes both harmless for as long as that job is there.
  let own = { job: "", key: "" };
  ask({ title: "Put a job", content, verb: "Put" }, async (values, { signal }) => {
    const job = JSON.stringify(values);
    own = own.job === job ? own : { job, key: randomKey() };
    const { body, ...rest } = values;
    const { tube: typed, ...query } = trimmed(rest);
    const tube = typed || "default";
    // A random key would go before the one from the body, and let a duplicate in.
    const hasKey = Boolean(query.key) || await takesKeysFromBodies(tube, signal);
    /** @type {Put} */
    const put = await send("POST", `${tubePath(tube)}/jobs`,
      hasKey ? query : { ...query, key: own.key }, body);
    return hasKey ? reportOfPut(put) : `Put job ${put.id}.`;
  });
}
