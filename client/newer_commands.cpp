#include "client/newer_commands.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"

namespace haricot::client {
namespace {

using Statuses = std::vector<Status>;

Statuses or_unknown(Expected expected) {
  Statuses statuses(expected.begin(), expected.end());
  statuses.push_back(Status::unknown_command);
  return statuses;
}

/// BAD_FORMAT is for an option that the server does not know, since all values have been checked.
Reply unless_too_old(const Connection& connection, std::string_view feature, const Reply& reply) {
  if (reply.status == Status::unknown_command || reply.status == Status::bad_format) {
    throw connection.too_old_for(feature);
  }
  return reply;
}

constexpr std::string_view long_filter = "the filter is too long";

Reply scan(Connection& connection, std::string_view feature, const std::string& line,
           Expected expected) {
  connection.require_haricot(feature);
  Statuses statuses = or_unknown(expected);
  statuses.insert(statuses.end(), {Status::unknown_mark, Status::bad_format});
  connection.send(line + "\r\n");
  connection.wait_out_scan();
  const Reply reply = connection.receive(statuses);
  if (reply.status == Status::unknown_mark) {
    throw connection.unknown_mark();
  }
  return unless_too_old(connection, feature, reply);
}

}  // namespace

/// The answer is not remembered: a handover can change the release behind an open connection.
bool knows_newer_commands(Connection& connection) {
  return connection.is_haricot() &&
         connection.ask("show-job 0", or_unknown({Status::not_found, Status::forbidden})).status !=
             Status::unknown_command;
}

/// A yes is remembered, so that a put with a lane takes one round trip. Going back to a release
/// without patterns by a handover then gives a `bad_reply`, and no job is stored without its lane.
bool knows_patterns(Connection& connection) {
  if (connection.is_haricot() && !connection.is_known_to_have_patterns) {
    const Reply reply = connection.ask("list-patterns limit=1", or_unknown({Status::ok}));
    connection.is_known_to_have_patterns = reply.status == Status::ok;
  }
  return connection.is_known_to_have_patterns;
}

void require_patterns(Connection& connection, std::string_view feature) {
  connection.require_haricot(feature);
  if (!knows_patterns(connection)) {
    throw connection.too_old_for(feature);
  }
}

/// A yes is remembered, as for patterns. Every client may ask for a group, so no access rule
/// refuses the question.
bool knows_schedules(Connection& connection) {
  if (connection.is_haricot() && !connection.is_known_to_have_schedules) {
    const Reply reply =
        connection.ask("show-group - limit=1", or_unknown({Status::ok, Status::not_found}));
    connection.is_known_to_have_schedules = reply.status != Status::unknown_command;
  }
  return connection.is_known_to_have_schedules;
}

void require_schedules(Connection& connection, std::string_view feature) {
  connection.require_haricot(feature);
  if (!knows_schedules(connection)) {
    throw connection.too_old_for(feature);
  }
}

void require_newer_commands(Connection& connection, std::string_view feature) {
  connection.require_haricot(feature);
  if (!knows_newer_commands(connection)) {
    throw connection.too_old_for(feature);
  }
}

Reply ask_newer(Connection& connection, std::string_view feature, const std::string& line,
                Expected expected) {
  connection.require_haricot(feature);
  return unless_too_old(connection, feature, connection.ask(line, or_unknown(expected)));
}

Reply change_newer(Connection& connection, std::string_view feature, std::string line,
                   Expected expected) {
  connection.require_haricot(feature);
  return unless_too_old(connection, feature,
                        connection.change(std::move(line), or_unknown(expected)));
}

Reply change_with_block(Connection& connection, std::string_view feature, std::string line,
                        std::string_view block, Expected expected) {
  require_newer_commands(connection, feature);
  // Not `change`, which may go on to a node that has not been asked.
  return connection.call(std::move(line.append("\r\n").append(block)), expected);
}

Reply search(Connection& connection, std::string_view feature, const std::string& line) {
  check_length(line, long_filter);
  return connection.repeating(
      [&] { return scan(connection, feature, line, {Status::ok, Status::not_found}); });
}

Reply change_in_bulk(Connection& connection, std::string_view feature, const std::string& line,
                     Expected expected) {
  check_length(line, long_filter);
  if (connection.has_other_nodes()) {
    connection.drop_if_lost();
  }
  return scan(connection, feature, line, expected);
}

Error takes_nothing_new(const Connection& connection, std::string_view things) {
  return {Error::Kind::refused,
          fmt::format("{} takes no {} while it is draining or has an unfinished restore",
                      connection.nodes().text(), things)};
}

Error body_not_kept(const Connection& connection, JobId id) {
  return {Error::Kind::body_lost,
          fmt::format("the history of {} has job {} without its body, which was too large or lost",
                      connection.nodes().text(), number(id))};
}

}  // namespace haricot::client
