// The list of patterns, and the page of one.

import { link, patternLink } from "./address.js";
import { read, send, tubePath } from "./api.js";
import { ask } from "./dialogs.js";
import { h, render } from "./dom.js";
import { cursorOf, pager, pagerFooter } from "./pager.js";
import { badge, empty, heading } from "./parts.js";
import { GROUPS, isSet, valueInWords } from "./setting_values.js";
import { SETTINGS } from "./settings.js";
import { settingsCard } from "./settings_card.js";
import { addPattern, editSettings, fetchSettings } from "./settings_form.js";
import { table } from "./table.js";

const PAGE_SIZE = 50;

/** @type {import("./table.js").Column[]} */
const COLUMNS = [
  { title: "Pattern", look: "name" },
  { title: "Sets", look: "list.sets" },
  { title: "Actions", look: "buttons.change" },
];

/**
 * A pattern is no more than its settings.
 * @param {string} pattern
 */
function remove(pattern) {
  const content = [h("p.muted", {}, "Its tubes lose these settings at once, and take those of a " +
    "shorter pattern if there is one. Their own settings and their jobs stay.")];
  ask({ title: `Remove the pattern ${pattern}?`, content, verb: "Remove", danger: true },
    async () => {
      await send("PATCH", `${tubePath(pattern)}/settings`, {},
        JSON.stringify(Object.fromEntries(SETTINGS.map(({ key }) => [key, null]))));
      return `Removed ${pattern}.`;
    });
}

/** @param {{pattern: string, settings: Settings}} entry */
function row({ pattern, settings }) {
  const sets = GROUPS.flatMap((group) => group.settings).map((each) => {
    const value = settings[each.key];
    return isSet(value) && h("span", { "data-key": each.key },
      h("span.muted", {}, `${each.label} `), h("b", {}, valueInWords(each, value)));
  });
  return {
    key: pattern,
    cells: [
      [h("a", { href: patternLink(pattern) }, pattern)],
      sets,
      [h("div.actions", {},
        h("button.small", { onclick: () => editSettings(pattern), "aria-label": `Edit ${pattern}` },
          "Edit"),
        h("button.small.danger",
          { onclick: () => remove(pattern), "aria-label": `Remove ${pattern}` }, "Remove"))],
    ],
  };
}

/** @returns {Page} */
export function patternsPage() {
  const element = h("div.stack");

  /** @type {Page["update"]} */
  async function update({ query, signal }) {
    const after = cursorOf(query);
    /** @type {{patterns: {pattern: string, settings: Settings}[], next: string | null}} */
    const { patterns, next } = await read("patterns", { after, limit: PAGE_SIZE }, signal);
    render(element,
      heading([h("a", { href: link("") }, "Tubes")], [h("h1", {}, "Patterns")],
        [h("button.change.primary", { onclick: addPattern }, "Add a pattern")]),
      h("section.card", {},
        h("header.bar", {}, h("span.muted", {},
          "A tube takes each setting from its own, or else from the longest pattern that has it."),
        pager(query, next)),
        patterns.length > 0 ? table(COLUMNS, patterns.map(row))
          : empty(`No ${after ? "more " : ""}patterns`, h("p", {}, "A pattern such as ",
            h("code", {}, "tenant-*"), " gives settings to present and future tubes.")),
        patterns.length > 0 && pagerFooter(query, next)));
  }

  return { title: "Patterns", element, update };
}

/**
 * @param {string} pattern
 * @returns {Page}
 */
export function patternPage(pattern) {
  const element = h("div.stack");

  /** @type {Page["update"]} */
  async function update({ server, signal }) {
    const report = await fetchSettings(pattern, signal);
    const exists = Object.values(report.own).some(isSet);
    const tubes = pattern === "*" ? "every tube"
      : `each tube whose name begins with ${pattern.slice(0, -1)}`;
    render(element,
      heading([h("a", { href: link("patterns") }, "Patterns")],
        [h("h1", {}, pattern), badge("Pattern", "")],
        [exists && h("button.change.danger", { onclick: () => remove(pattern) }, "Remove")]),
      h("p.muted", {}, !exists ? "This pattern sets nothing."
        : `These apply to ${tubes}, unless the tube or a longer pattern says otherwise.`),
      settingsCard(pattern, report, server));
  }

  return { title: pattern, element, update };
}
