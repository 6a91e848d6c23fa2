// The fields of a form, and marking the one that the server has refused.

import { Refusal } from "./api.js";
import { h } from "./dom.js";

export const TIME_HINT = "Seconds, or such as 5m or 2h";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/**
 * @typedef {object} Look
 * @property {string} [hint]
 * @property {string} [remark] stands out, above the hint
 * @property {string} [value]
 * @property {string} [placeholder]
 * @property {boolean} [wide]
 * @property {boolean} [required]
 * @property {number} [rows] makes it a text area
 * @property {[string, string][]} [choices] makes it a menu of these values and their titles
 * @property {string} [type]
 */

let lastId = 0;

/**
 * @param {string} name as in the API, so that a refusal finds its field
 * @param {string} label
 * @param {Look} look
 */
export function field(name, label, look) {
  const { hint = "", value = "", placeholder = "", required = false, rows, choices } = look;
  const id = `field-${lastId += 1}`;
  const common = { id, name, required, "aria-describedby": `${id}-note` };
  const typed = {
    ...common, placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  let control;
  if (choices) {
    control = h("select", common, ...choices.map(([choice, title]) =>
      h("option", { value: choice, selected: choice === value }, title)));
  } else {
    control = rows ? h("textarea", { ...typed, rows }, value)
      : h("input", { ...typed, value, type: look.type || "text" });
  }
  return h(look.wide || rows ? "div.field" : "div.field.half", {},
    h("label", { for: id }, label), control,
    h("div", { id: `${id}-note` },
      h("p.complaint", { role: "alert" }), look.remark ? h("small.remark", {}, look.remark) : null,
      hint && h("small", {}, hint)));
}

/** @param {HTMLElement} form */
export function controlsOf(form) {
  return /** @type {Control[]} */ ([...form.querySelectorAll("input, select, textarea")]);
}

/**
 * @param {Control} control
 * @param {string} complaint
 */
function setComplaint(control, complaint) {
  const note = control.parentElement && control.parentElement.querySelector(".complaint");
  control.setAttribute("aria-invalid", String(complaint !== ""));
  if (note) {
    note.textContent = complaint;
  }
}

/** @param {HTMLElement} form */
export function clearComplaints(form) {
  controlsOf(form).forEach((control) => setComplaint(control, ""));
}

/**
 * Says at its field what is wrong, and puts the focus there. False if no field is at fault.
 * @param {HTMLElement} form
 * @param {unknown} error
 */
export function markField(form, error) {
  if (!(error instanceof Refusal)) {
    return false;
  }
  const name = error.code === "body_too_large" ? "body" : error.parameter;
  const named = controlsOf(form).filter((each) => each.name === name);
  // Of a repeated parameter, the message quotes the value that is bad.
  const control = named.find(({ value }) => error.message.includes(`'${value.trim()}'`)) ||
    named[0];
  if (!control) {
    return false;
  }
  const label = control.labels ? control.labels[0].textContent : "";
  setComplaint(control,
    `${label}: ${error.expected ? `expected ${error.expected}` : error.message}.`);
  const folded = control.closest("details");
  if (folded) {
    folded.open = true;
  }
  control.focus();
  return true;
}
