// Compares all that a client could see of the queue with the reference.
#pragma once

#include <gtest/gtest.h>

#include "storage/queue.hpp"
#include "tests/storage/random_terms.hpp"
#include "tests/storage/reference_queue.hpp"

namespace haricot::storage {

struct Peer final : Worker {
  void reserved(const Job& job) noexcept override {
    heard.push_back("RESERVED " + std::to_string(number(job.id())));
  }
  void wait_ended(WaitEnd end) noexcept override {
    heard.emplace_back(end == WaitEnd::timed_out ? "TIMED_OUT" : "DEADLINE_SOON");
  }
  std::string address() const override { return ""; }
  bool may_work_on(std::string_view tube) const override {
    return !forbidden.contains(std::string(tube));
  }

  Client* client = nullptr;
  std::set<std::string> forbidden;
  std::vector<std::string> heard;
};

inline void add_to(Census& census, const reference::Job& job) {
  ++census.by_state.at(static_cast<std::size_t>(job.state));
  census.urgent += job.state == JobState::ready && number(job.priority) < 1024 ? 1 : 0;
  ++census.jobs;
  census.bytes += job.body.size();
}

inline void expect_same(const Census& real, const Census& expected) {
  EXPECT_EQ(real.by_state, expected.by_state);
  EXPECT_EQ(real.urgent, expected.urgent);
  EXPECT_EQ(real.jobs, expected.jobs);
  EXPECT_EQ(real.bytes, expected.bytes);
}

class Comparison {
 public:
  /// The peers are indexed as the reference's clients are.
  Comparison(const Queue& queue, reference::Queue& model, std::span<Peer> peers)
      : queue_(queue), model_(model), peers_(peers) {}

  void check() {
    check_clients();
    check_jobs();
    check_tubes();
    check_kept_keys();
    check_groups();
    check_schedules();
  }

  /// It uses up what they have heard.
  void check_clients() {
    EXPECT_EQ(queue_.waiting_count(), model_.line.size());
    for (auto& entry : model_.clients) {
      Peer& each = peer(entry.first);
      EXPECT_EQ(each.heard, entry.second.heard) << "client " << entry.first;
      each.heard.clear();
      entry.second.heard.clear();
    }
  }

 private:
  Peer& peer(int which) { return peers_[static_cast<std::size_t>(which)]; }

  void check_jobs() {
    Census census;
    for (const auto& entry : model_.jobs) {
      const reference::Job& expected = entry.second;
      const Job* job = queue_.find_job(JobId{expected.id});
      ASSERT_NE(job, nullptr) << "job " << expected.id;
      const Client* holder =
          expected.holder != reference::nobody ? peer(expected.holder).client : nullptr;
      const JobStatus status = job->status();
      EXPECT_EQ(std::tuple(status.state, status.priority, status.failure, status.counters,
                           job->holder(), job->error()),
                std::tie(expected.state, expected.priority, expected.failure, expected.counters,
                         holder, expected.error))
          << "job " << expected.id;
      EXPECT_EQ(std::tuple(job->body(), job->lane(), number(status.place)),
                std::tie(expected.body, expected.lane, expected.place))
          << "job " << expected.id;
      EXPECT_TRUE(expected.deadline == never || expected.deadline == status.at);
      check_terms(job->image(), expected);
      EXPECT_EQ(queue_.find_keyed(expected.tube, expected.key),
                expected.key.empty() ? nullptr : job);
      add_to(census, expected);
    }
    const QueueTotals& totals = queue_.totals();
    EXPECT_EQ(std::tie(totals.expired, totals.discarded, totals.duplicates),
              std::tie(model_.expired, model_.discarded, model_.duplicates));
    expect_same(queue_.census(), census);
    EXPECT_EQ(number(queue_.highest_id()), model_.last_id);
    ASSERT_EQ(queue_.history().size(), model_.finished.size());
    for (const auto& [id, outcome] : model_.finished) {
      ASSERT_EQ(queue_.history().find(JobId{id})->outcome(), outcome) << "job " << id;
    }
  }

