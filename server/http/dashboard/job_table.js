// The table of jobs that a tube's page, a search and the history share.

import { tubeLink } from "./address.js";
import { h } from "./dom.js";
import { lineOf, splitNamespace, withoutEscapes } from "./error_text.js";
import { attempts, size } from "./format.js";
import { laneName } from "./lanes.js";
import { badge, groupAnchor, jobAnchor, stateBadge, when } from "./parts.js";
import { repairJob } from "./repair_jobs.js";
import { MOVE, REPAIRS, SET_PRIORITY, repairButton } from "./repairs.js";
import { table } from "./table.js";

/** @type {Record<Scope["state"], string>} */
const TIME_TITLES = {
  ready: "Put",
  reserved: "Times out",
  delayed: "Runs",
  buried: "Failed",
  failures: "Failed",
  finished: "Finished",
  live: "Put",
};

/**
 * The label, unless it is only the start of the body.
 * @param {AnyJob} job
 */
export function nameOf({ label, body_preview: preview }) {
  const letters = (/** @type {string} */ text) => text.replace(/[^a-z0-9]/gi, "");
  return label && !letters(preview).startsWith(letters(label)) ? withoutEscapes(label) : "";
}

/**
 * The group that it waits for just now, or "".
 * @param {AnyJob} job
 */
function waitsFor(job) {
  return (job.state === "delayed" && job.waiting && job.wait_for) || "";
}

/** @param {AnyJob} job */
function summary(job) {
  const { body_preview: preview, body_lost: isLost, bytes, failure } = job;
  const name = nameOf(job);
  const isText = preview !== "" && !/[\0\ufffd]/.test(preview);
  const lost = job.state === "finished" ? "Not kept" : "Lost";
  const standIn = isLost ? lost : bytes > 0 ? `Binary, ${size(bytes)}` : "Empty";
  const body = isText ? h("code", {}, withoutEscapes(preview)) : h("span.muted", {}, standIn);
  // A job that succeeded in the end has nothing to explain.
  const succeeded = job.state === "finished" && job.outcome === "done";
  const cause = failure && !succeeded && lineOf(failure, job);
  return [name ? h("b", { title: name }, name) : body,
    cause && h("span.cause", { title: cause, "data-key": "cause" }, splitNamespace(cause).rest)];
}

/**
 * @param {AnyJob} job
 * @param {Scope["state"]} listed
 */
function momentOf(job, listed) {
  if (job.state === "finished") {
    return job.finished_at;
  }
  const failedAt = job.state === "buried" && job.failure && job.failure.at;
  return (listed !== "live" && (job.due_at || failedAt)) || job.created_at;
}

/**
 * @param {AnyJob} job
 * @param {Scope["state"]} listed
 */
function stateCell(job, listed) {
  if (listed === "failures") {
    return [job.state === "finished" ? badge("In history", "") : badge("In tube", "buried")];
  }
  return [stateBadge(job), job.state === "finished" && job.rerun_as !== null &&
    h("span.muted", { "data-key": "rerun" }, " again as ", jobAnchor({ id: job.rerun_as }))];
}

/**
 * @param {AnyJob} job
 * @param {Server} server
 */
function buttons(job, server) {
  return h("div.actions", {}, ...REPAIRS
    .filter((repair) => repair.fits(job) && repair !== MOVE && repair !== SET_PRIORITY)
    .map((repair) => repairButton(repair, repair.verb, () => repairJob(repair, job, server),
      "small", repair.phrase(`job ${job.id}`))));
}

/**
 * @param {AnyJob[]} jobs
 * @param {Scope} scope
 * @param {Server} server
 * @param {((label: string, jobs: AnyJob[]) => HTMLElement) | null} checkbox null for no ticks
 */
export function jobTable(jobs, { tube, state }, server, checkbox) {
  const isMixed = state === "live" || state === "finished" ||
    jobs.some((job) => job.state === "finished");
  /** @type {(import("./table.js").Column & {cell: (job: AnyJob) => Child[]} | false)[]} */
  const possible = [
    checkbox !== null && {
      title: "Select",
      look: "tick.change",
      head: checkbox("Select this page's jobs", jobs),
      cell: (job) => [checkbox(`Select job ${job.id}`, [job])],
    },
    { title: "Job", look: "id", cell: (job) => [jobAnchor(job)] },
    { title: "Label or body", look: "summary", cell: summary },
    !tube && {
      title: "Tube",
      look: "clipped",
      cell: (job) => [h("a", { href: tubeLink(job.tube), title: job.tube }, job.tube)],
    },
    jobs.some((job) => job.lane) && {
      title: "Lane",
      look: "clipped",
      cell: (job) => [job.lane ? laneName(job.lane) : h("span.muted", {}, "–")],
    },
    jobs.some(waitsFor) && {
      title: "Waits for",
      look: "clipped",
      cell: (job) => [waitsFor(job) ? groupAnchor(waitsFor(job)) : h("span.muted", {}, "–")],
    },
    isMixed && {
      title: state === "finished" ? "Outcome" : "State", cell: (job) => stateCell(job, state) },
    state === "reserved" && { title: "Worker", cell: (job) => [job.worker] },
    state === "ready" && { title: "Priority", look: "number", cell: (job) => [`${job.pri}`] },
    { title: "Attempts", look: "number", cell: (job) => [attempts(job)] },
    {
      title: TIME_TITLES[state],
      look: "number",
      cell: (job) => [state === "delayed" && waitsFor(job) ? "After the group"
        : when(momentOf(job, state), server)],
    },
    { title: "Actions", look: "buttons.change", cell: (job) => [buttons(job, server)] },
  ];
  const columns = possible.flatMap((column) => column || []);
  return table(columns,
    jobs.map((job) => ({ key: job.id, cells: columns.map(({ cell }) => cell(job)) })));
}
