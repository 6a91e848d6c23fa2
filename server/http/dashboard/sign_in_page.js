// Asks for the server's token.

import { h } from "./dom.js";
import { empty } from "./parts.js";
import { token } from "./storage.js";

/**
 * @param {() => void} proceed
 * @returns {Page}
 */
export function signInPage(proceed) {
  const input = /** @type {HTMLInputElement} */ (h("input", {
    type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "Token" }));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    token.set(input.value.trim());
    proceed();
  };
  const element = h("section.card", {}, empty("This server needs its token",
    h("p", {}, "It is in the file given to ", h("code", {}, "--http-token-file"), "."),
    h("form", { onsubmit }, input, h("button.primary", {}, "Sign in")),
    token.get() && h("p.complaint", { role: "alert" }, "That is not the token.")));
  queueMicrotask(() => input.focus());
  return { title: "Sign in", element, update: async () => {} };
}
