// Whether a tube needs attention, and why its ready jobs are held back.

import { link } from "./address.js";
import { h } from "./dom.js";
import { capitalized, counted, duration } from "./format.js";
import { badge, callout } from "./parts.js";

/** A pause "until resumed" is one of 136 years. */
const FOREVER_MS = 10 * 365 * 86400 * 1000;

/** @param {number} left of the pause, in milliseconds */
export function paused(left) {
  return left > FOREVER_MS ? "paused" : `paused for ${duration(left)}`;
}

/** @type {Record<NonNullable<Tube["held_back"]>, {word: string, why: (tube: Tube) => Child[]}>} */
const HELD_BACK = {
  restoring: {
    word: "Restoring",
    why: () => ["a restore is unfinished. Finish or abandon it with ",
      h("code", {}, "haricot restore"), "."],
  },
  paused_all: {
    word: "All paused",
    why: () => ["all tubes are paused. ", h("a", { href: link("") }, "Resume them"), "."],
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
    why: () => ["no worker watches this tube. Start one, or see ",
      h("a", { href: link("workers") }, "what the workers watch"), "."],
  },
};

/** @param {Tube} tube */
export function tubeBadges({ pause_left_ms: left, held_back: reason, attention }) {
  return [
    left !== null && badge(capitalized(paused(left)), reason === "paused" ? "warning" : ""),
    reason !== null && reason !== "paused" && badge(HELD_BACK[reason].word, "warning"),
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

/** @param {Tube} tube */
export function tubeCallouts(tube) {
  return [
    tube.held_back &&
      callout("warning", "Held back", "Ready jobs wait because ",
        ...HELD_BACK[tube.held_back].why(tube)),
    tube.attention.includes("full") &&
      callout("danger", "Full", "It has as many jobs as “Most jobs” allows, so puts are refused."),
  ];
}
