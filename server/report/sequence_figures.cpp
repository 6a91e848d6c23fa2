#include "server/report/sequence_figures.hpp"

#include "server/calendar/calendar.hpp"
#include "server/commands/scheduler.hpp"
#include "server/report/figure_rows.hpp"

namespace haricot::server {
namespace {

using namespace figure;

constexpr std::size_t looks_for_a_page = 8192;

Value date_unless_1970(storage::WallTime time) {
  return time != storage::WallTime() ? Value(Date{Duration(time.time_since_epoch()).count()})
                                     : None();
}

std::string_view word_for(storage::RunResult result) {
  constexpr auto names =
      std::to_array<std::string_view>({"", "put", "overlap", "missed", "duplicate", "refused"});
  return names.at(static_cast<std::size_t>(result));
}

Value members_in(JobState state, const storage::GroupProgress& group) {
  return group.by_state.at(static_cast<std::size_t>(state));
}

}  // namespace

std::vector<ScheduleFacts::Time> ScheduleFacts::next_times() const {
  std::vector<Time> times;
  for (std::optional next = schedule.progress.next;
       next && !schedule.progress.is_paused && times.size() < 3; next = timing.next_after(*next)) {
    times.push_back({*next, calendar::local_text(*next, timing.zone())});
  }
  return times;
}

// There are few enough to look at all, so the cursor is never the name of a hidden one.
Page<ScheduleFacts> page_of(const storage::Queue& queue, const result::ScheduleList& wanted) {
  Page<ScheduleFacts> page;
  const storage::Schedules::All& all = queue.schedules().all();
  for (auto entry = all.upper_bound(*wanted.after); entry != all.end() && page.next.empty();
       ++entry) {
    if (!wanted.within->contains(entry->second.tube)) {
      continue;
    }
    if (page.items.size() == wanted.limit) {
      page.next = page.items.back().schedule.name;
    } else {
      page.items.emplace_back(entry->second);
    }
  }
  return page;
}

// Each group gets all the looks that it would get alone, so that both answers agree.
Page<storage::GroupProgress> page_of(const storage::Queue& queue, const result::GroupList& wanted) {
  Page<storage::GroupProgress> page;
  const storage::Groups::InUse& all = queue.groups().in_use();
  std::uint64_t after = protocol::parse_number<std::uint64_t>(*wanted.after).value_or(0);
  std::size_t looks = 0;
  for (auto group = all.upper_bound(after); group != all.end(); after = (group++)->serial) {
    if (looks >= looks_for_a_page || page.items.size() == wanted.limit) {
      page.next = std::to_string(after);
      break;
    }
    std::size_t left = storage::Group::max_looks;
    if (const storage::GroupProgress seen = group->progress(*wanted.within, left); !seen.empty()) {
      page.items.push_back(seen);
    }
    looks += std::max<std::size_t>(storage::Group::max_looks - left, 1);
  }
  return page;
}

Page<storage::KeyKept> page_of(const storage::Queue& queue, const result::KeyList& wanted) {
  Page<storage::KeyKept> page;
  storage::JobId after = std::min(wanted.after, queue.highest_id());
  for (std::size_t looks = 0;
       const storage::KeptKey* key = queue.kept_keys().find_from(next(after)); ++looks) {
    if (looks == looks_for_a_page || page.items.size() == wanted.limit) {
      page.next = std::to_string(number(after));
      break;
    }
    if (wanted.within->contains(key->name().first)) {
      page.items.push_back(key->stored());
    }
    after = key->id;
  }
  return page;
}

std::string_view name_of(result::ScheduleShown::Change change) {
  constexpr auto names = std::to_array<std::string_view>({"", "added", "changed", "unchanged"});
  return names.at(static_cast<std::size_t>(change));
}

// clang-format off
std::span<const Figure<ScheduleFacts>> schedule_figures() {
  using It = const ScheduleFacts&;
  static const Table<ScheduleFacts> table = {
      {"name", "name", {}, [](It s) { return Text{s.schedule.name}; }},
      {"tube", "tube", {}, [](It s) { return Text{s.schedule.tube}; }},
      {"cron", "cron", {}, [](It s) { return Text{s.timing.options().cron}; }},
      {"tz", "tz", {}, [](It s) { return Text{std::string(s.timing.options().cron.empty() ? "" : s.timing.zone())}; }},
      {"every-ms", "every_ms", {},
       [](It s) { return s.timing.options().cron.empty() ? Value(Duration(s.timing.options().every)) : None(); }},
      {"missed", "missed", {}, [](It s) { return Text{s.timing.options().skips_missed ? "skip" : "once"}; }},
      {"overlap", "overlap", {}, [](It s) { return Switch{s.timing.options().overlap}; }},
      {"paused", "paused", {}, [](It s) { return Switch{s.schedule.progress.is_paused}; }},
      {"from", "from", {}, [](It s) { return Text{s.timing.options().is_from_config ? "config" : ""}; }},
      {"options", "options", {}, [](It s) { return Text{s.schedule.options}; }},
      {"bytes", "bytes", {}, [](It s) { return s.schedule.body.size(); }},
      {"last-at-ms", "last_at", {}, [](It s) { return date_unless_1970(s.schedule.progress.last); }},
      {"last-job", "last_job", {}, [](It s) {
         const std::uint64_t id = number(s.schedule.progress.last_job);
         return id != 0 ? Value(id) : None();
       }},
      {"last-result", "last_result", {}, [](It s) { return Text{std::string(word_for(s.schedule.progress.last_result))}; }},
      {"refusal", "refusal", {}, [](It s) { return Text{std::string(last_refusal_in(s.schedule.progress))}; }},
      {"runs", "runs", {}, [](It s) { return s.schedule.progress.runs; }},
      {"skipped", "skipped", {}, [](It s) { return s.schedule.progress.skipped; }},
      {"refused", "refused", {}, [](It s) { return s.schedule.progress.refused; }},
      {"next-at-ms", "next_at", {},
       [](It s) { return s.schedule.progress.is_paused ? None() : date_unless_1970(s.schedule.progress.next); }},
  };
  return table;
}

std::span<const Figure<ScheduleFacts::Time>> schedule_time_figures() {
  using It = const ScheduleFacts::Time&;
  static const Table<ScheduleFacts::Time> table = {
      {"at-ms", "at", {}, [](It time) { return date_unless_1970(time.at); }},
      {"local", "local", {}, [](It time) { return Text{time.local}; }},
  };
  return table;
}

std::span<const Figure<storage::GroupProgress>> progress_figures() {
  using It = const storage::GroupProgress&;
  static const Table<storage::GroupProgress> table = {
      {"group", "name", {}, [](It g) { return Text{std::string(g.name)}; }},
      {"members", "members", {}, &storage::GroupProgress::members},
      {"ready", "ready", {}, std::bind_front(members_in, JobState::ready)},
      {"delayed", "delayed", {}, std::bind_front(members_in, JobState::delayed)},
      {"reserved", "reserved", {}, std::bind_front(members_in, JobState::reserved)},
      {"buried", "buried", {}, std::bind_front(members_in, JobState::buried)},
      {"waiting", "waiting", {}, [](It g) { return g.waiting; }},
      {"done", "done", {}, [](It g) { return g.done ? Value(*g.done) : Unused(); }},
      {"partial", "", {}, [](It g) { return g.is_partial ? Value(Switch{true}) : Unused(); }},
      {"", "partial", {}, [](It g) { return Switch{g.is_partial}; }},
  };
  return table;
}

std::span<const Figure<Facts<storage::KeyKept>>> kept_key_figures() {
  using It = const Facts<storage::KeyKept>&;
  static const Table<Facts<storage::KeyKept>> table = {
      {"id", "id", {}, [](It k) { return number(k.of.id); }},
      {"tube", "tube", {}, [](It k) { return Text{std::string(k.of.tube)}; }},
      {"key", "key", {}, [](It k) { return Text{std::string(k.of.key)}; }},
      {"time-left-ms", "", {}, [](It k) { return k.of.until - k.source.queue().now(); }},
      {"", "until", {}, [](It k) { return k.date(k.of.until); }},
  };
  return table;
}
// clang-format on

}  // namespace haricot::server
