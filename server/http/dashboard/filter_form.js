// The form above a search. It searches on Enter and never while one types, since each search costs
// the server a scan.

import { currentAddress, link, linkWith } from "./address.js";
import { h, rememberFocus, render, slot } from "./dom.js";
import { reasonInWords } from "./error_text.js";
import { clearComplaints, controlsOf, field, markField } from "./fields.js";
import { FILTERS } from "./filter.js";

/** @typedef {Record<string, {label: string} & import("./fields.js").Look>} Fields */

const TUBE = { tube: { label: "Tube", placeholder: "All tubes" } };
const FOLDED = ["error", "label", "where", "cause", "older_than"];
/** The API's limit. */
const MOST_WHERES = 8;

/**
 * @param {object} form
 * @param {Fields} form.main the page's own fields, beside the body and the tube
 * @param {Fields} [form.folded] its own fields under "More filters"
 * @param {string[]} [form.kept] parameters that have no field, and outlast a search
 * @param {string} form.verb
 * @param {() => void} form.again is called when the search is the same as before
 */
export function filterForm({ main, folded = {}, kept = [], verb, again }) {
  /** @type {Fields} */
  const fields = { ...FILTERS, ...TUBE, ...main, ...folded };
  const fieldFor = (/** @type {string} */ name) => field(name, fields[name].label, fields[name]);
  const more = h("div.fields", {}, ...[...FOLDED, ...Object.keys(folded)].map(fieldFor));
  const fold = /** @type {HTMLDetailsElement} */ (
    h("details", {}, h("summary", {}, "More filters"), more));
  const chips = slot();
  const element = h("form.card.filters", { onsubmit, role: "search" },
    h("div.fields", {}, ...["contains", "tube", ...Object.keys(main)].map(fieldFor),
      h("button.primary", {}, verb)),
    fold, chips);
  const named = (/** @type {string} */ name) =>
    controlsOf(element).filter((control) => control.name === name);
  const names = [...new Set(controlsOf(element).map(({ name }) => name))];
  /** @type {string | null} */
  let filledFrom = null;

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    const { path, query } = currentAddress();
    const target = link(path.slice(1), Object.fromEntries([
      ...names.map((name) => [name, named(name).map(({ value }) => value.trim())]),
      ...["reason", ...kept].map((name) => [name, query.get(name)]),
    ]));
    clearComplaints(element);
    if (new URL(target, location.href).href === location.href) {
      again();
    } else {
      location.assign(target);
    }
  }

  /**
   * There is always one empty field, for the next condition.
   * @param {number} filled
   */
  function offerWheres(filled) {
    const restoreFocus = rememberFocus();
    const wanted = Math.min(filled + 1, MOST_WHERES);
    const boxes = () => named("where").map((each) => /** @type {Element} */ (each.parentElement));
    boxes().slice(wanted).forEach((box) => box.remove());
    while (boxes().length < wanted) {
      boxes()[boxes().length - 1].after(fieldFor("where"));
    }
    restoreFocus();
  }

  /**
   * The fields follow the address only when it changes, so that a poll spoils no typing.
   * @param {URLSearchParams} query
   */
  function fill(query) {
    const source = JSON.stringify(names.map((name) => query.getAll(name)));
    if (source !== filledFrom) {
      filledFrom = source;
      clearComplaints(element);
      offerWheres(query.getAll("where").length);
      for (const name of names) {
        named(name).forEach((control, index) => {
          control.value = query.getAll(name)[index] || "";
        });
      }
      fold.open = fold.open || controlsOf(more).some(({ value }) => value);
    }
    const reason = query.get("reason");
    const href = linkWith({ reason: null, after: null, history_after: null });
    render(chips, reason && h("p.chip", {},
      h("span", {}, h("b", {}, "Reason: "), reasonInWords(reason)),
      h("a", { href, "aria-label": "Remove the reason from the filter" }, "Remove")));
  }

  fill(currentAddress().query);
  return {
    element,
    fill,
    focus: () => named("contains")[0].focus(),
    complain: (/** @type {unknown} */ error) => markField(element, error),
  };
}
