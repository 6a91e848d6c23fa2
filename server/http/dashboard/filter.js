// The filters of a search, which have the same names in the address as in the API.

import { reasonInWords } from "./error_text.js";
import { CAUSES, OUTCOMES } from "./format.js";

/** @type {Record<string, {label: string} & import("./fields.js").Look>} */
export const FILTERS = {
  contains: { label: "Body contains", placeholder: "ada@example.com" },
  error: { label: "Error contains", placeholder: "timed out" },
  label: { label: "Label is", placeholder: "App\\Jobs\\Mail" },
  where: { label: "JSON field is", placeholder: "/customer/id=42" },
  reason: { label: "Reason" },
  cause: {
    label: "Last failure",
    choices: [["", "Any"], ...Object.entries(CAUSES), ["none", "It has not failed"]],
  },
  older_than: { label: "Older than", placeholder: "2h" },
  outcome: {
    label: "Outcome",
    choices: [["", "Any"], ...Object.entries(OUTCOMES).map(([name, { word }]) =>
      /** @type {[string, string]} */ ([name, word]))],
  },
};

/**
 * @param {URLSearchParams} query
 * @param {boolean} finished whether the search is of finished jobs, which alone have an outcome
 * @returns {Query}
 */
export function filterOf(query, finished) {
  return Object.fromEntries(Object.keys(FILTERS)
    .filter((name) => query.get(name) && (finished || name !== "outcome"))
    .map((name) => [name, name === "where" ? query.getAll(name) : query.get(name)]));
}

/**
 * Empty for all tubes.
 * @param {URLSearchParams} query
 */
export function tubeOf(query) {
  return (query.get("tube") || "").replace(/^\*$/, "");
}

/**
 * @param {Query} filter
 * @returns {[string, string][]}
 */
export function describeFilter(filter) {
  return Object.entries(filter).map(([name, value]) => {
    const { label, choices = [] } = FILTERS[name];
    const text = [value].flat().join(" and ");
    const choice = choices.find(([each]) => each === text);
    return [label, choice ? choice[1] : name === "reason" ? reasonInWords(text) : text];
  });
}
