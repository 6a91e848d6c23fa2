// A lane's name, and the card with a tube's largest lanes.

import { find, tubePath } from "./api.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";
import { badge } from "./parts.js";
import { table } from "./table.js";

const LANES_SHOWN = 10;

/** @type {import("./table.js").Column[]} */
const COLUMNS = [
  { title: "Lane", look: "name" },
  { title: "Jobs", look: "number" },
  { title: "Ready", look: "number" },
  { title: "Reserved", look: "number" },
];

/** @type {Record<NonNullable<Lane["held_back"]>, string>} */
const HELD_BACK = { lane_max_reserved: "At its limit", ordered: "Waits for an earlier job" };

/**
 * Whoever puts a job chooses the name. Characters that cannot be seen, or that turn the text
 * around, are spelled out, so that one lane cannot pass for another with their help.
 * @param {string} lane
 */
export function laneName(lane) {
  const text = lane.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|^ | $/gu,
    (character) => `\\u{${Number(character.codePointAt(0)).toString(16)}}`);
  return h("code.lane", { title: text }, text);
}

/**
 * Nothing for a tube without lanes.
 * @param {Tube} tube
 * @param {AbortSignal} signal
 */
export async function fetchLanesCard(tube, signal) {
  /** @type {{count: number, lanes: Lane[]} | null} */
  const found = tube.lanes ? await find(`${tubePath(tube.name)}/lanes`, { limit: LANES_SHOWN },
    signal) : null;
  if (!found || found.lanes.length === 0) {
    return null;
  }
  const rows = found.lanes.map(({ lane, jobs, ready, reserved, held_back: reason }) => ({
    key: lane || "",
    cells: [
      [lane === null ? h("span.muted.lane", {}, "Jobs without a lane") : laneName(lane),
        reason && badge(HELD_BACK[reason], "")],
      [number(jobs)], [number(ready)], [number(reserved)],
    ],
  }));
  const named = found.lanes.filter(({ lane }) => lane !== null).length;
  return h("section.card", { "data-key": "lanes" },
    h("header.bar", {}, h("h2", {}, "Largest lanes"), h("span.muted", {},
      `${named < found.count ? `${named} of ` : ""}${counted(found.count, "lane")}`)),
    table(COLUMNS, rows));
}
