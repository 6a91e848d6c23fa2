// Shows the page that the address names, keeps it fresh, and says so when it cannot.

import { Refusal, Unreachable, call, find, token } from "./api.js";
import { record } from "./charts.js";
import { clusterPage } from "./cluster_page.js";
import { sentenceOf } from "./dialogs.js";
import { byId, h, render } from "./dom.js";
import { duration } from "./format.js";
import { jobPage } from "./job_page.js";
import { overviewPage } from "./overview_page.js";
import { badge, empty, paused } from "./parts.js";
import { tubePage } from "./tube_page.js";

const POLL_MS = 2000;
/** A step-down leaves no leader for less than this, and is no cause for alarm. */
const HANDOVER_MS = 500;
const CLUSTER_PATH = "/cluster";

/** @type {{path: string, page: Page} | null} */
let shown = null;
let pollTimer = 0;
let refreshing = false;
let outdated = false;
/** @type {boolean | null} Whether the server is a node of a cluster; null until it has said. */
let clustered = null;

/**
 * @param {string} path
 * @returns {Page}
 */
function pageFor(path) {
  if (clustered && path === CLUSTER_PATH) {
    return clusterPage();
  }
  const [, kind, name] = /^\/(tubes|jobs)\/(.+)$/.exec(path) || [];
  if (kind === "jobs") {
    return jobPage(encodeURIComponent(name));
  }
  return kind === "tubes" ? tubePage(decodeURIComponent(name)) : overviewPage();
}

/** @param {Page} page */
function mount(page) {
  if (shown && shown.page.close) {
    shown.page.close();
  }
  document.title = `${page.title} · Haricot`;
  byId("page").replaceChildren(page.element);
  // Screen readers and the Tab key then start at the new page.
  if (shown) {
    byId("page").focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }
}

/** @param {string} path */
function show(path) {
  if (!shown || shown.path !== path) {
    const page = pageFor(path);
    mount(page);
    shown = { path, page };
  }
  return shown.page;
}

/** The path and the query after the #. */
function address() {
  return location.hash.slice(1).split("?");
}

function askForToken() {
  const input = /** @type {HTMLInputElement} */ (h("input", {
    type: "password", required: true, pattern: "\\s*[!-~]+\\s*", "aria-label": "Token" }));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    token.set(input.value.trim());
    refresh();
  };
  const element = h("section.card", {}, empty("This server needs its token",
    h("p", {}, "It is in the file given to ", h("code", {}, "--http-token-file"), "."),
    h("form", { onsubmit }, input, h("button.primary", {}, "Sign in")),
    token.get() && h("p.complaint", { role: "alert" }, "That is not the token.")));
  mount({ title: "Sign in", element, update: async () => {} });
  shown = null;
  input.focus();
}

/**
 * @param {string} text
 * @param {string} tone
 */
function showNotice(text, tone) {
  render(byId("notice"), text && h(`p.${tone}`, {}, text));
}

/** @param {Cluster} cluster */
function clusterLinks({ node, leader, nodes, etcd }) {
  const ailing = nodes.some(({ role }) => role === "lost") || etcd.some(({ error }) => error);
  return [
    h("a", { href: `#${CLUSTER_PATH}` }, "Cluster"),
    leader && h("span", {}, `node ${node}, leader ${leader}`),
    leader && ailing && badge("Degraded", "warning"),
  ];
}

/**
 * A page that is open stays, since a failover is mostly over by the next poll. Any other cannot be
 * drawn now, so the cluster's page stands in for it.
 * @param {Cluster} cluster
 */
function showLackOfLeader(cluster) {
  const page = shown && shown.path === address()[0] ? shown.page : show(CLUSTER_PATH);
  if (page.showCluster) {
    page.showCluster(cluster);
  }
  document.body.classList.toggle("offline", !page.showCluster);
  render(byId("status"), badge("No leader", "danger"));
  showNotice(`Node ${cluster.node} hears from no leader, so it cannot show or change jobs. ` +
    "It needs a majority of etcd's members and a link to the leader. Trying again…", "danger");
}

/**
 * A node answers this at once, also without a leader.
 * @returns {Promise<Cluster | null>}
 */
async function fetchCluster() {
  const cluster = await find("cluster");
  if (!cluster || cluster.leader) {
    return cluster;
  }
  await new Promise((resolve) => setTimeout(resolve, HANDOVER_MS));
  return find("cluster");
}

