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
  void make_room_for(std::size_t tubes, Ranking ranking) { offers_[ranking].reserve(tubes); }

  /// The job has just joined the ready jobs of a tube without lanes.
  void job_became_ready(const Job& job);
  /// To be called when the tube's next job may be a better one than before.
  void rank_again(Tube& tube);
  /// To be called when the tube may have a job to give that it did not have before.
  void offer(Tube& tube);
  /// Before the tube goes.
  void withdraw(Tube& tube);
  /// For a tube whose next job has expired. No waiter gets a job of it until the next `offer`.
  void pass_over(Tube& tube);
  /// As `offer`, when that job may have gone.
  void offer_again(Tube& tube);
  /// The tube that has been passed over for the longest, or null.
  Tube* first_passed_over() { return passed_over_.empty() ? nullptr : &passed_over_.front(); }
  /// Before `best_job`. Such a tube has jobs, though its watchers may be parked at it.
  void look_at_passed_over(Client& client);
  /// `offer` must follow.
  void set_ranking(Tube& tube, Ranking ranking);

  /// The best job that the client's tubes have to give, or null.
  Job* best_job(Client& client) {
    Job* by_age = best_job(client, Ranking::by_age, nullptr);
    return shares_.are_in_use()
               ? shares_.first_of(by_age, best_job(client, Ranking::by_weight, nullptr))
               : by_age;
  }
  /// The client has just reserved its best job, or that of a match.
  void count_delivery(Client& client, const Job& job) {
    if (shares_.are_in_use() && (client.waiting() || !went_by_priority(client, job))) {
      shares_.take_turn(*client.watches, job);
    }
  }
  /// For a client that is about to wait although its tubes may have jobs to give.
  void offer_tubes_of(Client& client);
  Waiters& waiters() { return waiters_; }
  const Waiters& waiters() const { return waiters_; }

  /// If not, there is no match. If so, there may be.
  bool has_offers() const { return !offers_.front().empty() || !offers_.back().empty(); }
  /// The caller must end the client's wait, or it gets the same match again.
  std::optional<Match> next_match();

 private:
  struct ByOffer {
    static bool before(const Tube& a, const Tube& b) { return a.offer < b.offer; }
    static std::uint32_t& position(Tube& tube) { return tube.offer_position; }
  };

  Job* best_job(Client& client, Ranking ranking, const Tube* except) {
    return ready_[ranking].best_job(*client.watches, ranking, except, waiters_.next_ticket());
  }
  void take_off_offer(Tube& tube);
  bool went_by_priority(Client& client, const Job& job);
  std::optional<Match> next_match(Ranking ranking);

  ForEachRanking<ReadyTubes> ready_;
  Waiters waiters_;
  /// An offer may be better than its tube's rank. It is put right when it comes to the top.
  ForEachRanking<Heap<Tube, ByOffer>> offers_;
  List<Tube, &Tube::passed_hook> passed_over_;
  Shares shares_;
};

}  // namespace haricot::storage
