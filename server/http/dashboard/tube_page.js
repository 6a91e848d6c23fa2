// A tube's page: its jobs by state, and its settings.

import { find, tubePath } from "./api.js";
import {
  actOnAll, actOnJob, actOnSelection, actionButton, actionsFor, editSettings, pause, putJob, resume,
} from "./changes.js";
import { h, render } from "./dom.js";
import {
  CAUSES, STATES, attempts, capitalized, counted, duration, number, plainState, size,
} from "./format.js";
import {
  badge, empty, facts, figures, heading, pager, tubeBadges, tubeLink, when,
} from "./parts.js";
import { SETTINGS } from "./settings.js";

const PAGE_SIZE = 25;

/** @type {Record<State, {meaning: string, order: string, time: string}>} */
const ABOUT = {
  ready: { meaning: "Ready jobs wait for a worker.", order: "by id", time: "Put" },
  reserved: { meaning: "Reserved jobs are being worked on.", order: "by id", time: "Times out" },
  delayed: {
    meaning: "Delayed jobs wait for their time or their next attempt.",
    order: "by id",
    time: "Runs",
  },
  buried: {
    meaning: "Buried jobs have failed, and wait for you.",
    order: "oldest failure first",
    time: "Failed",
  },
};

/**
 * @param {Tube} tube
 * @param {State} current
 */
function tabs(tube, current) {
  return h("nav.tabs", { "aria-label": "Jobs by state" }, ...STATES.map((state) =>
    h("a", { href: tubeLink(tube.name, { state }), "aria-current": state === current && "page" },
      capitalized(state), badge(number(tube.jobs[state]), tube.jobs[state] > 0 ? state : ""))));
}

/**
 * @param {import("./settings.js").Setting} setting
 * @param {Settings[string]} value
 */
function settingValue({ ifUnset, unit, zeroIsUnset }, value) {
  if (typeof value === "string") {
    return h("code", {}, value);
  }
  if (typeof value === "number" && !(value === 0 && zeroIsUnset)) {
    return number(value) + unit;
  }
  // "0" takes the unit, and "No limit" does not.
  return /\d$/.test(ifUnset) ? ifUnset + unit : ifUnset;
}

/** @param {Tube} tube */
function settingsCard(tube) {
  return h("section.card", { "data-key": "settings" },
    h("header.bar", {},
      h("h2", {}, "Retry rule and limits"),
      h("button.change", { onclick: () => editSettings(tube) }, "Edit")),
    facts(SETTINGS.map((each) => [each.label, settingValue(each, tube.settings[each.key])])));
}

/** @param {Job} job */
function summary({ body_preview: preview, body_lost: isLost, bytes, failure }) {
  const isText = preview !== "" && !/[\0\ufffd]/.test(preview);
  const standIn = bytes > 0 ? `Binary, ${size(bytes)}` : isLost ? "Lost" : "Empty";
  const cause = failure && (failure.error_preview.trim().split("\n")[0] || CAUSES[failure.cause]);
  return h("td.summary", {},
    isText ? h("code", {}, preview) : h("span.muted", {}, standIn),
    cause && h("span.cause", {}, cause));
}

/**
 * The moment that the last column of its state's table shows.
 * @param {Job} job
 */
function momentOf(job) {
  return job.due_at || (job.state === "buried" && job.failure ? job.failure.at : job.created_at);
}

/**
 * @param {string} name
 * @returns {Page}
 */
