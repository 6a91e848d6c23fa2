// The first page: the server's figures, two charts, and the table of tubes.

import { call, queryString, token } from "./api.js";
import { putJob } from "./changes.js";
import { BACKLOG, THROUGHPUT, liveChart } from "./charts.js";
import { announceChange } from "./dialogs.js";
import { h, render } from "./dom.js";
import { STATES, counted, duration, number, plainState, size } from "./format.js";
import { badge, empty, figures, lacksWorker, pager, tubeBadges, tubeLink } from "./parts.js";

const PAGE_SIZE = 50;

/** Each has a title, the API's sort key, and classes. */
const COLUMNS = [
  ["Tube", "name", ""],
  ["Ready", "ready", "number"],
  ["Reserved", "reserved", "number.wide-only"],
  ["Delayed", "delayed", "number.wide-only"],
  ["Buried", "buried", "number"],
  ["Watchers", "watchers", "number.wide-only"],
  ["Wait", "wait", "number"],
];

/**
 * @param {string} sort
 * @param {string | null} contains
 */
function tableHead(sort, contains) {
  return h("thead", {}, h("tr", {}, ...COLUMNS.map(([title, key, classes]) => {
    const [first, second] = key === "name" ? [key, `-${key}`] : [`-${key}`, key];
    const order = { [key]: "ascending", [`-${key}`]: "descending" }[sort] || "none";
    const href = `#/${queryString({ sort: sort === first ? second : first, contains })}`;
    return h(`th.${classes}`, { scope: "col", "aria-sort": order }, h("a", { href }, title));
  })));
}

/** @param {Tube} tube */
function tableRow(tube) {
  const { name, jobs, next_job_wait_ms: wait } = tube;
  const amount = (/** @type {number} */ value) =>
    h(value > 0 ? "span" : "span.muted", {}, number(value));
  const cells = [
    amount(jobs.ready),
    amount(jobs.reserved),
    amount(jobs.delayed),
    jobs.buried === 0 ? amount(0) : h("a",
      {
        href: tubeLink(name, { state: "buried" }),
        "aria-label": counted(jobs.buried, "buried job"),
      },
      badge(number(jobs.buried), "buried")),
    amount(tube.watchers),
    wait === null ? h("span.muted", {}, "–") : duration(wait),
  ];
  const flag = jobs.buried > 0 ? "flagged.buried" : lacksWorker(tube) ? "flagged.warning" : "";
  return h(`tr.${flag}`, { "data-key": name },
    h("td.name", {}, h("a", { href: tubeLink(name) }, name), ...tubeBadges(tube)),
    ...cells.map((cell, index) => h(`td.${COLUMNS[index + 1][2]}`, {}, cell)));
}

/** @param {Server} server one that has --max-disk */
function diskFigures(server) {
  const lost = server.lost_bodies || 0;
  return figures([
    ["in memory", size(server.bytes_in_memory || 0)],
    ["only on disk", size(server.bytes_on_disk || 0)],
    ["binlog", size(server.binlog_bytes || 0)],
    ["disk limit", size(server.max_disk_bytes || 0)],
    ["waited for reads", duration(server.body_wait_ms || 0)],
    ["bodies lost", number(lost), lost > 0 ? "buried" : ""],
  ]);
}

function welcome() {
  const address = new URL("api/v1/tubes/emails/jobs", location.href).href;
  const header = token.get() ? "-H 'Authorization: Bearer TOKEN' " : "";
  return empty("No jobs yet",
    h("p", {}, "Point any beanstalkd client at this server, or try it from a shell:"),
    h("pre.change", {}, `curl ${header}-d 'hello' ${address}`));
}

/** @returns {Page} */
export function overviewPage() {
  const totals = h("div.stack");
  const table = h("div");
  const charts = [liveChart("Jobs per second", THROUGHPUT), liveChart("Backlog", BACKLOG)];
  const filter = /** @type {HTMLInputElement} */ (h("input", {
    type: "search", placeholder: "Filter by name", "aria-label": "Filter tubes by name",
    oninput }));
  let sort = "name";

  // It replaces the address, or Back would undo one letter at a time.
  function oninput() {
    history.replaceState(null, "", `#/${queryString({ sort, contains: filter.value.trim() })}`);
    announceChange();
  }

  /** @type {Page["update"]} */
  async function update(server, query) {
    const [contains, after] = [query.get("contains"), query.get("after")];
    sort = plainState(query.get("sort")) || "name";
    if (document.activeElement !== filter) {
      filter.value = contains || "";
    }
    render(totals, figures([
      ["ready", number(server.jobs.ready)],
      ["reserved", number(server.jobs.reserved)],
      ["delayed", number(server.jobs.delayed)],
      ["buried", number(server.jobs.buried), server.jobs.buried > 0 ? "buried" : ""],
      ["workers", number(server.workers)],
      ["bodies", size(server.bytes)],
    ]), server.max_disk_bytes !== null && diskFigures(server));
    charts.forEach((chart) => chart.draw());

    /** @type {{tubes: Tube[], next: string | null}} */
    const { tubes, next } = await call("GET", "tubes", { sort, contains, after, limit: PAGE_SIZE });
    const unused = server.totals.puts === 0 && STATES.every((state) => server.jobs[state] === 0);
    render(table,
      h("div.scroll", {},
        h("table", {}, tableHead(sort, contains), h("tbody", {}, ...tubes.map(tableRow)))),
      tubes.length === 0 ? empty("No tube matches") : unused && welcome(),
      pager(`${counted(server.tubes, "tube")} in use`, after, next,
        (cursor) => `#/${queryString({ sort, contains, after: cursor })}`));
  }

  const element = h("div.stack", {},
    totals,
    h("div.pair", {}, ...charts.map((chart) => chart.element)),
    h("section.card", {},
      h("header.bar", {},
        h("h2", {}, "Tubes"),
        h("div.actions", {},
          filter, h("button.change", { onclick: () => putJob("") }, "Put a job"))),
      table));
  return { title: "Tubes", element, update, close: () => charts.forEach((chart) => chart.close()) };
}
