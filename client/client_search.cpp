// `Client`'s calls that find jobs, live or finished, and list connections.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/listing.hpp"
#include "client/newer_commands.hpp"
#include "client/selection.hpp"

namespace haricot {
namespace {

using client::Listing;
using client::listing_in;
using client::number;
using client::Reply;
using protocol::Status;

std::chrono::sys_seconds moment_in(const Stats& stats, std::string_view key) {
  return std::chrono::sys_seconds(std::chrono::seconds(stats.number(key).value_or(0)));
}

JobGroup to_group(const Stats& group) {
  return {.key = std::string(group.text("key")),
          .count = group.number("count").value_or(0),
          .finished = group.number("finished").value_or(0),
          .first_at = moment_in(group, "first-at"),
          .last_at = moment_in(group, "last-at"),
          .id = JobId{group.number("id").value_or(0)},
          .tube = std::string(group.text("tube")),
          .error = std::string(group.text("error"))};
}

}  // namespace

SearchPage Client::find_jobs(const JobSelection& selection, std::string_view after,
                             std::uint32_t limit) {
  const std::string line = fmt::format("find-jobs {}{}", client::words_of(selection),
                                       client::page_options(after, limit));
  const Reply reply = client::search(*connection_, "searching jobs", line);
  if (reply.status == Status::not_found) {
    return {};
  }
  Listing page = listing_in(connection_->document(reply), "jobs");
  std::string next = client::next_page(*connection_, page, after);
  return {std::move(page.entries), std::move(next), page.figures.number("too-large").value_or(0)};
}

JobCount Client::count_jobs(const JobSelection& selection, std::string_view group_by,
                            std::uint32_t max_groups) {
  client::require(max_groups >= 1 && max_groups <= client::max_page_size,
                  "a count has from 1 to 1000 groups");
  const std::string line =
      fmt::format("count-jobs {}{} limit={}", client::words_of(selection),
                  group_by.empty() ? "" : client::grouping_option(group_by), max_groups);
  const Reply reply = client::search(*connection_, "counting jobs", line);
  if (reply.status == Status::not_found) {
    return {};
  }
  const Listing listing = listing_in(connection_->document(reply), "groups");
  const auto figure = [&](std::string_view key) { return listing.figures.number(key).value_or(0); };
  JobCount count{figure("count"), figure("finished"), figure("too-large"), figure("ungrouped")};
  std::ranges::transform(listing.entries, std::back_inserter(count.groups), to_group);
  return count;
}

std::optional<ShownJob> Client::show_job(JobId id) {
  const Reply reply =
      client::ask_newer(*connection_, "a job's history", fmt::format("show-job {}", number(id)),
                        {Status::ok, Status::not_found});
  if (reply.status == Status::not_found) {
    return std::nullopt;
  }
  Listing listing = listing_in(connection_->document(reply), "last-attempts");
  return ShownJob{std::move(listing.figures), std::move(listing.entries)};
}

std::optional<Job> Client::peek_finished(JobId id) {
  const Reply reply =
      client::ask_newer(*connection_, "history", fmt::format("peek-finished {}", number(id)),
                        {Status::found, Status::not_found, Status::internal_error});
  if (reply.status == Status::internal_error) {
    throw client::body_not_kept(*connection_, id);
  }
  return reply.status == Status::found ? std::optional(reply.job()) : std::nullopt;
}

ConnectionPage Client::list_connections(std::string_view after, std::uint32_t limit) {
  const Reply reply =
      client::ask_newer(*connection_, "listing connections",
                        "list-connections" + client::page_options(after, limit), {Status::ok});
  Listing page = listing_in(connection_->document(reply), "connections");
  std::string next = client::next_page(*connection_, page, after);
  return {std::move(page.entries), std::move(next)};
}

}  // namespace haricot
