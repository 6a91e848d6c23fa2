// Small pieces that several pages show, and the addresses of the pages.

import { queryString } from "./api.js";
import { h } from "./dom.js";
import { capitalized, duration, relative } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/** A pause "until resumed" is one of 136 years. */
const FOREVER_MS = 10 * 365 * 86400 * 1000;

/**
 * @param {string} name
 * @param {import("./api.js").Query} query
 */
export function tubeLink(name, query = {}) {
  return `#/tubes/${encodeURIComponent(name)}${queryString(query)}`;
}

/**
 * @param {string} text
 * @param {string} tone a state, "warning", or "" for none
 */
export function badge(text, tone) {
  return h(`span.badge.${tone}`, {}, text);
}

/** @param {Tube} tube */
export function lacksWorker(tube) {
  return tube.jobs.ready > 0 && tube.watchers === 0;
}

/** @param {number} left of the pause, in milliseconds */
export function paused(left) {
  return left > FOREVER_MS ? "paused" : `paused for ${duration(left)}`;
}

/** @param {Tube} tube */
export function tubeBadges(tube) {
  const left = tube.pause_left_ms;
  return [
    left !== null && badge(capitalized(paused(left)), ""),
    lacksWorker(tube) && badge("No worker", "warning"),
  ];
}

/**
 * @param {string} date
 * @param {Server} server
 */
export function when(date, server) {
  return h("time", { datetime: date, title: new Date(date).toLocaleString() },
    relative(date, server));
}

/** @param {[string, string, string?][]} entries a label, a value and a tone */
export function figures(entries) {
  return h("dl.figures", {}, ...entries.map(([label, value, tone]) =>
    h("div.card", {}, h("dt", {}, capitalized(label)), h(`dd.${tone || ""}`, {}, value))));
}

/** @param {[string, Child][]} entries those without a value are left out */
export function facts(entries) {
  return h("dl.facts", {}, ...entries.map(([label, value]) =>
    value && h("div", { "data-key": label }, h("dt", {}, label), h("dd", {}, value))));
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function empty(title, ...advice) {
  return h("div.empty", {}, h("h2", {}, title), ...advice);
}

/**
 * @param {Child[]} trail
 * @param {Child[]} title
 * @param {Child[]} actions
 */
export function heading(trail, title, actions) {
  return h("header.heading", {},
    h("div", {},
      h("nav.trail", { "aria-label": "Breadcrumb" },
        h("a", { href: "#/" }, "Tubes"), " / ", ...trail),
      h("div.title", {}, ...title)),
    h("div.actions.change", {}, ...actions));
}

/**
 * Cursors lead only forward; the browser's Back button leads back.
 * @param {string} caption
 * @param {string | null} after the cursor of this page
 * @param {string | null} next
 * @param {(after: string | null) => string} link
 */
export function pager(caption, after, next, link) {
  return Boolean(after || next) && h("footer.bar", {},
    h("span.muted", {}, caption),
    h("div.actions", {},
      after && h("a.button", { href: link(null), "data-key": "first" }, "First page"),
      next && h("a.button", { href: link(next), "data-key": "next" }, "Next page")));
}
