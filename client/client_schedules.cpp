// `Client`'s calls for schedules.
#include <fmt/format.h>

#include "client/listing.hpp"
#include "client/newer_commands.hpp"
#include "client/put_results.hpp"
#include "client/schedule_words.hpp"
#include "client/text.hpp"
#include "protocol/options.hpp"

namespace haricot {
namespace {

using client::Connection;
using client::Reply;
using protocol::Status;

constexpr std::string_view a_schedule = "a schedule";

std::string line_about(std::string_view verb, std::string_view schedule) {
  return fmt::format("{} {}", verb, client::checked_schedule_name(schedule));
}

/// For a command that is harmless to repeat.
Reply ask_about(Connection& connection, std::string_view verb, std::string_view schedule,
                Status success) {
  return client::ask_newer(connection, a_schedule, line_about(verb, schedule),
                           {success, Status::not_found});
}

ShownSchedule to_shown(Connection& connection, Stats stats, std::span<const Stats> times = {}) {
  ShownSchedule shown;
  try {
    shown.schedule = client::schedule_in(stats);
  } catch (const Error& error) {
    connection.reject(fmt::format("a {}", error.what()));
  }
  shown.stats = std::move(stats);
  shown.next.reserve(times.size());
  for (const Stats& time : times) {
    const std::chrono::milliseconds at(time.number("at-ms").value_or(0));
    shown.next.push_back(
        {std::chrono::sys_time<std::chrono::milliseconds>(at), std::string(time.text("local"))});
  }
  return shown;
}

ShownSchedule shown_in(Connection& connection, const Reply& reply) {
  client::Listing listing = client::listing_in(connection.document(reply), "next");
  return to_shown(connection, std::move(listing.figures), listing.entries);
}

Error refusal_of(const Connection& connection, const Schedule& schedule, std::string_view field) {
  const std::string& server = connection.nodes().text();
  return {Error::Kind::bad_argument,
          field == "tz"
              ? fmt::format("{} knows no time zone {}: use a name such as Europe/Paris, and check "
                            "that tzdata is installed there",
                            server, client::quoted(schedule.time_zone))
              : fmt::format("{} refused the {} field of {}", server, field,
                            client::quoted(schedule.cron))};
}

}  // namespace

AddScheduleResult Client::add_schedule(const Schedule& schedule) {
  using enum AddScheduleResult::Outcome;
  const std::string line = client::add_schedule_line(schedule, connection_->used);
  if (schedule.job.body.size() > protocol::max_schedule_body) {
    return {too_big};
  }
  connection_->drop_if_lost();
  const Reply reply = connection_->repeating([&] {
    // Asked each time, since a handover can change the release, and one that does not know the
    // command would run the body as commands.
    connection_->is_known_to_have_schedules = false;
    client::require_schedules(*connection_, a_schedule);
    return connection_->call(fmt::format("{}\r\n{}", line, schedule.job.body),
                             {Status::ok, Status::refused, Status::job_too_big, Status::draining});
  });
  if (reply.status == Status::job_too_big) {
    return {too_big};
  }
  if (reply.status == Status::refused) {
    throw refusal_of(*connection_, schedule, reply.data);
  }
  if (reply.status == Status::draining) {
    throw client::takes_nothing_new(*connection_, "schedules");
  }
  AddScheduleResult result{changed, shown_in(*connection_, reply)};
  if (const std::string_view change = result.shown.stats.text("change"); change != "changed") {
    result.outcome = change == "added" ? added : unchanged;
  }
  return result;
}

std::optional<ShownSchedule> Client::show_schedule(std::string_view name) {
  const Reply reply = ask_about(*connection_, "show-schedule", name, Status::ok);
  return reply.status == Status::ok ? std::optional(shown_in(*connection_, reply)) : std::nullopt;
}

SchedulePage Client::list_schedules(std::string_view after, std::uint32_t limit) {
  const Reply reply =
      client::ask_newer(*connection_, "listing schedules",
                        "list-schedules" + client::page_options(after, limit), {Status::ok});
  client::Listing listing = client::listing_in(connection_->document(reply), "schedules");
  SchedulePage page{.next = client::next_page(*connection_, listing, after)};
  page.schedules.reserve(listing.entries.size());
  for (Stats& entry : listing.entries) {
    page.schedules.push_back(to_shown(*connection_, std::move(entry)));
  }
  return page;
}

std::optional<std::string> Client::peek_schedule(std::string_view name) {
  const Reply reply = ask_about(*connection_, "peek-schedule", name, Status::ok);
  return reply.status == Status::ok ? std::optional(std::string(reply.data)) : std::nullopt;
}

/// Not repeated, since a second try would say that there was no such schedule.
bool Client::remove_schedule(std::string_view name) {
  return client::change_newer(*connection_, a_schedule, line_about("remove-schedule", name),
                              {Status::deleted, Status::not_found})
             .status == Status::deleted;
}

bool Client::pause_schedule(std::string_view name) {
  return ask_about(*connection_, "pause-schedule", name, Status::paused).status == Status::paused;
}

bool Client::resume_schedule(std::string_view name) {
  return ask_about(*connection_, "resume-schedule", name, Status::resumed).status ==
         Status::resumed;
}

std::optional<PutResult> Client::run_schedule(std::string_view name) {
  const std::string line = line_about("run-schedule", name);
  // What fails here has sent nothing, and so is thrown.
  connection_->drop_if_lost();
  client::require_schedules(*connection_, a_schedule);
  return client::put_once([&]() -> std::optional<PutResult> {
    const Reply reply = client::change_newer(
        *connection_, a_schedule, line,
        {Status::inserted, Status::exists, Status::replaced, Status::job_too_big, Status::draining,
         Status::out_of_memory, Status::not_found});
    if (reply.status == Status::not_found) {
      return std::nullopt;
    }
    return client::put_result_of(*connection_, reply);
  });
}

}  // namespace haricot
