// A tube's ready jobs once it has lanes, or is ordered. The jobs without a lane are one lane too.
//
// The lanes that may give a job stand in a line, by the priority of that job and then by turn. A
// lane joins at the back of its priority, and goes there again after each delivery.
#pragma once

#include <functional>

#include "storage/name_index.hpp"
#include "storage/ready_jobs.hpp"
#include "storage/watch.hpp"

namespace haricot::storage {

struct Lane {
  Lane(Tube& tube, std::string_view its_name) : home{&tube, this}, name(its_name) {}

  Home home;
  /// It keeps room for all of the lane's jobs. In an ordered tube it goes `ByPlace`.
  ReadyJobs ready;
  std::uint32_t jobs = 0;
  std::uint32_t reserved = 0;
  /// Those that are delayed after an attempt. Only an ordered tube counts them.
  std::uint32_t retrying = 0;

  bool is_in_line = false;
  Rank rank;
  SetHook line_hook;
  ListHook held_hook;
  ListHook size_hook;
  std::string name;
};

class Lanes {
 public:
  /// Takes over the tube's ready jobs. None of its jobs has a lane yet.
  explicit Lanes(Tube& tube);

  /// For a change of the tube's settings. If they concern lanes, a new round begins, by age.
  void configure();

  // For `Jobs`

  /// Makes the lane if need be, with room for one more job. It is all that allocates.
  const Home& prepare(std::string_view name);
  /// These two are for a job that is in no heap. A lane goes with its last job. They give the
  /// memory that the lane takes if it has come or gone, and otherwise 0.
  std::uint64_t add_job(const Home& home);
  std::uint64_t remove_job(const Home& home);

  // For `State`. After `leave`, the job must enter again or be removed.

  void enter(Job& job);
  void leave(Job& job);
  /// The job, which is now reserved, was its lane's turn.
  void end_turn(const Job& job);

  // Looking

  Job* next_delivery() const { return line_.empty() ? nullptr : &line_.begin()->ready.top(); }
  /// The first in line, or else the one that has been held longest. Some lane must have ready jobs.
  const Lane& first() const { return line_.empty() ? held_.front() : *line_.begin(); }
  Hold hold_on(const Lane& lane) const;

  /// Those that have a name.
  std::size_t size() const { return named_; }
  /// By their number of jobs. Among very many of about one size, it may miss some.
  std::vector<const Lane*> largest(std::size_t count) const;
  std::vector<Job*> ready_jobs() const;
  /// Passes `visit` about the next `count` ready jobs, until it returns false.
  void foresee(std::size_t count, const std::function<bool(Job&)>& visit) const;

 private:
  struct RankOf {
    using type = Rank;
    const type& operator()(const Lane& lane) const { return lane.rank; }
  };

  /// Lanes are listed by the number of bits in their count of jobs, up to this.
  static constexpr std::size_t size_classes = 24;

  Lane& lane_of(const Home& home) { return home.lane != nullptr ? *home.lane : common_; }
  void for_each_lane(auto visit);
  /// Passes `visit` the lanes that have ready jobs, until it returns false.
  void visit_ready_lanes(auto visit) const;
  void resize(Lane& lane, std::uint32_t jobs);
  void count(Lane& lane, const Job& job, std::uint32_t step) const;

  /// Puts the lane where it now belongs: in the line, among those that are held, or nowhere.
  void review(Lane& lane);
  void review(Lane& lane, std::uint64_t turn);
  void take_out_of_line(Lane& lane);

  Tube& tube_;
  bool is_ordered_ = false;
  std::uint32_t max_reserved_ = UINT32_MAX;
  std::uint64_t turns_ = 0;

  Lane common_;
  NameIndex<std::unique_ptr<Lane>> by_name_;
  std::size_t named_ = 0;
  /// One that has been prepared, and has had no job yet. It goes when the next is made.
  Lane* vacant_ = nullptr;

  boost::intrusive::multiset<Lane, boost::intrusive::member_hook<Lane, SetHook, &Lane::line_hook>,
                             boost::intrusive::key_of_value<RankOf>>
      line_;
  List<Lane, &Lane::held_hook> held_;
  std::array<List<Lane, &Lane::size_hook>, size_classes> by_size_;
};

}  // namespace haricot::storage
