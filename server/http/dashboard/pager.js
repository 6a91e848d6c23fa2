// Turns the pages of a list. The API's cursors lead only forward, so the address holds those of
// all the pages up to this one: `after=25&after=50` is the third page.

import { linkWith } from "./address.js";
import { focusOn, h } from "./dom.js";

/**
 * The cursor of the page that the address asks for.
 * @param {URLSearchParams} query
 */
export function cursorOf(query, parameter = "after") {
  return query.getAll(parameter).pop() || null;
}

/**
 * A page is read from its top, so the view goes there, and the focus to the same button there.
 * @param {MouseEvent} event
 */
function showTopOfList(event) {
  const button = /** @type {HTMLElement} */ (event.currentTarget);
  const card = button.closest(".card");
  const twin = card && card.querySelector(`.pager [data-key="${button.dataset.key}"]`);
  if (card && twin instanceof HTMLElement && !event.ctrlKey && !event.metaKey) {
    focusOn(twin);
    if (card.getBoundingClientRect().top < 0) {
      card.scrollIntoView();
    }
  }
}

/**
 * Nothing if the list fits one page. A card has it twice: above its list and below.
 * @param {URLSearchParams} query
 * @param {string | null} next
 */
export function pager(query, next, parameter = "after") {
  const trail = query.getAll(parameter);
  // A button that leads nowhere stays, so that it keeps the focus.
  const button = (/** @type {string} */ title, /** @type {string[] | false} */ cursors) =>
    h("a.button.small", {
      href: cursors && linkWith({ [parameter]: cursors }),
      onclick: cursors && showTopOfList,
      role: "link",
      tabindex: 0,
      "aria-disabled": !cursors && "true",
      "aria-label": `${title} page`,
      "data-key": title,
    }, title);
  return (trail.length > 0 || next !== null) && h("nav.pager.actions", { "aria-label": "Pages" },
    h("span.muted", {}, `Page ${trail.length + 1}`),
    button("First", trail.length > 0 && []),
    button("Previous", trail.length > 0 && trail.slice(0, -1)),
    button("Next", next !== null && [...trail, next]));
}

/**
 * @param {URLSearchParams} query
 * @param {string | null} next
 */
export function pagerFooter(query, next, parameter = "after") {
  const buttons = pager(query, next, parameter);
  return buttons && h("footer.bar.end", { "data-key": "pager" }, buttons);
}
