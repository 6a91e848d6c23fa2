// A table. On a phone each row becomes a block in which the cells carry their column's title, so
// that no column has to be hidden.

import { h } from "./dom.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [look] classes, such as "number"
 * @property {Child} [head] a control that stands in for the title
 * @property {string} [order] for aria-sort
 */

/** @typedef {{key: string | number, flag?: string, cells: Child[][]}} Row */

/**
 * @param {Column[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const head = (/** @type {Column} */ { title, look = "", head: control, order }) =>
    h(`th.${look}.${control ? "control" : ""}`,
      { scope: "col", "aria-sort": order || null, "data-key": title }, control || title);
  const cell = (/** @type {Child[]} */ content, /** @type {number} */ index) => {
    const { title, look = "" } = columns[index];
    return h(`td.${look}`, { "data-key": title }, ...content);
  };
  return h("div.scroll", { "data-key": "table" }, h("table", {},
    h("thead", {}, h("tr", {}, ...columns.map(head))),
    h("tbody", {}, ...rows.map(({ key, flag, cells }) =>
      h(flag ? `tr.flagged.${flag}` : "tr", { "data-key": key }, ...cells.map(cell))))));
}
