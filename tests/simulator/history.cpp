#include "tests/simulator/history.hpp"

#include <fmt/format.h>

#include "storage/snapshot.hpp"

namespace haricot::test {

namespace {

bool is_report(const storage::Change& last) {
  return std::holds_alternative<storage::AttemptsChanged>(last) ||
         std::holds_alternative<storage::ErrorChanged>(last);
}

}  // namespace

void require(bool holds, const std::string& what) {
  if (!holds) {
    throw Violation(what);
  }
}

void History::begin(storage::Queue& queue, storage::Journal& log, storage::WallClock clock,
                    const StoredBody& stored) {
  clock_ = clock;
  start_ = portraits_of(queue, clock, stored);
  highest_at_start_ = queue.highest_id();
  changes_.clear();
  acknowledgements_.clear();
  copy_ = std::make_unique<storage::Queue>(queue.now());
  const auto apply = [&](const storage::Change& change) {
    const storage::Job* job = queue.find_job(subject_of(change));
    if (job != nullptr && job->body_is_on_disk()) {
      copy_->apply(
          storage::JobAdded{job->image().with_body(storage::SharedBody::copy_of(stored(*job)))});
    } else {
      copy_->apply(change);
    }
  };
  for (storage::Snapshot snapshot(queue); !snapshot.run(queue, SIZE_MAX, apply);) {
  }
  follow(queue, log);
}

void History::follow(storage::Queue& queue, storage::Journal& log) {
  queue_ = &queue;
  log_ = &log;
  queue.report_to(*this);
}

void History::acknowledge(const std::string& name,
                          const std::function<bool(const Change&)>& shows) {
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    if (changes_[i].name == name && shows(changes_[i])) {
      acknowledgements_.push_back({i + 1, Promise::committed, queue_->now()});
      return;
    }
  }
}

void History::acknowledge_delivery(const std::string& name, std::size_t since) {
  std::size_t earlier = 0;
  for (std::size_t i = 0; i < changes_.size(); ++i) {
    if (changes_[i].name != name) {
      continue;
    }
    if (i >= since && changes_[i].kind == Kind::delivery) {
      acknowledgements_.push_back({i + 1, Promise::written, queue_->now()});
      acknowledgements_.push_back({earlier, Promise::committed, queue_->now()});
      return;
    }
    earlier = i + 1;
  }
  throw Violation(name + " was delivered without a change");
}

void History::acknowledge_all() {
  acknowledgements_.push_back({changes_.size(), Promise::committed, storage::TimePoint::min()});
}

void History::excuse_after(storage::TimePoint time) {
  std::erase_if(acknowledgements_, [&](const Acknowledgement& each) {
    return each.promise == Promise::written || each.time > time;
  });
}

void History::check(const storage::Queue& recovered, storage::WallClock clock,
                    const StoredBody& stored) const {
  std::size_t promised = 0;
  for (const Acknowledgement& each : acknowledgements_) {
    promised = std::max(promised, each.changes);
  }
  const std::int64_t wall = clock.to_wall(recovered.now());
  Picture found = picture_of(recovered, clock, stored);

  // What is expected, where that is not what was found.
  Picture differences;
  for (const auto& entry : found) {
    differences[entry.first] = "";
  }
  const auto expect = [&](const std::string& name, const Portrait& portrait) {
    if ((differences[name] = portrait.at(wall)) == found[name]) {
      differences.erase(name);
    }
  };
  for (const auto& entry : start_) {
    expect(entry.first, entry.second);
  }

  std::string complaint;
  std::size_t fewest_differences = SIZE_MAX;
  storage::JobId highest = highest_at_start_;
  for (std::size_t done = 0; done <= changes_.size(); ++done) {
    if (done > 0) {
      expect(changes_[done - 1].name, changes_[done - 1].portrait);
      highest = std::max(highest, changes_[done - 1].id);
    }
    if (done >= promised && differences.empty() && recovered.highest_id() >= highest) {
      return;
    }
    if (done >= promised && differences.size() < fewest_differences) {
      fewest_differences = differences.size();
      complaint = differences.empty()
                      ? fmt::format("id {} would be issued again", number(highest))
                      : fmt::format("{} should most likely be [{}], and is [{}]",
                                    differences.begin()->first, differences.begin()->second,
                                    found[differences.begin()->first]);
    }
  }
  throw Violation(complaint);
}

void History::check_body(storage::JobId id, std::string_view body) const {
  require(bodies_.contains({id, binlog::checksum(body)}),
          name_of(id) + " was served with another body");
}

void History::note(const storage::Job& job, Kind kind) {
  changes_.push_back({name_of(job.id()), Portrait(job, clock_), job.id(), job.counters(), kind,
                      std::string(job.error())});
}

void History::note(const storage::TubeChanged& tube) {
  const storage::TubeImage image{std::string(tube.name), *tube.settings, tube.pause};
  changes_.push_back({.name = name_of(image),
                      .portrait = Portrait(image, clock_),
                      .label = fmt::format("pause={}; max-jobs={};", tube.pause.length.count(),
                                           tube.settings->max_jobs.value_or(0))});
}

// A batch is one step of the history, so a start that brings back half of one is a violation.
void History::append(Batch batch) {
  if (const auto* removed = std::get_if<storage::JobRemoved>(&batch.back().change)) {
    finished.note(*batch.back().job, copy_->find_job(removed->id)->body(), clock_);
  }
  const storage::Job* job = nullptr;
  for (const Entry& entry : batch) {
    job = copy_->apply(entry.change);
  }
  const storage::Change& last = batch.back().change;
  if (const auto* tube = std::get_if<storage::TubeChanged>(&last)) {
    note(*tube);
  } else if (const auto* removed = std::get_if<storage::JobRemoved>(&last)) {
    changes_.push_back({name_of(removed->id), Portrait(), removed->id, batch.back().job->counters(),
                        Kind::deletion});
  } else if (job != nullptr && !std::holds_alternative<storage::JobTouched>(last) &&
             !std::holds_alternative<storage::DelayEnded>(last)) {
    const bool has_body = std::holds_alternative<storage::JobAdded>(last) && !job->body_is_lost();
    // An edit is no put. A `peek` that finds the job promises nothing of a later edit.
    const bool is_put = has_body && batch.back().job == nullptr;
    const bool is_delivery = job->state() == storage::JobState::reserved && !is_report(last);
    note(*job, is_delivery ? Kind::delivery : (is_put ? Kind::put : Kind::other));
    if (has_body) {
      bodies_.emplace(job->id(), binlog::checksum(job->body()));
    }
  }
  log_->append(batch);
}

void History::check_changes() const {
  const std::int64_t wall = clock_.to_wall(queue_->now());
  const auto copied = portraits_of(*copy_, clock_);
  // Reading the log would flush it. A start checks what it has.
  const auto live = portraits_of(*queue_, clock_, [&](const storage::Job& job) {
    const storage::Job* copy = copy_->find_job(job.id());
    return std::string(copy != nullptr ? copy->body() : "");
  });
  require(std::ranges::equal(copied, live,
                             [&](const auto& a, const auto& b) {
                               return a.first == b.first && a.second.at(wall) == b.second.at(wall);
                             }),
          "the changes do not add up to the queue");
}

}  // namespace haricot::test
