// The handlers of /api/v1/cluster.
#include "server/http/api.hpp"
#include "server/http/json.hpp"

namespace haricot::server::http::api {
namespace {

Problem not_clustered() {
  return {fault::not_found, "this server is not part of a cluster: it was started without --etcd"};
}

}  // namespace

Plan read_cluster(const Call& call) {
  const Cluster* cluster = call.engine.context().cluster();
  return cluster != nullptr ? Answer(json::cluster(call.cluster_status())) : not_clustered();
}

Plan step_down(const Call& /*call*/) {
  const auto render = [](const Result& result) -> std::optional<Answer> {
    if (is(result, protocol::Status::not_clustered)) {
      return not_clustered();
    }
    if (is(result, protocol::Status::no_successor)) {
      return Problem{fault::no_successor, "no other node is ready to lead, so the leader stays"};
    }
    if (is(result, protocol::Status::stepped_down)) {
      return Response{204};
    }
    return std::nullopt;
  };
  return Mutation{{.verb = protocol::Verb::step_down}, render};
}

}  // namespace haricot::server::http::api
