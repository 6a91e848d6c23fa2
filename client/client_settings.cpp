// `Client`'s calls for the settings of tubes and patterns, and for lanes.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/listing.hpp"
#include "client/newer_commands.hpp"
#include "protocol/words.hpp"

namespace haricot {
namespace {

using client::ask_newer;
using client::checked_tube_or_pattern;
using client::Connection;
using client::Reply;
using protocol::Status;

/// `words` has each setting's name and value. Those that only a newer release knows are left out.
TubeSettings settings_sent_by(Connection& connection, const Stats& words) {
  try {
    return client::settings_in(words);
  } catch (const Error& error) {
    connection.reject(fmt::format("a {}", error.what()));
  }
}

Pattern to_pattern(Connection& connection, const Stats& entry) {
  const std::string_view name = entry.text("pattern");
  if (!protocol::is_pattern(name) || !protocol::is_tube_or_pattern(name)) {
    connection.reject("a pattern that is none");
  }
  return {std::string(name),
          settings_sent_by(connection, client::split_options(entry.text("settings")))};
}

Lane to_lane(const Stats& entry) {
  return {.name = std::string(entry.text("lane")),
          .jobs = entry.number("jobs").value_or(0),
          .ready = entry.number("ready").value_or(0),
          .reserved = entry.number("reserved").value_or(0),
          .held_back = std::string(entry.text("held-back"))};
}

}  // namespace

void Client::configure_tube(std::string_view tube, const TubeSettings& settings,
                            const std::vector<Setting>& unset) {
  const std::string options = client::options_of(settings, unset);
  std::string line = fmt::format("configure-tube {}{}", checked_tube_or_pattern(tube), options);
  client::check_length(line, "the change of settings is too long");
  connection_->require_haricot("configuring a tube");
  // The values have been checked, so BAD_FORMAT is for something that the server does not know.
  if (connection_->change(std::move(line), {Status::configured, Status::bad_format}).status !=
      Status::configured) {
    const std::string feature = client::feature_with_patterns(tube, options);
    throw connection_->too_old_for(feature.empty() ? "setting history or reset-on-kick" : feature);
  }
}

ShownSettings Client::show_settings(std::string_view tube) {
  const std::string line = fmt::format("show-settings {}", checked_tube_or_pattern(tube));
  const Reply reply =
      ask_newer(*connection_, "showing where settings come from", line, {Status::ok});
  ShownSettings shown;
  Stats own;
  Stats all;
  for (const Stats& entry : client::listing_in(connection_->document(reply), "settings").entries) {
    const SettingSource& source = shown.sources.emplace_back(
        SettingSource{std::string(entry.text("name")), std::string(entry.text("value")),
                      std::string(entry.text("from"))});
    all.entries.emplace_back(source.name, source.value);
    if (source.from == tube) {
      own.entries.emplace_back(source.name, source.value);
    }
  }
  shown.own = settings_sent_by(*connection_, own);
  shown.in_effect = settings_sent_by(*connection_, all);
  shown.in_effect.lifted.clear();
  return shown;
}

PatternPage Client::list_patterns(std::string_view after, std::uint32_t limit) {
  const Reply reply = ask_newer(*connection_, "listing patterns",
                                "list-patterns" + client::page_options(after, limit), {Status::ok});
  const client::Listing listing = client::listing_in(connection_->document(reply), "patterns");
  PatternPage page{.next = client::next_page(*connection_, listing, after)};
  for (const Stats& entry : listing.entries) {
    page.patterns.push_back(to_pattern(*connection_, entry));
  }
  return page;
}

std::optional<LaneList> Client::list_lanes(std::string_view tube, std::uint32_t limit) {
  client::require(limit >= 1 && limit <= client::max_page_size, "a list has from 1 to 1000 lanes");
  const std::string line = fmt::format("list-lanes {} limit={}", client::checked_tube(tube), limit);
  const Reply reply =
      ask_newer(*connection_, "listing lanes", line, {Status::ok, Status::not_found});
  if (reply.status == Status::not_found) {
    return std::nullopt;
  }
  const client::Listing listing = client::listing_in(connection_->document(reply), "lanes");
  LaneList list{listing.figures.number("count").value_or(0)};
  std::ranges::transform(listing.entries, std::back_inserter(list.lanes), to_lane);
  return list;
}

}  // namespace haricot
