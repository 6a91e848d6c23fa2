// Matches ready jobs with waiting workers. A tube that has both a job to give and someone in line
// is on offer. The best offer goes first, so each waiter gets the best of all the tubes it watches.
#pragma once

#include "storage/ready_tubes.hpp"
#include "storage/waiters.hpp"

namespace haricot::storage {

class Dispatcher {
 public:
  struct Match {
    Client& client;
    Job& job;
  };

  /// The only call that allocates.
  void make_room_for(std::size_t tubes) { offers_.reserve(tubes); }

  /// The job has just joined its tube's ready jobs.
  void job_became_ready(const Job& job);
  /// To be called when the tube may have a job to give that it did not have before.
  void offer(Tube& tube);
  /// Before the tube goes.
  void withdraw(Tube& tube);

  /// The best job that the client's tubes have to give, or null.
  Job* best_job(Client& client) { return ready_.best_job(*client.watches, waiters_.next_ticket()); }
  /// For a client that is about to wait although its tubes may have jobs to give.
  void offer_tubes_of(Client& client);
  Waiters& waiters() { return waiters_; }
  const Waiters& waiters() const { return waiters_; }

  /// If not, there is no match. If so, there may be.
  bool has_offers() const { return !offers_.empty(); }
  /// The caller must end the client's wait, or it gets the same match again.
  std::optional<Match> next_match();

 private:
  struct ByOffer {
    static bool before(const Tube& a, const Tube& b) { return a.offer < b.offer; }
    static std::uint32_t& position(Tube& tube) { return tube.offer_position; }
  };

  ReadyTubes ready_;
  Waiters waiters_;
  /// An offer may be better than its tube's next job. It is put right when it comes to the top.
  Heap<Tube, ByOffer> offers_;
};

}  // namespace haricot::storage
