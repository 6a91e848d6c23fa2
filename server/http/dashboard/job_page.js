// A job's page: why it failed, its attempts, its body, and what happens to it next. When the job
// finishes, the page follows it into the history.

import { linkIfAllowed, tubeLink } from "./address.js";
import { find, isRefusal, jobPath, readBytes } from "./api.js";
import { viewOf } from "./bytes.js";
import { cache } from "./cache.js";
import { h, render } from "./dom.js";
import { stateWord } from "./format.js";
import { historyNotice } from "./history_notice.js";
import { attemptsCard, bodyCard, factsCard, failureCards } from "./job_cards.js";
import { nameOf } from "./job_table.js";
import { anchor, badge, empty, heading, stateBadge } from "./parts.js";
import { repairJob } from "./repair_jobs.js";
import { REPAIRS, repairButton } from "./repairs.js";
import { covers } from "./rights.js";

const MAX_SHOWN_BYTES = 262144;
/** An edit from elsewhere may change nothing but the body's end, so no text is kept for good. */
const TEXTS_KEPT_MS = 10000;

/**
 * @param {AnyJob} job
 * @param {Server} server
 */
function top(job, server) {
  const isFinished = job.state === "finished";
  const list = tubeLink(job.tube, { state: isFinished ? null : stateWord(job.state) });
  const name = nameOf(job);
  // A deleted job may have no page to stay on.
  const leave = () => location.replace(list);
  return heading(
    [h("a", { href: list }, job.tube), name && " / ",
      name && anchor(linkIfAllowed("search", { label: job.label }), name)],
    [h("h1", {}, `Job ${job.id}`), stateBadge(job), isFinished && badge("In history", "")],
    REPAIRS.filter((repair) => repair.fits(job)).map((repair) => repairButton(repair, repair.verb,
      () => repairJob(repair, job, server, repair.danger ? leave : undefined))));
}

/**
 * @param {string} id
 * @param {Server} server
 */
function missing(id, server) {
  const why = server.history_ms === null ? "It has finished, or has never been put."
    : "It is in no tube, and not in the history.";
  return [
    heading([], [h("h1", {}, `Job ${id}`)], []),
    historyNotice(server, null, "A job leaves no trace once it has finished."),
    h("section.card", {}, empty("There is no such job", h("p", {}, why,
      !covers("*") && " Or it is in a tube that your access rule does not have."))),
  ];
}

/**
 * @param {AnyJob} job
 * @param {AbortSignal} signal
 */
async function fetchTexts(job, signal) {
  const [start, error] = await Promise.all([
    job.body_lost ? null : readBytes(`${jobPath(job)}/body`, { limit: MAX_SHOWN_BYTES }, signal),
    job.error_bytes > 0 ? readBytes(`${jobPath(job)}/error`, {}, signal) : new Uint8Array(),
  ]);
  return {
    body: start && viewOf(start, start.length < job.bytes),
    error: new TextDecoder().decode(error),
  };
}

/**
 * @param {string} id
 * @param {string[]} places "jobs" and "history", the likelier one first
 * @returns {Page}
 */
export function jobPage(id, places) {
  const element = h("div.stack");
  const cached = cache(TEXTS_KEPT_MS);
  let order = places;

  /**
   * @param {Poll} poll
   * @returns {Promise<AnyJob | null>}
   */
  async function fetchJob({ server, signal }) {
    for (const place of order.filter((each) => each === "jobs" || server.history_ms !== null)) {
      const job = await find(`${place}/${id}`, {}, signal);
      if (job) {
        order = [place, ...places.filter((each) => each !== place)];
        return job;
      }
    }
    return null;
  }

  /** @type {Page["update"]} */
  async function update(poll) {
    const { server, signal, revision } = poll;
    const job = await fetchJob(poll);
    if (!job) {
      render(element, ...missing(id, server));
      return;
    }
    // After a restart without a binlog, the id may belong to another job.
    const key =
      [revision, job.bytes, job.body_preview, job.body_lost, job.error_bytes, job.failure];
    const texts = await cached(key, () => fetchTexts(job, signal)).catch((error) =>
      (isRefusal(error, "not_found", "body_lost") ? null : Promise.reject(error)));
    // Without them the job has moved on just now, and the next poll shows where to.
    if (texts) {
      render(element, top(job, server), h("div.split", {},
        h("div.stack", {}, ...failureCards(job, texts.error, server), attemptsCard(job, server),
          bodyCard(job, texts.body)),
        factsCard(job, server)));
    }
  }

  return { title: `Job ${id}`, element, update };
}
