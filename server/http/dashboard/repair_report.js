// Says what a repair of many jobs did, and which of them it left, and why.

import { refusalInWords } from "./complaints.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";
import { jobAnchor } from "./parts.js";

/** @param {Sweep} sweep */
function keyConflicts({ key_taken: taken = 0, jobs = [] }) {
  return taken === 0 ? [] : [
    h("p", {}, `${counted(taken, "job")} stayed, because another job has the same key:`),
    h("ul", {},
      ...jobs.map((job) => h("li", {}, jobAnchor(job), " ", h("code", {}, job.key))),
      taken > jobs.length && h("li", {}, `and ${number(taken - jobs.length)} more`)),
  ];
}

/**
 * @param {import("./repairs.js").Repair} repair
 * @param {import("./repairs.js").Values} values
 * @param {Sweep} sweep
 * @param {number} asked how many jobs the question was about
 * @param {string} interruption why the rest was not done, if the dashboard knows
 * @returns {Report}
 */
export function reportOf(repair, values, sweep, asked, interruption = "") {
  const { count, stopped, no_body: noBody = 0, key_taken: taken = 0 } = sweep;
  const cut = interruption || (stopped ? `It stopped early: ${refusalInWords(stopped)}.` : "");
  const passed = cut ? 0 : asked - count - noBody - taken;
  const text = repair.done(counted(count, "job"), values) + (passed <= 0 ? ""
    : ` ${counted(passed, "other")} had moved on${repair.spared ? ` or ${repair.spared}` : ""}.`);
  const details = [
    cut && h("p", {}, cut),
    noBody > 0 && h("p", {}, `The history has no body for ${counted(noBody, "job")}.`),
    ...keyConflicts(sweep),
  ].filter(Boolean);
  return details.length > 0 ? { text, details } : text;
}
