#include "client/command/base/refusal.hpp"

#include <fmt/format.h>

#include "client/connection.hpp"
#include "protocol/options.hpp"

namespace haricot::command {
namespace {

/// It only chooses the words of a refusal, which a lost connection must not replace.
bool is_restoring(Client& server) {
  try {
    return server.stats().text("restoring") == "true";
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Failure refusal(Client& server, const PutResult& result) {
  const std::string& name = server.address();
  using Outcome = PutResult::Outcome;
  switch (result.outcome) {
    case Outcome::too_big:
      return {Exit::failure,
              fmt::format("the body is over the {} bytes that {} takes; its -z sets that",
                          client::Connection::of(server).max_job_size(), name)};
    case Outcome::draining:
      return {Exit::failure,
              name + (is_restoring(server)
                          ? " has an unfinished restore, and takes no jobs until that is whole"
                          : " is draining, and takes no jobs until `haricot drain off`")};
    case Outcome::no_room:
      return {Exit::failure, name +
                                 " has no room: it is at a limit such as the tube's max-jobs or "
                                 "max-bytes, or out of memory or disk; its log says which"};
    case Outcome::forbidden:
      return {Exit::failure, result.reason};
    case Outcome::unknown:
      return {Exit::unknown, result.reason};
    default:
      return {Exit::server, result.reason};
  }
}

Failure schedule_too_big(Client& server) {
  if (client::Connection::of(server).max_job_size() < protocol::max_schedule_body) {
    return refusal(server, {PutResult::Outcome::too_big});
  }
  return {Exit::failure, fmt::format("the body is over the {} bytes that a schedule can have",
                                     protocol::max_schedule_body)};
}

}  // namespace haricot::command
