// Whether a tube needs attention, and why its ready jobs are held back.

import { link } from "./address.js";
import { h } from "./dom.js";
import { STATES, capitalized, counted, duration, size } from "./format.js";
import { badge, callout } from "./parts.js";
import { mayOnServer, mayOpen } from "./rights.js";

/** A pause "until resumed" is one of 136 years. */
const FOREVER_MS = 10 * 365 * 86400 * 1000;

/** @param {number} left of the pause, in milliseconds */
export function paused(left) {
  return left > FOREVER_MS ? "paused" : `paused for ${duration(left)}`;
}

/** @type {Record<string, string>} */
const PERIODS = { s: "a second", m: "a minute", h: "an hour", d: "a day" };

/** @param {Settings[string]} rate such as 10/s or 100/5m */
function rateInWords(rate) {
  const [count, period] = String(rate).split("/");
  return `${counted(Number(count), "job")} ${PERIODS[period] || `per ${period}`}`;
}

/**
 * @typedef {object} Reason
 * @property {string} word
 * @property {(tube: Tube) => Child[]} why
 * @property {boolean} [isMeant] the tube works as it was set to, and goes on by itself
 */

/** @type {Record<NonNullable<Tube["held_back"]>, Reason>} */
const HELD_BACK = {
  restoring: {
    word: "Restoring",
    why: () => ["a restore is unfinished. Finish or abandon it with ",
      h("code", {}, "haricot restore"), "."],
  },
  paused_all: {
    word: "All paused",
    why: () => ["all tubes are paused.",
      ...(mayOnServer("operate") ? [" ", h("a", { href: link("") }, "Resume them"), "."] : [])],
  },
  paused: {
    word: "Paused",
    why: (tube) => [`this tube is ${paused(tube.pause_left_ms || Infinity)}.`],
  },
  max_reserved: {
    word: "At most reserved",
    why: ({ jobs }) => [
      `its workers hold ${counted(jobs.reserved, "job")}, and “Most reserved” allows no more.`],
  },
  no_worker: {
    word: "No worker",
    why: () => ["no worker watches this tube. Start one", ...(mayOpen("workers")
      ? [", or see ", h("a", { href: link("workers") }, "what the workers watch")] : []), "."],
  },
  rate: {
    word: "Keeping to its rate",
    isMeant: true,
    why: ({ settings }) => [`this tube hands out no more than ${rateInWords(settings.rate)}.`],
  },
  lane_max_reserved: {
    word: "Lanes at their limit",
    isMeant: true,
    why: ({ lanes, settings }) => [
      `${lanes ? "each of their lanes has" : "they have no lane and so share one, which has"} `,
      `the ${counted(Number(settings.lane_max_reserved), "reserved job")} `,
      "that “Most reserved in a lane” allows."],
  },
  ordered: {
    word: "Keeping its order",
    isMeant: true,
    why: ({ lanes }) => [`${lanes ? "each lane" : "this tube"} runs one job at a time, and an `,
      "earlier job is running or waits for its retry."],
  },
};

/** @param {Tube} tube */
export function tubeBadges({ pause_left_ms: left, held_back: reason, attention }) {
  return [
    left !== null && badge(capitalized(paused(left)), reason === "paused" ? "warning" : ""),
    reason !== null && reason !== "paused" &&
      badge(HELD_BACK[reason].word, HELD_BACK[reason].isMeant ? "" : "warning"),
    attention.includes("full") && badge("Full", "danger"),
  ];
}

/** @param {Tube} tube */
export function tubeFlag({ attention }) {
  if (attention.length === 0) {
    return "";
  }
  return attention.every((each) => each === "held_back") ? "warning" : "danger";
}

/** @param {Tube} tube one that is full */
function whyFull({ jobs, bytes, settings: { max_jobs: most } }) {
  const count = STATES.reduce((sum, state) => sum + jobs[state], 0);
  return typeof most === "number" && count >= most ? "It has as many jobs as “Most jobs” allows"
    : `Its bodies take ${size(bytes)}, and “Most bytes” allows no more`;
}

/** @param {Tube} tube */
export function tubeCallouts(tube) {
  const reason = tube.held_back && HELD_BACK[tube.held_back];
  return [
    reason && callout(reason.isMeant ? "" : "warning", reason.isMeant ? reason.word : "Held back",
      "Ready jobs wait because ", ...reason.why(tube)),
    tube.attention.includes("full") &&
      callout("danger", "Full", `${whyFull(tube)}, so puts are refused.`),
  ];
}
