// Says how a change went, at the foot of the window.

import { sentenceOf } from "./complaints.js";
import { byId, h } from "./dom.js";

const TOAST_MS = 6000;

/**
 * Bad news stays until it is dismissed, since the reader may be looking elsewhere by then.
 * @param {string} tone
 * @param {Child[]} content
 */
function lasting(tone, ...content) {
  const onclick = () => {
    element.remove();
    byId("page").focus({ preventScroll: true });
  };
  const element = h(`div.lasting.${tone}`, { role: "alert" },
    h("div", {}, ...content), h("button.small", { onclick }, "Dismiss"));
  byId("toast").append(element);
}

/** @param {Report} report */
export function toast(report) {
  byId("toast").querySelectorAll(".passing").forEach((old) => old.remove());
  if (typeof report !== "string") {
    lasting("warning", h("b", {}, report.text), ...report.details);
  } else if (report) {
    const element = h("p.passing", {}, report);
    byId("toast").append(element);
    setTimeout(() => element.remove(), TOAST_MS);
  }
}

/**
 * @param {string} attempt what was asked for
 * @param {unknown} error
 */
export function toastFailure(attempt, error) {
  lasting("danger", h("b", {}, attempt.replace(/\?$/, "")), h("p", {}, sentenceOf(error)));
}
