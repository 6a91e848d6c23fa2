// Which page an address names, and putting it on the screen.

import { currentAddress, link } from "./address.js";
import { clusterPage } from "./cluster_page.js";
import { byId, h, render } from "./dom.js";
import { failedPage } from "./failed_page.js";
import { groupPage, groupsPage } from "./group_pages.js";
import { historyPage } from "./history_page.js";
import { jobPage } from "./job_page.js";
import { overviewPage } from "./overview_page.js";
import { empty } from "./parts.js";
import { patternPage, patternsPage } from "./pattern_pages.js";
import { covers, currentRule, isPattern, mayOpen, rightsInWords } from "./rights.js";
import { schedulePage, schedulesPage } from "./schedule_pages.js";
import { searchPage } from "./search_page.js";
import { tubePage } from "./tube_page.js";
import { workersPage } from "./workers_page.js";

export const CLUSTER_PATH = "/cluster";

/**
 * The address, the word by which `mayOpen` knows the page, and what makes it.
 * @type {[RegExp, string, (name: string) => Page][]}
 */
const PAGES = [
  [/^\/(?:tubes\/?)?$/, "tubes", overviewPage],
  [/^\/(?:tubes|patterns)\/(.+)$/s, "tubes", pageOfName],
  [/^\/patterns\/?$/, "patterns", patternsPage],
  [/^\/jobs\/(\d+)\/?$/, "jobs", (id) => jobPage(id, ["jobs", "history"])],
  [/^\/history\/(\d+)\/?$/, "jobs", (id) => jobPage(id, ["history", "jobs"])],
  [/^\/failed\/?$/, "failed", failedPage],
  [/^\/search\/?$/, "search", searchPage],
  [/^\/history\/?$/, "history", historyPage],
  [/^\/schedules\/?$/, "schedules", schedulesPage],
  [/^\/schedules\/(.+)$/s, "schedules", schedulePage],
  [/^\/groups\/?$/, "groups", groupsPage],
  [/^\/groups\/(.+)$/s, "groups", groupPage],
  [/^\/workers\/?$/, "workers", workersPage],
];

/**
 * `rule` is the reader's, as it was when the page was made.
 * @typedef {{path: string, rule: string, page: Page, isDrawn: boolean}} Shown
 */

/** @type {Shown | null} */
let shown = null;

/** Stands in for a page whose address the server has refused. */
const mistake = h("section.card", { hidden: true });

/** @param {Child[]} advice */
function wayOut(...advice) {
  return empty("There is no such page", ...advice,
    h("p", {}, h("a", { href: link("") }, "Go to the tubes")));
}

/** @returns {Page} */
function forbiddenPage() {
  const rule = currentRule();
  const element = h("section.card", {}, empty("Your access rule does not allow this page",
    rule && h("p", {}, `The rule “${rule.rule}” may ${rightsInWords(rule)}.`),
    h("p", {}, h("a", { href: link("") }, "Go to the tubes"))));
  return { title: "Not allowed", element, update: async () => {} };
}

/** @param {string} name of a tube or a pattern */
function pageOfName(name) {
  if (!covers(name)) {
    return forbiddenPage();
  }
  return isPattern(name) ? patternPage(name) : tubePage(name);
}

/**
 * @param {string} path
 * @param {boolean} clustered
 * @returns {Page}
 */
function pageFor(path, clustered) {
  if (clustered && path === CLUSTER_PATH) {
    return clusterPage();
  }
  for (const [pattern, word, make] of PAGES) {
    const match = pattern.exec(path);
    if (match) {
      return mayOpen(word) ? make(decoded(match[1] || "")) : forbiddenPage();
    }
  }
  const element = h("section.card", {}, wayOut(h("p", {}, path === CLUSTER_PATH
    ? "This server is not part of a cluster." : `Nothing is at #${path}.`)));
  return { title: "No such page", element, update: async () => {} };
}

/** @param {string} text left as it is if it is not well percent-encoded */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch (_) {
    return text;
  }
}

/**
 * @param {string} path
 * @param {Page} page
 */
export function mount(path, page) {
  if (shown && shown.page.close) {
    shown.page.close();
  }
  document.title = `${page.title} · Haricot`;
  mistake.hidden = true;
  byId("page").replaceChildren(page.element, mistake);
  // Screen readers and the Tab key then start at the new page.
  if (shown) {
    byId("page").focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }
  shown = { path, rule: JSON.stringify(currentRule()), page, isDrawn: false };
  return shown;
}

/**
 * A page that is shown already stays, with all that has been typed and ticked in it, unless the
 * reader's rule has changed.
 * @param {string} path
 * @param {boolean} clustered
 */
export function show(path, clustered) {
  // The server may come back as a node of a cluster, or as one no longer.
  const isOutdated =
    shown && path === CLUSTER_PATH && clustered !== Boolean(shown.page.showCluster);
  return shown && shown.path === path && shown.rule === JSON.stringify(currentRule()) && !isOutdated
    ? shown : mount(path, pageFor(path, clustered));
}

export function shownPage() {
  return shown;
}

/** @param {string} complaint what is wrong with the address, or "" if nothing is */
export function showMistake(complaint) {
  mistake.hidden = !complaint;
  if (shown) {
    shown.page.element.hidden = Boolean(complaint);
  }
  const { path, query } = currentAddress();
  render(mistake, complaint && wayOut(
    h("p", {}, `The address has a mistake. ${complaint}`),
    `${query}` && h("p", {}, h("a", { href: `#${path}` }, "Open it without what follows the ?"))));
}
