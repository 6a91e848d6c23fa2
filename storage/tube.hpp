// A tube: its jobs by state, its settings and its watchers. Each group of members is changed by one
// part of the queue.
#pragma once

#include <array>

#include "storage/lanes.hpp"
#include "storage/profile.hpp"
#include "storage/rates.hpp"
#include "storage/shelf.hpp"

namespace haricot::storage {

/// A count of jobs, for one tube or for all.
struct Census {
  std::array<std::uint64_t, 4> by_state{};
  std::uint64_t urgent = 0;
  std::uint64_t jobs = 0;
  /// The buried jobs whose bodies are lost.
  std::uint64_t lost = 0;
  /// Of the bodies.
  std::uint64_t bytes = 0;

  std::uint64_t in(JobState state) const { return by_state[static_cast<std::size_t>(state)]; }

  void operator+=(const Census& other) {
    std::ranges::transform(by_state, other.by_state, by_state.begin(), std::plus());
    urgent += other.urgent;
    jobs += other.jobs;
    lost += other.lost;
    bytes += other.bytes;
  }
};

/// Events since the tube was made.
struct TubeTotals {
  std::uint64_t puts = 0;
  std::uint64_t deletes = 0;
  std::uint64_t pauses = 0;
  std::uint64_t failures = 0;
  std::uint64_t exhausted = 0;
  std::uint64_t expired = 0;
  std::uint64_t duplicates = 0;

  TubeTotals operator+(const TubeTotals& other) const {
    return {puts + other.puts,
            deletes + other.deletes,
            pauses + other.pauses,
            failures + other.failures,
            exhausted + other.exhausted,
            expired + other.expired,
            duplicates + other.duplicates};
  }
};

struct StampOf {
  using type = std::uint64_t;
  type operator()(const JobDetails& details) const { return details.stamp; }
};

using BuriedJobs = boost::intrusive::multiset<
    JobDetails, boost::intrusive::member_hook<JobDetails, SetHook, &JobDetails::burial_hook>,
    boost::intrusive::key_of_value<StampOf>>;

/// For `keep-failed`. It is apart from the tube's other timer, since a new setting can make it
/// overdue by days, and it would then come before all delays and timeouts until it had caught up.
struct DiscardTimer {
  Tube* tube = nullptr;
  TimePoint due = never;
  std::uint32_t timer_position = not_in_heap;
};

struct Tube {
  Home home{this};

  // `Tubes`
  std::string name;
  /// Null if it has none.
  std::unique_ptr<const TubeSettings> own_settings;
  Profile::Shared profile = Profile::plain();
  Pause pause;
  /// Null until it needs them. From then on they have its ready jobs, and `ready` has none.
  std::unique_ptr<Lanes> lanes;
  /// Null until it has `keep-failed`.
  std::unique_ptr<DiscardTimer> discard;

  // `Rates`. Null while it is full.
  Bucket* bucket = nullptr;

  // `State` and `Jobs`. The first two heaps keep room for all of the tube's jobs.
  ReadyJobs ready;
  Heap<Job, ByDeadline> delayed;
  Heap<Job, AsReserved> reserved;
  BuriedJobs buried;
  Census census;

  // `BodyCache`. Null until the tube has a paged job.
  std::unique_ptr<Shelf> shelf;

  // `Queue`
  TubeTotals totals;

  // `RecentTubes`. What earlier tubes of this name counted, once it has no room for that itself.
  TubeTotals inherited;

  // `Clients`
  Watchers watchers;
  std::uint32_t users = 0;

  // `Tubes`. It is due at the end of its pause, or of its first delay.
  std::uint32_t timer_position = not_in_heap;
  TimePoint due = never;

  // `TubeTable`
  SetHook name_hook;

  // `TubeOrder`
  std::uint64_t serial = 0;
  ListHook order_hook;

  // `Dispatcher`
  Rank offer;
  std::uint32_t offer_position = not_in_heap;
  Ranking ranking = Ranking::by_age;
  ListHook passed_hook;
  Turn turn;
  /// No waiter with an earlier ticket watches it.
  Ticket first_ticket = 0;

  // `ReadyTubes`
  std::optional<Rank> ready_rank;
  SetHook ready_hook;

  /// Those in effect.
  const TubeSettings& settings() const { return profile->settings; }
  bool is_ordered() const { return settings().ordered == true; }
  /// Those that have a name.
  std::size_t lane_count() const { return lanes ? lanes->size() : 0; }

  TimePoint next_delay_end() const { return delayed.empty() ? never : delayed.top().at(); }
  TimePoint next_discard() const {
    const Millis keep = settings().keep_failed.value_or(Millis(0));
    return keep > Millis(0) && !buried.empty() ? buried.begin()->job->at() + keep : never;
  }

  /// There is nothing to store of such a tube.
  bool plain() const { return !own_settings && !pause.active(); }
  bool idle() const { return census.jobs == 0 && users == 0 && watchers.size() == 0 && plain(); }

  /// The job that is next in line in this state. Reserved jobs have no line.
  Job* first(JobState state) const {
    if (state == JobState::reserved || census.in(state) == 0) {
      return nullptr;
    }
    if (state == JobState::buried) {
      return buried.begin()->job;
    }
    if (state == JobState::delayed) {
      return &delayed.top();
    }
    return lanes ? &lanes->first().ready.top() : &ready.top();
  }
};

}  // namespace haricot::storage
