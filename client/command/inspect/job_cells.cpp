#include "client/command/inspect/job_cells.hpp"

#include <fmt/format.h>

#include "client/command/base/context.hpp"
#include "client/text.hpp"
#include "storage/text/headline.hpp"

namespace haricot::command {

Table::Cell cell(const Stats& stats, std::string_view key) {
  return {std::string(stats.text(key))};
}

Table::Cell state_cell(const Stats& job) {
  if (job.text("waiting") == "true") {
    return {"waiting"};
  }
  return job.text("state") == "buried" ? Table::Cell{"failed", Style::red} : cell(job, "state");
}

Table::Cell outcome_cell(const Stats& job) {
  const std::string outcome(job.text("outcome"));
  return {outcome, outcome == "failed" ? Style::red : Style::plain};
}

/// beanstalkd has no count of attempts, so its count of reserves stands in.
Table::Cell attempts_cell(const Stats& job) {
  const std::uint64_t limit = figure(job, "max-attempts");
  const std::uint64_t attempts = job.number("attempts").value_or(figure(job, "reserves"));
  return {limit > 0 ? fmt::format("{}/{}", attempts, limit) : std::to_string(attempts)};
}

Table::Cell time_left_cell(const Stats& job) {
  const bool is_timed = job.text("state") == "delayed" || job.text("state") == "reserved";
  const bool only_waits = job.text("waiting") == "true" && figure(job, "time-left-ms") == 0;
  return {is_timed && !only_waits ? format_duration(figure(job, "time-left")) : ""};
}

Table::Cell expiry_cell(const Stats& job) {
  const std::optional<std::uint64_t> millis = job.number("expires-in-ms");
  if (!millis) {
    return {};
  }
  return *millis > 0 ? Table::Cell{format_duration(*millis / 1000)}
                     : Table::Cell{"over", Style::yellow};
}

Table::Cell awaited_cell(const Stats& job) {
  return still_waits(job) ? cell(job, "wait-for") : Table::Cell{};
}

Table::Cell cause_cell(const Stats& job) {
  return job.text("failure") == "none" ? Table::Cell{} : cell(job, "failure");
}

Table::Cell time_cell(const Stats& job, std::string_view key) {
  const std::uint64_t time = figure(job, key);
  return {time > 0 ? format_time(time) : ""};
}

Table::Cell rerun_cell(const Stats& job) {
  return figure(job, "rerun-as") > 0 ? cell(job, "rerun-as") : Table::Cell{};
}

std::string headline(std::string_view error) {
  constexpr std::size_t error_column_width = 100;
  return client::excerpt(storage::text::headline_of(error, error.size()), error_column_width);
}

}  // namespace haricot::command
