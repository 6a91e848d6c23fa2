// What stands above every page: the menu, whether the page is live, and notices.

import { currentAddress, link } from "./address.js";
import { byId, h, render } from "./dom.js";
import { capitalized, duration, failedJobs, number } from "./format.js";
import { badge, tabs } from "./parts.js";
import { currentRule, mayOpen, rightsInWords } from "./rights.js";
import { token } from "./storage.js";
import { paused } from "./tube_health.js";

const MENU = {
  Tubes: "",
  Failed: "failed",
  Search: "search",
  History: "history",
  Schedules: "schedules",
  Groups: "groups",
  Workers: "workers",
};

/** @param {Server | null} server */
export function showMenu(server) {
  const section = currentAddress().path.split("/")[1].replace(/^(tubes|patterns)$/, "");
  const failed = server ? failedJobs(server) : 0;
  const pages = Object.entries(MENU).filter(([, page]) => mayOpen(page));
  byId("find-job").hidden = !mayOpen("jobs");
  render(byId("menu"), tabs("Pages", pages.map(([title, page]) => ({
    title,
    href: link(page),
    current: page === section,
    count: page === "failed" && failed > 0 &&
      badge(failed > 9999 ? "9,999+" : number(failed), "buried"),
  }))));
}

/**
 * Says who the reader is, on a server with access rules.
 * @param {() => void} signIn
 * @param {() => void} signOut
 */
export function showRule(signIn, signOut) {
  const rule = currentRule();
  render(byId("rule"), rule && h("div.inner", {},
    h("span", {}, "Access rule ", h("b", {}, rule.rule), `: may ${rightsInWords(rule)}`),
    h("button.small.quiet", { onclick: token.get() ? signOut : signIn },
      token.get() ? "Sign out" : "Use a token")));
}

/**
 * @param {string} text
 * @param {string} tone
 */
function showNotice(text, tone) {
  render(byId("notice"), text && h(`p.${tone}`, {}, text));
}

/**
 * @param {Server} server
 * @param {boolean} clustered
 */
export function showLive(server, clustered) {
  document.body.classList.remove("offline");
  render(byId("status"),
    badge(server.read_only ? "Read-only" : "Live", server.read_only ? "" : "ready"),
    !clustered && h("span.wide-only", {}, `${server.version}, up ${duration(server.uptime_ms)}`));
  const refusal = server.refusing_puts;
  const notices = [
    refusal && `Puts are refused: ${refusal.message}.`,
    server.pause_left_ms !== null && `All tubes are ${paused(server.pause_left_ms)}.`,
  ];
  showNotice(notices.filter(Boolean).join(" "), "warning");
}

/**
 * @param {string} status stands in for "Live"
 * @param {string} notice
 * @param {boolean} isStale whether the page could not be refreshed
 */
export function showTrouble(status, notice, isStale = true) {
  document.body.classList.toggle("offline", isStale);
  render(byId("status"), status && badge(status, "danger"));
  showNotice(capitalized(notice), "danger");
}

/** @param {Cluster | null} cluster */
export function showClusterLinks(cluster) {
  if (!cluster) {
    render(byId("cluster"));
    return;
  }
  const { node, leader, nodes, etcd } = cluster;
  const ailing = nodes.some(({ role }) => role === "lost") || etcd.some(({ error }) => error);
  render(byId("cluster"),
    h("a", { href: link("cluster") }, "Cluster"),
    leader && h("span", {}, `node ${node}, leader ${leader}`),
    leader && ailing && badge("Degraded", "warning"));
}

export function startMasthead() {
  showMenu(null);
  byId("find-job").onsubmit = (event) => {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.target);
    location.hash = link(`jobs/${String(new FormData(form).get("id")).replace(/\D/g, "")}`);
    form.reset();
  };
}
