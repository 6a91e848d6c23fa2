// `Client`'s calls that mend jobs, one at a time or in bulk.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/listing.hpp"
#include "client/newer_commands.hpp"
#include "client/put_results.hpp"
#include "client/selection.hpp"
#include "protocol/times.hpp"

namespace haricot {
namespace {

using client::change_newer;
using client::checked_tube;
using client::Connection;
using client::number;
using client::Reply;
using client::require;
using protocol::Status;

/// False for NOT_FOUND.
bool mend(Connection& connection, std::string_view feature, std::string line, Status success) {
  return change_newer(connection, feature, std::move(line), {success, Status::not_found}).status ==
         success;
}

std::string limit_option(std::optional<std::uint64_t> limit) {
  return limit ? fmt::format(" limit={}", *limit) : "";
}

/// `<verb> <tubes> <scope>` and the options, for a change that no reserved job can get.
std::string bulk_line(std::string_view verb, const JobSelection& selection,
                      std::optional<std::uint64_t> limit) {
  using enum JobScope;
  const JobScope scope = selection.scope;
  require(scope == ready || scope == delayed || scope == buried || scope == not_reserved,
          "only ready, delayed and buried jobs can be changed in bulk");
  return fmt::format("{} {}{}", verb, client::words_of(selection), limit_option(limit));
}

std::uint64_t count_changed(Connection& connection, const std::string& line, Status success) {
  const Reply reply =
      client::change_in_bulk(connection, "a filter", line, {success, Status::not_found});
  return reply.status == success ? connection.count(reply) : 0;
}

BulkResult mend_in_bulk(Connection& connection, std::string_view feature, const std::string& line) {
  const Reply reply = client::change_in_bulk(connection, feature, line,
                                             {Status::ok, Status::draining, Status::not_found});
  if (reply.status != Status::ok) {
    return {.stopped = reply.status == Status::draining ? "draining" : ""};
  }
  const client::Listing listing = client::listing_in(connection.document(reply), "jobs");
  BulkResult result{.count = listing.figures.number("count").value_or(0),
                    .stopped = std::string(listing.figures.text("stopped")),
                    .no_body = listing.figures.number("no-body").value_or(0),
                    .key_taken = listing.figures.number("key-taken").value_or(0)};
  for (const Stats& job : listing.entries) {
    result.conflicts.push_back({JobId{job.number("id").value_or(0)}, std::string(job.text("key"))});
  }
  return result;
}

std::optional<PutResult> put_again(Connection& connection, JobId id) {
  const Reply reply =
      change_newer(connection, "history", fmt::format("rerun-job {}", number(id)),
                   {Status::inserted, Status::exists, Status::draining, Status::out_of_memory,
                    Status::not_found, Status::internal_error});
  switch (reply.status) {
    case Status::not_found:
      return std::nullopt;
    case Status::internal_error:
      throw client::body_not_kept(connection, id);
    default:
      return client::put_result_of(connection, reply);
  }
}

}  // namespace

bool Client::report(JobId id, std::string_view error, const ReportOptions& options) {
  error = error.substr(0, client::max_error_size);
  std::string line = fmt::format("report {} {}", number(id), error.size());
  line += options.tube.empty() ? "" : fmt::format(" tube={}", checked_tube(options.tube));
  line += options.retried ? " retried=true" : "";
  if (client::checked_time(options.ran).count() > 0) {
    line += " ran=" + protocol::format_seconds(options.ran);
  }
  return client::change_with_block(*connection_, "reporting a failure", std::move(line), error,
                                   {Status::reported, Status::not_found})
             .status == Status::reported;
}

EditResult Client::edit_job(JobId id, std::string_view body) {
  if (body.size() > UINT32_MAX) {
    return EditResult::too_big;
  }
  const Reply reply = client::change_with_block(
      *connection_, "editing a job", fmt::format("edit-job {} {}", number(id), body.size()), body,
      {Status::edited, Status::not_found, Status::job_too_big});
  if (reply.status == Status::job_too_big) {
    return EditResult::too_big;
  }
  return reply.status == Status::edited ? EditResult::edited : EditResult::not_found;
}

MoveResult Client::move_job(JobId id, std::string_view tube) {
  using enum MoveResult::Outcome;
  const Reply reply = change_newer(*connection_, "moving a job",
                                   fmt::format("move-job {} {}", number(id), checked_tube(tube)),
                                   {Status::moved, Status::exists, Status::not_found});
  if (reply.status == Status::exists) {
    return {key_taken, JobId{connection_->count(reply)}};
  }
  return {reply.status == Status::moved ? moved : not_found};
}

bool Client::set_job(JobId id, std::uint32_t priority) {
  return mend(*connection_, "changing a job's priority",
              fmt::format("set-job {} pri={}", number(id), priority), Status::updated);
}

std::optional<PutResult> Client::rerun_job(JobId id) {
  // What fails here has sent nothing, and so is thrown.
  client::require_newer_commands(*connection_, "history");
  return client::put_once([&] { return put_again(*connection_, id); });
}

bool Client::force_release(JobId id) {
  const bool was_held = mend(*connection_, "taking a job from its worker",
                             fmt::format("force-release {}", number(id)), Status::released);
  connection_->let_go(id);
  return was_held;
}

bool Client::force_delete(JobId id) {
  const bool existed = mend(*connection_, "taking a job from its worker",
                            fmt::format("force-delete {}", number(id)), Status::deleted);
  connection_->let_go(id);
  return existed;
}

bool Client::close_connection(ConnectionId id) {
  return mend(*connection_, "closing a connection",
              fmt::format("close-connection {}", static_cast<std::uint64_t>(id)), Status::closed);
}

// In bulk

std::uint64_t Client::kick_jobs(const JobSelection& selection, std::optional<std::uint64_t> limit) {
  require(selection.scope == JobScope::buried || selection.scope == JobScope::delayed,
          "only buried and delayed jobs can be kicked");
  require(selection.older_than.count() == 0, "a kick cannot choose jobs by their age");
  return count_changed(*connection_, bulk_line("kick-tube", selection, limit), Status::kicked);
}

std::uint64_t Client::flush_jobs(const JobSelection& selection,
                                 std::optional<std::uint64_t> limit) {
  return count_changed(*connection_, bulk_line("flush-tube", selection, limit), Status::flushed);
}

BulkResult Client::move_jobs(const JobSelection& selection, std::string_view tube,
                             std::optional<std::uint64_t> limit) {
  return mend_in_bulk(
      *connection_, "moving jobs",
      fmt::format("{} to={}", bulk_line("move-jobs", selection, limit), checked_tube(tube)));
}

BulkResult Client::set_jobs(const JobSelection& selection, std::uint32_t priority,
                            std::optional<std::uint64_t> limit) {
  return mend_in_bulk(*connection_, "changing the priority of jobs",
                      fmt::format("{} pri={}", bulk_line("set-jobs", selection, limit), priority));
}

BulkResult Client::rerun_jobs(const JobSelection& selection, std::optional<std::uint64_t> limit) {
  require(selection.scope == JobScope::finished, "only finished jobs can be put again");
  return mend_in_bulk(*connection_, "history",
                      fmt::format("rerun-jobs {}{}{}", client::checked_tubes(selection),
                                  client::options_of(selection), limit_option(limit)));
}

}  // namespace haricot
