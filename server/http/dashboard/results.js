// The card with the jobs that a search has found.

import { nullIfMissing, scan, tubePath } from "./api.js";
import { h, render } from "./dom.js";
import { counted, number } from "./format.js";
import { PAGE_SIZE, jobList } from "./job_list.js";
import { cursorOf } from "./pager.js";
import { empty } from "./parts.js";
import { Scanner } from "./scanner.js";

/** @typedef {Pick<Count, "count" | "finished" | "too_large">} Total */
/** @typedef {{page: JobPage, total: Total | null, query: URLSearchParams}} Found */

/** @type {Record<Scope["state"], string>} */
const TITLES = {
  live: "In the tubes",
  finished: "In the history",
  failures: "Failed jobs",
  buried: "Failed jobs that are in their tubes",
  ready: "Ready jobs",
  delayed: "Delayed jobs",
  reserved: "Reserved jobs",
};

/**
 * @param {Scope["state"]} state
 * @param {Total | null} total
 */
function captionOf(state, total) {
  if (!total) {
    return "";
  }
  const { count, finished } = total;
  if (state === "failures" && finished > 0 && finished < count) {
    return `${counted(count, "job")}, ${number(finished)} of them in the history`;
  }
  return counted(count, "job") + (finished === count && count > 1 ? ", newest first" : "");
}

/** @param {number} count */
export function tooLargeNote(count) {
  return count > 0 && h("footer.bar.muted", { "data-key": "too-large" },
    `${counted(count, "job")} had too large a body to be read as JSON, and may be missing here.`);
}

/**
 * @param {(error: unknown) => boolean} complain
 * @param {string} parameter of the address, for the list's cursors
 */
export function results(complain, parameter = "after") {
  const element = h("section.card", { hidden: true });
  const drawList = jobList(draw, parameter);
  /** @type {Scanner<Found>} */
  const scanner = new Scanner(draw, complain);
  /** @type {{server: Server, scope: Scope} | null} */
  let shown = null;
  /** @type {{key: string, total: Total} | null} Turning a page does not count the jobs again. */
  let lastCount = null;

  function draw() {
    element.hidden = !shown;
    if (!shown) {
      return;
    }
    const { server, scope } = shown;
    const header = h("header.bar", {}, h("h2", {}, TITLES[scope.state]), scanner.status());
    if (!scanner.result) {
      render(element, header);
      return;
    }
    const { page, total, query } = scanner.result;
    render(element, header,
      ...drawList({ server, query }, scope, page, {
        caption: captionOf(scope.state, total),
        ifEmpty: empty(query.has(parameter) ? "No more jobs" : "No job matches"),
        someWait: !total || total.count > total.finished,
      }),
      tooLargeNote((total || page).too_large));
  }

  /**
   * The first jobs are shown while the rest are still being counted.
   * @param {Scope} scope
   * @param {Poll} poll
   * @returns {import("./scanner.js").Search<Found>}
   */
  function searchFor(scope, { query, revision }) {
    const [path, terms] = [tubePath(scope.tube), { state: scope.state, ...scope.filter }];
    const after = cursorOf(query, parameter);
    const key = JSON.stringify([scope, revision]);
    return async (signal, publish) => {
      /** @type {JobPage} */
      const page = await scan(`${path}/jobs`, { ...terms, after, limit: PAGE_SIZE }, signal)
        .catch(nullIfMissing) || { jobs: [], next: null, too_large: 0 };
      if (!after && !page.next) {
        const finished = page.jobs.filter((job) => job.state === "finished").length;
        publish({ page, query, total: { ...page, count: page.jobs.length, finished } });
        return;
      }
      if (!after || !lastCount || lastCount.key !== key) {
        publish({ page, query, total: null });
        lastCount = { key, total: await scan(`${path}/count`, terms, signal) };
      }
      publish({ page, query, total: lastCount.total });
    };
  }

  return {
    element,
    /**
     * @param {Poll} poll
     * @param {Scope | null} scope null hides the card
     */
    show(poll, scope) {
      shown = scope && { server: poll.server, scope };
      if (scope) {
        scanner.want([scope, poll.server.instance],
          [poll.revision, poll.query.getAll(parameter)], searchFor(scope, poll));
      } else {
        scanner.close();
      }
      draw();
    },
    again: () => scanner.run(),
    close: () => scanner.close(),
  };
}
