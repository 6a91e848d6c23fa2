// The first page: the server's figures, two charts, and the table of tubes.

import { currentAddress, link, linkIfAllowed, linkWith, redrawSoon, tubeLink } from "./address.js";
import { read, send } from "./api.js";
import { trendCharts } from "./charts.js";
import { ask } from "./dialogs.js";
import { h, render, slot } from "./dom.js";
import { STATES, counted, duration, failedJobs, number, size } from "./format.js";
import { cursorOf, pager, pagerFooter } from "./pager.js";
import { badge, empty, figures, tabs } from "./parts.js";
import { putJob } from "./put_job.js";
import { covers, currentRule, may, mayOnServer } from "./rights.js";
import { configureByName } from "./settings_form.js";
import { token } from "./storage.js";
import { table } from "./table.js";
import { tubeBadges, tubeFlag } from "./tube_health.js";

const PAGE_SIZE = 50;

/** The title of each column, and its sort key in the address. */
const COLUMNS = Object.entries({
  Tube: "name",
  Ready: "ready",
  Reserved: "reserved",
  Delayed: "delayed",
  Failed: "failed",
  Workers: "workers",
  Wait: "wait",
});

/**
 * An address may also have the protocol's words.
 * @param {URLSearchParams} query
 */
function sortOf(query) {
  return (query.get("sort") || "name").toLowerCase()
    .replace(/buried$/, "failed").replace(/watchers$/, "workers");
}

/** @param {string} sort */
function columns(sort) {
  return COLUMNS.map(([title, key]) => {
    const [first, second] = key === "name" ? [key, `-${key}`] : [`-${key}`, key];
    const href = linkWith({ sort: sort === first ? second : first, after: null });
    return {
      title,
      look: key === "name" ? "name" : "number",
      head: h("a", { href }, title),
      order: { [key]: "ascending", [`-${key}`]: "descending" }[sort] || "none",
    };
  });
}

/** @param {Tube} tube */
function row(tube) {
  const { name, jobs, next_job_wait_ms: wait } = tube;
  const amount = (/** @type {number} */ value) =>
    h(value > 0 ? "span" : "span.muted", {}, number(value));
  const failed = failedJobs(tube);
  const href = linkIfAllowed("failed", { tube: name });
  const failures = badge(number(failed), "buried");
  return {
    key: name,
    flag: tubeFlag(tube),
    cells: [
      [h("a", { href: tubeLink(name) }, name), ...tubeBadges(tube)],
      [amount(jobs.ready)],
      [amount(jobs.reserved)],
      [amount(jobs.delayed)],
      [failed === 0 ? amount(0) : !href ? failures
        : h("a", { href, "aria-label": counted(failed, "failed job") }, failures)],
      [amount(tube.workers)],
      [wait === null ? h("span.muted", {}, "–") : duration(wait)],
    ],
  };
}

/** @param {Server} server */
function serverFigures(server) {
  const failed = failedJobs(server);
  return figures([
    { label: "Ready", value: number(server.jobs.ready) },
    { label: "Reserved", value: number(server.jobs.reserved) },
    { label: "Delayed", value: number(server.jobs.delayed) },
    {
      label: "Failed",
      value: number(failed),
      tone: failed ? "buried" : "",
      href: linkIfAllowed("failed"),
    },
    { label: "Workers", value: number(server.workers), href: linkIfAllowed("workers") },
    { label: "Bodies", value: size(server.bytes) },
  ]);
}

/** @param {Server} server one that has --max-disk */
function diskFigures(server) {
  const lost = server.lost_bodies || 0;
  return figures([
    { label: "In memory", value: size(server.bytes_in_memory || 0) },
    { label: "Only on disk", value: size(server.bytes_on_disk || 0) },
    { label: "Binlog", value: size(server.binlog_bytes || 0) },
    { label: "Disk limit", value: size(server.max_disk_bytes || 0) },
    { label: "Waited for reads", value: duration(server.body_wait_ms || 0) },
    { label: "Bodies lost", value: number(lost), tone: lost > 0 ? "buried" : "" },
  ]);
}