  static void check_terms(const JobImage& job, const reference::Job& expected) {
    const JobStatus& status = job.status;
    EXPECT_EQ(std::tuple(job.tube, job.key, job.group, job.wait_for, status.is_waiting, job.ttr),
              std::tie(expected.tube, expected.key, expected.group, expected.wait_for,
                       expected.is_waiting, expected.ttr))
        << "job " << expected.id;
    EXPECT_EQ(status.has_expiry() ? status.expires : never, expected.expires)
        << "job " << expected.id;
    EXPECT_TRUE(!expected.is_waiting || status.at == expected.not_before) << "job " << expected.id;
  }

  void check_kept_keys() {
    ASSERT_EQ(queue_.kept_keys().size(), model_.kept_keys.size());
    for (const auto& [id, expected] : model_.kept_keys) {
      const KeptKey* kept = queue_.kept_keys().find(expected.tube, expected.key);
      ASSERT_NE(kept, nullptr) << "kept key " << id;
      EXPECT_EQ(std::tuple(number(kept->id), kept->due), std::tie(id, expected.until));
    }
  }

  void check_groups() {
    std::set<std::string> in_use;
    for (const auto& [id, job] : model_.jobs) {
      in_use.insert({job.group, job.is_waiting ? job.wait_for : ""});
    }
    EXPECT_EQ(queue_.groups().in_use().size(), in_use.size() - in_use.count(""));
    for (const std::string name : group_names) {
      if (const Group* group = queue_.groups().find(name)) {
        check_group(*group, everywhere_);
        check_group(*group, somewhere_);
      } else {
        EXPECT_TRUE(members_of(model_.jobs, name).empty()) << name;
      }
    }
  }

  void check_group(const Group& group, const protocol::TubeSet& within) {
    const std::string name(group.name);
    GroupProgress expected;
    std::vector<const Job*> holders;
    for (const auto& [id, job] : model_.jobs) {
      expected.waiting +=
          job.is_waiting && job.wait_for == name && within.contains(job.tube) ? 1 : 0;
      if (job.group == name && within.contains(job.tube)) {
        ++expected.by_state.at(static_cast<std::size_t>(job.state));
        holders.push_back(queue_.find_job(JobId{id}));
      }
    }
    std::stable_partition(holders.begin(), holders.end(),
                          [](const Job* job) { return job->state() == JobState::buried; });
    holders.resize(std::min<std::size_t>(holders.size(), 4));
    EXPECT_EQ(group.holders(within, 4), holders) << name;
    std::size_t looks = Group::max_looks;
    const GroupProgress progress = group.progress(within, looks);
    EXPECT_EQ(std::tie(progress.by_state, progress.waiting, progress.is_partial),
              std::tie(expected.by_state, expected.waiting, expected.is_partial))
        << name;
    if (expected.members() > 0 && (within.is_all() || progress.done)) {
      EXPECT_EQ(progress.done, model_.done.contains(name) ? model_.done.at(name) : 0) << name;
    }
  }

  void check_schedules() {
    ASSERT_EQ(queue_.schedules().all().size(), model_.schedules.size());
    WallTime soonest = WallTime::max();
    for (const auto& [name, expected] : model_.schedules) {
      const Schedule* real = queue_.schedules().find(name);
      ASSERT_NE(real, nullptr) << name;
      EXPECT_TRUE(std::tie(real->tube, real->timing, real->options, real->body, real->progress) ==
                  std::tie(expected.tube, expected.timing, expected.options, expected.body,
                           expected.progress))
          << name;
      soonest = expected.progress.is_paused ? soonest : std::min(soonest, expected.progress.next);
    }
    const Schedule* first = queue_.schedules().first();
    EXPECT_EQ(first != nullptr ? first->progress.next : WallTime::max(), soonest);
  }

