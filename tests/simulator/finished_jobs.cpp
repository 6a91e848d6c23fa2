#include "tests/simulator/finished_jobs.hpp"

#include <fmt/format.h>

#include "tests/simulator/violation.hpp"

namespace haricot::test {
namespace {

using storage::FinishedJob;

std::string facts_of(const storage::JobImage& job, PortraitClock clock) {
  return fmt::format("finished job {} of {}, put at {} with key {} and {} bytes", number(job.id),
                     job.tube, clock ? clock->to_wall(job.created) : 0, job.key, job.body_size());
}

std::string with_checksum(const std::string& facts, std::string_view body) {
  return fmt::format("{} of sum {:08x}", facts, binlog::checksum(body));
}

std::string with_rerun(const FinishedJob& job, PortraitClock clock) {
  return fmt::format("{}, run again as {}", facts_of(job.image().job, clock),
                     number(job.rerun_as()));
}

void for_each_finished(const storage::Queue& queue, auto visit) {
  for (const FinishedJob* job = queue.history().find_from({}); job != nullptr;
       job = queue.history().find_from(next(job->id()))) {
    visit(*job);
  }
}

}  // namespace

void FinishedJobs::note(const storage::Job& job, std::string_view body, PortraitClock clock) {
  const std::string facts = facts_of(job.image(), clock);
  known_.insert({facts, with_checksum(facts, body)});
}

void FinishedJobs::expect_stored(const storage::Queue& queue, PortraitClock clock) {
  for_each_finished(queue, [&](const FinishedJob& job) {
    if (job.location && clock) {
      expected_[with_rerun(job, clock)] = clock->to_wall(job.finished_at() + job.keep());
    }
  });
}

std::size_t FinishedJobs::check(const storage::Queue& recovered, PortraitClock clock) {
  const std::size_t count = expected_.size();
  for_each_finished(recovered, [&](const FinishedJob& job) {
    const std::string facts = facts_of(job.image().job, clock);
    require(known_.contains(job.body_is_lost() ? facts : with_checksum(facts, job.body())),
            facts + " has never been");
    require(recovered.find_job(job.id()) == nullptr, facts + " is live too");
    expected_.erase(with_rerun(job, clock));
  });
  for (const auto& [facts, expiry] : std::exchange(expected_, {})) {
    require(expiry <= clock->to_wall(recovered.now()), facts + " is lost");
  }
  return count;
}

void FinishedJobs::check_copy(const storage::Queue& copy, const storage::Queue& original) {
  // A copy tells the time by the newest job. That is ahead if the clock was set back before a
  // start.
  const storage::TimePoint now = std::max(original.now(), copy.history().last_finish());
  for_each_finished(original, [&](const FinishedJob& job) {
    FinishedJob* twin = copy.history().find(job.id());
    const auto facts = [](const FinishedJob& each) {
      return std::tuple(with_rerun(each, storage::WallClock()), each.body(), each.error(),
                        each.attempts(), each.outcome());
    };
    const bool has_expired = job.finished_at() + job.keep() <= now;
    require(has_expired || (twin != nullptr && facts(*twin) == facts(job)),
            with_rerun(job, {}) + " has not been handed over");
    // The new process is not told of one that a full disk has pushed out of the log meanwhile.
    if (twin != nullptr && !job.location) {
      twin->location.reset();
    }
  });
}

}  // namespace haricot::test