function welcome() {
  if (!may("put")) {
    return empty("No jobs yet");
  }
  const rule = currentRule();
  const tube = rule && !covers("emails") ? rule.tubes[0].replace(/\*$/, "emails") : "emails";
  const address = new URL(`api/v1/tubes/${encodeURIComponent(tube)}/jobs`, location.href).href;
  const header = token.get() ? "-H 'Authorization: Bearer TOKEN' " : "";
  return empty("No jobs yet",
    h("p", {}, "Point any beanstalkd client at this server, or try it from a shell:"),
    h("pre", {}, `curl ${header}-d 'hello' ${address}`));
}

function resumeAll() {
  const content = [h("p.muted", {}, "Workers get jobs again. A tube's own pause goes on.")];
  ask({ title: "Resume all tubes?", content, verb: "Resume" }, async () => {
    await send("POST", "server/resume");
    return "Resumed all tubes.";
  });
}

/** @returns {Page} */
export function overviewPage() {
  const [totals, views, buttons, list] = [slot(), slot(), slot(), slot()];
  const charts = trendCharts("server");
  const filter = /** @type {HTMLInputElement} */ (h("input", {
    type: "search", placeholder: "Filter by name", "aria-label": "Filter tubes by name",
    oninput }));

  // It replaces the address, or Back would undo one letter at a time.
  function oninput() {
    history.replaceState(null, "", linkWith({ contains: filter.value.trim(), after: null }));
    redrawSoon();
  }

  function followAddress() {
    const contains = currentAddress().query.get("contains") || "";
    if (filter.value.trim() !== contains) {
      filter.value = contains;
    }
  }

  /** @param {Poll} poll */
  async function updateTubes({ server, query, signal }) {
    const [sort, contains] = [sortOf(query), query.get("contains")];
    const attention = query.get("attention") === "true" ? "true" : null;
    /** @type {{tubes: Tube[], next: string | null}} */
    const { tubes, next } = await read("tubes", {
      sort: sort.replace(/failed$/, "failures"),
      contains,
      attention,
      after: cursorOf(query),
      limit: PAGE_SIZE,
    }, signal);
    const unused = server.totals.puts === 0 && STATES.every((state) => server.jobs[state] === 0);
    const none = attention && !contains ? "No tube needs attention" : "No tube matches";
    // An access rule may hide `default`, so even the whole list can be empty.
    const isWhole = !attention && !contains && !cursorOf(query);
    const pages = pager(query, next);
    render(views, tabs("Which tubes", [
      { title: "All tubes", href: linkWith({ attention: null, after: null }), current: !attention },
      {
        title: "Need attention",
        href: linkWith({ attention: "true", after: null }),
        current: Boolean(attention),
      },
    ]));
    render(list,
      pages && h("div.bar", { "data-key": "tools" },
        h("span.muted", {}, `${counted(server.tubes, "tube")} in use`), pages),
      table(columns(sort), tubes.map(row)),
      tubes.length > 0 ? unused && welcome() : isWhole ? welcome() : empty(none),
      pagerFooter(query, next));
  }

  /** @type {Page["update"]} */
  async function update(poll) {
    const { server } = poll;
    followAddress();
    render(totals, serverFigures(server), server.max_disk_bytes !== null && diskFigures(server));
    render(buttons,
      server.pause_left_ms !== null && mayOnServer("operate") &&
        h("button.change", { onclick: resumeAll, "data-key": "resume" }, "Resume all"),
      h("a.button", { href: link("patterns") }, "Patterns"),
      h("button.change", { onclick: configureByName, "data-key": "set" }, "Configure a tube"),
      may("put") && h("button", { onclick: () => putJob(""), "data-key": "put" }, "Put a job"));
    await Promise.all([updateTubes(poll), charts.update(poll)]);
  }

  const element = h("div.stack", {},
    h("h1.unseen", {}, "Tubes"), totals, charts.element,
    h("section.card", {},
      h("header.tabbed", {}, views, h("div.actions", {}, filter, buttons)), list));
  return { title: "Tubes", element, update, close: charts.close };
}
