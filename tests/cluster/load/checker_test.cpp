// Histories made by hand: the checker must pass each that keeps the promise, and fail it once one
// thing is changed.
#include "tests/cluster/load/checker.hpp"

#include <gmock/gmock.h>

namespace haricot::test {
namespace {

using enum Status;
using testing::HasSubstr;

/// Connection N is at node N. Each request comes after the reply to the last.
class Checker : public testing::Test {
 protected:
  Checker() { history.connections = {{0, 0s, 1h}, {1, 0s, 1h}}; }

  Operation& add(std::size_t connection, Verb verb, Status status, std::uint64_t job = 0) {
    now += 2ms;
    return history.operations.emplace_back(Operation{.verb = verb,
                                                     .job = job,
                                                     .tubes = {0},
                                                     .ttr = long_time,
                                                     .index = history.operations.size(),
                                                     .connection = connection,
                                                     .sent = now - 1ms,
                                                     .replied = now,
                                                     .status = status});
  }

  Operation& put(std::uint64_t job) { return add(0, Verb::put, inserted, job); }
  Operation& reserve(std::size_t connection, std::uint64_t job) {
    return add(connection, Verb::reserve_with_timeout, job != 0 ? reserved : timed_out, job);
  }

  /// It strikes now.
  Fault& add_fault(Time length) {
    return history.faults.emplace_back(
        Fault{.began = now, .struck = now, .healed = now + length, .ended = now + length});
  }

  void lose_node_1() {
    add_fault(1s).lost.set(1);
    history.connections[1] = {1, 0s, now, true};
  }

  std::string verdict() const {
    try {
      check_jobs(history);
      check_connections(history);
      check_pauses(history);
      return "kept";
    } catch (const Violation& violation) {
      return violation.what();
    }
  }

  History history;
  Time now{0};
};

TEST_F(Checker, AnAcknowledgedJobMustBeThere) {
  const Operation& first = put(1);
  Operation& peek = add(1, Verb::peek, not_found, 1);
  EXPECT_THAT(verdict(), HasSubstr("explains job 1"));
  peek.sent = first.sent;
  EXPECT_EQ(verdict(), "kept");
}

TEST_F(Checker, AReserveMustNotTimeOutWhileAJobIsReady) {
  put(1);
  Operation& miss = reserve(1, 0);
  EXPECT_THAT(verdict(), HasSubstr("explains job 1"));
  miss.tubes = {1};
  EXPECT_EQ(verdict(), "kept");
}

TEST_F(Checker, NoIdIsIssuedTwice) {
  put(1);
  put(1);
  EXPECT_THAT(verdict(), HasSubstr("one id was given to two jobs"));
}

TEST_F(Checker, APutInDoubtMakesOneJobAtMost) {
  put(0).replied = forever;
  history.connections[0].closed = now;
  reserve(1, 1).body_of = 0;
  EXPECT_EQ(verdict(), "kept");
  reserve(1, 2).body_of = 0;
  EXPECT_THAT(verdict(), HasSubstr("one put has made two jobs"));
}

TEST_F(Checker, AJobHasOneHolderUntilItsTtrEnds) {
  Operation& job = put(1);
  reserve(0, 1);
  now += 2s;
  reserve(1, 1);
  EXPECT_THAT(verdict(), HasSubstr("explains job 1"));
  job.ttr = 1s;
  EXPECT_EQ(verdict(), "kept");
  add(0, Verb::release, released, 1);
  EXPECT_THAT(verdict(), HasSubstr("explains job 1"));
}

TEST_F(Checker, ALostNodesAttemptIsNotCounted) {
  put(1);
  reserve(1, 1);
  lose_node_1();
  Operation& stats = add(0, Verb::stats_job, ok, 1);
  stats.figures = {.state = JobState::ready, .reserves = 1};
  EXPECT_EQ(verdict(), "kept");
  stats.figures->attempts = 1;
  EXPECT_THAT(verdict(), HasSubstr("explains job 1"));
}

TEST_F(Checker, ALostNodesJobBecomesReady) {
  put(1);
  reserve(1, 1);
  lose_node_1();
  reserve(0, 0);
  EXPECT_EQ(verdict(), "kept");
  now += 2 * longest_hold_after_close;
  reserve(0, 0);
  EXPECT_THAT(verdict(), HasSubstr("explains job 1"));
}

TEST_F(Checker, OnlyALostNodeClosesItsClients) {
  lose_node_1();
  EXPECT_EQ(verdict(), "kept");
  history.connections[0] = {0, 0s, now, true};
  EXPECT_THAT(verdict(), HasSubstr("node 0 closed connection 0"));
}

TEST_F(Checker, NothingIsAnsweredWithoutAMajority) {
  add_fault(1s).leaves_majority = false;
  Operation& job = put(1);
  EXPECT_THAT(verdict(), HasSubstr("without a majority"));
  job.replied = 2s;
  EXPECT_EQ(verdict(), "kept");
}

TEST_F(Checker, APauseIsHeldAgainstItsFault) {
  Fault& fault = add_fault(1s);
  put(1).replied += 500ms;
  EXPECT_EQ(verdict(), "kept");
  EXPECT_EQ(measure_pauses(history), std::vector<Time>{501ms});
  fault.pause_allowed = 300ms;
  EXPECT_THAT(verdict(), HasSubstr("kept waiting for 0.501 s"));
}

}  // namespace
}  // namespace haricot::test
