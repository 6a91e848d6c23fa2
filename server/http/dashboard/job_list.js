// A page of jobs with its ticks, and the buttons that repair the ticked ones or all.

import { h } from "./dom.js";
import { number } from "./format.js";
import { jobTable } from "./job_table.js";
import { pager, pagerFooter } from "./pager.js";
import { repairAll, repairsOfAll } from "./repair_all.js";
import { repairSelection } from "./repair_jobs.js";
import { REPAIRS, RERUN, RETRY, SET_PRIORITY, repairButton } from "./repairs.js";

export const PAGE_SIZE = 25;

/**
 * What a button for many jobs says.
 * @param {import("./repairs.js").Repair} repair
 * @param {string} which
 */
function titleOf(repair, which) {
  return repair === SET_PRIORITY ? repair.verb : repair.phrase(which);
}

/**
 * @param {Scope} scope
 * @param {boolean} someWait false if every job is known to be in the history
 * @param {Server} server
 */
function buttonsForAll(scope, someWait, server) {
  return repairsOfAll(scope.state)
    .filter((repair) => someWait || repair === RETRY || repair === RERUN)
    .map((repair) => {
      const onlyFailed = repair === RERUN ? !scope.filter.outcome
        : repair === RETRY && scope.state === "live";
      return repairButton(repair, titleOf(repair, onlyFailed ? "all failed" : "all"),
        () => repairAll(repair, scope, server));
    });
}

/**
 * @param {() => void} redraw
 * @param {string} parameter of the address, for the list's cursors
 */
export function jobList(redraw, parameter = "after") {
  /**
   * Each job as it was shown when it was ticked, whatever later refreshes and other pages bring.
   * @type {Map<number, AnyJob>}
   */
  const ticked = new Map();
  let tickedIn = "";

  /**
   * @param {string} label
   * @param {AnyJob[]} jobs
   */
  function checkbox(label, jobs) {
    const checked = jobs.every((job) => ticked.has(job.id));
    const onclick = () => {
      jobs.forEach((job) => (checked ? ticked.delete(job.id) : ticked.set(job.id, job)));
      redraw();
    };
    return h("label", {}, h("input", { type: "checkbox", "aria-label": label, checked, onclick }),
      jobs.length > 1 && h("span.narrow-only", {}, "Select this page"));
  }

  /** @param {Server} server */
  function buttonsForTicked(server) {
    // In bulk, a finished job is run again only once.
    const jobs = [...ticked.values()].filter((job) => job.state !== "finished" || !job.rerun_as);
    const untick = (/** @type {AnyJob} */ job) => ticked.delete(job.id);
    return REPAIRS.filter((repair) => jobs.some(repair.fits)).map((repair) =>
      repairButton(repair, titleOf(repair, "selected"),
        () => repairSelection(repair, jobs.filter(repair.fits), server, untick)));
  }

  /** @param {AnyJob[]} jobs */
  function tickCount(jobs) {
    const elsewhere = ticked.size - jobs.filter((job) => ticked.has(job.id)).length;
    const onclick = () => {
      ticked.clear();
      redraw();
    };
    return h("span.actions", { "data-key": "ticks" },
      h("b", {}, `${number(ticked.size)} selected`),
      elsewhere > 0 && h("span.muted", {}, `${number(elsewhere)} not on this page`),
      h("button.small.quiet", { onclick }, "Clear"));
  }

  /**
   * @param {Pick<Poll, "server" | "query">} poll
   * @param {Scope} scope
   * @param {JobPage} page
   * @param {{caption: Child, ifEmpty: Child, someWait: boolean}} about
   * @returns {Child[]} the content of a card
   */
  return function draw({ server, query }, scope, { jobs, next }, { caption, ifEmpty, someWait }) {
    const subject = JSON.stringify([server.instance, scope]);
    if (subject !== tickedIn) {
      tickedIn = subject;
      ticked.clear();
    }
    const hasRows = jobs.length > 0;
    return [
      (hasRows || ticked.size > 0 || query.has(parameter)) && h("div.bar", { "data-key": "tools" },
        ticked.size > 0 ? tickCount(jobs) : h("span.muted", {}, caption),
        h("div.actions.change.pushed", { "data-key": ticked.size > 0 ? "ticked" : "all" },
          ...(ticked.size > 0 ? buttonsForTicked(server) : buttonsForAll(scope, someWait, server))),
        pager(query, next, parameter)),
      hasRows ? jobTable(jobs, scope, server, checkbox) : ifEmpty,
      hasRows && pagerFooter(query, next, parameter),
    ];
  };
}
