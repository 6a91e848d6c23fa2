// The cluster's page: its nodes and its etcd, as the node that serves the dashboard sees them.

import { stepDown } from "./changes.js";
import { h, render } from "./dom.js";
import { capitalized, counted, number, size } from "./format.js";
import { badge, facts, heading } from "./parts.js";

/** @typedef {import("./dom.js").Child} Child */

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
 * @param {[string, string][]} columns each with a title and classes
 * @param {{key: string, flag: string, cells: Child[][]}[]} rows
 */
function tableCard(title, summary, columns, rows) {
  return h("section.card", { "data-key": title },
    h("header.bar", {}, h("h2", {}, title), h("span.muted", {}, summary)),
    h("div.scroll", {}, h("table", {},
      h("thead", {}, h("tr", {}, ...columns.map(([name, classes]) =>
        h(`th.${classes}`, { scope: "col" }, name)))),
      h("tbody", {}, ...rows.map(({ key, flag, cells }) =>
        h(flag ? `tr.flagged.${flag}` : "tr", { "data-key": key },
          ...cells.map((cell, index) => h(`td.${columns[index][1]}`, {}, ...cell))))))));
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
    [["Node", "name"], ["Role", ""], ["Peer address", "wide-only"], ["Version", ""],
      ["Connections", "number.wide-only"], ["Lag", "number"]],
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
    [["Member", "name"], ["Health", ""], ["Role", "wide-only"], ["Version", "wide-only"],
      ["Database", "number"]],
    rows);
}

/** @returns {Page} */
export function clusterPage() {
  const element = h("div.stack");

  /** @param {Cluster} cluster */
  function showCluster(cluster) {
    const { leader } = cluster;
    render(element,
      heading(["Cluster"], [h("h1", {}, cluster.name)],
        [leader && h("button", { onclick: () => stepDown(leader) }, "Step down")]),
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
      etcdCard(cluster.etcd));
  }

  return { title: "Cluster", element, update: async () => {}, showCluster };
}
