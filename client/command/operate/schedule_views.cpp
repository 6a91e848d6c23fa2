#include "client/command/operate/schedule_views.hpp"

#include <fmt/format.h>

#include "client/schedule_words.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// In the largest unit that divides it, so that it can be typed again.
std::string format_period(Millis period) {
  using namespace std::chrono_literals;
  constexpr auto units = std::to_array<std::pair<Millis, std::string_view>>(
      {{24h, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}, {1ms, "ms"}});
  const auto* unit =
      std::ranges::find_if(units, [&](const auto& each) { return period % each.first == 0ms; });
  return fmt::format("{}{}", period / unit->first, unit->second);
}

std::string times_of(const Schedule& schedule) {
  return schedule.cron.empty() ? "every " + format_period(schedule.every)
                               : fmt::format("{} ({})", schedule.cron, schedule.time_zone);
}

Table::Cell moment_cell(const Stats& stats, std::string_view key) {
  const std::uint64_t millis = figure(stats, key);
  return {millis > 0 ? format_time(millis / 1000) : ""};
}

Table::Cell next_cell(const ShownSchedule& shown) {
  return shown.schedule.paused ? Table::Cell{"paused", Style::yellow}
                               : moment_cell(shown.stats, "next-at-ms");
}

Table::Cell result_cell(const Stats& stats) {
  const std::string_view result = stats.text("last-result");
  if (result == "put") {
    return {fmt::format("job {}", stats.text("last-job"))};
  }
  if (result == "refused") {
    return {fmt::format("refused: {}", stats.text("refusal")), Style::red};
  }
  return {result.empty() ? "" : fmt::format("skipped: {}", result), Style::yellow};
}

Table::Cell refused_cell(const Stats& stats) {
  const std::uint64_t count = figure(stats, "refused");
  const std::string_view cause = stats.text("refusal");
  return {cause.empty() ? std::to_string(count) : fmt::format("{} ({})", count, cause),
          count > 0 ? Style::red : Style::plain};
}

}  // namespace

Record record_of_schedule(const Client& server, const ShownSchedule& shown) {
  Record record = record_of(server, shown.stats);
  std::vector<Record> next;
  next.reserve(shown.next.size());
  for (const ScheduledTime& time : shown.next) {
    next.push_back({{"at_ms", static_cast<std::uint64_t>(time.at.time_since_epoch().count())},
                    {"local", time.local}});
  }
  if (!next.empty()) {
    record.push_back({"next", std::move(next)});
  }
  return record;
}

void print_next_times(const ShownSchedule& shown) {
  for (const ScheduledTime& time : shown.next) {
    print(fmt::format("  {}\n", client::printable(time.local)));
  }
}

void print_schedule(const Client& server, const ShownSchedule& shown, std::string_view body) {
  const Schedule& schedule = shown.schedule;
  const Stats& stats = shown.stats;
  FigureList list;
  list.add("Schedule", {schedule.name});
  list.add("Server", {server.address()});
  list.add("Tube", {schedule.job.tube});
  list.add("Times", {times_of(schedule)});
  list.add("Paused", {schedule.paused ? "yes" : "", Style::yellow});
  list.add("Missed", {std::string(client::name_of(schedule.missed))});
  list.add("Overlap", {schedule.overlap ? "yes" : "no"});
  list.add("Options", {std::string(stats.text("options"))});
  list.add("From", {stats.text("from") == "config" ? "the server's config file" : ""});
  list.add("Last time", moment_cell(stats, "last-at-ms"));
  list.add("Result", result_cell(stats));
  list.add("Runs", {std::to_string(figure(stats, "runs"))});
  list.add("Skipped", {std::to_string(figure(stats, "skipped"))});
  list.add("Refused", refused_cell(stats));
  list.finish();
  if (!schedule.paused) {
    print_title("Next times");
    print_next_times(shown);
  }
  print_block("Body", body);
}

Table table_of_schedules(bool with_servers) {
  return Table({{"SERVER"},
                {"NAME"},
                {"TUBE"},
                {"TIMES"},
                {"LAST"},
                {"RESULT"},
                {"NEXT"},
                {"RUNS", true},
                {"SKIPPED", true},
                {"REFUSED", true}},
               !with_servers);
}

std::vector<Table::Cell> row_of_schedule(const Client& server, const ShownSchedule& shown) {
  const Stats& stats = shown.stats;
  return {{server.address()},
          {shown.schedule.name},
          {shown.schedule.job.tube},
          {times_of(shown.schedule)},
          moment_cell(stats, "last-at-ms"),
          result_cell(stats),
          next_cell(shown),
          {std::to_string(figure(stats, "runs"))},
          {std::to_string(figure(stats, "skipped"))},
          refused_cell(stats)};
}

}  // namespace haricot::command
