#include "tests/simulator/history.hpp"

#include <fmt/format.h>

namespace haricot::test {

void require(bool holds, const std::string& what) {
  if (!holds) {
    throw Violation(what);
  }
}

void History::begin(storage::Queue& queue, storage::Journal& log, binlog::WallClock clock) {
  queue_ = &queue;
  log_ = &log;
  clock_ = clock;
  start_ = portraits_of(queue, clock);
  highest_at_start_ = queue.highest_id();
  changes_.clear();
  acknowledgements_.clear();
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

void History::check(const storage::Queue& recovered, binlog::WallClock clock) const {
  std::size_t promised = 0;
  for (const Acknowledgement& each : acknowledgements_) {
    promised = std::max(promised, each.changes);
  }
  const std::int64_t wall = clock.to_wall(recovered.now());
  Picture found = picture_of(recovered, clock);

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
  storage::JobId highest = highest_at_start_;
  for (std::size_t done = 0; done <= changes_.size(); ++done) {
    if (done > 0) {
      expect(changes_[done - 1].name, changes_[done - 1].portrait);
      highest = std::max(highest, changes_[done - 1].id);
    }
    if (done >= promised && differences.empty() && recovered.highest_id() >= highest) {
      return;
    }
    if (done == promised) {
      complaint =
          differences.empty()
              ? fmt::format("id {} would be issued again", number(highest))
              : fmt::format("{} should be [{}] or later, and is [{}]", differences.begin()->first,
                            differences.begin()->second, found[differences.begin()->first]);
    }
  }
  throw Violation(complaint);
}

void History::note(const storage::Job& job, Kind kind) {
  kind = job.state() == storage::JobState::reserved ? Kind::delivery : kind;
  changes_.push_back({name_of(job.id()), Portrait(job, clock_), job.id(), job.counters(), kind,
                      std::string(job.error())});
}

void History::job_added(storage::Job& job) {
  note(job, Kind::put);
  log_->job_added(job);
}

void History::job_reserved(const storage::Job& job) {
  note(job);
  log_->job_reserved(job);
}

void History::job_changed(const storage::Job& job) {
  note(job);
  log_->job_changed(job);
}

void History::job_rewritten(storage::Job& job, std::size_t old_error_size) {
  note(job);
  log_->job_rewritten(job, old_error_size);
}

void History::job_deleted(const storage::Job& job) {
  changes_.push_back({name_of(job.id()), Portrait(), job.id(), job.counters(), Kind::deletion});
  log_->job_deleted(job);
}

void History::tube_changed(const storage::TubeImage& tube) {
  changes_.push_back({.name = name_of(tube),
                      .portrait = Portrait(tube, clock_),
                      .label = fmt::format("pause={}; max-jobs={};", tube.pause.length.count(),
                                           tube.settings.max_jobs.value_or(0))});
  log_->tube_changed(tube);
}

}  // namespace haricot::test