/** Null on a lone server. */
async function lookAtCluster() {
  if (clustered === null) {
    clustered = (await call("GET", "")).clustered;
  }
  const cluster = clustered ? await fetchCluster() : null;
  clustered = cluster !== null;
  render(byId("cluster"), ...(cluster ? clusterLinks(cluster) : []));
  if (cluster && !cluster.leader) {
    showLackOfLeader(cluster);
  }
  return cluster;
}

/** @param {Cluster | null} cluster */
async function showQueue(cluster) {
  /** @type {Server} */
  const server = await call("GET", "server");
  record(server);
  document.body.classList.remove("offline");
  document.body.classList.toggle("read-only", server.read_only);
  render(byId("status"),
    badge(server.read_only ? "Read-only" : "Live", server.read_only ? "" : "ready"),
    !cluster && h("span.wide-only", {}, `${server.version}, up ${duration(server.uptime_ms)}`));

  const [path, query] = address();
  const page = show(path);
  if (cluster && page.showCluster) {
    page.showCluster(cluster);
  }
  await page.update(server, new URLSearchParams(query));
  const refusal = server.refusing_puts;
  const notices = [
    refusal && `Puts are refused: ${refusal.message}.`,
    server.pause_left_ms !== null && `All tubes are ${paused(server.pause_left_ms)}.`,
  ];
  showNotice(notices.filter(Boolean).join(" "), "warning");
}

async function update() {
  const cluster = await lookAtCluster();
  if (!cluster) {
    await showQueue(null);
  } else if (cluster.leader) {
    // If the leader is lost just now, the requests hang, and only the node can say why.
    const watch = setInterval(() => lookAtCluster().catch(() => {}), POLL_MS);
    await showQueue(cluster).catch(async (error) => {
      const now = await lookAtCluster();
      if (!now || now.leader) {
        throw error;
      }
    }).finally(() => clearInterval(watch));
  }
}

/**
 * False if polling should stop.
 * @param {unknown} error
 */
function explain(error) {
  if (error instanceof Refusal && error.code === "unauthorized") {
    document.body.classList.remove("offline");
    showNotice("", "");
    render(byId("status"));
    askForToken();
    return false;
  }
  if (error instanceof Unreachable) {
    clustered = null; // It may come back with other flags.
    document.body.classList.add("offline");
    render(byId("status"), badge("Offline", "danger"));
    showNotice("The server does not answer, so this page may be out of date. Trying again…",
      "danger");
  } else if (error instanceof Refusal || error instanceof URIError) {
    showNotice(sentenceOf(error), "danger");
  } else {
    console.error(error);
  }
  return true;
}

/** One runs at a time, so that an old answer never overwrites a newer one. */
async function refresh() {
  outdated = refreshing;
  if (refreshing) {
    return;
  }
  refreshing = true;
  clearTimeout(pollTimer);
  const goOn = await update().then(() => true, explain);
  refreshing = false;
  if (outdated) {
    refresh();
  } else if (goOn && !document.hidden) {
    pollTimer = setTimeout(refresh, POLL_MS);
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const theme = localStorage.getItem("haricot-theme") || (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  render(byId("theme"), theme === "dark" ? "Light" : "Dark");
  // The charts take their colours when they are drawn.
  if (shown) {
    refresh();
  }
}

/** Coming back to the system's theme means following it again. */
function switchTheme() {
  const dark = document.documentElement.dataset.theme !== "dark";
  if (dark === prefersDark.matches) {
    localStorage.removeItem("haricot-theme");
  } else {
    localStorage.setItem("haricot-theme", dark ? "dark" : "light");
  }
  applyTheme();
}

/** The form for the token is left alone, since someone may be typing in it. */
function refreshIfShown() {
  if (!document.hidden && (shown || !byId("page").querySelector("form"))) {
    refresh();
  }
}

/** @param {Event} event */
function goToJob(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  location.hash = `#/jobs/${String(new FormData(form).get("id")).replace(/\D/g, "")}`;
  form.reset();
}

byId("theme").onclick = switchTheme;
byId("find-job").onsubmit = goToJob;
prefersDark.addEventListener("change", applyTheme);
window.addEventListener("hashchange", refreshIfShown);
window.addEventListener("haricot-change", refreshIfShown);
document.addEventListener("visibilitychange", refreshIfShown);
applyTheme();
refresh();
