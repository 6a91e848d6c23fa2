// The workers and the other connections: what each watches and holds, and closing one.

import { link, tubeLink } from "./address.js";
import { read, send } from "./api.js";
import { ask } from "./dialogs.js";
import { h, render } from "./dom.js";
import { counted, duration, number } from "./format.js";
import { cursorOf, pager, pagerFooter } from "./pager.js";
import { badge, empty, heading, jobAnchor, tabs } from "./parts.js";
import { refuseAfterRestart } from "./repair_jobs.js";
import { table } from "./table.js";

const PAGE_SIZE = 50;

/** @type {import("./table.js").Column[]} */
const COLUMNS = [
  { title: "Address", look: "name" },
  { title: "Doing" },
  { title: "Tubes", look: "list" },
  { title: "Holds", look: "list" },
  { title: "Idle", look: "number" },
  { title: "Actions", look: "buttons.change" },
];

/**
 * @param {Connection} connection
 * @param {Server} server
 */
function close({ id, address, holding }, server) {
  const content = [h("p.muted", {},
    holding > 0 && `It holds ${counted(holding, "job")}, which will be ready again at once. `,
    "Its process is not stopped: it may connect again, and finish what it is doing.")];
  const title = `Close the connection of ${address}?`;
  ask({ title, content, verb: "Disconnect", danger: true }, async (_, { signal }) => {
    await refuseAfterRestart(server, signal);
    await send("DELETE", `connections/${id}`);
    return `Closed the connection of ${address}.`;
  });
}

/** @param {Connection} connection */
function activity({ holding, waiting, worker, producer }) {
  if (holding > 0) {
    return badge("Working", "reserved");
  }
  if (waiting) {
    return badge("Waiting for a job", "ready");
  }
  return badge(worker ? "Between jobs" : producer ? "Producer" : "Connected", "");
}

/**
 * @param {HTMLElement[]} links
 * @param {number} total the API lists only the first ones
 */
function some(links, total) {
  const rest = total - links.length;
  return total === 0 ? [h("span.muted", {}, "–")]
    : [...links, rest > 0 && h("span.muted", {}, `and ${number(rest)} more`)];
}

/**
 * @param {Connection} connection
 * @param {Server} server
 */
function row(connection, server) {
  const { id, address, worker, using, watched, watching, held, holding } = connection;
  const tubes = (worker ? watched : [using]).map((name) => h("a", { href: tubeLink(name) }, name));
  return {
    key: id,
    cells: [
      [h("code", {}, address)],
      [activity(connection)],
      some(tubes, worker ? watching : 1),
      some(held.map((job) => jobAnchor({ id: job })), holding),
      [connection.idle_ms < 1000 ? "0s" : duration(connection.idle_ms)],
      [h("div.actions", {}, h("button.small.danger", {
        onclick: () => close(connection, server),
        "aria-label": `Close the connection of ${address}`,
      }, "Close"))],
    ],
  };
}

/** @returns {Page} */
export function workersPage() {
  const element = h("div.stack");

  /** @type {Page["update"]} */
  async function update({ server, query, signal }) {
    const all = query.get("show") === "all";
    const after = cursorOf(query);
    /** @type {{connections: Connection[], next: string | null}} */
    const { connections, next } = await read("connections",
      { workers: all ? null : "true", after, limit: PAGE_SIZE }, signal);
    const none = all ? empty(`No ${after ? "more " : ""}connections`)
      : empty(`No ${after ? "more " : ""}workers`,
        h("p", {}, "A worker is a connection that has asked for a job."));
    render(element,
      heading([], [h("h1", {}, "Workers")], []),
      h("section.card", {},
        h("header.tabbed", {},
          tabs("Which connections", [
            { title: "Workers", href: link("workers"), current: !all },
            { title: "All connections", href: link("workers", { show: "all" }), current: all },
          ]),
          pager(query, next)),
        connections.length > 0 ? table(COLUMNS, connections.map((each) => row(each, server)))
          : none,
        connections.length > 0 && pagerFooter(query, next)));
  }

  return { title: "Workers", element, update };
}
