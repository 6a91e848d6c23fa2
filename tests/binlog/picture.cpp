#include "tests/binlog/picture.hpp"

#include <fmt/format.h>

#include "binlog/format/segment.hpp"

namespace haricot::test {
namespace {

using storage::JobState;

std::string show_settings(const storage::TubeSettings& settings) {
  std::string text = format_settings(settings);
  std::ranges::replace(text, ' ', ';');
  return text.empty() ? text : text + ';';
}

std::string show_lane_and_place(const storage::Job& job) {
  const storage::JobId place = job.status().place;
  return (job.lane().empty() ? "" : " lane=" + show(job.lane())) +
         (place == storage::JobId{} ? "" : fmt::format(" in line={}", number(place)));
}

std::int64_t wall_of(PortraitClock clock, storage::TimePoint time) {
  return clock ? clock->to_wall(time) : 0;
}

std::string show_terms(const storage::JobImage& job, PortraitClock clock) {
  return job.has_terms()
             ? fmt::format(" group={} wait-for={} expires={}", show(job.group), show(job.wait_for),
                           job.status.has_expiry()
                               ? std::to_string(wall_of(clock, job.status.expires))
                               : "never")
             : "";
}

}  // namespace

std::string show(std::string_view bytes) {
  return bytes.size() <= 32 && bytes.find('\0') == std::string_view::npos
             ? std::string(bytes)
             : fmt::format("{}#{:08x}", bytes.size(), binlog::checksum(bytes));
}

StoredBody bodies_in(binlog::Log& log) {
  log.flush();
  return [&log, reader = std::make_shared<binlog::PieceReader>(log.make_reader())](
             const storage::Job& job) {
    std::string body(job.body_size(), '?');
    return reader->read_body(log.index().pieces_of(job), body) ? "(unreadable)" : body;
  };
}

Portrait::Portrait(const storage::Job& job, PortraitClock clock, const StoredBody& stored) {
  const storage::JobStatus status = job.status();
  const storage::Counters& counts = status.counters;
  const bool has_failed = status.failure != storage::Failure::none;
  const std::string facts = fmt::format(
      "tube={} pri={} delay={} ttr={} created={} counts={},{},{},{},{} attempts={} failure={}@{} "
      "rule={} key={}{} error={}{} body={}",
      job.tube().name, number(status.priority), status.delay.count(), job.ttr().count(),
      wall_of(clock, job.created()), counts.reserves, counts.timeouts, counts.releases,
      counts.buries, counts.kicks, counts.attempts - (status.state == JobState::reserved ? 1 : 0),
      static_cast<int>(status.failure), has_failed ? wall_of(clock, status.failed_at) : 0,
      job.rule() != nullptr ? format_rule(*job.rule()) : "", job.key(),
      show_lane_and_place(job) + show_terms(job.image(), clock), show(job.error()),
      job.attempts().empty() ? "" : fmt::format(" log={:08x}", binlog::checksum(job.attempts())),
      job.body_is_lost() ? "(lost)" : show(job.body_is_on_disk() ? stored(job) : job.body()));
  after_ = "ready " + facts;
  if (status.is_waiting) {
    after_ = fmt::format("waiting until={} {}", wall_of(clock, status.at), facts);
  } else if (status.state == JobState::delayed) {
    deadline_ = wall_of(clock, status.at);
    before_ = fmt::format("delayed until={} {}", deadline_, facts);
  } else if (status.state == JobState::buried) {
    after_ =
        fmt::format("buried at={} place={} {}", wall_of(clock, status.at), status.burial, facts);
  }
}

Portrait::Portrait(const storage::TubeImage& tube, PortraitClock clock) {
  after_ = show_settings(tube.settings);
  if (tube.pause.active()) {
    deadline_ = wall_of(clock, tube.pause.until);
    before_ = fmt::format("pause={} until={} {}", tube.pause.length.count(), deadline_, after_);
  }
}

Portrait::Portrait(const storage::KeyKept& key, PortraitClock clock)
    : after_(fmt::format("tube={} key={} until={}", key.tube, show(key.key),
                         wall_of(clock, key.until))) {}

Portrait::Portrait(const storage::GroupChanged& group)
    : after_(group.done > 0 ? fmt::format("done={}", group.done) : "") {}

Portrait::Portrait(const storage::ScheduleChanged& schedule) {
  const storage::ScheduleProgress& progress = schedule.progress;
  if (!schedule.timing.empty()) {
    after_ = fmt::format(
        "tube={} timing={} options={} paused={} next={} last={},{},{},{} counts={},{},{} body={}",
        schedule.tube, schedule.timing, schedule.options, progress.is_paused,
        progress.next.time_since_epoch().count(), progress.last.time_since_epoch().count(),
        number(progress.last_job), static_cast<int>(progress.last_result), progress.last_refusal,
        progress.runs, progress.skipped, progress.refused, show(schedule.body));
  }
}

std::string name_of(storage::JobId id) {
  return fmt::format("job {}", number(id));
}
std::string name_of(const storage::TubeImage& tube) {
  return "tube " + tube.name;
}
std::string name_of_kept_key(storage::JobId id) {
  return fmt::format("kept key {}", number(id));
}
std::string name_of_group(std::string_view name) {
  return "group " + show(name);
}
std::string name_of_schedule(std::string_view name) {
  return "schedule " + show(name);
}

std::map<std::string, Portrait> portraits_of(const storage::Queue& queue, PortraitClock clock,
                                             const StoredBody& stored) {
  std::map<std::string, Portrait> portraits;
  for (const storage::Job* job = queue.find_job_from({}); job != nullptr;
       job = queue.find_job_from(next(job->id()))) {
    portraits.emplace(name_of(job->id()), Portrait(*job, clock, stored));
  }
  const auto add = [&](const auto& tube_or_pattern) {
    if (const storage::TubeChanged it = queue.tubes().stored(tube_or_pattern.name); !it.plain()) {
      const storage::TubeImage image{tube_or_pattern.name, *it.settings, it.pause};
      portraits.emplace(name_of(image), Portrait(image, clock));
    }
    return true;
  };
  std::ranges::for_each(queue.tubes().in_order(), add);
  std::string first;
  queue.tubes().patterns().visit_after(first, add);
  for (const storage::KeptKey* key = queue.kept_keys().find_from({}); key != nullptr;
       key = queue.kept_keys().find_from(next(key->id))) {
    portraits.emplace(name_of_kept_key(key->id), Portrait(key->stored(), clock));
  }
  for (const auto& [name, group] : queue.groups().all()) {
    if (group.done > 0) {
      portraits.emplace(name_of_group(name), Portrait(queue.groups().stored(name)));
    }
  }
  for (const auto& [name, schedule] : queue.schedules().all()) {
    portraits.emplace(name_of_schedule(name), Portrait(schedule.stored()));
  }
  return portraits;
}

Picture picture_of(const storage::Queue& queue, PortraitClock clock, const StoredBody& stored) {
  Picture picture;
  for (const auto& entry : portraits_of(queue, clock, stored)) {
    picture[entry.first] = entry.second.at(wall_of(clock, queue.now()));
  }
  return picture;
}

}  // namespace haricot::test
