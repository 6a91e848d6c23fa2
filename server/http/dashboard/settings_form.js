// The form that changes what a tube or a pattern sets itself.

import { patternLink, tubeLink } from "./address.js";
import { read, send, tubePath } from "./api.js";
import { badField } from "./complaints.js";
import { ask, prepare } from "./dialogs.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { covers, isPattern } from "./rights.js";
import { GROUPS, NONE, isSet, valueAsTyped, valueInWords, valueToSend } from "./setting_values.js";
import { SETTINGS } from "./settings.js";

/** @typedef {import("./settings.js").Setting} Setting */

/**
 * @typedef {object} Loaded
 * @property {SettingsReport} report
 * @property {SettingsReport | null} parent what applies without its own settings; null if unknown
 */

/** A pattern has up to 200 bytes, with its star. */
const LONGEST_PREFIX = 199;

/** @type {SettingsReport} */
const NOTHING = { own: {}, in_effect: {}, from: {} };

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<SettingsReport>}
 */
export function fetchSettings(name, signal) {
  return read(`${tubePath(name)}/settings`, {}, signal);
}

/**
 * A report does not say what a name's own settings hide. But the tube `a-b` inherits just what is
 * in effect for the pattern `a-b*`, and that pattern what is in effect for `a-*`.
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Loaded>}
 */
async function load(name, signal) {
  const report = await fetchSettings(name, signal);
  if (name === "*") {
    return { report, parent: NOTHING };
  }
  const parent = `${name.slice(0, isPattern(name) ? -2 : LONGEST_PREFIX)}*`;
  return { report, parent: covers(parent) ? await fetchSettings(parent, signal) : null };
}

/**
 * What an empty field stands for: in short, and in a sentence if a pattern has a part in it.
 * @param {Setting} setting
 * @param {Loaded} loaded
 */
function ifEmpty(setting, { report, parent }) {
  const { key, placeholder } = setting;
  const source = isSet(report.own[key]) ? parent : report;
  if (!source) {
    return { short: "Inherited", sentence: "" };
  }
  const [value, from] = [source.in_effect[key], source.from[key]];
  if (!isSet(value)) {
    return { short: placeholder, sentence: from ? `If empty: lifted by ${from}` : "" };
  }
  const short = valueInWords(setting, value);
  return { short, sentence: `If empty: ${short}, from ${from}` };
}

/**
 * @param {Setting} setting
 * @param {Loaded} loaded
 */
function fieldFor(setting, loaded) {
  const { key, label, help, kind } = setting;
  const { short, sentence } = ifEmpty(setting, loaded);
  /** @type {[string, string][]} */
  const choices = kind === "switch" ? [["true", "Yes"], ["false", "No"]]
    : setting.choices.map((word) => [word, valueInWords(setting, word)]);
  return field(key, label, {
    value: valueAsTyped(setting, loaded.report.own[key]),
    placeholder: short,
    hint: help,
    remark: sentence,
    choices: choices.length === 0 ? undefined
      : [["", `Not set (${short})`], ...choices, [NONE, "None: lift it"]],
  });
}

/**
 * @param {string} name
 * @param {Loaded} loaded
 * @param {() => void} afterwards
 */
function askForSettings(name, loaded, afterwards) {
  const shown = Object.fromEntries(SETTINGS.map((each) =>
    [each.key, valueAsTyped(each, loaded.report.own[each.key])]));
  const content = [
    h("p.muted", {}, isPattern(name) && "They apply to each tube that matches, by itself. ",
      "An empty field inherits, and ", h("code", {}, NONE), " lifts what a ",
      isPattern(name) && "shorter ", "pattern sets."),
    ...GROUPS.map(({ title, settings }) => h("fieldset", {}, h("legend", {}, title),
      ...settings.map((each) => fieldFor(each, loaded)))),
  ];
  const question = { title: `Settings of ${name}`, content, verb: "Save", large: true };
  ask(question, async (values, { signal }) => {
    // Only what was edited is sent, so that another's change to the rest survives.
    const edits = Object.entries(values)
      .filter(([key, text]) => text !== shown[key])
      .map(([key, text]) => [key, valueToSend(key, text)]);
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

/** @param {string} name of a tube or a pattern */
export function editSettings(name) {
  prepare("Loading the settings…", (signal) => load(name, signal),
    (loaded) => askForSettings(name, loaded, () => {}));
}

/**
 * @param {string} title
 * @param {HTMLElement} nameField
 * @param {(name: string) => string} lack what was expected instead of this name, if anything
 */
function askForName(title, nameField, lack) {
  ask({ title, content: [nameField], verb: "Continue" }, async ({ tube }, { signal }) => {
    const name = tube.trim();
    if (lack(name)) {
      throw badField("tube", lack(name));
    }
    const loaded = await load(name, signal);
    // Once this dialog has closed.
    setTimeout(() => askForSettings(name, loaded,
      () => location.assign(isPattern(name) ? patternLink(name) : tubeLink(name))));
    return "";
  });
}

/** For any tube, also one that is not in use and so is in no list. */
export function configureByName() {
  const hint = "It need not be in use yet. A name that ends in * is a pattern, for many tubes";
  askForName("Configure a tube", field("tube", "Tube", { wide: true, required: true, hint }),
    (name) => (name ? "" : "a name"));
}

export function addPattern() {
  const hint = "The start of the tubes' names and then *, such as tenant-*";
  askForName("Add a pattern", field("tube", "Pattern", { wide: true, required: true, hint }),
    (name) => (isPattern(name) ? "" : "a name that ends in *"));
}
