#include "client/put_results.hpp"

namespace haricot::client {

PutResult put_result_of(Connection& connection, const Reply& reply) {
  using enum PutResult::Outcome;
  switch (reply.status) {
    case Status::job_too_big:
      return {too_big};
    case Status::draining:
      return {draining};
    case Status::out_of_memory:
      return {no_room};
    case Status::exists:
      return {exists, JobId{connection.count(reply)}};
    case Status::replaced:
      return {replaced, JobId{connection.count(reply)}};
    default:
      // BURIED is beanstalkd's word for a job that it stored but had no memory to queue.
      return {inserted, JobId{connection.count(reply)}};
  }
}

std::optional<PutResult> put_once(const std::function<std::optional<PutResult>()>& put) {
  try {
    return put();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::connection_lost && error.kind() != Error::Kind::bad_reply) {
      throw;
    }
    return PutResult{.outcome = PutResult::Outcome::unknown, .reason = error.what()};
  }
}

}  // namespace haricot::client
