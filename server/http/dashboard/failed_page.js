// The failed jobs by group: those that wait in their tube, and those deleted after failing.

import { link, linkWith } from "./address.js";
import { scan, tubePath } from "./api.js";
import { h, render, slot } from "./dom.js";
import { fetchTrace, groupBlock } from "./failure_group.js";
import { filterOf, tubeOf } from "./filter.js";
import { filterForm } from "./filter_form.js";
import { counted, number } from "./format.js";
import { fetchHistoryNotice } from "./history_notice.js";
import { empty, heading, tabs } from "./parts.js";
import { repairAll } from "./repair_all.js";
import { RETRY, repairButton } from "./repairs.js";
import { tooLargeNote } from "./results.js";
import { Scanner } from "./scanner.js";

/** How many groups are listed at first and on request. Each costs a request for its trace. */
const LIMITS = [20, 100, 1000];
const GROUPINGS = ["error", "label", "cause", "tube"];

/**
 * @typedef {object} Found
 * @property {Count} count
 * @property {Map<number, string>} traces by the id of a group's latest job
 * @property {number} failures the server's total when the search began
 */

/** @typedef {{server: Server, scope: Scope, groupBy: string, limit: number}} Shown */

/** @param {string} groupBy */
function groupings(groupBy) {
  const names = GROUPINGS.includes(groupBy) ? GROUPINGS : [...GROUPINGS, groupBy];
  return tabs("Group by", names.map((name) => ({
    title: `By ${name}`,
    href: linkWith(GROUPINGS.includes(name) ? { by: name, group_by: null, limit: null } : {}),
    current: name === groupBy,
  })));
}

/**
 * @param {Shown} shown
 * @param {Found} found
 */
function toolbar({ server, scope }, { count, failures }) {
  const groups = count.ungrouped > 0 ? "" : ` in ${counted(count.groups.length, "group")}`;
  const since = server.totals.failures - failures;
  const href = link("search", { state: "failed", tube: scope.tube, ...scope.filter });
  return h("div.bar", { "data-key": "tools" },
    h("span", {}, h("b", {}, counted(count.count, "failed job")), groups,
      since > 0 && h("span.muted", {},
        `. The server has seen ${counted(since, "more failure")} since.`)),
    h("div.actions", {}, h("a.button", { href }, "Show all jobs"),
      repairButton(RETRY, "Retry all", () => repairAll(RETRY, scope, server))));
}

/**
 * @param {Count} count
 * @param {number} limit
 */
function moreGroups({ ungrouped }, limit) {
  const more = LIMITS.find((each) => each > limit);
  return ungrouped > 0 && h("footer.bar", { "data-key": "more" },
    h("span.muted", {}, `${number(ungrouped)} more in smaller groups`),
    more !== undefined &&
      h("a.button.small", { href: linkWith({ limit: more }) }, "Show more groups"));
}

/**
 * @param {Shown} shown
 * @returns {import("./scanner.js").Search<Found>}
 */
function searchFor({ server, scope, groupBy, limit }) {
  return async (signal, publish) => {
    /** @type {Count} */
    const count = await scan(`${tubePath(scope.tube)}/count`,
      { state: "failures", ...scope.filter, group_by: groupBy, limit }, signal);
    const found = { count, traces: new Map(), failures: server.totals.failures };
    for (const [index, group] of count.groups.entries()) {
      if (index % LIMITS[0] === 0) {
        publish(found);
      }
      found.traces.set(group.id, await fetchTrace(group, signal));
    }
    publish(found);
  };
}

/** @returns {Page} */
export function failedPage() {
  const form = filterForm({
    main: {},
    folded: { group_by: { label: "Group by a JSON field", placeholder: "/customer/id" } },
    kept: ["by"],
    verb: "Filter",
    again: () => scanner.run(),
  });
  /** @type {Scanner<Found>} */
  const scanner = new Scanner(draw, form.complain);
  const [notice, card] = [slot(), h("section.card", { hidden: true })];
  /** @type {Set<string | null>} The keys of the groups whose whole trace is shown. */
  const unfolded = new Set();
  /** @type {Shown | null} */
  let shown = null;

  /**
   * @param {Shown} view
   * @param {Found} found
   */
  function groups(view, found) {
    const isFiltered = view.scope.tube || Object.keys(view.scope.filter).length > 0;
    if (found.count.count === 0) {
      return [empty(isFiltered ? "No failed job matches" : "No failed jobs")];
    }
    return [toolbar(view, found), ...found.count.groups.map((group) => groupBlock(group, {
      ...view,
      trace: found.traces.get(group.id) || "",
      isOpen: unfolded.has(group.key),
      toggle: () => {
        if (!unfolded.delete(group.key)) {
          unfolded.add(group.key);
        }
        draw();
      },
    })), moreGroups(found.count, view.limit)];
  }

  function draw() {
    const found = scanner.result;
    if (shown) {
      card.hidden = false;
      render(card, h("header.tabbed", {}, groupings(shown.groupBy), scanner.status()),
        ...(found ? groups(shown, found) : []), found && tooLargeNote(found.count.too_large));
    }
  }

  /** @type {Page["update"]} */
  async function update(poll) {
    const { server, query, revision } = poll;
    const groupBy = query.get("group_by") ||
      GROUPINGS.find((each) => each === query.get("by")) || "error";
    const limit = LIMITS.find((each) => `${each}` === query.get("limit")) || LIMITS[0];
    /** @type {Scope} */
    const scope = { tube: tubeOf(query), state: "failures", filter: filterOf(query, false) };
    form.fill(query);
    shown = { server, scope, groupBy, limit };
    // An empty list is looked at again once there is something to see.
    const hasAny = server.jobs.buried > 0 || Boolean(server.history_failures);
    scanner.want([scope, groupBy, server.instance], [revision, limit, hasAny], searchFor(shown));
    draw();
    render(notice, await fetchHistoryNotice(poll, scope.tube,
      "Jobs that are deleted when they fail, as Laravel's and Symfony's are, are not shown."));
  }

  const element = h("div.stack", {},
    heading([], [h("h1", {}, "Failed")], []), notice, form.element, card);
  return { title: "Failed", element, update, close: () => scanner.close() };
}
