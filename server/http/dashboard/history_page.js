// The jobs that have finished, newest first.

import { h, render, slot } from "./dom.js";
import { FILTERS, filterOf, tubeOf } from "./filter.js";
import { filterForm } from "./filter_form.js";
import { counted, duration, size } from "./format.js";
import { fetchHistoryNotice } from "./history_notice.js";
import { heading } from "./parts.js";
import { results } from "./results.js";

/** @param {Server} server */
function usage({ history_ms: ms, history_jobs: jobs, history_bytes, max_history_bytes }) {
  return ms !== null && h("span.muted", {},
    `${counted(jobs || 0, "job")} in ${size(history_bytes || 0)} of ` +
    `${size(max_history_bytes || 0)}${ms > 0 ? `, kept for ${duration(ms)}` : ""}`);
}

/** @returns {Page} */
export function historyPage() {
  const form = filterForm(
    { main: { outcome: FILTERS.outcome }, verb: "Filter", again: () => found.again() });
  const found = results(form.complain);
  const [top, notice] = [slot(), slot()];

  /** @type {Page["update"]} */
  async function update(poll) {
    const { server, query } = poll;
    const tube = tubeOf(query);
    const isInUse = server.history_ms !== null || tube !== "";
    render(top, heading([], [h("h1", {}, "History"), usage(server)], []));
    form.element.hidden = !isInUse;
    form.fill(query);
    found.show(poll, isInUse ? { tube, state: "finished", filter: filterOf(query, true) } : null);
    render(notice,
      await fetchHistoryNotice(poll, tube, "A job leaves no trace once it has finished."));
  }

  const element = h("div.stack", {}, top, notice, form.element, found.element);
  return { title: "History", element, update, close: found.close };
}