export function tubePage(name) {
  const element = h("div.stack");
  /**
   * Each job as it was shown when it was ticked, whatever later refreshes bring.
   * @type {Map<number, SeenJob>}
   */
  let selected = new Map();
  let redraw = () => {};
  /** @type {State | null} */
  let usualState = null;

  /**
   * @param {string} label
   * @param {Job[]} jobs
   */
  function checkbox(label, jobs) {
    const checked = jobs.every((job) => selected.has(job.id));
    const onclick = () => {
      jobs.forEach((job) => (checked ? selected.delete(job.id) : selected.set(job.id, job)));
      redraw();
    };
    return h("input", { type: "checkbox", "aria-label": label, checked, onclick });
  }

  /**
   * @param {Job[]} jobs
   * @param {State} state
   * @param {Server} server
   */
  function table(jobs, state, server) {
    const actions = actionsFor(state);
    const row = (/** @type {Job} */ job) => h("tr", { "data-key": job.id },
      actions.length > 0 && h("td.change", {}, checkbox(`Select job ${job.id}`, [job])),
      h("td", {}, h("a", { href: `#/jobs/${job.id}` }, `#${job.id}`)),
      summary(job),
      state === "reserved" && h("td.wide-only", {}, job.worker),
      h("td.number.wide-only", {}, attempts(job)),
      h("td.number", {}, when(momentOf(job), server)),
      actions.length > 0 && h("td.change.wide-only", {},
        h("div.actions", {}, ...actions.map((action) =>
          actionButton(action, "", () => actOnJob(action, job), "small")))));
    return h("table", { "data-key": state },
      h("thead", {}, h("tr", {},
        actions.length > 0 &&
          h("th.change", {}, checkbox("Select this page's jobs", jobs)),
        h("th", {}, "Job"),
        h("th", {}, "Body"),
        state === "reserved" && h("th.wide-only", {}, "Worker"),
        h("th.number.wide-only", {}, "Attempts"),
        h("th.number", {}, ABOUT[state].time),
        actions.length > 0 && h("th.change.wide-only", { "aria-label": "Actions" }))),
      h("tbody", {}, ...jobs.map(row)));
  }

  /**
   * @param {Tube} tube
   * @param {State} state
   */
  function toolbar(tube, state) {
    const jobs = [...selected.values()];
    const unselect = () => selected.clear();
    return h("div.bar", {},
      h("span.muted", {}, jobs.length > 0 ? `${number(jobs.length)} selected`
        : `${counted(tube.jobs[state], "job")}, ${ABOUT[state].order}`),
      h("div.actions.change", {}, ...actionsFor(state).map((action) => (jobs.length > 0
        ? actionButton(action, "selected", () => actOnSelection(action, jobs, unselect))
        : actionButton(action, "all", () => actOnAll(action, tube, state))))));
  }

  /** @param {Tube | null} tube */
  function top(tube) {
    return heading([], [h("h1", {}, name), ...(tube ? tubeBadges(tube) : [])], [
      tube && (tube.pause_left_ms === null
        ? h("button", { onclick: () => pause(name) }, "Pause")
        : h("button", { onclick: () => resume(name) }, "Resume")),
      h("button.primary", { onclick: () => putJob(name), "data-key": "put" }, "Put a job"),
    ]);
  }

  /** @type {Page["update"]} */
  async function update(server, query) {
    const after = query.get("after");
    /** @type {Tube | null} */
    const tube = await find(tubePath(name));
    // Chosen once, so that the tab does not change under the reader as jobs move.
    usualState = usualState || STATES.find((each) => tube && tube.jobs[each] > 0) || "ready";
    const state = STATES.find((each) => each === plainState(query.get("state"))) || usualState;
    /** @type {{jobs: Job[], next: string | null} | null} */
    const page = tube && await find(`${tubePath(name)}/jobs`, { state, after, limit: PAGE_SIZE });
    if (!tube || !page) {
      render(element, top(null), h("section.card", {}, empty("This tube is not in use",
        h("p", {}, "A tube exists while it has jobs, clients or settings."))));
      return;
    }
    const { jobs, next } = page;
    selected = new Map([...selected].filter(([id, seen]) =>
      seen.state === state && jobs.some((job) => job.id === id)));
    redraw = () => render(element,
      top(tube),
      figures([
        ["watchers", number(tube.watchers)],
        ["wait", tube.next_job_wait_ms === null ? "–" : duration(tube.next_job_wait_ms)],
        ["bodies", size(tube.bytes)],
        ["puts", number(tube.totals.puts)],
        ["deletes", number(tube.totals.deletes)],
        ["failures", number(tube.totals.failures)],
      ]),
      h("section.card", { "data-key": "jobs" },
        tabs(tube, state),
        jobs.length > 0 && toolbar(tube, state),
        jobs.length > 0 ? table(jobs, state, server)
          : empty(`No ${after ? "more " : ""}${state} jobs`, h("p", {}, ABOUT[state].meaning)),
        pager(`${number(jobs.length)} on this page`, after, next,
          (cursor) => tubeLink(name, { state, after: cursor }))),
      settingsCard(tube));
    redraw();
  }

  return { title: name, element, update };
}
