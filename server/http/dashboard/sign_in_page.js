// Asks for a token: the server's, or that of an access rule.

import { h } from "./dom.js";
import { empty } from "./parts.js";
import { token } from "./storage.js";

/**
 * @param {() => void} proceed
 * @param {boolean} isNeeded false if the reader has some rights without a token
 * @returns {Page}
 */
export function signInPage(proceed, isNeeded) {
  const input = /** @type {HTMLInputElement} */ (h("input", {
    type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "Token" }));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    token.set(input.value.trim());
    proceed();
  };
  const element = h("section.card", {}, empty(isNeeded ? "This server needs a token" : "Sign in",
    h("p", {}, "It is in the file given to ", h("code", {}, "--http-token-file"), ", or in the ",
      h("code", {}, "token-file"), " of an access rule."),
    h("form", { onsubmit }, input, h("button.primary", {}, "Sign in"),
      !isNeeded && h("button", { type: "button", onclick: proceed }, "Cancel")),
    token.get() && h("p.complaint", { role: "alert" }, "That is not the token.")));
  queueMicrotask(() => input.focus());
  return { title: "Sign in", element, update: async () => {} };
}
