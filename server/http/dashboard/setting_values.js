// The settings in groups, and a setting's value as a card shows it and as a form has it typed.

import { capitalized, duration, number, size, timeAsTyped } from "./format.js";
import { SETTINGS } from "./settings.js";

/** @typedef {import("./settings.js").Setting} Setting */

/** The value that lifts what a pattern sets. */
export const NONE = "none";

const KEYS_BY_GROUP = {
  "Retries and history": ["max_attempts", "backoff", "jitter", "reset_on_kick", "history"],
  Limits: ["max_jobs", "max_bytes", "max_reserved"],
  "Turns and rate": ["weight", "rate", "burst"],
  Lanes: ["lane_by", "lane_max_reserved", "ordered"],
  Expiry: ["ttl", "on_expiry", "keep_failed"],
  Duplicates: ["key_by", "key_ttl", "on_duplicate"],
};

/** A setting that is in no group still shows, so a new row of the server's table is enough. */
export const GROUPS = [
  ...Object.entries(KEYS_BY_GROUP).map(([title, keys]) => ({
    title, settings: keys.flatMap((key) => SETTINGS.filter((each) => each.key === key)) })),
  {
    title: "Other",
    settings: SETTINGS.filter(({ key }) => !Object.values(KEYS_BY_GROUP).flat().includes(key)),
  },
].filter(({ settings }) => settings.length > 0);

const SIZE_UNITS = Object.entries({ G: 2 ** 30, M: 2 ** 20, K: 2 ** 10 });

/**
 * A text that comes back as a number is either this or a time in seconds.
 * @param {Setting} setting
 */
function isSize({ unit }) {
  return unit.trim() === "bytes";
}

/**
 * @param {Settings[string]} value
 * @returns {value is number | string | boolean}
 */
export function isSet(value) {
  return value !== null && value !== undefined;
}

/**
 * @param {Setting} setting
 * @param {number | string | boolean} value
 */
export function valueInWords(setting, value) {
  if (typeof value === "boolean") {
    return value ? "Yes" : "No";
  }
  if (typeof value === "string") {
    return setting.choices.includes(value) ? capitalized(value) : value;
  }
  if (value === 0 && setting.zeroIsUnset) {
    return setting.ifUnset;
  }
  if (setting.kind === "text") {
    return isSize(setting) ? size(value) : value > 0 ? duration(value * 1000) : "Off";
  }
  return number(value) + setting.unit;
}

/**
 * @param {Setting} setting
 * @param {Server} server
 */
export function unsetInWords({ key, ifUnset, unit }, server) {
  if (key === "history") {
    return `${server.history_ms ? duration(server.history_ms) : "Off"}, as the server`;
  }
  // "0" takes the unit, and "No limit" does not.
  return /\d$/.test(ifUnset) ? ifUnset + unit : ifUnset;
}

/**
 * Exact, so that saving it again changes nothing.
 * @param {Setting} setting
 * @param {Settings[string]} value
 */
export function valueAsTyped(setting, value) {
  if (setting.kind !== "text" || typeof value !== "number" || value === 0) {
    return isSet(value) ? `${value}` : "";
  }
  const [unit, amount] = SIZE_UNITS.find(([, each]) => value % each === 0) || ["", 1];
  return isSize(setting) ? `${value / amount}${unit}` : timeAsTyped(value);
}

/**
 * What the API takes for a typed text. Null inherits.
 * @param {string} key
 * @param {string} text
 */
export function valueToSend(key, text) {
  // In a JSON pointer a space is part of a field's name.
  return (["lane_by", "key_by"].includes(key) ? text.trim().replace(/ /g, "%20")
    : text.trim().replace(/\s*([,:/])\s*/g, "$1")) || null;
}
