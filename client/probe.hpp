// Questions that a node answers by itself and at once, also when it has no leader. Each goes over a
// connection of its own. They tell a node that is slow from one that is lost, and find one to use.
#pragma once

#include "client/nodes.hpp"
#include "haricot/client.hpp"
#include "protocol/reply_reader.hpp"

namespace haricot::client {

struct NodeAnswer {
  /// `ok`, `not_clustered`, or a refusal from a server that does not know the question.
  protocol::Status status = protocol::Status::ok;
  protocol::YamlDocument document;
};

enum class Leader : std::uint8_t {
  /// The first node that answers will do.
  ignored,
  /// A node without a leader will do if no other answers.
  preferred,
  /// It waits a while for a node to have one.
  required,
};

/// Asks the nodes in turn, from the preferred one, and prefers the one whose answer it returns.
/// Unless the leader is `ignored`, the question must be `stats-cluster`. Throws an `Error` that
/// says what is wrong with each node.
NodeAnswer ask_nodes(Nodes& nodes, const ClientOptions& options, const std::string& question,
                     Leader leader);

enum class NodeHealth : std::uint8_t {
  /// It has a leader, or needs none.
  serving,
  leaderless,
  /// It is frozen, or its machine is out of reach.
  silent,
  /// It refused this connection, which says nothing about those that it has.
  unknown,
};

NodeHealth check_node(const Address& node, const ClientOptions& options);

}  // namespace haricot::client
