#include "client/command/base/context.hpp"

#include <array>
#include <charconv>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/output.hpp"
#include "client/connection.hpp"
#include "client/errors.hpp"
#include "client/newer_commands.hpp"
#include "client/text.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

/// Whether the figure is seconds that may have decimals.
bool may_have_decimals(std::string_view key) {
  return key.starts_with("rusage-") || key == "ttl" || key == "keep-failed" || key == "key-ttl";
}

Field field_of(const std::string& key, const std::string& text) {
  // A tube or a node may be named 7, and must still be text.
  constexpr auto text_keys = std::to_array<std::string_view>(
      {"tube", "name", "key", "hostname", "os", "version", "node", "leader", "cluster-node",
       "cluster-leader", "label", "error", "using", "lane", "group", "wait-for", "cron", "tz",
       "options"});
  Field field{client::printable(key), text};
  std::ranges::replace(field.key, '-', '_');
  double seconds = 0;
  if (std::ranges::find(text_keys, key) != text_keys.end()) {
    return field;
  }
  if (const auto number = protocol::parse_number<std::uint64_t>(text)) {
    field.value = *number;
  } else if (text == "true" || text == "false") {
    field.value = text == "true";
  } else if (text == "default") {
    field.value = std::monostate();
  } else if (may_have_decimals(key) &&
             std::from_chars(text.data(), text.data() + text.size(), seconds).ec == std::errc()) {
    field.value = seconds;
  }
  return field;
}

/// The server rounds the time left down, and gives a length of 0 where there is no pause.
std::uint64_t time_left(const Stats& stats, const std::string& pause) {
  return std::min(figure(stats, pause + "-time-left") + 1, figure(stats, pause));
}

}  // namespace

bool Context::attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    complain(explain(error));
    return false;
  }
}

void Context::for_each_server(const std::function<void(Client&)>& action) {
  for (Client& server : servers.all()) {
    attempt([&] { action(server); });
  }
}

void Context::for_each_share(const std::function<void(Client&, const Tubes&)>& action) {
  for_each_server([&](Client& server) {
    Tubes tubes = tubes_on(server);
    std::ranges::sort(tubes);
    // An access rule may hide every live tube, and leave the client finished jobs to look at.
    if (!tubes.empty() || given.tubes.empty()) {
      action(server, tubes);
    }
  });
}

Tubes Context::tubes_on(Client& server) {
  if (!given.tubes.empty()) {
    return share_of(server);
  }
  Tubes tubes = server.list_tubes();
  const std::string& id = client::Connection::of(server).cluster_id();
  for (Client& earlier : std::span(servers.all().data(), &server)) {
    if (!id.empty() && client::Connection::of(earlier).cluster_id() == id) {
      throw Error(Error::Kind::bad_argument,
                  fmt::format("{0} and {1} are one cluster; write {0}+{1}", earlier.address(),
                              server.address()));
    }
  }
  return tubes;
}

Tubes Context::share_of(const Client& server) {
  Tubes share;
  for (const std::string& tube : given.tubes) {
    if (&servers.for_tube(tube) == &server && std::ranges::find(share, tube) == share.end()) {
      share.push_back(tube);
    }
  }
  return share;
}

void Context::complain(Exit exit, std::string_view message) {
  say(message);
  exit_ = std::max(exit_, exit);
}

void Context::report(const Record& for_scripts, std::string_view for_people) const {
  print(given.json ? to_json(for_scripts) : client::printable(for_people) + '\n');
}

Failure explain(const Error& error) {
  const std::string message = error.what();
  if (dynamic_cast<const client::NoLeader*>(&error) != nullptr) {
    return {Exit::server, message + ". See `haricot cluster`"};
  }
  switch (error.kind()) {
    case Error::Kind::bad_argument:
    case Error::Kind::bad_backup:
      return {Exit::usage, message};
    case Error::Kind::unreachable:
      return {Exit::server, message + ". Check that it runs, and --server or HARICOT_SERVER"};
    case Error::Kind::tls:
      return {Exit::server, message + ". See --tls-ca, --tls-cert and --tls-key"};
    case Error::Kind::refused:
    case Error::Kind::unknown_mark:
    case Error::Kind::body_lost:
    case Error::Kind::forbidden:
      return {Exit::failure, message};
    case Error::Kind::unsupported:
      return {Exit::needs_haricot, message};
    default:
      return {Exit::server, message};
  }
}

Failure no_such_tube(const Client& server, std::string_view tube) {
  return {Exit::failure, fmt::format("there is no tube {} on {}; `haricot status` lists the tubes",
                                     tube, server.address())};
}

void require_newer_server(Client& server, std::string_view feature) {
  client::require_newer_commands(client::Connection::of(server), feature);
}

void warn_of_unread_bodies(std::uint64_t count) {
  if (count > 0) {
    say(fmt::format("{} may have been missed: only the first MiB of a body is read as JSON",
                    count_of(count, "large job")));
  }
}

std::vector<std::string> holdups(const Client& server, const Stats& stats) {
  std::vector<std::string> notes;
  if (stats.text("restoring") == "true") {
    notes.push_back(server.address() +
                    " has an unfinished restore: it takes no jobs and hands out none. If that no "
                    "longer runs, run it again or `haricot restore --abandon`");
  }
  if (stats.text("draining") == "true") {
    notes.push_back(server.address() + " is draining: it takes no new jobs");
  }
  if (const std::uint64_t left = pause_of_all_left(stats)) {
    notes.push_back(fmt::format("all tubes of {} are paused {}", server.address(),
                                length_of_pause(figure(stats, "pause-all"), left)));
  }
  return notes;
}

std::string length_of_pause(std::uint64_t seconds, std::uint64_t left) {
  return std::chrono::seconds(seconds) == until_resumed ? "until `haricot resume --all`"
                                                        : "for " + format_duration(left);
}

Record fields_of(const Stats& stats) {
  Record record;
  for (const auto& entry : stats.entries) {
    record.push_back(field_of(entry.first, entry.second));
  }
  return record;
}

Record record_of(const Client& server, const Stats& stats) {
  Record record = fields_of(stats);
  record.insert(record.begin(), {"server", server.address()});
  return record;
}

std::uint64_t figure(const Stats& stats, std::string_view key) {
  return stats.number(key).value_or(0);
}

std::uint64_t count_in(const Stats& tube, State state) {
  return figure(tube, fmt::format("current-jobs-{}", client::name_of(state)));
}

std::uint64_t count_now(Client& server, const std::string& tube, State state) {
  return count_in(server.stats_tube(tube).value_or(Stats{}), state);
}

std::uint64_t pause_left(const Stats& tube) {
  return time_left(tube, "pause");
}

std::uint64_t pause_of_all_left(const Stats& stats) {
  return time_left(stats, "pause-all");
}

bool still_waits(const Stats& job) {
  const bool never_ran = figure(job, "attempts") == 0 && figure(job, "reserves") == 0;
  return job.text("waiting") == "true" ||
         (job.text("state") == "buried" && never_ran && !job.text("wait-for").empty());
}

JobId id_of(const Stats& job) {
  return JobId{figure(job, "id")};
}

}  // namespace haricot::command
