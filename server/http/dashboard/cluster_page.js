// The cluster's page: its nodes and its etcd, as the node that serves the dashboard sees them.

import { send } from "./api.js";
import { ask } from "./dialogs.js";
import { h, render } from "./dom.js";
import { capitalized, counted, number, size } from "./format.js";
import { badge, facts, heading } from "./parts.js";
import { mayOnServer } from "./rights.js";
import { table } from "./table.js";

/** The share of a limit from which it is flagged, as in the example alerts. */
const NEARLY_FULL = 0.8;

/** @type {Record<ClusterNode["role"], string>} */
const ROLE_TONES = { leader: "ready", follower: "", loading: "warning", lost: "danger" };

/**
 * @param {number} bytes
 * @param {number} limit
 */
function usage(bytes, limit) {
  const text = `${size(bytes)} of ${size(limit)}`;
  return bytes > NEARLY_FULL * limit ? badge(text, "warning") : text;
}

/**
 * @param {string} title
 * @param {string} summary
 * @param {import("./table.js").Column[]} columns
 * @param {import("./table.js").Row[]} rows
 */
function tableCard(title, summary, columns, rows) {
  return h("section.card", { "data-key": title },
    h("header.bar", {}, h("h2", {}, title), h("span.muted", {}, summary)),
    table(columns, rows));
}

/** @param {Cluster} cluster */
function nodesCard({ node, leader, nodes }) {
  const rows = nodes.map(({ name, role, address, version, lag, connections }) => ({
    key: name,
    flag: role === "lost" ? "danger" : "",
    cells: [
      [h("b", {}, name), name === node && h("span.muted", {}, " (this node)")],
      [badge(capitalized(role), ROLE_TONES[role])],
      [address], [version], [number(connections)], [number(lag)],
    ],
  }));
  return tableCard("Nodes",
    leader ? counted(nodes.length, "node") : "Without a leader, a node knows only itself",
    [{ title: "Node", look: "name" }, { title: "Role" }, { title: "Peer address" },
      { title: "Version" }, { title: "Connections", look: "number" },
      { title: "Lag", look: "number" }],
    rows);
}

/** @param {EtcdMember[]} members */
function etcdCard(members) {
  const rows = members.map(({ url, role, version, database_bytes, quota_bytes, error }) => ({
    key: url,
    flag: error ? "danger" : "",
    cells: [
      [h("b", {}, url), error && h("p.complaint", {}, error)],
      [error ? badge("Unhealthy", "danger") : badge("Healthy", "ready")],
      // The role in an unhealthy member's last answer is most likely out of date.
      [error ? "–" : capitalized(role)],
      [version || "–"],
      [version ? usage(database_bytes, quota_bytes) : "–"],
    ],
  }));
  const healthy = members.filter((member) => !member.error).length;
  return tableCard("etcd", `${healthy} of ${members.length} healthy`,
    [{ title: "Member", look: "name" }, { title: "Health" }, { title: "Role" },
      { title: "Version" }, { title: "Database", look: "number" }],
    rows);
}

/** @param {string} leader */
function stepDown(leader) {
  const content = [h("p.muted", {},
    "Another node takes the lead. Clients keep their connections and jobs, and notice a pause.")];
  ask({ title: `Move the lead away from ${leader}?`, content, verb: "Step down" }, async () => {
    await send("POST", "cluster/step-down");
    return "The leader has stepped down.";
  });
}

/** @returns {Page} */
export function clusterPage() {
  const element = h("div.stack");

  /** @param {Cluster} cluster */
  function showCluster(cluster) {
    const { leader } = cluster;
    render(element,
      heading([], [h("h1", {}, cluster.name), badge("Cluster", "")],
        [leader && mayOnServer("operate") &&
          h("button.change", { onclick: () => stepDown(leader) }, "Step down")]),
      h("section.card", { "data-key": "summary" },
        h("header.bar", {}, h("h2", {}, "Summary")),
        facts([
          ["This node", cluster.node],
          ["Leader", leader || badge("None", "danger")],
          ["Term", number(cluster.term)],
          ["Stored", usage(cluster.bytes, cluster.max_bytes)],
          ["Log in etcd", size(cluster.log_bytes)],
        ])),
      nodesCard(cluster),
      cluster.etcd.length > 0 && etcdCard(cluster.etcd));
  }

  return { title: "Cluster", element, update: async () => {}, showCluster };
}
