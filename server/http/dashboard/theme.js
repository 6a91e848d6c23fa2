// The choice between light and dark.

import { redrawSoon } from "./address.js";
import { byId, render } from "./dom.js";
import { chosenTheme } from "./storage.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function apply() {
  const theme = chosenTheme.get() || (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  render(byId("theme"), theme === "dark" ? "Light" : "Dark");
  // The charts take their colours when they are drawn.
  redrawSoon();
}

/** Coming back to the system's theme means following it again. */
function toggle() {
  const dark = document.documentElement.dataset.theme !== "dark";
  chosenTheme.set(dark === prefersDark.matches ? null : dark ? "dark" : "light");
  apply();
}

export function startTheme() {
  byId("theme").onclick = toggle;
  prefersDark.addEventListener("change", apply);
  apply();
}
