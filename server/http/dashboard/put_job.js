// The form that puts a job.

import { send, tubePath } from "./api.js";
import { ask } from "./dialogs.js";
import { TIME_HINT, field } from "./fields.js";
import { covers, currentRule, tubesInWords } from "./rights.js";

function randomKey() {
  const words = [...crypto.getRandomValues(new Uint32Array(2))];
  return `dashboard-${words.map((word) => word.toString(36)).join("")}`;
}

/** @param {string} name the tube that the form starts with */
export function putJob(name) {
  const rule = currentRule();
  const content = [
    field("body", "Body", { rows: 6 }),
    field("tube", "Tube", {
      value: name,
      placeholder: covers("default") ? "default" : "",
      required: !covers("default"),
      hint: rule && !covers("*") ? `Your rule has ${tubesInWords(rule)}` : "",
    }),
    field("lane", "Lane", { placeholder: "By “Lanes by”, or none", hint: "Lanes take turns" }),
    field("key", "Key", { placeholder: "A random one", hint: "Keeps it from being put twice" }),
    field("pri", "Priority", { placeholder: "1024", hint: "The smallest goes first" }),
    field("delay", "Delay", { placeholder: "0", hint: TIME_HINT }),
    field("ttr", "Time to run", { placeholder: "60", hint: TIME_HINT }),
  ];
  // When an answer is lost, a person may press again, and a browser may resend without a word.
  // The same key for the same job makes both harmless for as long as that job is there.
  let own = { job: "", key: "" };
  ask({ title: "Put a job", content, verb: "Put" }, async (values) => {
    const job = JSON.stringify(values);
    own = own.job === job ? own : { job, key: randomKey() };
    const { body, tube, ...options } = values;
    const query = Object.fromEntries(Object.entries(options).map(([key, text]) =>
      [key, text.trim()]));
    const { id, created } = await send("POST", `${tubePath(tube.trim() || "default")}/jobs`,
      { ...query, key: query.key || own.key }, body);
    return created || !query.key ? `Put job ${id}.`
      : { text: `Nothing was put: job ${id} has that key.`, details: [] };
  });
}
