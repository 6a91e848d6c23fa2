#include <algorithm>
#include <map>

#include "tests/cluster/load/checker.hpp"
#include "tests/cluster/load/job_order.hpp"

namespace haricot::test {
namespace {

using Operations = std::vector<const Operation*>;

/// `first_job` is when the connection first got one.
HoldEnds hold_ends_of(const ClientConnection& connection, Time first_job,
                      const std::vector<Fault>& faults) {
  HoldEnds ends{connection.closed, forever, !connection.was_lost};
  Time calm_from = connection.closed;
  for (const Fault& fault : faults) {
    const bool is_hit = fault.lost[connection.node] && connection.opened <= fault.ended;
    const bool ends_with_it = connection.closed <= fault.ended + lateness_of_a_close;
    if ((is_hit || fault.times_out) && ends_with_it) {
      // The leader may give the node up long before the client hears of it.
      ends.from = std::min(ends.from, fault.began);
    }
    if (is_hit && ends_with_it && fault.is_total && first_job < fault.began &&
        fault.healed > fault.struck + longest_hold_after_close) {
      ends.by = std::min(ends.by, fault.struck + longest_hold_after_close);
    }
    if (fault.began < calm_from + longest_hold_after_close) {
      calm_from = std::max(calm_from, fault.ended);
    }
  }
  ends.by = std::min(ends.by, calm_from + longest_hold_after_close);
  return ends;
}

/// Sorts a history by job and by tube.
class JobIndex {
 public:
  explicit JobIndex(const History& history) : history_(history) {
    std::vector<Time> first_jobs(history.connections.size(), forever);
    for (const Operation& operation : history.operations) {
      add_to_job(operation);
      add_to_tubes(operation);
      if (Time& first = first_jobs[operation.connection]; operation.status == Status::reserved) {
        first = std::min(first, operation.replied);
      }
    }
    for (const ClientConnection& connection : history.connections) {
      hold_ends_.push_back(hold_ends_of(connection, first_jobs[hold_ends_.size()], history.faults));
    }
  }

  void check() {
    check_that_ids_rise();
    for (const auto& [id, operations] : by_job_) {
      if (puts_.contains(id)) {
        find_order(record_of(id, *puts_[id]));
      } else {
        std::ranges::for_each(operations, [&](auto* each) { check_without_put(*each); });
      }
    }
  }

 private:
  struct TubeOperations {
    /// Those whose reply says that the tube had no job of some kind.
    Operations absences;
    Operations sweeps;
    Operations unseen_reserves;
  };

  [[noreturn]] void fail(std::string what, std::initializer_list<const Operation*> shown) const {
    for (const Operation* operation : shown) {
      what += "\n  " + history_.describe(*operation);
    }
    throw Violation(what);
  }

  void add_to_job(const Operation& operation) {
    const bool is_answered = !operation.is_in_doubt();
    if (is_answered && operation.status == Status::inserted) {
      bind(operation, operation);
    } else if (operation.job != 0 && operation.verb != Verb::peek_error) {
      by_job_[operation.job].push_back(&operation);
    }
    if (operation.body_of) {
      bind(history_.operations[*operation.body_of], operation);
    }
  }

  /// `witness` shows that `put` has made the job that it names.
  void bind(const Operation& put, const Operation& witness) {
    if (!put.is_in_doubt() && put.status != Status::inserted) {
      fail("a put that was answered as not done has made a job:", {&put, &witness});
    }
    const Operation* first = witnesses_.try_emplace(&put, &witness).first->second;
    if (first->job != witness.job) {
      fail("one put has made two jobs:", {&put, first, &witness});
    }
    const Operation* other = puts_.try_emplace(witness.job, &put).first->second;
    if (other != &put) {
      fail("one id was given to two jobs:", {other, &put, &witness});
    }
    by_job_[witness.job];
  }

  void add_to_tubes(const Operation& operation) {
    const bool is_peek = operation.state && !operation.is_put();
    for (const Tube tube : operation.tubes) {
      if (operation.is_sweep()) {
        by_tube_[tube].sweeps.push_back(&operation);
      } else if (operation.is_in_doubt()) {
        if (operation.is_reserve()) {
          by_tube_[tube].unseen_reserves.push_back(&operation);
        }
      } else if (operation.key != 0 ? operation.status == Status::inserted
                                    : (is_peek || operation.is_reserve()) && operation.job == 0 &&
                                          !operation.is_partial) {
        by_tube_[tube].absences.push_back(&operation);
      }
    }
  }

  void check_that_ids_rise() const {
    const Operation* latest_sent = nullptr;
    for (const auto& [id, put] : puts_) {
      if (latest_sent != nullptr && put->replied < latest_sent->sent) {
        fail("a later put has got a lower id:", {put, latest_sent});
      }
      latest_sent = latest_sent == nullptr || put->sent > latest_sent->sent ? put : latest_sent;
    }
  }

  /// Nobody has seen the job's body. It may have come of a put in doubt, and have been flushed.
  void check_without_put(const Operation& operation) const {
    const auto may_have_made_it = [&](const Operation& put) {
      return put.is_in_doubt() && put.key == operation.key && put.tubes == operation.tubes;
    };
    if (!operation.is_in_doubt() && operation.status != Status::not_found &&
        (operation.status != Status::exists ||
         std::ranges::none_of(history_.operations, may_have_made_it))) {
      fail("there is a job that nobody has put:", {&operation});
    }
  }

  JobRecord record_of(std::uint64_t id, const Operation& put) {
    JobRecord record{history_, hold_ends_, id, &put, by_job_[id]};
    Time end = forever;
    for (const Operation* operation : record.operations) {
      if (!operation->tubes.empty() && std::ranges::count(operation->tubes, put.tubes[0]) == 0) {
        fail("a job is in the wrong tube:", {&put, operation});
      }
      end = operation->status == Status::deleted ? std::min(end, operation->replied) : end;
    }
    record.operations.push_back(&put);
    add_from_tube(record, end);
    std::ranges::sort(record.operations, {}, &Operation::index);
    return record;
  }

  /// Adds what was done to the job's tube between its put and `end`.
  void add_from_tube(JobRecord& record, Time end) {
    const Operation& put = *record.put;
    const TubeOperations& tube = by_tube_[put.tubes[0]];
    const auto overlaps = [&](const Operation* each) {
      return each->sent <= end && record.latest(*each) >= put.sent;
    };
    std::ranges::copy_if(tube.sweeps, std::back_inserter(record.operations), overlaps);
    std::ranges::copy_if(tube.unseen_reserves, std::back_inserter(record.unseen_reserves),
                         overlaps);
    for (auto at = std::ranges::upper_bound(tube.absences, put.index, {}, &Operation::index);
         at != tube.absences.end() && (*at)->sent <= end; ++at) {
      if ((*at)->key == 0 || (*at)->key == put.key) {
        record.operations.push_back(*at);
      }
    }
  }

  const History& history_;
  std::vector<HoldEnds> hold_ends_;
  std::map<std::uint64_t, Operations> by_job_;
  std::map<Tube, TubeOperations> by_tube_;
  /// By id; and for each put, the first operation that showed its id.
  std::map<std::uint64_t, const Operation*> puts_;
  std::map<const Operation*, const Operation*> witnesses_;
};

}  // namespace

void check_jobs(const History& history) {
  JobIndex(history).check();
}

}  // namespace haricot::test
