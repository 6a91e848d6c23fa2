// The list of groups of jobs, and the page of one: its progress, and what holds it.

import { link } from "./address.js";
import { find, groupPath, read } from "./api.js";
import { h, render } from "./dom.js";
import { STATES, capitalized, counted, number, stateWord } from "./format.js";
import { jobTable } from "./job_table.js";
import { cursorOf, pager, pagerFooter } from "./pager.js";
import { badge, callout, empty, figures, groupAnchor, heading } from "./parts.js";
import { covers, may } from "./rights.js";
import { table } from "./table.js";

const PAGE_SIZE = 50;
const JOBS_SHOWN = 25;

const titleOf = (/** @type {State} */ state) => capitalized(stateWord(state));

/** @type {import("./table.js").Column[]} */
const COLUMNS = [
  { title: "Group", look: "name" },
  { title: "Done", look: "done" },
  ...STATES.map((state) => ({ title: titleOf(state), look: "number" })),
  { title: "Waiting for it", look: "number" },
];

/**
 * Nothing for a reader who may not see all its tubes.
 * @param {JobGroup} group
 */
function progress({ done, members }) {
  return done !== null && done + members > 0 && h("div.progress", {},
    h("progress", { value: done, max: done + members, "aria-label": "Done" }),
    h("span", {}, `${number(done)} of ${number(done + members)}`));
}

/** @param {JobGroup} group */
function badges({ buried, partial }) {
  return [buried > 0 && badge("Held by a failure", "danger"),
    partial && badge("Counted in part", "")];
}

/** @param {JobGroup} group */
function row(group) {
  const amount = (/** @type {number} */ value) =>
    [h(value > 0 ? "span" : "span.muted", {}, number(value))];
  return {
    key: group.name,
    flag: group.buried > 0 ? "danger" : "",
    cells: [
      [groupAnchor(group.name), ...badges(group)],
      [progress(group) || h("span.muted", {}, "–")],
      ...STATES.map((state) => amount(group[state])),
      amount(group.waiting),
    ],
  };
}

/** @returns {Page} */
export function groupsPage() {
  const element = h("div.stack");

  /** @type {Page["update"]} */
  async function update({ query, signal }) {
    const after = cursorOf(query);
    /** @type {{groups: JobGroup[], next: string | null}} */
    const { groups, next } = await read("groups", { after, limit: PAGE_SIZE }, signal);
    render(element,
      heading([], [h("h1", {}, "Groups")], []),
      h("section.card", {},
        h("header.bar", {},
          h("span.muted", {}, "A group is forgotten when all its jobs are done."),
          pager(query, next)),
        groups.length > 0 ? table(COLUMNS, groups.map(row))
          : empty(`No ${after ? "more " : ""}groups`, h("p", {}, "A job that is put with ",
            h("code", {}, "group=G"), " joins a group, and one with ", h("code", {}, "wait-for=G"),
            " waits until that group's jobs are done.")),
        groups.length > 0 && pagerFooter(query, next)));
  }

  return { title: "Groups", element, update };
}

/** @param {JobGroup} group */
function callouts({ buried, done, partial }) {
  return [
    buried > 0 && callout("danger", `Held by ${counted(buried, "failed job")}`,
      "A failed job holds its group until a retry succeeds, or until you delete it here. ",
      "“Delete all” on another page would make the waiting jobs fail too."),
    done === null && callout("", "This is only what your access rule may see",
      "The group may have jobs in other tubes.",
      partial && " It is large, so only a part of it was counted."),
  ];
}

/**
 * @param {JobGroup} group
 * @param {Server} server
 */
function holdersCard({ members, jobs = [] }, server) {
  const part = jobs.length < members ? `${number(jobs.length)} of ` : "";
  return jobs.length > 0 && h("section.card", { "data-key": "jobs" },
    h("header.bar", {}, h("h2", {}, "What holds it"),
      h("span.muted", {}, `${part}${counted(members, "job")}: failed ones first, then the oldest`)),
    jobTable(jobs, { tube: "", state: "live", filter: {} }, server, null));
}

/**
 * @param {string} name
 * @returns {Page}
 */
export function groupPage(name) {
  const element = h("div.stack");

  /** @type {Page["update"]} */
  async function update({ server, signal }) {
    /** @type {JobGroup | null} */
    const group = await find(groupPath(name), { limit: JOBS_SHOWN }, signal);
    const top = heading([h("a", { href: link("groups") }, "Groups")], [h("h1", {}, name)], []);
    if (!group) {
      render(element, top, h("section.card", {}, empty("This group has no jobs",
        h("p", {}, "They have all finished, or none has been put.",
          !covers("*") && " Or they are in tubes that your access rule does not have."))));
      return;
    }
    const bar = progress(group);
    render(element, top, ...callouts(group),
      bar && h("section.card", { "data-key": "progress" },
        h("div.bar", {}, h("h2", {}, "Done"), bar)),
      figures([
        ...STATES.map((state) => ({
          label: titleOf(state),
          value: number(group[state]),
          tone: state === "buried" && group.buried > 0 ? "buried" : "",
        })),
        { label: "Waiting for it", value: number(group.waiting) },
      ]),
      may("inspect") && holdersCard(group, server));
  }

  return { title: name, element, update };
}
