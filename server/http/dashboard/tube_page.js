// A tube's page: whether its jobs flow, its charts, its jobs by state, and its settings.

import { link, linkIfAllowed, linkWith } from "./address.js";
import { find, send, tubePath } from "./api.js";
import { cache } from "./cache.js";
import { trendCharts } from "./charts.js";
import { ask, perform } from "./dialogs.js";
import { h, render, slot } from "./dom.js";
import { TIME_HINT, field } from "./fields.js";
import {
  STATES, capitalized, counted, duration, failedJobs, number, size, stateWord,
} from "./format.js";
import { historyMs } from "./history_notice.js";
import { PAGE_SIZE, jobList } from "./job_list.js";
import { keptKeys } from "./kept_keys.js";
import { fetchLanesCard } from "./lanes.js";
import { cursorOf } from "./pager.js";
import { badge, empty, figures, heading, tabs } from "./parts.js";
import { putJob } from "./put_job.js";
import { may } from "./rights.js";
import { settingsCard } from "./settings_card.js";
import { fetchSettings } from "./settings_form.js";
import { tubeBadges, tubeCallouts } from "./tube_health.js";

/** Listing the failed jobs goes through the history, so an unchanged list is kept this long. */
const FAILURES_KEPT_MS = 10000;

/** @type {Record<State, string>} */
const MEANINGS = {
  ready: "Ready jobs wait for a worker.",
  reserved: "Reserved jobs are being worked on.",
  delayed: "Delayed jobs wait for their time, their next attempt or a group.",
  buried: "Failed jobs wait for you.",
};

/**
 * @param {Tube} tube
 * @param {State} state
 */
function countOf(tube, state) {
  return state === "buried" ? failedJobs(tube) : tube.jobs[state];
}

/** @param {string} name */
function pause(name) {
  const content = [
    h("p.muted", {}, "Workers get no jobs from a paused tube. Puts and running jobs go on."),
    field("seconds", "Pause for",
      { placeholder: "Until it is resumed", hint: TIME_HINT, wide: true }),
  ];
  ask({ title: `Pause ${name}?`, content, verb: "Pause" }, async ({ seconds }) => {
    await send("POST", `${tubePath(name)}/pause`, { seconds: seconds.trim() });
    return `Paused ${name}.`;
  });
}

/** @param {string} name */
function resume(name) {
  perform(`Resume ${name}`, async () => {
    await send("POST", `${tubePath(name)}/resume`);
    return `Resumed ${name}.`;
  });
}

/**
 * @param {string} name
 * @param {Tube | null} tube
 */
function top(name, tube) {
  const isPaused = tube && tube.pause_left_ms !== null;
  return heading([], [h("h1", {}, name), ...(tube ? tubeBadges(tube) : [])], [
    tube && h("button.change", { onclick: () => (isPaused ? resume : pause)(name) },
      isPaused ? "Resume" : "Pause"),
    may("put") &&
      h("button.primary", { onclick: () => putJob(name), "data-key": "put" }, "Put a job"),
  ]);
}

/** @param {Tube} tube */
function tubeFigures({ workers, next_job_wait_ms: wait, bytes, totals, settings }) {
  const { expired, duplicates } = totals;
  return figures([
    { label: "Workers", value: number(workers), href: linkIfAllowed("workers") },
    { label: "Wait", value: wait === null ? "–" : duration(wait) },
    { label: "Bodies", value: size(bytes) },
    { label: "Puts", value: number(totals.puts) },
    { label: "Deletes", value: number(totals.deletes) },
    { label: "Failures", value: number(totals.failures) },
    ...(expired || settings.ttl ? [{ label: "Expired", value: number(expired) }] : []),
    ...(duplicates || settings.key_by ? [{ label: "Duplicates", value: number(duplicates) }] : []),
  ]);
}

/**
 * Stands in for the list of jobs, for a reader who may not see that.
 * @param {Tube} tube
 */
function stateFigures(tube) {
  return figures(STATES.map((state) =>
    ({ label: capitalized(stateWord(state)), value: number(countOf(tube, state)) })));
}

/**
 * @param {Tube} tube
 * @param {State} current
 */
function stateTabs(tube, current) {
  const elsewhere = (/** @type {string} */ page, /** @type {string} */ title) =>
    h("a", { href: link(page, { tube: tube.name }) }, title);
  return h("header.tabbed", {},
    tabs("Jobs by state", STATES.map((state) => ({
      title: capitalized(stateWord(state)),
      href: linkWith({ state: stateWord(state), after: null }),
      current: state === current,
      count: badge(number(countOf(tube, state)), countOf(tube, state) > 0 ? state : ""),
    }))),
    h("div.actions.links", {}, elsewhere("failed", "Failures by error"),
      elsewhere("search", "Search this tube"), elsewhere("history", "Finished jobs")));
}

