// The form that replaces a job's body.

import { readBytes, send } from "./api.js";
import { isJson, textOf } from "./bytes.js";
import { badField } from "./complaints.js";
import { ask, prepare } from "./dialogs.js";
import { h } from "./dom.js";
import { controlsOf, field } from "./fields.js";

/** A text area with more than this is too slow to type in. */
const MAX_EDITED_BYTES = 262144;

/**
 * Null if a text area would not give the same bytes back. It turns CR LF into LF, for one.
 * @param {Job} job
 * @param {AbortSignal} signal
 */
async function editableText(job, signal) {
  if (job.body_lost) {
    return "";
  }
  const bytes = await readBytes(`jobs/${job.id}/body`, { limit: MAX_EDITED_BYTES + 1 }, signal);
  const text = bytes.length > MAX_EDITED_BYTES ? null : textOf(bytes, false);
  return text === null || text.includes("\r") ? null : text;
}

/**
 * @param {Job} job
 * @param {string | null} text
 */
function askForBody({ id, state, mark, body_lost: isLost }, text) {
  const upload = field("file", text === null ? "File" : "Or take it from a file",
    { type: "file", wide: true, required: text === null });
  const content = [
    text === null
      ? h("p.muted", {}, "This body is binary, is large or has CR line ends, so it cannot be " +
        "edited here. Download it, change it, and choose the file.")
      : field("body", "Body", { rows: 14, value: text, hint: "The job keeps its id and state" }),
    upload,
  ];
  /** @type {string | null} */
  let warnedOf = null;
  const title = `Edit the body of job ${id}`;
  ask({ title, content, verb: "Save", large: true }, async ({ body }) => {
    const { files } = /** @type {HTMLInputElement} */ (controlsOf(upload)[0]);
    const file = files && files[0];
    if (!file && body === text && !isLost) {
      return "Nothing was changed.";
    }
    if (!file && text && isJson(text) && !isJson(body) && warnedOf !== body) {
      warnedOf = body;
      throw badField("body", "JSON, as it was before. Save again to store it as it is");
    }
    await send("PUT", `jobs/${id}/body`, { state, mark }, file || body);
    return `Saved the body of job ${id}.`;
  });
}

/** @param {Job} job */
export function editBody(job) {
  prepare("Loading the body…", (signal) => editableText(job, signal),
    (text) => askForBody(job, text));
}
