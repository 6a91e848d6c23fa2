// Small pieces that several pages show.

import { groupLink, jobLink } from "./address.js";
import { h } from "./dom.js";
import { OUTCOMES, capitalized, relative, stateWord } from "./format.js";

/**
 * @param {string} text
 * @param {string} tone a state, "warning", "danger", or "" for none
 */
export function badge(text, tone) {
  return h(`span.badge.${tone}`, {}, text);
}

/**
 * @param {string | null} href without one, the content stands by itself
 * @param {Child} content
 */
export function anchor(href, content) {
  return href ? h("a", { href }, content) : content;
}

/** @param {AnyJob} job */
export function stateBadge(job) {
  return job.state === "finished" ? badge(OUTCOMES[job.outcome].word, OUTCOMES[job.outcome].tone)
    : badge(job.waiting ? "Waiting" : capitalized(stateWord(job.state)), job.state);
}

/** @param {{id: number, state?: string}} job */
export function jobAnchor(job) {
  return h("a", { href: jobLink(job) }, `#${job.id}`);
}

/** @param {string} name */
export function groupAnchor(name) {
  return h("a", { href: groupLink(name), title: name }, name);
}

/**
 * @param {string} date
 * @param {Server} server
 */
export function when(date, server) {
  return h("time", { datetime: date, title: new Date(date).toLocaleString() },
    relative(date, server));
}

/** @param {{label: string, value: string, tone?: string, href?: string | null}[]} entries */
export function figures(entries) {
  return h("dl.figures", { "data-key": entries[0].label },
    ...entries.map(({ label, value, tone = "", href }) => h("div.card", {},
      h("dt", {}, label),
      h(`dd.${tone}`, {},
        href ? h("a", { href, "aria-label": `${label}: ${value}` }, value) : value))));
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
  return h("div.empty", { "data-key": "empty" }, h("h2", {}, title), ...advice);
}

/**
 * Something that the reader should know before the rest of the page.
 * @param {string} tone
 * @param {string} title
 * @param {Child[]} text
 */
export function callout(tone, title, ...text) {
  return h(`p.callout.${tone}`, { "data-key": title }, h("b", {}, `${title}. `), ...text);
}

/**
 * @param {Child[]} above a small line over the title, such as the links that lead back
 * @param {Child[]} title
 * @param {Child[]} actions
 */
export function heading(above, title, actions) {
  return h("header.heading", {},
    h("div", {},
      above.length > 0 && h("nav.trail", { "aria-label": "Breadcrumb" }, ...above),
      h("div.title", {}, ...title)),
    h("div.actions", {}, ...actions));
}

/**
 * @param {string} label
 * @param {{title: string, href: string, current: boolean, count?: Child}[]} entries
 */
export function tabs(label, entries, look = "tabs") {
  return h(`nav.${look}`, { "aria-label": label },
    ...entries.map(({ title, href, current, count = null }) =>
      h("a", { href, "aria-current": current && "page", "data-key": title }, title, count)));
}
