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

void History::begin(storage::Queue& queue, storage::Journal& log, storage::WallClock clock,
                    const StoredBody& stored) {
  clock_ = clock;
  rules_ = {};
  started_ = queue.now();
  denied_at_ = storage::TimePoint::min();
  start_ = portraits_of(queue, portrait_clock(), stored);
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

void History::acknowledge(const std::string& name, const std::function<bool(const Change&)>& shows,
                          std::size_t since) {
  for (std::size_t i = since; i < changes_.size(); ++i) {
    if (changes_[i].name == name && shows(changes_[i])) {
      acknowledgements_.push_back(
          {std::max(i + 1, changes_[i].command_end), Promise::committed, queue_->now()});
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
  Picture found = picture_of(recovered, as_portrait_clock(clock), stored);

  // What is expected, where that is not what was found.
  Picture differences;
  for (const auto& entry : found) {
    if (!entry.second.empty()) {
      differences[entry.first] = "";
    }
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
    if (done < promised || (done > 0 && changes_[done - 1].goes_on)) {
      continue;
    }
    if (differences.empty() && recovered.highest_id() >= highest) {
      return;
    }
    if (differences.size() < fewest_differences) {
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
  changes_.push_back({name_of(job.id()), Portrait(job, portrait_clock()), job.id(), job.counters(),
                      kind, std::string(job.error())});
}

void History::note(const storage::TubeChanged& tube) {
  const storage::TubeImage image{std::string(tube.name), *tube.settings, tube.pause};
  changes_.push_back({.name = name_of(image),
                      .portrait = Portrait(image, portrait_clock()),
                      .label = fmt::format("pause={}; max-jobs={};", tube.pause.length.count(),
                                           tube.settings->max_jobs.value_or(0))});
}

void History::note_job(const Entry& last, const storage::Job& job) {
  const auto* added = std::get_if<storage::JobAdded>(&last.change);
  if (added != nullptr && added->job.advance != nullptr) {
    note_schedule(added->job.advance->name);
    changes_.back().goes_on = true;
  }
  const bool has_body = added != nullptr && !job.body_is_lost();
  // An edit is no put. A `peek` that finds the job promises nothing of a later edit.
  const bool is_put = has_body && last.job == nullptr;
  const bool is_delivery = job.state() == storage::JobState::reserved && !is_report(last.change);
  note(job, is_delivery ? Kind::delivery : (is_put ? Kind::put : Kind::other));
  if (has_body) {
    bodies_.emplace(job.id(), binlog::checksum(job.body()));
  }
}

void History::note_key(storage::JobId id) {
  const storage::KeptKey* key = copy_->kept_keys().find(id);
  changes_.push_back(
      {.name = name_of_kept_key(id),
       .portrait = key != nullptr ? Portrait(key->stored(), portrait_clock()) : Portrait(),
       .id = id,
       .kind = key != nullptr ? Kind::put : Kind::deletion});
}

// Only a delete raises a count, so the reply to that promises the count too.
void History::note_count(const storage::GroupChanged& group) {
  changes_.push_back({name_of_group(group.name), Portrait(group)});
  const auto deletion =
      std::ranges::find(changes_.rbegin(), changes_.rend(), Kind::deletion, &Change::kind);
  if (group.done > 0) {
    deletion->command_end = changes_.size();
  }
}

void History::note_schedule(std::string_view name) {
  const storage::Schedule* schedule = copy_->schedules().find(name);
  changes_.push_back({.name = name_of_schedule(name),
                      .portrait = schedule != nullptr ? Portrait(schedule->stored()) : Portrait(),
                      .kind = schedule != nullptr ? Kind::other : Kind::deletion});
}

// A batch is one step of the history, so a start that brings back half of one is a violation.
void History::append(Batch batch) {
  if (const auto* removed = std::get_if<storage::JobRemoved>(&batch.back().change)) {
    finished.note(*batch.back().job, copy_->find_job(removed->id)->body(), portrait_clock());
  }
  const Moment moment = moment_at(queue_->now());
  const storage::Job* job = nullptr;
  for (const Entry& entry : batch) {
    rules_.check({entry.change, entry.job, *copy_, moment, intents, seen_});
    job = copy_->apply(entry.change);
  }
  const storage::Overloaded note_it{
      [&](const storage::TubeChanged& tube) { note(tube); },
      [&](const storage::JobRemoved& removed) {
        changes_.push_back({name_of(removed.id), Portrait(), removed.id,
                            batch.back().job->counters(), Kind::deletion});
      },
      [&](const storage::KeyKept& kept) { note_key(kept.id); },
      [&](const storage::KeyFreed& freed) {
        if (job != nullptr) {
          note(*job, Kind::other);
          changes_.back().goes_on = true;
        }
        note_key(freed.id);
      },
      [&](const storage::GroupChanged& group) { note_count(group); },
      [&](const storage::ScheduleChanged& schedule) { note_schedule(schedule.name); },
      [&](const storage::ScheduleAdvanced& advance) { note_schedule(advance.name); },
      [](const storage::JobTouched& /*not stored*/) {},
      [](const storage::DelayEnded& /*not stored*/) {},
      [&](const auto& /*other*/) { job != nullptr ? note_job(batch.back(), *job) : void(); },
  };
  std::visit(note_it, batch.back().change);
  log_->append(batch);
}

bool History::has_room(storage::Step step) const {
  const bool has_it = log_->has_room(step);
  denied_at_ = has_it ? denied_at_ : queue_->now();
  return has_it;
}

storage::Admission History::admit(const Entry& entry) {
  const storage::Admission admission = log_->admit(entry);
  denied_at_ = admission == storage::Admission::granted ? denied_at_ : queue_->now();
  return admission;
}

Moment History::moment_at(storage::TimePoint time) const {
  const storage::WallTime date = clock_.date_of(time);
  return {time, time, date, date, clock_.date_of(started_), denied_at_ + storage::Millis(1) > time};
}

void History::check_nothing_is_overdue() const {
  // What has found no room is tried again within a tenth of a second.
  if (denied_at_ + storage::Millis(200) < queue_->now()) {
    const std::string overdue = rules_.overdue_in(*queue_, moment_at(queue_->now()));
    require(overdue.empty(), overdue);
  }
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
