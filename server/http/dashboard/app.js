// Keeps the page that the address names fresh, and says so when it cannot.

import { currentAddress } from "./address.js";
import { Refusal, Unreachable, find, isRefusal, read } from "./api.js";
import { sentenceOf } from "./complaints.js";
import { h } from "./dom.js";
import {
  showClusterLinks, showLive, showMenu, showRule, showTrouble, startMasthead,
} from "./masthead.js";
import { learnRights, may } from "./rights.js";
import { CLUSTER_PATH, mount, show, showMistake, shownPage } from "./router.js";
import { signInPage } from "./sign_in_page.js";
import { token } from "./storage.js";
import { startTheme } from "./theme.js";

const POLL_MS = 2000;
/** A step-down leaves no leader for less than this, and is no cause for alarm. */
const HANDOVER_MS = 500;

let pollTimer = 0;
let polling = new AbortController();
let changesMade = 0;
let isSigningIn = false;
/** @type {Server | null} As it last answered. */
let lastServer = null;
/** @type {boolean | null} Whether the server is a node of a cluster; null until it has said. */
let clustered = null;

/** @param {Server | null} server null while the reader is unknown */
function showReader(server) {
  lastServer = server;
  learnRights(server);
  document.body.classList.toggle("read-only", !may("operate"));
  showMenu(server);
  showRule(() => signIn(false), signOut);
}

/**
 * Takes away the last reader's page, menu and figures.
 * @param {Page} page
 */
function startOver(page) {
  polling.abort();
  showReader(null);
  showClusterLinks(null);
  showTrouble("", "", false);
  mount("", page);
}

/** @param {boolean} isNeeded */
function signIn(isNeeded) {
  isSigningIn = true;
  startOver(signInPage(() => {
    isSigningIn = false;
    refresh();
  }, isNeeded));
}

/** Without a token the reader may still match a rule, so the server is asked. */
function signOut() {
  token.set(null);
  startOver({ title: "Signing out", element: h("div.stack"), update: async () => {} });
  refresh();
}

/**
 * A page that is open stays, since a failover is mostly over by the next poll. Any other cannot be
 * drawn now, so the cluster's page stands in for it.
 * @param {Cluster} cluster
 */
function showLackOfLeader(cluster) {
  const open = shownPage();
  const { page } = open && open.isDrawn && open.path === currentAddress().path ? open
    : show(CLUSTER_PATH, true);
  if (page.showCluster) {
    page.showCluster(cluster);
  }
  showTrouble("No leader",
    `Node ${cluster.node} hears from no leader, so it cannot show or change jobs. ` +
    "It needs a majority of etcd's members and a link to the leader. Trying again…",
    !page.showCluster);
}

/**
 * A node answers this at once, also without a leader.
 * @param {AbortSignal} signal
 * @returns {Promise<Cluster | null>}
 */
async function fetchCluster(signal) {
  const cluster = await find("cluster", {}, signal);
  if (!cluster || cluster.leader) {
    return cluster;
  }
  await new Promise((resolve) => setTimeout(resolve, HANDOVER_MS));
  return find("cluster", {}, signal);
}

/**
 * Null on a lone server.
 * @param {AbortSignal} signal
 */
async function lookAtCluster(signal) {
  if (clustered === null) {
    clustered = (await read("", {}, signal)).clustered;
  }
  const cluster = clustered ? await fetchCluster(signal) : null;
  clustered = cluster !== null;
  showClusterLinks(cluster);
  if (cluster && !cluster.leader) {
    showLackOfLeader(cluster);
  }
  return cluster;
}

/**
 * @param {Cluster | null} cluster
 * @param {AbortSignal} signal
 */
async function showQueue(cluster, signal) {
  /** @type {Server} */
  const server = await read("server", {}, signal);
  showReader(server);

  const { path, query } = currentAddress();
  const shown = show(path, cluster !== null);
  if (cluster && shown.page.showCluster) {
    shown.page.showCluster(cluster);
  }
  const revision = `${server.instance} ${changesMade}`;
  const mistake = await shown.page.update({ server, query, signal, revision }).then(() => "",
    (error) => (isRefusal(error, "bad_request") ? sentenceOf(error) : Promise.reject(error)));
  if (!signal.aborted) {
    shown.isDrawn = true;
    showMistake(mistake);
    showLive(server, cluster !== null);
  }
}

/** @param {AbortSignal} signal */
async function update(signal) {
  const cluster = await lookAtCluster(signal);
  if (!cluster) {
    await showQueue(null, signal);
  } else if (cluster.leader) {
    // If the leader is lost just now, the requests hang, and only the node can say why.
    const watch = setInterval(() => lookAtCluster(signal).catch(() => {}), POLL_MS);
    await showQueue(cluster, signal).catch(async (error) => {
      const now = await lookAtCluster(signal);
      if (!now || now.leader) {
        throw error;
      }
    }).finally(() => clearInterval(watch));
  }
}

/** @param {unknown} error */
function explain(error) {
  if (isRefusal(error, "unauthorized")) {
    signIn(true);
  } else if (error instanceof Unreachable) {
    clustered = null; // It may come back with other flags.
    showTrouble("Offline",
      "The server does not answer, so this page may be out of date. Trying again…");
  } else {
    showTrouble("Not live", `${sentenceOf(error)} This page may be out of date. Trying again…`);
    if (!(error instanceof Refusal)) {
      console.error(error);
    }
  }
}

/** It ends the poll before it, so that an old answer never overwrites a newer one. */
async function refresh() {
  if (isSigningIn) {
    return;
  }
  clearTimeout(pollTimer);
  polling.abort();
  polling = new AbortController();
  const { signal } = polling;
  await update(signal).catch((error) => signal.aborted || explain(error));
  if (!signal.aborted) {
    pollTimer = setTimeout(refreshIfVisible, POLL_MS);
  }
}

function refreshIfVisible() {
  if (!document.hidden) {
    refresh();
  }
}

/** The old page goes at once, with any search that it runs, however slow the server is. */
function navigate() {
  showMenu(lastServer);
  if (lastServer && !isSigningIn) {
    show(currentAddress().path, Boolean(clustered));
  }
  refresh();
}

startMasthead();
startTheme();
window.addEventListener("hashchange", navigate);
window.addEventListener("haricot-redraw", refreshIfVisible);
window.addEventListener("haricot-change", () => {
  changesMade += 1;
  refreshIfVisible();
});
document.addEventListener("visibilitychange", refreshIfVisible);
refresh();
