#include "client/command/transfer/late_settings.hpp"

#include "client/arguments.hpp"
#include "client/command/base/settings.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {
namespace {

/// Moves `value` to `kept`. A later line that lifts the setting cancels an earlier one's value.
template <class Value>
void hold_back(std::optional<Value>& value, bool is_lifted, std::optional<Value>& kept) {
  if (value || is_lifted) {
    kept = std::exchange(value, std::nullopt);
  }
}

/// The dump's limit if it is above the server's present one, which would stop the load sooner.
template <class Value>
std::optional<Value> if_raising(std::optional<Value> wanted, std::optional<Value> present) {
  return present && wanted > present ? wanted : std::nullopt;
}

/// The same for `keep-failed`, where 0 is the longest.
std::optional<Millis> if_longer(std::optional<Millis> wanted, std::optional<Millis> present) {
  if (wanted == Millis(0)) {
    return wanted;
  }
  return present > Millis(0) ? if_raising(wanted, present) : std::nullopt;
}

/// A server that is too old must say so now, and not once it has the jobs.
void require_settings(Client& server, const std::string& name, const TubeSettings& settings) {
  const std::string options = client::options_of(settings, {});
  if (const std::string feature = client::feature_with_patterns(name, options); !feature.empty()) {
    client::require_patterns(client::Connection::of(server), feature);
  }
  if (const std::string feature = client::feature_with_schedules(options); !feature.empty()) {
    client::require_schedules(client::Connection::of(server), feature);
  }
}

}  // namespace

void LateSettings::configure(Client& server, const std::string& name, TubeSettings settings) {
  require_settings(server, name, settings);
  const auto lifts = [&](Setting setting) {
    return std::ranges::count(settings.lifted, setting) > 0;
  };
  TubeSettings kept = kept_[&server][name];
  const bool has_limit = settings.max_jobs || settings.max_bytes || settings.keep_failed;
  hold_back(settings.max_jobs, lifts(Setting::max_jobs), kept.max_jobs);
  hold_back(settings.max_bytes, lifts(Setting::max_bytes), kept.max_bytes);
  hold_back(settings.lane_by, lifts(Setting::lane_by), kept.lane_by);
  hold_back(settings.keep_failed, lifts(Setting::keep_failed), kept.keep_failed);
  if (has_limit) {
    const TubeSettings present = settings_of(server, name).in_effect;
    settings.max_jobs = if_raising(kept.max_jobs, present.max_jobs);
    settings.max_bytes = if_raising(kept.max_bytes, present.max_bytes);
    settings.keep_failed = if_longer(kept.keep_failed, present.keep_failed);
  }
  // The longest pointer leaves no room in a line, so each has a request of its own.
  if (settings.key_by) {
    server.configure_tube(name, {.key_by = std::exchange(settings.key_by, std::nullopt)});
  }
  // Also with nothing left to set, since that shows whether this client may configure the name.
  server.configure_tube(name, settings);
  kept_[&server][name] = std::move(kept);
}

void LateSettings::finish(Context& context) {
  for (const auto& share : kept_) {
    context.attempt([&] {
      for (const auto& [name, kept] : share.second) {
        if (kept.max_jobs || kept.max_bytes || kept.keep_failed) {
          share.first->configure_tube(name, {.max_jobs = kept.max_jobs,
                                             .max_bytes = kept.max_bytes,
                                             .keep_failed = kept.keep_failed});
        }
        if (kept.lane_by) {
          share.first->configure_tube(name, {.lane_by = kept.lane_by});
        }
      }
    });
  }
}

}  // namespace haricot::command
