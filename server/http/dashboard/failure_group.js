// One group of failed jobs: how many, since when, the latest trace, and the ways to mend them.

import { jobLink, link, tubeLink } from "./address.js";
import { nullIfMissing, readBytes } from "./api.js";
import { h } from "./dom.js";
import { firstLine, reasonInWords, splitNamespace, withoutEscapes } from "./error_text.js";
import { CAUSES, counted, number } from "./format.js";
import { when } from "./parts.js";
import { repairAll } from "./repair_all.js";
import { DELETE, RETRY, repairButton } from "./repairs.js";

/** How much of a trace is shown before it is unfolded. */
const FOLDED_LINES = 4;
const FOLDED_LENGTH = 400;

/**
 * The latest job's whole error text. Empty if the job has gone.
 * @param {Group} group
 * @param {AbortSignal} signal
 */
export async function fetchTrace({ id, count, finished, error }, signal) {
  // The job may still have the text of an earlier attempt, which is not why it failed.
  if (!error) {
    return "";
  }
  const places = [finished < count && "jobs", finished > 0 && "history"].filter(Boolean);
  for (const place of places) {
    const bytes = await readBytes(`${place}/${id}/error`, {}, signal).catch(nullIfMissing);
    if (bytes) {
      return withoutEscapes(new TextDecoder().decode(bytes)).trim();
    }
  }
  return "";
}

/**
 * The scope that holds just this group's jobs. Null if no filter can name them.
 * @param {Scope} scope
 * @param {string} groupBy
 * @param {string | null} key
 * @returns {Scope | null}
 */
function narrowed(scope, groupBy, key) {
  if (key === null) {
    return null;
  }
  if (groupBy === "tube") {
    return { ...scope, tube: key };
  }
  const wheres = /** @type {string[]} */ (scope.filter.where || []);
  const term = groupBy.startsWith("/") ? { where: [...wheres, `${groupBy}=${key}`] }
    : { [groupBy === "error" ? "reason" : groupBy]: key };
  return { ...scope, filter: { ...scope.filter, ...term } };
}

/**
 * @param {string} groupBy
 * @param {string | null} key
 */
function titleOf(groupBy, key) {
  if (key === null) {
    return `No ${groupBy}`;
  }
  if (groupBy === "cause") {
    return CAUSES[/** @type {Cause} */ (key)] || reasonInWords(`(${key})`);
  }
  return groupBy === "error" ? reasonInWords(key) : withoutEscapes(key);
}

/** @param {Group} group */
function kinds({ count, finished }) {
  return [
    count > finished && `${number(count - finished)} in their tube`,
    finished > 0 && `${number(finished)} deleted after failing`,
  ].filter(Boolean).join(", ");
}

/**
 * @param {string} trace
 * @param {boolean} isOpen
 * @param {() => void} toggle
 */
function traceBox(trace, isOpen, toggle) {
  const lines = trace.split("\n");
  if (lines.length <= FOLDED_LINES && trace.length <= FOLDED_LENGTH) {
    return h("div.trace", { "data-key": "trace" }, h("pre", {}, trace));
  }
  return h("div.trace", { "data-key": "trace" },
    h(isOpen ? "pre" : "pre.folded", { tabindex: isOpen && 0 },
      isOpen ? trace : lines.slice(0, FOLDED_LINES).join("\n")),
    h("button.small.quiet", { onclick: toggle, "aria-expanded": String(isOpen) },
      isOpen ? "Fold the trace" : `Show the whole trace (${counted(lines.length, "line")})`));
}

/**
 * @param {Group} group
 * @param {object} view
 * @param {Scope} view.scope
 * @param {string} view.groupBy
 * @param {Server} view.server
 * @param {string} view.trace
 * @param {boolean} view.isOpen
 * @param {() => void} view.toggle
 */
export function groupBlock(group, { scope, groupBy, server, trace, isOpen, toggle }) {
  const title = titleOf(groupBy, group.key);
  const { namespace, rest } = splitNamespace(title);
  const own = narrowed(scope, groupBy, group.key);
  const latest = { id: group.id, state: group.finished === group.count ? "finished" : "" };
  const text = trace || firstLine(group.error || "");
  const button = (/** @type {import("./repairs.js").BulkRepair} */ repair) => own &&
    repairButton(repair, repair.verb, () => repairAll(repair, own, server), "",
      `${repair.verb}: ${title}`);
  return h("article.group", { "data-key": `key ${group.key}` },
    h("div.count", {}, h("b", {}, number(group.count)), group.count === 1 ? "job" : "jobs"),
    h("div.about", {},
      h("h3", {}, h("span.namespace", {}, namespace), h("wbr"), rest),
      h("p.muted", {},
        h("span", {}, kinds(group)),
        h("span", {}, "first ", when(group.first_at, server), ", last ",
          when(group.last_at, server)),
        h("span", {}, "latest ", h("a", { href: jobLink(latest) }, `#${group.id}`), " in ",
          h("a", { href: tubeLink(group.tube) }, group.tube)))),
    h("div.actions", {},
      own && h("a.button", {
        href: link("search", { state: "failed", tube: own.tube, ...own.filter }),
        "aria-label": `Show jobs: ${title}`,
      }, "Show jobs"),
      button(RETRY),
      group.count > group.finished && button(DELETE)),
    text !== title && text && traceBox(text, isOpen, toggle));
}
