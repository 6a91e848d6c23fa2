// Finds jobs by their body, their error and more, in the tubes and in the history.

import { h, render, slot } from "./dom.js";
import { filterOf, tubeOf } from "./filter.js";
import { filterForm } from "./filter_form.js";
import { fetchHistoryNotice } from "./history_notice.js";
import { empty, heading } from "./parts.js";
import { results } from "./results.js";

/**
 * By their word in the address, with the API's word.
 * @type {[string, string, Scope["state"]][]}
 */
const STATES = [
  ["", "Any", "live"],
  ["failed", "Failed", "failures"],
  ["ready", "Ready", "ready"],
  ["reserved", "Reserved", "reserved"],
  ["delayed", "Delayed", "delayed"],
  ["live", "Not finished", "live"],
  ["finished", "Finished", "finished"],
];

/** @returns {Page} */
export function searchPage() {
  const form = filterForm({
    main: { state: { label: "State", choices: STATES.map(([word, title]) => [word, title]) } },
    verb: "Search",
    again: () => [first, finished].forEach((card) => card.again()),
  });
  const first = results(form.complain);
  const finished = results(form.complain, "history_after");
  const [notice, hint] = [slot(), slot()];
  let isNew = true;

  /** @type {Page["update"]} */
  async function update(poll) {
    const { server, query } = poll;
    const asked = (query.get("state") || "").replace(/^(buried|failures)$/, "failed");
    const [word, , state] = STATES.find(([each]) => each === asked) || STATES[0];
    query.set("state", word);
    form.fill(query);
    const [tube, filter] = [tubeOf(query), filterOf(query, false)];
    const hasTerms = Boolean(word || tube || Object.keys(filter).length > 0);
    if (isNew && !hasTerms && document.activeElement === element.parentElement) {
      form.focus();
    }
    isNew = false;
    first.show(poll, hasTerms ? { tube, state, filter } : null);
    finished.show(poll, hasTerms && !word && server.history_ms !== null
      ? { tube, state: "finished", filter } : null);
    render(hint, !hasTerms && h("section.card", {}, empty("What are you looking for?",
      h("p", {}, "Type any part of a body, such as an address, an order's number or a class. " +
        "Capitals matter. Text is also found where JSON has escaped it."))));
    render(notice, ["", "failed", "finished"].includes(word) &&
      await fetchHistoryNotice(poll, tube, "Jobs that have finished cannot be found."));
  }

  const element = h("div.stack", {}, heading([], [h("h1", {}, "Search")], []),
    form.element, notice, hint, first.element, finished.element);
  const close = () => [first, finished].forEach((card) => card.close());
  return { title: "Search", element, update, close };
}