/**
 * @param {Tube} tube
 * @param {State} state
 */
function captionOf(tube, state) {
  const jobs = counted(countOf(tube, state), "job");
  if (state !== "buried") {
    return `${jobs}, by id`;
  }
  if (tube.history_failures === 0) {
    return `${jobs}, oldest failure first`;
  }
  const share = tube.jobs.buried === 0 ? "all" : `${number(tube.history_failures)} of them`;
  return `${jobs}, ${share} in the history`;
}

/**
 * @param {string} name
 * @returns {Page}
 */
export function tubePage(name) {
  const [above, list, below] = [slot(), slot(), slot()];
  const charts = trendCharts(tubePath(name));
  const fetchKeysCard = keptKeys(name);
  const cachedFailures = cache(FAILURES_KEPT_MS);
  let redraw = () => {};
  const drawList = jobList(() => redraw());
  /** @type {State | null} */
  let usualState = null;

  /**
   * @param {Poll} poll
   * @param {Tube} tube
   * @returns {Promise<() => HTMLElement>} builds the card, anew after each tick
   */
  async function fetchJobs(poll, tube) {
    const { server, query, signal, revision } = poll;
    // Chosen once, so that the tab does not change under the reader as jobs move.
    usualState = usualState || STATES.find((each) => countOf(tube, each) > 0) || "ready";
    const asked = (query.get("state") || "").toLowerCase();
    const state = STATES.find((each) => [each, stateWord(each)].includes(asked)) || usualState;
    /** @type {Scope} */
    const scope = { tube: name, state: state === "buried" ? "failures" : state, filter: {} };
    const after = cursorOf(query);
    const load = () =>
      find(`${tubePath(name)}/jobs`, { state: scope.state, after, limit: PAGE_SIZE }, signal);
    /** @type {JobPage} */
    const page = await (state !== "buried" ? load() : cachedFailures(
      [revision, after, tube.jobs.buried, tube.history_failures, tube.totals.failures], load)) ||
      { jobs: [], next: null, too_large: 0 };
    const ifEmpty = () => empty(`No ${after ? "more " : ""}${stateWord(state)} jobs`,
      h("p", {}, MEANINGS[state]),
      state === "buried" && historyMs(server, tube) === 0 && h("p", {},
        "Jobs that are deleted when they fail show only with “History” set below."));
    return () => h("section.card", { "data-key": "jobs" }, stateTabs(tube, state),
      ...drawList(poll, scope, page, {
        caption: captionOf(tube, state), ifEmpty: ifEmpty(), someWait: tube.jobs[state] > 0 }));
  }

  /**
   * The cards are drawn together, so that none moves under the pointer as another arrives.
   * @param {Poll} poll
   * @param {Tube} tube
   */
  async function updateCards(poll, tube) {
    const [jobsCard, lanesCard, keysCard, report] = await Promise.all([
      may("inspect") ? fetchJobs(poll, tube) : null,
      fetchLanesCard(tube, poll.signal),
      fetchKeysCard(poll, Boolean(tube.settings.key_ttl) || tube.totals.duplicates > 0),
      fetchSettings(name, poll.signal),
    ]);
    redraw = () => render(list, jobsCard && jobsCard());
    redraw();
    render(below, lanesCard, keysCard, settingsCard(name, report, poll.server));
  }

  /** @type {Page["update"]} */
  async function update(poll) {
    /** @type {Tube | null} */
    const tube = await find(tubePath(name), {}, poll.signal);
    if (tube) {
      render(above, top(name, tube), ...tubeCallouts(tube),
        !may("inspect") && stateFigures(tube), tubeFigures(tube));
      await Promise.all([updateCards(poll, tube), charts.update(poll)]);
      return;
    }
    const report = await fetchSettings(name, poll.signal);
    const keysCard = await fetchKeysCard(poll, Boolean(report.in_effect.key_ttl));
    charts.element.hidden = true;
    render(above, top(name, null));
    render(list,
      h("section.card", { "data-key": "unused" }, empty("This tube is not in use",
        h("p", {}, "A tube exists while it has jobs, clients or settings of its own."),
        poll.server.history_ms !== null && may("inspect") &&
          h("a", { href: link("history", { tube: name }) }, "Finished jobs"))));
    render(below, keysCard, settingsCard(name, report, poll.server));
  }

  const element = h("div.stack", {}, above, charts.element, list, below);
  return { title: name, element, update, close: charts.close };
}
