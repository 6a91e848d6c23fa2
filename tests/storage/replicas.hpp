// Copies of a live queue, made in each way that its changes can be read. Those that are kept for a
// while go through the log's encoding, so that is shown to be exact too.
#pragma once

#include <gtest/gtest.h>

#include "binlog/format/decoder.hpp"
#include "binlog/format/encoder.hpp"
#include "storage/snapshot.hpp"

namespace haricot::storage {

inline void expect_equal(const Job& copy, const Job& live) {
  const auto facts = [](const Job& job) {
    return std::tuple(job.id(), job.created(), job.ttr(), job.status(), job.tube().name, job.key(),
                      job.lane(), job.image().group, job.image().wait_for, job.error(),
                      job.attempts(), job.body(),
                      job.rule() != nullptr ? *job.rule() : RetryRule());
  };
  EXPECT_TRUE(facts(copy) == facts(live)) << "job " << number(live.id());
}

inline void expect_equal(const History& copy, const History& live) {
  const auto facts = [](const FinishedJob& job) {
    const auto [image, finish, rerun_as] = job.image();
    return std::tuple(image.created, image.ttr, image.status, image.tube, image.key, image.lane,
                      image.error, image.attempts, image.body,
                      image.rule != nullptr ? *image.rule : RetryRule(), finish.outcome, finish.at,
                      finish.keep, rerun_as);
  };
  EXPECT_EQ(std::tuple(copy.size(), copy.failures()), std::tuple(live.size(), live.failures()));
  for (const FinishedJob* job = live.find_from({}); job; job = live.find_from(next(job->id()))) {
    ASSERT_NE(copy.find(job->id()), nullptr) << "finished job " << number(job->id());
    EXPECT_TRUE(facts(*copy.find(job->id())) == facts(*job))
        << "finished job " << number(job->id());
  }
}

inline void expect_equal(const Census& copy, const Census& live) {
  EXPECT_EQ(std::tie(copy.by_state, copy.urgent, copy.jobs, copy.bytes),
            std::tie(live.by_state, live.urgent, live.jobs, live.bytes));
}

/// Whose turn it is, is not copied.
inline auto facts_of_lanes(const Tube& tube) {
  std::set<std::tuple<std::string, std::uint32_t, std::uint32_t, JobId, Hold>> facts;
  if (tube.lane_count() > 0) {
    for (const Lane* lane : tube.lanes->largest(SIZE_MAX)) {
      facts.emplace(lane->name, lane->jobs, lane->reserved,
                    lane->ready.empty() ? JobId{} : lane->ready.top().id(),
                    tube.lanes->hold_on(*lane));
    }
  }
  return facts;
}

inline auto facts_of_patterns(const Queue& queue) {
  std::vector<std::tuple<std::string, TubeSettings, TubeSettings>> facts;
  std::string last_seen;
  queue.tubes().patterns().visit_after(last_seen, [&](const Pattern& pattern) {
    facts.emplace_back(pattern.name, pattern.settings, pattern.profile->settings);
    return true;
  });
  return facts;
}

inline auto facts_of_kept_keys(const Queue& queue) {
  const KeptKeys& keys = queue.kept_keys();
  std::vector<std::tuple<JobId, KeptKey::Name, TimePoint>> facts;
  for (const KeptKey* key = keys.find_from({}); key; key = keys.find_from(next(key->id))) {
    EXPECT_EQ(keys.find(key->name().first, key->name().second), key);
    facts.emplace_back(key->id, key->name(), key->due);
  }
  return std::pair(facts, keys.timers().next_due());
}

/// A group's scope may be wider in one copy than in another, but it covers its jobs in each.
inline auto facts_of_groups(const Queue& queue) {
  std::vector<std::tuple<std::string, std::uint64_t, std::array<std::uint64_t, 4>,
                         std::array<std::vector<JobId>, 3>, bool>>
      facts;
  for (const auto& [name, group] : queue.groups().all()) {
    std::array<std::vector<JobId>, 3> ids;
    auto* part = ids.data();
    for (const Ties* ties : {&group.active, &group.buried, &group.waiting}) {
      for (const Tie& tie : *ties) {
        EXPECT_TRUE(protocol::matches(group.scope, tie.job->tube().name)) << name;
        part->push_back(tie.job->id());
      }
      ++part;
    }
    facts.emplace_back(name, group.done, group.by_state, ids, group.due_hook.is_linked());
  }
  return std::pair(facts, queue.groups().in_use().size());
}

inline auto facts_of_schedules(const Queue& queue) {
  std::vector<std::tuple<std::array<std::string, 5>, ScheduleProgress, TimePoint>> facts;
  facts.reserve(queue.schedules().all().size());
  for (const auto& [name, each] : queue.schedules().all()) {
    facts.emplace_back(std::array{name, each.tube, each.timing, each.options, each.body},
                       each.progress, each.due);
  }
  return facts;
}

inline void expect_equal(const Tube& copy, const Tube& live) {
  const auto fronts = [](const Tube& tube) {
    std::vector<JobId> ids;
    ids.reserve(job_states.size());
    for (const JobState state : job_states) {
      const bool goes_by_turns = state == JobState::ready && tube.lane_count() > 0;
      ids.push_back(tube.first(state) != nullptr && !goes_by_turns ? tube.first(state)->id()
                                                                   : JobId{});
    }
    return ids;
  };
  EXPECT_TRUE(copy.settings() == live.settings() && copy.pause == live.pause) << live.name;
  EXPECT_TRUE(facts_of_lanes(copy) == facts_of_lanes(live)) << live.name;
  EXPECT_EQ(fronts(copy), fronts(live)) << live.name;
  EXPECT_EQ(copy.due, live.due) << live.name;
  expect_equal(copy.census, live.census);
}

/// Connections are not part of the state, nor the empty tubes that only they keep alive.
inline void expect_equal(const Queue& copy, const Queue& live) {
  EXPECT_EQ(copy.highest_id(), live.highest_id());
  EXPECT_EQ(copy.draining(), live.draining());
  EXPECT_TRUE(copy.suspension() == live.suspension());
  EXPECT_TRUE(facts_of_patterns(copy) == facts_of_patterns(live));
  EXPECT_TRUE(facts_of_kept_keys(copy) == facts_of_kept_keys(live));
  EXPECT_TRUE(facts_of_groups(copy) == facts_of_groups(live));
  EXPECT_TRUE(facts_of_schedules(copy) == facts_of_schedules(live));
  EXPECT_EQ(copy.tubes().discards().next_due(), live.tubes().discards().next_due());
  expect_equal(copy.census(), live.census());
  expect_equal(copy.history(), live.history());
  for (const Job* job = live.find_job_from({}); job; job = live.find_job_from(next(job->id()))) {
    ASSERT_NE(copy.find_job(job->id()), nullptr) << "job " << number(job->id());
    expect_equal(*copy.find_job(job->id()), *job);
    EXPECT_EQ(copy.find_job(job->id())->is_expired(live.now()), job->is_expired(live.now()));
    EXPECT_EQ(copy.find_keyed(job->tube().name, job->key()),
              job->key().empty() ? nullptr : copy.find_job(job->id()));
  }
  std::size_t stored_tubes = 0;
  for (const Tube& tube : live.tubes().in_order()) {
    if (tube.census.jobs > 0 || !tube.plain() || tube.name == default_tube_name) {
      ++stored_tubes;
      ASSERT_NE(copy.find_tube(tube.name), nullptr) << tube.name;
      expect_equal(*copy.find_tube(tube.name), tube);
      EXPECT_TRUE(*copy.tubes().stored(tube.name).settings ==
                  *live.tubes().stored(tube.name).settings)
          << tube.name;
    }
  }
  EXPECT_EQ(copy.tubes().size(), stored_tubes);
}

class Replicas final : public Journal {
 public:
  explicit Replicas(Queue& live) : live_(live) { live.report_to(*this); }

