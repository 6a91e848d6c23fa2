// A tube's settings: the card that shows them and the form that changes them.

import { tubeLink } from "./address.js";
import { find, send, tubePath } from "./api.js";
import { badField } from "./complaints.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { duration, number } from "./format.js";
import { facts } from "./parts.js";
import { SETTINGS } from "./settings.js";

/** @typedef {import("./settings.js").Setting} Setting */

const TIME_UNITS = Object.entries({ d: 86400, h: 3600, m: 60 });

/**
 * @param {Setting} setting
 * @param {Settings[string]} value
 * @param {Server} server
 */
function cardValue({ key, kind, ifUnset, unit, zeroIsUnset }, value, server) {
  const time = (/** @type {number | null} */ ms) => (ms ? duration(ms) : "Off");
  if (typeof value === "string") {
    return h("code", {}, value);
  }
  if (typeof value === "boolean") {
    return value ? "Yes" : "No";
  }
  // A text that comes back as a number is a time in seconds.
  if (typeof value === "number" && kind === "text") {
    return time(value * 1000);
  }
  if (typeof value === "number" && !(value === 0 && zeroIsUnset)) {
    return number(value) + unit;
  }
  if (key === "history") {
    return `${time(server.history_ms)}, as the server`;
  }
  // "0" takes the unit, and "No limit" does not.
  return /\d$/.test(ifUnset) ? ifUnset + unit : ifUnset;
}

/**
 * @param {Setting} setting
 * @param {Settings[string]} value
 */
function formValue({ kind }, value) {
  const unit = kind === "text" && typeof value === "number" && value > 0 &&
    TIME_UNITS.find(([, seconds]) => value % seconds === 0);
  if (unit) {
    return `${Number(value) / unit[1]}${unit[0]}`;
  }
  return value === null || value === undefined ? "" : `${value}`;
}

/**
 * The settings in the order of the form. A number takes half a row and any other a whole one,
 * so a later number moves up to fill a row that would be left half empty.
 */
function settingsByRow() {
  /** @type {Setting[][]} */
  const rows = [];
  for (const setting of SETTINGS) {
    const halfEmpty = rows.find((row) => row.length === 1 && row[0].kind === "number");
    if (setting.kind === "number" && halfEmpty) {
      halfEmpty.push(setting);
    } else {
      rows.push([setting]);
    }
  }
  return rows.flat();
}

/**
 * @param {string} name
 * @param {Settings} settings
 * @param {() => void} afterwards
 */
function editSettings(name, settings, afterwards = () => {}) {
  const shown = Object.fromEntries(SETTINGS.map((each) =>
    [each.key, formValue(each, settings[each.key])]));
  const content = settingsByRow().map(({ key, label, help, placeholder, kind }) =>
    field(key, label, {
      value: shown[key],
      placeholder,
      hint: help,
      wide: kind !== "number",
      choices: kind === "switch" ? [["", "Not set"], ["true", "Yes"], ["false", "No"]] : undefined,
    }));
  ask({ title: `Settings of ${name}`, content, verb: "Save" }, async (values, { signal }) => {
    // Only what was edited is sent, so that another's change to the rest survives.
    const edits = Object.entries(values)
      .filter(([key, text]) => text !== shown[key])
      .map(([key, text]) => [key, text.trim().replace(/\s*([,:])\s*/g, "$1") || null]);
    if (edits.length === 0) {
      return "Nothing was changed.";
    }
    const body = JSON.stringify(Object.fromEntries(edits));
    await send("PATCH", `${tubePath(name)}/settings`, {}, body);
    if (!signal.aborted) {
      afterwards();
    }
    return "Saved the settings.";
  });
}

/** For any tube, also one that is not in use and so is in no list. */
export function configureByName() {
  const content = [field("tube", "Tube",
    { wide: true, required: true, hint: "It need not be in use yet" })];
  ask({ title: "Configure a tube", content, verb: "Continue" }, async ({ tube }, { signal }) => {
    const name = tube.trim();
    if (!name) {
      throw badField("tube", "a name");
    }
    /** @type {Tube | null} */
    const found = await find(tubePath(name), {}, signal);
    // Once this dialog has closed.
    setTimeout(() => editSettings(name, found ? found.settings : {},
      () => location.assign(tubeLink(name))));
    return "";
  });
}

/**
 * @param {string} name
 * @param {Settings} settings
 * @param {Server} server
 */
export function settingsCard(name, settings, server) {
  return h("section.card", { "data-key": "settings" },
    h("header.bar", {},
      h("h2", {}, "Settings"),
      h("button.change", { onclick: () => editSettings(name, settings) }, "Edit")),
    facts(SETTINGS.map((each) => [each.label, cardValue(each, settings[each.key], server)])));
}
