// The reference queue's weights. Many orders would give each tube its share, so this has to count
// turns as the queue does; see storage/shares.hpp. shares_test.cpp tests the shares themselves.
#pragma once

#include <tuple>

#include "tests/storage/reference_values.hpp"

namespace haricot::storage::reference {

/// A tube, and the job that it would give now.
struct Offer {
  const Tube* tube;
  Job* job;
};

class Turns {
 public:
  /// The offers are in the order that their tubes were made. Null if there are none.
  Job* best_of(const std::vector<Offer>& offers) {
    const auto rank = [&](const Offer& offer, bool by_id) {
      return std::tuple(offer.job->priority, turn_of(*offer.tube).next, by_id ? offer.job->id : 0);
    };
    // Between equal turns, the older of two weighted tubes goes first, and else the older job.
    const Offer* best_weighted = nullptr;
    for (const Offer& offer : offers) {
      if (offer.tube->settings.weight &&
          (best_weighted == nullptr || rank(offer, false) < rank(*best_weighted, false))) {
        best_weighted = &offer;
      }
    }
    const Offer* best = best_weighted;
    for (const Offer& offer : offers) {
      if (!offer.tube->settings.weight &&
          (best == nullptr || rank(offer, true) < rank(*best, true))) {
        best = &offer;
      }
    }
    return best != nullptr ? best->job : nullptr;
  }

  /// Whether a job that a client got without waiting was simply more urgent than all else.
  bool went_by_priority(int client, const Job& job, const std::vector<Offer>& offers) {
    const auto is_as_urgent = [&](const Offer& offer) {
      return offer.job->priority == job.priority;
    };
    return job.priority < workers_[client].last_priority && offers.size() > 1 &&
           std::ranges::count_if(offers, is_as_urgent) == 1;
  }

  /// `sources` are the tubes that the client takes jobs from.
  void take(int client, const Tube& tube, const Job& job, const std::vector<const Tube*>& sources) {
    Worker& worker = workers_[client];
    if (std::exchange(worker.must_look, false)) {
      for (const Tube* source : sources) {
        worker.floor = std::max(worker.floor, turn_of(*source).last);
      }
    }
    if (std::ranges::none_of(sources,
                             [](const Tube* each) { return each->settings.weight > 0U; })) {
      return;
    }
    Turn& turn = turn_of(tube);
    worker.last_priority = job.priority;
    worker.floor = std::max(worker.floor, turn.next);
    turn.weight = tube.settings.weight.value_or(1);
    turn.last = worker.floor;
    turn.next = turn.last + (whole_stride + turn.remainder) / turn.weight;
    turn.remainder = (whole_stride + turn.remainder) % turn.weight;
  }

  /// For a tube that is new, or has new settings.
  void follow_settings(const Tube& tube) {
    Turn& turn = by_tube_[tube.name];
    if (const auto weight = tube.settings.weight;
        weight && turn.weight != 0 && turn.weight != weight) {
      turn = {turn.last, turn.last + whole_stride / *weight, 0, *weight};
    }
  }

  /// Has the client look at how far its tubes are, before it next takes a turn.
  void make_look(int client) { workers_[client].must_look = true; }
  void forget_client(int client) { workers_.erase(client); }
  void forget_tube(const std::string& name) { by_tube_.erase(name); }

 private:
  static constexpr std::uint64_t whole_stride = 720'720;

  struct Turn {
    std::uint64_t last = 0;
    std::uint64_t next = 0;
    std::uint64_t remainder = 0;
    /// 0 before its first.
    std::uint64_t weight = 0;
  };
  /// None lives for the 1024 deliveries after which it would look again unasked.
  struct Worker {
    std::uint64_t floor = 0;
    Priority last_priority{UINT32_MAX};
    bool must_look = true;
  };

  Turn& turn_of(const Tube& tube) { return tube.settings.weight ? by_tube_[tube.name] : shared_; }

  /// Also of tubes that are gone.
  std::map<std::string, Turn> by_tube_;
  Turn shared_;
  std::map<int, Worker> workers_;
};

}  // namespace haricot::storage::reference