  void check_tubes() {
    EXPECT_EQ(queue_.tubes().patterns().size(), model_.patterns.size());
    ASSERT_EQ(queue_.tubes().size(), model_.tubes.size());
    auto expected = model_.tubes.begin();
    for (const Tube& tube : queue_.tubes().in_order()) {
      ASSERT_EQ(tube.name, expected->name);
      EXPECT_EQ(tube.totals.failures, expected->failures);
      EXPECT_EQ(tube.totals.exhausted, expected->exhausted);
      EXPECT_EQ(tube.totals.expired, expected->expired);
      EXPECT_EQ(tube.totals.duplicates, expected->duplicates);
      EXPECT_TRUE(tube.settings() == expected->settings) << tube.name;
      EXPECT_TRUE(*queue_.tubes().stored(tube.name).settings == expected->own) << tube.name;
      check_lines(tube);
      check_next_ready_job(tube, *expected);
      check_lanes(tube, *expected);
      check_clients_of(tube);
      ++expected;
    }
  }

  void check_lines(const Tube& tube) {
    Census census;
    for (const JobState state :
         {JobState::ready, JobState::delayed, JobState::reserved, JobState::buried}) {
      const std::vector<reference::Job*> line = model_.in_line(tube.name, state);
      for (const reference::Job* job : line) {
        add_to(census, *job);
      }
      if (!line.empty() && (state == JobState::delayed || state == JobState::buried)) {
        EXPECT_EQ(tube.first(state), queue_.find_job(JobId{line.front()->id})) << tube.name;
      }
    }
    expect_same(tube.census, census);
  }

  void check_next_ready_job(const Tube& tube, const reference::Tube& expected) {
    const Job* first = tube.first(JobState::ready);
    std::string hold = first != nullptr ? model_.hold_on(expected) : "";
    if (const reference::Job* next = next_of_lanes(expected, model_.jobs)) {
      EXPECT_EQ(first, queue_.find_job(JobId{next->id})) << tube.name;
    } else if (first != nullptr) {
      // All its lanes are held, and any of them will do.
      const reference::Lane lane = lanes_of(expected, model_.jobs)[std::string(first->lane())];
      EXPECT_TRUE(lane.next != nullptr && lane.next->id == number(first->id())) << tube.name;
      hold = hold.empty() ? lane.held_back : hold;
    }
    EXPECT_EQ(name_of(hold_on(tube)), hold) << tube.name;
  }

  void check_lanes(const Tube& tube, const reference::Tube& expected) {
    auto lanes = lanes_of(expected, model_.jobs);
    ASSERT_EQ(tube.lane_count(), lanes.size() - lanes.count("")) << tube.name;
    if (!tube.lanes) {
      return;
    }
    const std::vector<const Lane*> largest = tube.lanes->largest(100);
    EXPECT_EQ(largest.size(), lanes.size()) << tube.name;
    EXPECT_TRUE(std::ranges::is_sorted(largest, std::greater(), &Lane::jobs)) << tube.name;
    EXPECT_EQ(tube.lanes->ready_jobs().size(), tube.census.in(JobState::ready)) << tube.name;
    for (const Lane* lane : largest) {
      const reference::Lane& same = lanes[lane->name];
      EXPECT_EQ(std::tuple(lane->jobs, lane->ready.size(), lane->reserved,
                           name_of(tube.lanes->hold_on(*lane))),
                std::tie(same.jobs, same.ready, same.reserved, same.held_back))
          << tube.name << ", lane " << lane->name;
    }
  }

  void check_clients_of(const Tube& tube) {
    std::size_t users = 0;
    std::size_t watchers = 0;
    std::size_t waiters = 0;
    for (const auto& entry : model_.clients) {
      users += entry.second.used == tube.name ? 1 : 0;
      watchers += entry.second.watched.count(tube.name);
      waiters += peer(entry.first).client->waiting() ? entry.second.sources().count(tube.name) : 0;
    }
    EXPECT_EQ(tube.users, users) << tube.name;
    EXPECT_EQ(tube.watchers.size(), watchers) << tube.name;
    EXPECT_EQ(tube.watchers.count_waiting(), waiters) << tube.name;
  }

  const Queue& queue_;
  reference::Queue& model_;
  std::span<Peer> peers_;
  /// What two askers may see.
  protocol::TubeSet everywhere_;
  protocol::TubeSet somewhere_{std::vector<std::string>{"a*", "default"}};
};

}  // namespace haricot::storage
