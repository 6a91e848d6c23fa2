// The table of routes, and the way from a request's head to one of them.
#pragma once

#include <span>

#include "server/http/exchange.hpp"
#include "server/http/guard.hpp"

namespace haricot::server::http {

/// What a handler is given. The views point into the request.
struct Call {
  Engine& engine;
  const Guard& guard;
  const Request& request;
  /// Null on a server without access rules.
  std::shared_ptr<const Permit> permit;
  // From the path, where the route has them.
  /// To add a schedule, the tube is a parameter.
  std::string_view tube;
  storage::JobId id{};
  /// Of a schedule, a group or a file.
  std::string_view name;

  const protocol::TubeSet& own_tubes() const { return tubes_of(permit.get()); }
  /// On a node. It has etcd's members only for a client that may send `stats-etcd`.
  ClusterStatus cluster_status() const;
};

/// What a request's body may be.
enum class Payload : std::uint8_t { none, json, job, piece };

/// Who answers it in a cluster: the node that was asked, or the leader.
enum class Place : std::uint8_t { node, leader };

struct Route {
  std::string_view method;
  /// With `{tube}`, `{id}`, `{schedule}`, `{group}` or `{file}` for a segment that varies.
  std::string_view path;
  Clearance clearance;
  Dependence dependence;
  Place place;
  /// It needs the rights that this command does.
  protocol::Verb like;
  Plan (*handler)(const Call&);
  /// The query parameters that it takes, as a list with spaces.
  std::string_view parameters = {};
  Payload payload = Payload::none;
  /// It also takes a filter.
  bool selects = false;

  std::string all_parameters() const;
  /// It may scan for long, and so ends when the client leaves.
  bool is_search() const { return selects && method == "GET"; }
};

std::span<const Route> route_table();

/// Makes every check that needs no body, and fills in the call from the path.
std::variant<const Route*, Problem> admit(Call& call);

/// The plan of the route's handler, unless the client lacks the right.
Plan plan_here(const Route& route, const Call& call);
/// That, or on a node one that passes the request on if need be.
Plan plan_for(const Route& route, const Call& call);

/// A parameter's name as it may be typed, `Max-Attempts`, to the one that routes know.
std::string canonical_name(std::string_view name);

}  // namespace haricot::server::http
