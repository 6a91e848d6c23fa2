// The card with the settings that are in effect for a tube or a pattern, and where each comes from.

import { link, patternLink } from "./address.js";
import { h } from "./dom.js";
import { covers, isPattern } from "./rights.js";
import { GROUPS, isSet, unsetInWords, valueInWords } from "./setting_values.js";
import { editSettings } from "./settings_form.js";

/**
 * @param {string} name
 * @param {string} from
 * @param {boolean} isLifted
 * @returns {Child[]}
 */
function sourceOf(name, from, isLifted) {
  if (from === name) {
    return [isLifted ? "lifted here" : "set here"];
  }
  return [isLifted ? "lifted by " : "from ",
    covers(from) ? h("a", { href: patternLink(from) }, from) : from];
}

/**
 * @param {string} name
 * @param {SettingsReport} report
 * @param {Server} server
 */
export function settingsCard(name, { in_effect: inEffect, from }, server) {
  const row = (/** @type {import("./settings.js").Setting} */ setting) => {
    const { key, label, help } = setting;
    const value = inEffect[key];
    return h("div", { "data-key": key },
      h("dt", { title: help }, label),
      h("dd", {},
        isSet(value) ? h("b", {}, valueInWords(setting, value))
          : h("span.muted", {}, unsetInWords(setting, server)),
        key in from && h("small", {}, ...sourceOf(name, from[key], !isSet(value)))));
  };
  return h("section.card", { "data-key": "settings" },
    h("header.bar", {},
      h("h2", {}, "Settings in effect"),
      h("div.actions.links", {},
        !isPattern(name) && h("a", { href: link("patterns") }, "Patterns"),
        h("button.change", { onclick: () => editSettings(name) }, "Edit"))),
    h("div.settings", {}, ...GROUPS.map(({ title, settings }) =>
      h("section", {}, h("h3", {}, title), h("dl", {}, ...settings.map(row))))));
}
