// `haricot cluster` and `haricot cluster step-down`.
#include <array>
#include <thread>

#include <fmt/format.h>

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/operate/commands.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// A step-down takes well under a second.
constexpr std::chrono::milliseconds leader_poll_interval{50};

Failure not_clustered(const Client& server) {
  return {
      Exit::failure,
      server.address() + " is in no cluster; haricotd joins one when it is started with --etcd"};
}

Failure no_leader(const Stats& cluster) {
  return {
      Exit::server,
      fmt::format("node {} has no leader, so it serves no jobs. It needs most of etcd's members "
                  "to be healthy, and to reach the leader's peer port",
                  cluster.text("node"))};
}

void print_record(const char* type, const Client& server, const Stats& stats) {
  Record record = record_of(server, stats);
  record.insert(record.begin(), {"type", type});
  print(to_json(record));
}

void print_summary(const Stats& cluster) {
  const std::string_view leader = cluster.text("leader");
  std::string text =
      fmt::format("Cluster {}, as node {} sees it: ", cluster.text("name"), cluster.text("node"));
  text += leader.empty() ? "no leader."
                         : fmt::format("{} leads. The queue takes {} of {}.", leader,
                                       format_size(figure(cluster, "bytes")),
                                       format_size(figure(cluster, "max-bytes")));
  print(client::printable(text) + "\n\n");
}

Style style_of_role(std::string_view role) {
  if (role == "lost") {
    return Style::red;
  }
  return role == "loading" ? Style::yellow : Style::plain;
}

void print_nodes(const std::vector<Stats>& nodes) {
  Table table({{"NODE"}, {"ROLE"}, {"VERSION"}, {"LAG", true}, {"CONNECTIONS", true}, {"PEER"}});
  for (const Stats& node : nodes) {
    const auto text = [&](std::string_view key) { return std::string(node.text(key)); };
    table.add({{text("name")},
               {text("role"), style_of_role(node.text("role"))},
               {text("version")},
               {text("lag")},
               {text("connections")},
               {text("address")}});
  }
  print(table.finish() ? "\n" : "");
}

void print_members(const std::vector<Stats>& members) {
  Table table({{"ETCD"},
               {"HEALTH"},
               {"ROLE"},
               {"VERSION"},
               {"DATABASE", true},
               {"QUOTA", true},
               {"ERROR"}});
  for (const Stats& member : members) {
    const auto text = [&](std::string_view key) { return std::string(member.text(key)); };
    // A member that has never answered has no version, and its other figures mean nothing.
    const auto known = [&](const std::string& value) {
      return text("version").empty() ? "" : value;
    };
    const bool is_healthy = text("health") == "healthy";
    table.add({{text("url")},
               {text("health"), is_healthy ? Style::plain : Style::red},
               {is_healthy ? text("role") : ""},
               {text("version")},
               {known(format_size(figure(member, "database-bytes")))},
               {known(format_size(figure(member, "quota-bytes")))},
               {text("error")}});
  }
  table.finish();
}

/// A client without the right to see them is told so, and still gets the nodes.
std::vector<Stats> members_of(Context& context, Client& server) {
  try {
    return server.stats_etcd().value_or(std::vector<Stats>());
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::forbidden) {
      throw;
    }
    context.complain(explain(error));
    return {};
  }
}

void show_cluster(Context& context, Client& server, const ClusterStats& stats) {
  const std::vector<Stats> members = members_of(context, server);
  if (context.given.json) {
    print_record("cluster", server, stats.cluster);
    for (const Stats& node : stats.nodes) {
      print_record("node", server, node);
    }
    for (const Stats& member : members) {
      print_record("etcd", server, member);
    }
  } else {
    print_summary(stats.cluster);
    print_nodes(stats.nodes);
    print_members(members);
  }
  if (stats.cluster.text("leader").empty()) {
    context.complain(no_leader(stats.cluster));
  }
}

Stats cluster_of(Client& server) {
  std::optional<ClusterStats> stats = server.stats_cluster();
  return stats ? std::move(stats->cluster) : throw not_clustered(server);
}

/// The old leader may also lead again, in a later term, if its successor is lost meanwhile.
std::string await_leader(Context& context, Client& server, const Stats& before) {
  const client::Deadline deadline = client::after(context.given.connection.reply_timeout);
  while (true) {
    const Stats now = cluster_of(server);
    if (!now.text("leader").empty() && figure(now, "term") > figure(before, "term")) {
      return std::string(now.text("leader"));
    }
    if (client::Clock::now() >= deadline) {
      throw Failure(Exit::server,
                    fmt::format("{} has stepped down, but no node has taken the lead; see `haricot "
                                "cluster`",
                                before.text("leader")));
    }
    std::this_thread::sleep_for(leader_poll_interval);
  }
}

void step_down(Context& context) {
  if (context.has_several_servers()) {
    throw Failure(
        Exit::usage,
        "step-down is for one cluster; choose it with --server, with + between its nodes");
  }
  Client& server = context.servers.all().front();
  const Stats before = cluster_of(server);
  const std::string former(before.text("leader"));
  if (former.empty()) {
    throw no_leader(before);
  }
  if (server.step_down() != StepDownResult::stepped_down) {
    throw Failure(
        Exit::failure,
        former + " still leads, because no other node is ready to; see `haricot cluster`");
  }
  const std::string leader = await_leader(context, server, before);
  context.report({{"server", server.address()}, {"former_leader", former}, {"leader", leader}},
                 fmt::format("{} has stepped down, and {} leads.", former, leader));
}

}  // namespace

void cluster(Context& context) {
  if (context.given.step_down) {
    return step_down(context);
  }
  bool is_first = true;
  context.for_each_server([&](Client& server) {
    const std::optional<ClusterStats> stats = server.stats_cluster();
    if (!stats) {
      return context.complain(not_clustered(server));
    }
    print(std::exchange(is_first, false) || context.given.json ? "" : "\n");
    show_cluster(context, server, *stats);
  });
}

}  // namespace haricot::command
