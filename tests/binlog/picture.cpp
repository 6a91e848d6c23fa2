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

Portrait::Portrait(const storage::Job& job, storage::WallClock clock, const StoredBody& stored) {
  const storage::JobStatus status = job.status();
  const storage::Counters& counts = status.counters;
  const bool has_failed = status.failure != storage::Failure::none;
  const std::string facts = fmt::format(
      "tube={} pri={} delay={} ttr={} created={} counts={},{},{},{},{} attempts={} failure={}@{} "
      "rule={} key={}{} error={}{} body={}",
      job.tube().name, number(status.priority), status.delay.count(), job.ttr().count(),
      clock.to_wall(job.created()), counts.reserves, counts.timeouts, counts.releases,
      counts.buries, counts.kicks, counts.attempts - (status.state == JobState::reserved ? 1 : 0),
      static_cast<int>(status.failure), has_failed ? clock.to_wall(status.failed_at) : 0,
      job.rule() != nullptr ? format_rule(*job.rule()) : "", job.key(), show_lane_and_place(job),
      show(job.error()),
      job.attempts().empty() ? "" : fmt::format(" log={:08x}", binlog::checksum(job.attempts())),
      job.body_is_lost() ? "(lost)" : show(job.body_is_on_disk() ? stored(job) : job.body()));
  after_ = "ready " + facts;
  if (status.state == JobState::delayed) {
    deadline_ = clock.to_wall(status.at);
    before_ = fmt::format("delayed until={} {}", deadline_, facts);
  } else if (status.state == JobState::buried) {
    after_ =
        fmt::format("buried at={} place={} {}", clock.to_wall(status.at), status.burial, facts);
  }
}

Portrait::Portrait(const storage::TubeImage& tube, storage::WallClock clock) {
  after_ = show_settings(tube.settings);
  if (tube.pause.active()) {
    deadline_ = clock.to_wall(tube.pause.until);
    before_ = fmt::format("pause={} until={} {}", tube.pause.length.count(), deadline_, after_);
  }
}

std::string name_of(storage::JobId id) {
  return fmt::format("job {}", number(id));
}
std::string name_of(const storage::TubeImage& tube) {
  return "tube " + tube.name;
}

std::map<std::string, Portrait> portraits_of(const storage::Queue& queue, storage::WallClock clock,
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
  return portraits;
}

Picture picture_of(const storage::Queue& queue, storage::WallClock clock,
                   const StoredBody& stored) {
  Picture picture;
  for (const auto& entry : portraits_of(queue, clock, stored)) {
    picture[entry.first] = entry.second.at(clock.to_wall(queue.now()));
  }
  return picture;
}

}  // namespace haricot::test
