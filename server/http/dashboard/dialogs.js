// Asks before a change, makes it, and says how it went.

import { announceChange } from "./address.js";
import { Abandoned, LostAnswer, isRefusal } from "./api.js";
import { sentenceOf } from "./complaints.js";
import { h, rememberFocus, render } from "./dom.js";
import { clearComplaints, controlsOf, markField } from "./fields.js";
import { toast, toastFailure } from "./toasts.js";

const SENT = "Sent, and waiting for the server. Closing this does not take the change back.";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child[]} content
 * @property {string} verb
 * @property {boolean} [danger]
 * @property {boolean} [large]
 * @property {boolean} [inSteps] whether the change can be stopped part of the way
 */

/**
 * @typedef {object} Progress
 * @property {AbortSignal} signal fires when the dialog is closed
 * @property {(text: string) => void} say
 */

/**
 * The signal fires when it is closed, by whatever means.
 * @param {string} title
 * @param {HTMLElement} form
 */
function openDialog(title, form, large = false) {
  const aborter = new AbortController();
  const restoreFocus = rememberFocus();
  const dialog = /** @type {HTMLDialogElement} */ (
    h(large ? "dialog.large" : "dialog", { "aria-label": title, onclose: close }, form));

  function close() {
    if (!aborter.signal.aborted) {
      aborter.abort();
      window.removeEventListener("hashchange", close);
      dialog.close();
      dialog.remove();
      restoreFocus();
    }
  }

  // After Back, the question would be about a page that is no longer there.
  window.addEventListener("hashchange", close);
  document.body.append(dialog);
  dialog.showModal();
  return { signal: aborter.signal, close };
}

/**
 * For a change that needs no question.
 * @param {string} title
 * @param {() => Promise<Report>} change
 */
export async function perform(title, change) {
  await change().then(toast, (error) => toastFailure(title, error));
  announceChange();
}

/**
 * Fetches what a question needs, such as a count, behind a dialog whose Cancel ends the request.
 * @template T
 * @param {string} title
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {(loaded: T) => void} proceed
 */
export function prepare(title, load, proceed) {
  const complaint = h("p.complaint", { role: "alert" });
  const dialog = openDialog(title, h("form", {},
    h("h2", {}, title), complaint, h("div.actions", {},
      h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"))));
  load(dialog.signal).then((loaded) => {
    if (!dialog.signal.aborted) {
      dialog.close();
      proceed(loaded);
    }
  }, (error) => render(complaint, sentenceOf(error)));
}

/**
 * Opens a form. If the change is refused, the form stays open with the reason and all that was
 * typed. If the form has been closed by then, the reason is shown on the page.
 * @param {Question} question
 * @param {(values: Record<string, string>, progress: Progress) => Promise<Report>} change
 */
export function ask({ title, content, verb, danger, large, inSteps }, change) {
  const status = h("p.muted", { role: "status" });
  const complaint = h("p.complaint", { role: "alert" });
  const submit = h(danger ? "button.primary.danger" : "button.primary", {}, verb);
  // Cancel comes first, so that in a confirmation it has the focus and Enter destroys nothing.
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit },
    h("h2", {}, title), ...content, status, complaint, h("div.actions", {}, cancel, submit));
  const dialog = openDialog(title, form, large);
  let isBusy = false;

  /** @param {boolean} busy */
  function setBusy(busy) {
    isBusy = busy;
    // A button that is `disabled` would drop the focus.
    submit.setAttribute("aria-disabled", String(busy));
    render(cancel, busy ? (inSteps ? "Stop" : "Close") : "Cancel");
    render(status, busy && SENT);
  }

  /** @param {unknown} error */
  function complain(error) {
    if (dialog.signal.aborted) {
      if (!(error instanceof Abandoned)) {
        toastFailure(title, error);
      }
    } else if (!markField(form, error)) {
      render(complaint, sentenceOf(error));
      complaint.scrollIntoView({ block: "nearest" });
    }
    if (error instanceof LostAnswer) {
      render(cancel, "Close");
      cancel.focus();
    }
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) {
      return;
    }
    const values = Object.fromEntries(controlsOf(form).map(({ name, value }) => [name, value]));
    clearComplaints(form);
    render(complaint);
    setBusy(true);
    try {
      toast(await change(values, { signal: dialog.signal, say: (text) => render(status, text) }));
      dialog.close();
    } catch (error) {
      setBusy(false);
      complain(error);
      if (isRefusal(error, "bad_request")) {
        return;
      }
    }
    announceChange();
  }
}
