// The tubes of one ranking that may have a job to give, best first. It finds the best job for a
// worker.
#pragma once

#include "storage/tube.hpp"

namespace haricot::storage {

class ReadyTubes {
 public:
  /// The tube has this job to give, and perhaps no better one before.
  void note(Tube& tube, const Job& job) {
    if (!tube.ready_rank || rank_of(tube, job) < *tube.ready_rank) {
      place(tube, job);
    }
  }
  void remove(Tube& tube);

  /// The best job that the watched tubes have to give, or null. See `Watches::seek_job`.
  Job* best_job(Watches& watches, Ranking ranking, const Tube* except, Ticket ticket);

 private:
  struct RankOf {
    using type = Rank;
    type operator()(const Tube& tube) const { return tube.ready_rank.value_or(Rank()); }
  };
  /// A tube's key is no worse than its rank, and is put right when a search meets it.
  using Order = boost::intrusive::multiset<
      Tube, boost::intrusive::member_hook<Tube, SetHook, &Tube::ready_hook>,
      boost::intrusive::key_of_value<RankOf>, boost::intrusive::constant_time_size<false>>;

  void place(Tube& tube, const Job& job);
  /// A step of the search in this order. `passed` is the last tube that was not watched, or null.
  Found<Job> seek(const Watches& watches, const Tube* except, Tube*& passed);

  Order order_;
};

}  // namespace haricot::storage
