#include "tests/binlog/picture.hpp"

#include <fmt/format.h>

#include "binlog/format/segment.hpp"

namespace haricot::test {
namespace {

using storage::JobState;

std::string show(std::optional<std::uint32_t> value) {
  return value ? std::to_string(*value) : "-";
}

std::string show(const storage::RetryRule& rule) {
  std::string text = fmt::format("{}/{}/", show(rule.max_attempts), show(rule.jitter));
  if (rule.backoff) {
    text += std::to_string(static_cast<int>(rule.backoff->kind));
    for (const storage::Millis wait : rule.backoff->waits) {
      text += fmt::format(":{}", wait.count());
    }
  }
  return text;
}

std::string show(std::string_view bytes) {
  return bytes.size() <= 32 && bytes.find('\0') == std::string_view::npos
             ? std::string(bytes)
             : fmt::format("{}#{:08x}", bytes.size(), binlog::checksum(bytes));
}

}  // namespace

Portrait::Portrait(const storage::Job& job, binlog::WallClock clock) {
  const storage::JobStatus status = job.status();
  const storage::Counters& counts = status.counters;
  const bool has_failed = status.failure != storage::Failure::none;
  const std::string facts = fmt::format(
      "tube={} pri={} delay={} ttr={} created={} counts={},{},{},{},{} attempts={} failure={}@{} "
      "rule={} key={} error={} body={}",
      job.tube().name, number(status.priority), status.delay.count(), job.ttr().count(),
      clock.to_wall(job.created()), counts.reserves, counts.timeouts, counts.releases,
      counts.buries, counts.kicks, counts.attempts - (status.state == JobState::reserved ? 1 : 0),
      static_cast<int>(status.failure), has_failed ? clock.to_wall(status.failed_at) : 0,
      job.rule() != nullptr ? show(*job.rule()) : "", job.key(), show(job.error()),
      show(job.body()));
  after_ = "ready " + facts;
  if (status.state == JobState::delayed) {
    deadline_ = clock.to_wall(status.at);
    before_ = fmt::format("delayed until={} {}", deadline_, facts);
  } else if (status.state == JobState::buried) {
    after_ =
        fmt::format("buried at={} place={} {}", clock.to_wall(status.at), status.burial, facts);
  }
}

Portrait::Portrait(const storage::TubeImage& tube, binlog::WallClock clock) {
  if (!tube.settings.empty()) {
    after_ = fmt::format("rule={} max-jobs={} max-reserved={}", show(tube.settings.rule),
                         show(tube.settings.max_jobs), show(tube.settings.max_reserved));
  }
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

std::map<std::string, Portrait> portraits_of(const storage::Queue& queue, binlog::WallClock clock) {
  std::map<std::string, Portrait> portraits;
  for (const storage::Job* job = queue.find_job_from({}); job != nullptr;
       job = queue.find_job_from(next(job->id()))) {
    portraits.emplace(name_of(job->id()), Portrait(*job, clock));
  }
  for (const storage::TubeImage& tube : queue.tubes()) {
    if (!tube.plain()) {
      portraits.emplace(name_of(tube), Portrait(tube, clock));
    }
  }
  return portraits;
}

Picture picture_of(const storage::Queue& queue, binlog::WallClock clock) {
  Picture picture;
  for (const auto& entry : portraits_of(queue, clock)) {
    picture[entry.first] = entry.second.at(clock.to_wall(queue.now()));
  }
  return picture;
}

}  // namespace haricot::test
