// Says when finished jobs are not kept, and how to have them kept.

import { tubeLink } from "./address.js";
import { find, isRefusal, tubePath } from "./api.js";
import { h } from "./dom.js";
import { size } from "./format.js";
import { callout } from "./parts.js";

/** A full history stays just under its limit, since it drops whole jobs to make room. */
const NEARLY_FULL = 0.9;

/**
 * How long a tube keeps its finished jobs, or the server those of a tube with no such setting.
 * @param {Server} server
 * @param {Tube | null} tube
 */
export function historyMs(server, tube) {
  const own = tube && tube.settings.history;
  return typeof own === "number" ? own * 1000 : server.history_ms || 0;
}

/**
 * @param {Server} server
 * @param {Tube | null} tube null for a page about all tubes
 * @param {string} consequence what this page lacks for that reason
 */
export function historyNotice(server, tube, consequence) {
  if (historyMs(server, tube) > 0) {
    const most = server.max_history_bytes || Infinity;
    return (server.history_bytes || 0) > NEARLY_FULL * most &&
      callout("warning", "History is nearly full", `It may take ${size(most)}, and then drops `,
        "its oldest jobs early, failed ones too. To keep more, raise ",
        h("code", {}, "--max-history"), ".");
  }
  const flag = ["start the server with ", h("code", {}, "--history 24h")];
  if (tube) {
    return callout("", `History is off for ${tube.name}`, `${consequence} To turn it on, `,
      "set “History” on ", h("a", { href: tubeLink(tube.name) }, "the tube's page"),
      ...(tube.settings.history === 0 ? [] : [", or ", ...flag]), ".");
  }
  const title = server.history_ms === null ? "History is off"
    : "History is off, except in tubes that set it";
  return callout("", title, `${consequence} To turn it on, `, ...flag,
    ", or set “History” on a tube's page, which needs no restart.");
}

/**
 * The same for a page whose address may name a tube.
 * @param {Poll} poll
 * @param {string} name
 * @param {string} consequence
 */
export async function fetchHistoryNotice({ server, signal }, name, consequence) {
  // The page's form complains of a name that no tube can have.
  const tube = name ? await find(tubePath(name), {}, signal).catch((error) =>
    (isRefusal(error, "bad_request") ? null : Promise.reject(error))) : null;
  return historyNotice(server, tube, consequence);
}
