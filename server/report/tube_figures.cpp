// The table of a tube's figures, and that of a lane's.
#include "server/report/figure_rows.hpp"

namespace haricot::server {
namespace {

using namespace figure;
using Tube = const TubeFacts&;

/// The settings that are reported also while unset, or the others.
Table<TubeFacts> setting_rows(bool always_reported) {
  Table<TubeFacts> rows;
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    const auto read = [tag = setting.tag, always_reported](Tube t) {
      Value value = always_reported ? Value(Text{"default"}) : Unused();
      protocol::for_each_setting(
          [&](const protocol::Setting& each, const auto& member) {
            value = each.tag == tag && member ? figure::of_setting(*member) : std::move(value);
          },
          t.tube.settings());
      return value;
    };
    if (setting.always_reported == always_reported) {
      rows.push_back({std::string(setting.name), "", {}, read});
    }
  });
  return rows;
}

/// A counter that began at 1 would show no increase, so the setting brings it in at 0.
Value count_if_set(std::uint64_t number, const auto& setting) {
  return setting ? Value(number) : unless_zero(number);
}

Value next_job_wait(Tube t) {
  const storage::Job* next = t.tube.first(JobState::ready);
  return next != nullptr ? Value(t.now - next->at()) : None();
}

// clang-format off
Table<TubeFacts> classic_tube_rows() {
  return {
      {"total-jobs", "totals.puts", {"haricot_tube_puts_total", "Jobs put"},
       [](Tube t) { return t.earlier.puts + t.tube.totals.puts; }},
      {"current-using", "", {}, [](Tube t) { return count(t.tube.users); }},
      {"current-watching", "watchers", {"haricot_tube_watchers", "Connections that watch the tube"},
       [](Tube t) { return t.tube.watchers.count_entitled(); }},
      {"current-waiting", "", {}, [](Tube t) { return t.tube.watchers.count_waiting(); }},
      {"cmd-delete", "totals.deletes",
       {"haricot_tube_deletes_total", "Jobs deleted one by one, not flushed"},
       [](Tube t) { return t.earlier.deletes + t.tube.totals.deletes; }},
      {"cmd-pause-tube", "", {}, [](Tube t) { return t.tube.totals.pauses; }},
      {"pause", "", {}, [](Tube t) { return Duration(t.tube.pause.length); }},
      {"pause-time-left", "pause_left_ms", {},
       [](Tube t) { return t.tube.pause.active() ? Value(time_left(t.tube.pause.until, t.now)) : None(); }},
  };
}

Table<TubeFacts> own_tube_rows() {
  return {
      {"current-bytes", "bytes", {"haricot_tube_body_bytes", "Size of the bodies of the tube's jobs"},
       [](Tube t) { return t.tube.census.bytes; }},
      {"next-job-wait", "next_job_wait_ms",
       {"haricot_tube_next_job_wait_seconds", "How long the next job has been ready; 0 without one"},
       next_job_wait},
      {"total-failures", "totals.failures", {"haricot_tube_failures_total", "Attempts that failed"},
       [](Tube t) { return t.earlier.failures + t.tube.totals.failures; }},
      {"total-exhausted", "totals.exhausted",
       {"haricot_tube_exhausted_total", "Jobs buried by a failed last attempt"},
       [](Tube t) { return t.earlier.exhausted + t.tube.totals.exhausted; }},
      {"pause-all", "", {}, [](Tube t) { return length_of(t.queue.suspension().pause); }},
      {"pause-all-time-left", "", {}, [](Tube t) { return rest_of(t.queue.suspension().pause, t.now); }},
      {"history-jobs", "", {}, [](Tube t) { return unless_zero(t.finished_jobs()); }},
      {"history-failures", "", {}, [](Tube t) { return unless_zero(t.finished_failures()); }},
      {"", "history_jobs", {}, &TubeFacts::finished_jobs},
      {"", "history_failures", {}, &TubeFacts::finished_failures},
      {"", "workers", {}, &TubeFacts::workers},
      {"", "held_back", {}, [](Tube t) { return Text{std::string(t.held_back())}; }},
      {"", "", {"haricot_tube_paused", "1 while the tube is paused"},
       [](Tube t) { return count(t.tube.pause.active() ? 1 : 0); }},
  };
}

Table<TubeFacts> lane_and_rate_rows() {
  return {
      {"current-lanes", "lanes", {"haricot_tube_lanes", "Lanes that have a name and a job"},
       [](Tube t) { return unless_zero(t.tube.lane_count()); }},
      // The other keys tell of pauses and of max-reserved.
      {"held-back", "", {}, [](Tube t) { return unless_empty(t.is_paced() ? t.held_back() : ""); }},
  };
}

Table<TubeFacts> expiry_and_key_rows() {
  return {
      {"total-expired", "", {"haricot_tube_expired_total", "Jobs that outlasted their ttl"},
       [](Tube t) { return count_if_set(t.earlier.expired + t.tube.totals.expired, t.tube.settings().ttl); }},
      {"total-duplicates", "", {"haricot_tube_duplicates_total", "Puts whose key was taken"},
       [](Tube t) { return count_if_set(t.earlier.duplicates + t.tube.totals.duplicates, t.tube.settings().key_by); }},
      {"", "totals.expired", {}, [](Tube t) { return t.earlier.expired + t.tube.totals.expired; }},
      {"", "totals.duplicates", {}, [](Tube t) { return t.earlier.duplicates + t.tube.totals.duplicates; }},
  };
}
// clang-format on

}  // namespace

std::span<const Figure<TubeFacts>> tube_figures() {
  static const Table<TubeFacts> table = [] {
    Table<TubeFacts> rows = {
        {"name", "name", {}, [](Tube t) { return Text{t.tube.name, Text::Quoting::as_a_name}; }}};
    append(rows, census_rows<TubeFacts>("haricot_tube_jobs", "Jobs in the tube",
                                        [](Tube t) { return t.tube.census; }));
    append(rows, classic_tube_rows());
    append(rows, setting_rows(true));
    append(rows, own_tube_rows());
    append(rows, setting_rows(false));
    append(rows, lane_and_rate_rows());
    append(rows, expiry_and_key_rows());
    return rows;
  }();
  return table;
}

// clang-format off
std::span<const Figure<LaneFacts>> lane_figures() {
  using It = const LaneFacts&;
  static const Table<LaneFacts> table = {
      {"lane", "lane", {}, [](It l) { return Text{l.lane->name}; }},
      {"jobs", "jobs", {}, [](It l) { return count(l.lane->jobs); }},
      {"ready", "ready", {}, [](It l) { return l.lane->ready.size(); }},
      {"reserved", "reserved", {}, [](It l) { return count(l.lane->reserved); }},
      {"held-back", "held_back", {}, [](It l) { return Text{std::string(name_of(l.hold))}; }},
  };
  return table;
}
// clang-format on

}  // namespace haricot::server
