// Why a request failed, in the dashboard's words and not the API's.

import { LostAnswer, Refusal, Unreachable } from "./api.js";
import { capitalized } from "./format.js";

/** @type {Record<string, string>} */
const BY_CODE = {
  unknown_mark: "The server has restarted since this was shown, so nothing was changed. " +
    "Close this, and look again.",
  wrong_state: "The job has moved on since it was shown. Close this, and look again.",
  internal_error: "The server has met a fault of its own. A change may have been made or not.",
  unauthorized: "The server no longer takes this tab's token. Close this, and sign in again.",
};

/** @type {Record<string, string>} */
const REFUSALS = {
  "max-jobs": "a tube has as many jobs as “Most jobs” allows",
  "max-bytes": "a tube's bodies would pass its “Most bytes”",
  "max-tubes": "the server has as many tubes as it allows",
  "max-memory": "the server's memory is full",
  "disk-full": "the server's disk is full",
  "out-of-memory": "the server's memory is full",
  "max-disk": "the server's --max-disk is reached",
  "cluster-max-bytes": "the cluster's --cluster-max-bytes is reached",
  draining: "the server is draining",
  restoring: "a restore is unfinished",
  tz: "the server cannot load its time zone",
};

/** @param {string} word the server's, for why it has refused a schedule's put or ended a repair */
export function refusalInWords(word) {
  return REFUSALS[word] || word;
}

/** @param {unknown} error */
export function sentenceOf(error) {
  if (error instanceof LostAnswer) {
    return "No answer came, so the change may have been made or not. Look before you repeat it.";
  }
  if (error instanceof Unreachable) {
    return "The server did not answer.";
  }
  if (error instanceof Refusal && error.parameter && error.expected) {
    const name = capitalized(error.parameter.replace(/_/g, " "));
    return `${name}: expected ${error.expected}.`;
  }
  if (error instanceof Refusal && error.code === "forbidden") {
    return `Not allowed: ${error.message}.`;
  }
  if (error instanceof Refusal && error.code in BY_CODE) {
    return BY_CODE[error.code];
  }
  const message = (error instanceof Error ? error.message : String(error))
    .replace("has its max_jobs", "has as many jobs as “Most jobs” allows")
    .replace("its max_bytes", "its “Most bytes”").replace(/\.$/, "");
  return `${capitalized(message)}.`;
}

/**
 * A fault in a field that the dashboard finds by itself, in the shape of the server's.
 * @param {string} parameter
 * @param {string} expected
 */
export function badField(parameter, expected) {
  return new Refusal({ code: "bad_request", message: "", parameter, expected });
}
