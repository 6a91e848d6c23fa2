// Asks before a change, makes it, and says how it went.

import { byId, h, render } from "./dom.js";
import { capitalized } from "./format.js";

const TOAST_MS = 6000;
let toastTimer = 0;

/**
 * @param {string} text
 * @param {string} tone
 */
function toast(text, tone = "") {
  render(byId("toast"), h(`p.${tone}`, {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(byId("toast")), TOAST_MS);
}

/** @param {unknown} error */
export function sentenceOf(error) {
  return `${capitalized(error instanceof Error ? error.message : String(error))}.`;
}

/** Has the page redrawn without waiting for the next poll. */
export function announceChange() {
  window.dispatchEvent(new Event("haricot-change"));
}

/**
 * For a change that needs no question.
 * @param {() => Promise<string>} change gives what to report
 */
export async function perform(change) {
  try {
    toast(await change());
  } catch (error) {
    toast(sentenceOf(error), "danger");
  }
  announceChange();
}

/**
 * @param {string} name
 * @param {string} label
 * @param {{hint?: string, value?: string, placeholder?: string, wide?: boolean,
 *   rows?: number}} look
 */
export function field(name, label, { hint = "", value = "", placeholder = "", wide, rows }) {
  const common = {
    name, placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return h(wide || rows ? "label.field" : "label.field.half", {},
    h("span", {}, label),
    rows ? h("textarea", { ...common, rows }) : h("input", { ...common, value }),
    hint && h("small", {}, hint));
}

/**
 * Opens a form. If the change is refused, the form stays open with the reason and all that was
 * typed.
 * @param {{title: string, content: HTMLElement[], verb: string, danger?: boolean}} form
 * @param {(values: Record<string, string>) => Promise<string>} change gives what to report
 */
export function ask({ title, content, verb, danger = false }, change) {
  const complaint = h("p.complaint", { role: "alert" });
  const submit = h(danger ? "button.primary.danger" : "button.primary", {}, verb);

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const entries = [...new FormData(/** @type {HTMLFormElement} */ (event.target))];
    submit.toggleAttribute("disabled", true);
    try {
      toast(await change(Object.fromEntries(entries.map(([name, value]) => [name, `${value}`]))));
      dialog.close();
    } catch (error) {
      render(complaint, sentenceOf(error));
    }
    submit.toggleAttribute("disabled", false);
    announceChange();
  }

  // Cancel comes first, so that in a confirmation it has the focus and Enter destroys nothing.
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const dialog = /** @type {HTMLDialogElement} */ (
    h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
      h("form", { onsubmit },
        h("h2", {}, title), ...content, complaint, h("div.actions", {}, cancel, submit))));
  document.body.append(dialog);
  dialog.showModal();
}
