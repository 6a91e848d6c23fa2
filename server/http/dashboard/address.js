// The addresses of the pages, which are what follows the #.

import { queryString } from "./api.js";
import { mayOpen } from "./rights.js";

/** The path begins with a slash, and is "/" for an empty address. */
export function currentAddress() {
  const [, path, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) || ["", "", ""];
  // As in the API, a + stays a +, since names and e-mail addresses have it.
  return { path: `/${path}`, query: new URLSearchParams(query.replace(/\+/g, "%2B")) };
}

/**
 * @param {string} page
 * @param {Query} query
 */
export function link(page, query = {}) {
  return `#/${page}${queryString(query)}`;
}

/**
 * Null if the reader's rule does not allow that page.
 * @param {string} page
 * @param {Query} query
 */
export function linkIfAllowed(page, query = {}) {
  return mayOpen(page) ? link(page, query) : null;
}

/**
 * The present address with some of its parameters replaced.
 * @param {Query} changes
 */
export function linkWith(changes) {
  const { path, query } = currentAddress();
  const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  return link(path.slice(1), { ...kept, ...changes });
}

/**
 * @param {string} name
 * @param {Query} query
 */
export function tubeLink(name, query = {}) {
  return link(`tubes/${encodeURIComponent(name)}`, query);
}

/** @param {string} pattern */
export function patternLink(pattern) {
  return link(`patterns/${encodeURIComponent(pattern)}`);
}

/** @param {string} name */
export function scheduleLink(name) {
  return link(`schedules/${encodeURIComponent(name)}`);
}

/** @param {string} name */
export function groupLink(name) {
  return link(`groups/${encodeURIComponent(name)}`);
}

/** @param {{id: number, state?: string}} job */
export function jobLink({ id, state }) {
  return link(`${state === "finished" ? "history" : "jobs"}/${id}`);
}

/** Has the page redrawn without waiting for the next poll. */
export function redrawSoon() {
  window.dispatchEvent(new Event("haricot-redraw"));
}

/** The same after a change, which also outdates what the page has kept. */
export function announceChange() {
  window.dispatchEvent(new Event("haricot-change"));
}
