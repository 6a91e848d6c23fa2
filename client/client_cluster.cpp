// `Client`'s calls about a cluster.
#include "client/connection.hpp"
#include "client/listing.hpp"
#include "client/probe.hpp"

namespace haricot {
namespace {

[[noreturn]] void reject_as_too_old(client::Connection& connection) {
  connection.require_haricot("a cluster");
  throw connection.too_old_for("a cluster");
}

/// Nothing from a server that stands alone.
std::optional<protocol::YamlDocument> ask_cluster(client::Connection& connection,
                                                  const std::string& question,
                                                  client::Leader leader) {
  client::NodeAnswer answer =
      client::ask_nodes(connection.nodes(), connection.options(), question, leader);
  if (answer.status == protocol::Status::not_clustered) {
    return std::nullopt;
  }
  if (answer.status != protocol::Status::ok) {
    reject_as_too_old(connection);
  }
  return std::move(answer.document);
}

}  // namespace

std::optional<ClusterStats> Client::stats_cluster() {
  auto document = ask_cluster(*connection_, "stats-cluster", client::Leader::preferred);
  if (!document) {
    return std::nullopt;
  }
  client::Listing listing = client::listing_in(std::move(*document), "nodes");
  return ClusterStats{std::move(listing.figures), std::move(listing.entries)};
}

std::optional<std::vector<Stats>> Client::stats_etcd() {
  auto document = ask_cluster(*connection_, "stats-etcd", client::Leader::ignored);
  if (!document) {
    return std::nullopt;
  }
  return client::listing_in(std::move(*document), "members").entries;
}

StepDownResult Client::step_down() {
  using enum protocol::Status;
  switch (
      connection_->change("step-down", {stepped_down, no_successor, not_clustered, unknown_command})
          .status) {
    case stepped_down:
      return StepDownResult::stepped_down;
    case no_successor:
      return StepDownResult::no_successor;
    case not_clustered:
      return StepDownResult::not_clustered;
    default:
      reject_as_too_old(*connection_);
  }
}

}  // namespace haricot
