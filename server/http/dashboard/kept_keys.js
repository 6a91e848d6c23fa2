// The card with the keys that a tube keeps taken after their jobs were deleted.

import { read, send, tubePath } from "./api.js";
import { cache } from "./cache.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { cursorOf, pager } from "./pager.js";
import { empty, jobAnchor, when } from "./parts.js";
import { may } from "./rights.js";
import { table } from "./table.js";

const PAGE_SIZE = 10;
/** The server may go through all tubes' keys for one page, so that is not fetched at each poll. */
const LIST_KEPT_MS = 10000;
/** The address's `after` is for the tube's jobs. */
const CURSOR = "keys_after";

/** @type {import("./table.js").Column[]} */
const COLUMNS = [
  { title: "Key", look: "name" },
  { title: "Of job" },
  { title: "Ends", look: "number" },
  { title: "Actions", look: "buttons.change" },
];

/** @param {KeptKey} kept */
function free({ tube, key }) {
  const content = [h("p", {}, h("code", {}, key)),
    h("p.muted", {}, "The next put with this key then adds a job.")];
  ask({ title: "Free this key?", content, verb: "Free" }, async () => {
    await send("DELETE", `${tubePath(tube)}/keys`, { key });
    return "Freed the key.";
  });
}

/**
 * @param {KeptKey} kept
 * @param {Server} server
 */
function row(kept, server) {
  const { id, key, until } = kept;
  return {
    key,
    cells: [
      [h("code", {}, key)], [jobAnchor({ id, state: "finished" })], [when(until, server)],
      [h("div.actions", {},
        h("button.small", { onclick: () => free(kept), "aria-label": `Free ${key}` }, "Free"))],
    ],
  };
}

/**
 * Gives a function that fetches the card, or nothing if the tube keeps no key.
 * @param {string} name of a tube, which need not be in use, since its keys outlast it
 */
export function keptKeys(name) {
  const cached = cache(LIST_KEPT_MS);

  /**
   * @param {Poll} poll
   * @param {boolean} isLikely whether the tube is set to keep keys, or has met a duplicate
   */
  return async function fetchCard({ server, query, signal, revision }, isLikely) {
    if (!may("inspect") || !isLikely || server.kept_keys === 0) {
      return null;
    }
    const after = cursorOf(query, CURSOR);
    /** @type {{keys: KeptKey[], next: string | null}} */
    const { keys, next } = await cached([revision, after],
      () => read(`${tubePath(name)}/keys`, { after, limit: PAGE_SIZE }, signal));
    return (keys.length > 0 || after !== null) && h("section.card", { "data-key": "keys" },
      h("header.bar", {},
        h("div.actions", {}, h("h2", {}, "Kept keys"),
          h("span.muted", {}, "Their jobs are done, and a put with one is still a duplicate")),
        pager(query, next, CURSOR)),
      keys.length > 0 ? table(COLUMNS, keys.map((each) => row(each, server)))
        : empty("No more keys"));
  };
}
