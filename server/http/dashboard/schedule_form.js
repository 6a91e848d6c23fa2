// The form that adds a schedule, or changes one.

import { find, read, readBytes, schedulePath, send } from "./api.js";
import { textOf } from "./bytes.js";
import { badField } from "./complaints.js";
import { ask, prepare } from "./dialogs.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { timeAsTyped } from "./format.js";
import { optionFields, tubeField } from "./put_job.js";
import { trimmed } from "./repairs.js";

/** @typedef {{schedule: Schedule, body: Uint8Array}} Loaded */

/**
 * With units for the times, which the server gives in seconds.
 * @param {Schedule} schedule
 */
export function optionsAsTyped({ options }) {
  return Object.fromEntries(Object.entries(options).map(([name, text]) =>
    [name, ["delay", "ttr", "ttl"].includes(name) && text !== "0" ? timeAsTyped(+text) : text]));
}

/** @param {Schedule | null} schedule */
function timeFields(schedule) {
  const { cron, tz, every_ms: every, missed, overlap } = schedule ||
    { cron: "", tz: "", every_ms: null, missed: "once", overlap: true };
  return [
    field("cron", "Cron expression", { value: cron || "", placeholder: "30 2 * * mon-fri",
      hint: "Minute, hour, day of month, month and day of week; or such as @daily" }),
    field("tz", "Time zone", { value: tz === "UTC" ? "" : tz || "", placeholder: "UTC",
      hint: "Of the expression, such as Europe/Paris" }),
    field("every", "Or every",
      { value: every ? timeAsTyped(every / 1000) : "", hint: "Such as 30s, 5m or 2h" }),
    field("missed", "Times missed while down",
      { value: missed, choices: [["once", "Give one job"], ["skip", "Give none"]] }),
    field("overlap", "If its last job is unfinished",
      { value: `${overlap}`, choices: [["true", "Put another"], ["false", "Skip the time"]] }),
  ];
}

/** @param {Schedule["options"]} options */
function retryFields(options) {
  return [["max_attempts", "Attempts"], ["backoff", "Backoff"], ["jitter", "Jitter"]].map(
    ([name, label]) => field(name, label, { value: options[name], placeholder: "The tube's" }));
}

/**
 * @param {string} title
 * @param {Child[]} fields
 */
function fieldset(title, ...fields) {
  return h("fieldset", {}, h("legend", {}, title), ...fields);
}

/** @param {Loaded | null} loaded null for a new schedule */
function askForSchedule(loaded) {
  const schedule = loaded && loaded.schedule;
  const options = schedule ? optionsAsTyped(schedule) : {};
  const text = loaded ? textOf(loaded.body, false) : "";
  // A text area would turn CR LF into LF.
  const isEditable = text !== null && !text.includes("\r");
  const content = [
    schedule && schedule.from === "config" && h("p.callout.warning", {},
      "This schedule is from the config file. Change it there, or the file will undo this."),
    !schedule && field("schedule", "Name", { required: true }),
    tubeField(schedule ? schedule.tube : ""),
    isEditable ? field("body", "Body", { rows: 3, value: text })
      : h("p.muted", {}, "Its body is binary or has CR line ends, and stays as it is."),
    fieldset("When", ...timeFields(schedule)),
    fieldset("Its jobs", ...optionFields(options), ...retryFields(options)),
  ];
  const title = schedule ? `Edit the schedule ${schedule.name}` : "Add a schedule";
  const verb = schedule ? "Save" : "Add";
  ask({ title, content, verb, large: true }, async (values, { signal }) => {
    const { body, ...rest } = values;
    const { schedule: typed, ...query } = trimmed(rest);
    const name = schedule ? schedule.name : typed;
    if (Boolean(query.cron) === Boolean(query.every)) {
      throw badField("cron", "either this or a time in “Or every”");
    }
    // The request would replace a schedule of that name without a word.
    if (!schedule && await find(schedulePath(name), {}, signal)) {
      throw badField("schedule", "a name that no schedule has");
    }
    // A lane may begin or end with a space.
    const lane = values.lane === options.lane ? options.lane : query.lane;
    const { change } = await send("PUT", schedulePath(name), { ...query, lane },
      loaded && !isEditable ? new Blob([loaded.body]) : body);
    return change === "unchanged" ? "Nothing was changed."
      : `${change === "added" ? "Added" : "Saved"} ${name}.`;
  });
}

export function addSchedule() {
  askForSchedule(null);
}

/** @param {string} name */
export function editSchedule(name) {
  prepare("Loading the schedule…", async (signal) => ({
    schedule: await read(schedulePath(name), {}, signal),
    body: await readBytes(`${schedulePath(name)}/body`, {}, signal),
  }), askForSchedule);
}
