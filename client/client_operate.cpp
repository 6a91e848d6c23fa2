// `Client`'s calls for operators: kicks, flushes, pauses and drain mode.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/connection.hpp"
#include "protocol/options.hpp"

namespace haricot {
namespace {

using client::checked_tube;
using client::Connection;
using client::name_of;
using client::number;
using client::Reply;
using client::require;
using client::whole_seconds;
using protocol::Status;

/// False for NOT_FOUND.
bool change(Connection& connection, std::string line, Status success) {
  return connection.change(std::move(line), {success, Status::not_found}).status == success;
}

std::optional<std::uint64_t> sweep(Connection& connection, std::string line, Status success) {
  const Reply reply = connection.change(std::move(line), {success, Status::not_found});
  return reply.status == success ? std::optional(connection.count(reply)) : std::nullopt;
}

std::optional<std::uint64_t> sweep_at(const Mark& mark, Connection& connection,
                                      const std::string& line, Status success) {
  require(protocol::is_mark(mark.text), "that is no mark from a server");
  connection.require_haricot("a mark");
  // A Haricot that is too old to have marks says BAD_FORMAT, and so cannot have given this one.
  const Reply reply =
      connection.change(fmt::format("{} mark={}", line, mark.text),
                        {success, Status::not_found, Status::unknown_mark, Status::bad_format});
  if (reply.status == Status::unknown_mark || reply.status == Status::bad_format) {
    throw connection.unknown_mark();
  }
  return reply.status == success ? std::optional(connection.count(reply)) : std::nullopt;
}

std::string kick_line(std::string_view tube, State state, std::optional<std::uint64_t> limit) {
  require(state == State::buried || state == State::delayed,
          "only buried and delayed jobs can be kicked");
  return fmt::format("kick-tube {} {} limit={}", checked_tube(tube), name_of(state),
                     limit.value_or(UINT64_MAX));
}

std::string flush_line(std::string_view tube, std::optional<State> state,
                       std::chrono::milliseconds older_than) {
  require(state != State::reserved, "reserved jobs cannot be flushed");
  std::string line =
      fmt::format("flush-tube {} {}", checked_tube(tube), state ? name_of(*state) : "all");
  if (client::checked_time(older_than).count() > 0) {
    line += " older-than=" + protocol::format_seconds(older_than);
  }
  return line;
}

}  // namespace

std::uint64_t Client::kick(std::uint32_t limit) {
  // Not `change`, since a new connection between the two commands would kick the wrong tube.
  if (connection_->has_other_nodes()) {
    connection_->drop_if_lost();
  }
  connection_->select(connection_->used);
  return connection_->count(connection_->call(fmt::format("kick {}", limit), {Status::kicked}));
}

bool Client::kick_job(JobId id) {
  return change(*connection_, fmt::format("kick-job {}", number(id)), Status::kicked);
}

std::optional<std::uint64_t> Client::kick_tube(std::string_view tube, State state,
                                               std::optional<std::uint64_t> limit) {
  std::string line = kick_line(tube, state, limit);
  connection_->require_haricot("kicking one state of a tube");
  return sweep(*connection_, std::move(line), Status::kicked);
}

std::optional<std::uint64_t> Client::flush_tube(std::string_view tube, std::optional<State> state,
                                                std::chrono::milliseconds older_than) {
  std::string line = flush_line(tube, state, older_than);
  connection_->require_haricot("flushing a tube");
  return sweep(*connection_, std::move(line), Status::flushed);
}

Mark Client::mark() {
  connection_->require_haricot("a mark");
  const Reply reply = connection_->ask("mark", {Status::marked, Status::unknown_command});
  if (reply.status == Status::unknown_command) {
    throw connection_->too_old_for("a mark");
  }
  return {std::string(reply.data)};
}

std::optional<std::uint64_t> Client::kick_tube_at(const Mark& mark, std::string_view tube,
                                                  State state, std::optional<std::uint64_t> limit) {
  return sweep_at(mark, *connection_, kick_line(tube, state, limit), Status::kicked);
}

std::optional<std::uint64_t> Client::flush_tube_at(const Mark& mark, std::string_view tube,
                                                   std::optional<State> state,
                                                   std::chrono::milliseconds older_than) {
  return sweep_at(mark, *connection_, flush_line(tube, state, older_than), Status::flushed);
}

bool Client::pause_tube(std::string_view tube, std::chrono::seconds time) {
  return change(*connection_,
                fmt::format("pause-tube {} {}", checked_tube(tube), whole_seconds(time)),
                Status::paused);
}

void Client::pause_all(std::chrono::seconds time) {
  constexpr std::string_view feature = "pausing all tubes";
  std::string line = fmt::format("pause-all {}", whole_seconds(time));
  connection_->require_haricot(feature);
  if (connection_->change(std::move(line), {Status::paused, Status::unknown_command}).status !=
      Status::paused) {
    throw connection_->too_old_for(feature);
  }
}

void Client::drain(bool on) {
  connection_->require_haricot("switching drain mode");
  connection_->change(on ? "drain on" : "drain off", {on ? Status::draining : Status::accepting});
}

}  // namespace haricot