  void append(Batch batch) override {
    encoder_.clear();
    for (const Entry& entry : batch) {
      // A log follows both pointers.
      EXPECT_TRUE(entry.job == nullptr || entry.job == live_.find_job(subject_of(entry.change)));
      EXPECT_EQ(entry.kept_key, live_.kept_key_in(entry.change));
      follower_.apply(entry.change);
      encoder_.add(entry.change, clock);
      kinds_seen_.set(entry.change.index());
    }
    if (joiner_) {
      const std::string bytes = encoded();
      apply(bytes, joiner_->interleaved);
      joiner_->backlog.push_back(bytes);
    }
  }

  /// Takes a slice of the snapshot, and compares the copies that are whole.
  void check() {
    expect_equal(follower_, live_);
    if (!joiner_ || joiner_->checks == checks_per_snapshot) {
      joiner_.emplace(live_);
    }
    if (joiner_->checks == 0 && !take_slice()) {
      return;
    }
    for (const std::string& bytes : std::exchange(joiner_->backlog, {})) {
      apply(bytes, joiner_->slices_first);
    }
    expect_equal(joiner_->interleaved, live_);
    expect_equal(joiner_->slices_first, live_);
    snapshots_ += joiner_->checks++ == 0 ? 1 : 0;
  }

  std::size_t snapshots() const { return snapshots_; }
  bool has_seen(const Change& kind) const { return kinds_seen_[kind.index()]; }
  std::size_t kinds_of_change_unseen() const { return kinds_seen_.size() - kinds_seen_.count(); }

 private:
  static constexpr WallClock clock{Seconds(1'800'000'000)};
  static constexpr std::size_t checks_per_snapshot = 5;

  /// Two copies that start from one snapshot.
  struct Joiner {
    explicit Joiner(const Queue& live) : snapshot(live) {}

    Snapshot snapshot;
    Queue interleaved{TimePoint()};
    Queue slices_first{TimePoint()};
    /// The batches that `slices_first` has yet to apply.
    std::vector<std::string> backlog;
    std::size_t checks = 0;
  };

  bool take_slice() {
    Joiner& joiner = joiner_.value();
    return joiner.snapshot.run(live_, 1, [&](const Change& change) {
      encoder_.clear();
      encoder_.add(change, clock);
      kinds_seen_.set(change.index());
      apply(encoded(), joiner.interleaved);
      apply(encoded(), joiner.slices_first);
    });
  }

  std::string encoded() {
    std::string bytes;
    for (const std::string_view piece : encoder_.pieces()) {
      bytes += piece;
    }
    return bytes;
  }

  void apply(const std::string& bytes, Queue& copy) {
    ASSERT_EQ(decoder_.decode(bytes, clock), binlog::Decoding::ok);
    for (const Change& change : decoder_.changes()) {
      copy.apply(change);
    }
  }

  Queue& live_;
  /// Its clock is far off, since applying must not look at it.
  Queue follower_{TimePoint(Seconds(1'000'000))};
  std::optional<Joiner> joiner_;
  binlog::Encoder encoder_;
  binlog::Decoder decoder_;
  std::bitset<std::variant_size_v<Change>> kinds_seen_;
  std::size_t snapshots_ = 0;
};

}  // namespace haricot::storage
