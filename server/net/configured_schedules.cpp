#include "server/net/configured_schedules.hpp"

#include <set>

#include <spdlog/spdlog.h>

namespace haricot::server {
namespace {

constexpr storage::Seconds between_tries{1};

}  // namespace

void ConfiguredSchedules::apply(const Options& options, ClusterService* cluster) {
  std::set<std::string> wanted;
  for (const ScheduleOption& schedule : options.schedules) {
    wanted.insert(schedule.name);
  }
  // Other nodes' files may have schedules that this one lacks. And a start with no file, such as by
  // hand for a repair, must not cost the schedules their counts and pauses.
  const bool owns_all = cluster == nullptr && options.config.has_value();
  undone_.clear();
  for (const std::string& name : owns_all ? stored_names() : names_) {
    if (!wanted.contains(name)) {
      spdlog::info("the schedule {} has left the config file", name);
      undone_.push_back({.line = fmt::format("remove-schedule {} from=config", name),
                         .origin = fmt::format("schedule {}: ", name)});
    }
  }
  for (const ScheduleOption& schedule : options.schedules) {
    undone_.push_back({schedule.line, schedule.body, schedule.origin});
  }
  names_.assign(wanted.begin(), wanted.end());
  for (; cluster != nullptr && !undone_.empty(); undone_.pop_front()) {
    cluster->submit(std::move(undone_.front().line), std::move(undone_.front().body));
  }
  proceed();
}

std::vector<std::string> ConfiguredSchedules::stored_names() const {
  std::vector<std::string> names;
  for (const auto& [name, schedule] : engine_.queue().schedules().all()) {
    if (protocol::parse_options(schedule.timing, protocol::option::of_timing)
            .options.is_from_config) {
      names.push_back(name);
    }
  }
  return names;
}

void ConfiguredSchedules::retry_if_due() {
  if (retry_due_ <= engine_.queue().now()) {
    proceed();
  }
}

Result ConfiguredSchedules::run(const Request& request) {
  std::string_view arguments = request.line;
  const protocol::CommandRow& row = *protocol::find_command(protocol::take_word(arguments));
  protocol::Command command{.verb = row.verb, .line = request.line, .body = request.body};
  if (!protocol::parse_arguments(row, arguments, command)) {
    return protocol::Status::bad_format;
  }
  return engine_.execute(command, *this, caller_);
}

// A second refusal ends the round, since the others would most likely meet the same obstacle.
void ConfiguredSchedules::proceed() {
  retry_due_ = storage::never;
  while (!undone_.empty()) {
    const Result result = run(undone_.front());
    if (must_retry(result)) {
      return;
    }
    Request request = std::move(undone_.front());
    undone_.pop_front();
    if (!std::holds_alternative<Refusal>(result)) {
      continue;
    }
    const bool is_again = std::exchange(request.was_refused, true);
    if (!is_again) {
      spdlog::warn("{}it cannot be stored now, and will be tried again every second",
                   request.origin);
    }
    undone_.push_back(std::move(request));
    if (is_again) {
      retry_due_ = engine_.queue().now() + between_tries;
      return;
    }
  }
}

}  // namespace haricot::server
