// A job's error text as a person should read it.

import { CAUSES, causeInWords } from "./format.js";

/* eslint-disable no-control-regex */
/** Colours, titles and links for a terminal. A preview may end in the middle of one. */
const ESCAPES = /\x1b(?:\[[0-?#]*[ -/]*(?:[@-~]|$)|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

/** @param {string} text */
export function withoutEscapes(text) {
  return text.replace(ESCAPES, "").replace(/\r\n?/g, "\n").replace(CONTROLS, "");
}

/** @param {string} text */
export function firstLine(text) {
  return withoutEscapes(text).trim().split("\n")[0];
}

/**
 * Splits off the namespace of a PHP exception, which would push its message out of sight.
 * @param {string} line
 */
export function splitNamespace(line) {
  const [namespace] = /^(?:[A-Z][\w#]*\\)*/.exec(line) || [""];
  return { namespace, rest: line.slice(namespace.length) };
}

/**
 * Why a job last failed, in one line. The text of an earlier attempt is not the reason.
 * @param {Failure} failure
 * @param {AnyJob} job
 */
export function lineOf({ cause, error_headline: headline, error_is_old: isOld }, job) {
  return (!isOld && firstLine(headline)) || causeInWords(cause, job);
}

/**
 * A key of a group by error, which is such as "(timeout)" for a failure that has no text.
 * @param {string} reason
 */
export function reasonInWords(reason) {
  const cause = Object.entries(CAUSES).find(([name]) => reason === `(${name})`);
  if (cause) {
    return `${cause[1]}, with no error text`;
  }
  return reason === "(none)" ? "Set aside without an attempt" : firstLine(reason);
}
