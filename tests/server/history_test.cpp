// What is kept of attempts and of finished jobs, and what `report` adds to it.
#include <fmt/format.h>

#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class Finished : public Transcript {
 protected:
  Finished() { queue.history().set_limits({.keep = 1h}); }

  std::string shown(int id, std::initializer_list<const char*> keys) {
    return admin.figures(fmt::format("show-job {}", id), keys);
  }
  std::string attempts(int id, const char* key) {
    return admin.listed(fmt::format("show-job {}", id), key);
  }
  std::string kept() { return admin.listed("find-jobs * finished"); }
  std::string failures() { return tube({"total-failures"}); }
};

TEST_F(Transcript, WithoutAHistoryAJobLeavesNoTrace) {
  worker("put 0 0 60 1|a|reserve|release 1 0 0");
  EXPECT_EQ(admin.listed("show-job 1", "number"), "");
  EXPECT_EQ(admin("delete 1|show-job 1|peek-finished 1|rerun-job 1|show-job 0"),
            "DELETED|" + repeated("NOT_FOUND", 4));
  EXPECT_EQ(admin.figures("stats", {"history", "history-jobs"}), "? ?");
}

TEST_F(Finished, AJobShowsHowItEndedButNotToTheClassicCommands) {
  worker(repeated("put 0 0 60 1|a", 5) + "|reserve|reserve|reserve");
  worker("delete 1|report 2 2|no|delete 2|report 3 2 retried=true|no|delete 3");
  admin("delete 4|flush-tube default all");
  EXPECT_EQ(kept(), "5 4 3 2 1");
  EXPECT_EQ(admin.listed("find-jobs default finished", "outcome"),
            "flushed deleted retried failed done");
  EXPECT_EQ(admin("peek-finished 2|peek 2|stats-job 2|delete 2"),
            "FOUND 2 1|a|NOT_FOUND|NOT_FOUND|NOT_FOUND");
  EXPECT_EQ(tube({"history-jobs", "history-failures"}), "5 1");
}

TEST_F(Finished, EachAttemptHasItsWorkerTimesAndError) {
  worker("put-with 1 ttr=10 max-attempts=9|a|reserve");
  pass(1500ms);
  worker("fail 1 5|first|reserve");
  pass(10s);
  worker("reserve");
  EXPECT_EQ(attempts(1, "ending"), R"("failed" "timeout" "running")");
  EXPECT_EQ(shown(1, {"error", "error-is-old"}), R"("first" true)");
  pass(250ms);
  worker("delete 1");
  EXPECT_EQ(attempts(1, "ending"), R"("failed" "timeout" "done")");
  EXPECT_EQ(attempts(1, "length-ms"), "1500 10000 250");
  EXPECT_EQ(attempts(1, "started-at-ms"), "1700000000000 1700000001500 1700000011500");
  EXPECT_EQ(attempts(1, "error"), R"("first" "" "")");
  EXPECT_EQ(shown(1, {"worker"}), R"("127.0.0.1:4000")");
}

TEST_F(Finished, OnlyTheLastFiveAttemptsAreKept) {
  worker("put 0 0 60 1|a|" + repeated("reserve|release 1 0 0", 7));
  EXPECT_EQ(attempts(1, "number"), "3 4 5 6 7");
}

TEST_F(Finished, AJobGoesWhenItsTubesTimeIsOver) {
  admin("configure-tube short history=10|configure-tube none history=0");
  admin("put-with 0 tube=short||put-with 0 tube=none||put-with 0||flush-tube * all");
  EXPECT_EQ(kept(), "3 1");
  pass(11s);
  EXPECT_EQ(kept(), "3");
  admin("configure-tube default history=5");
  pass(1ms);
  EXPECT_EQ(kept(), "");
  EXPECT_EQ(admin.figures("stats", {"history-bytes"}), "0");
}

TEST_F(Transcript, ATubeCanKeepAHistoryByItself) {
  admin("configure-tube default history=1m");
  EXPECT_EQ(admin.figures("stats", {"history", "history-jobs"}), "0 0");
  admin("put 0 0 60 1|a|delete 1");
  EXPECT_EQ(tube({"history", "history-jobs"}), "60 1");
}

TEST_F(Finished, PastItsSizeTheOldestGo) {
  queue.history().set_limits({.keep = 1h, .max_bytes = 35'000});
  admin(repeated("put 0 0 60 10000|" + std::string(10'000, 'x'), 5));
  admin("delete 5|delete 1|delete 4|delete 2|delete 3");
  EXPECT_EQ(kept(), "3 2 4");
}

TEST_F(Finished, ItGivesWayToPuts) {
  engine.context().set_limits({.max_job_size = max_job_size, .max_memory = 1 << 20});
  const auto fill = [&] {
    while (admin("put 0 0 60 9000|" + std::string(9000, 'x')) != "OUT_OF_MEMORY") {
    }
    return queue.census().jobs;
  };
  const std::uint64_t without_history = fill();
  admin("flush-tube default all");
  EXPECT_GT(queue.history().size(), without_history / 3);
  EXPECT_GE(fill(), without_history);
  EXPECT_EQ(kept(), "");
}

TEST_F(Finished, ButNotToAPutThatWouldNotFitAnyway) {
  engine.context().set_limits({.max_job_size = max_job_size, .max_memory = 100'000});
  const std::string large = "put 0 0 60 60000|" + std::string(60'000, 'x');
  EXPECT_EQ(admin("put 0 0 60 1|a|delete 1|" + large), "INSERTED 1|DELETED|INSERTED 2");
  EXPECT_EQ(admin(large), "OUT_OF_MEMORY");
  EXPECT_EQ(kept(), "1");
}

TEST_F(Finished, NorToTheRerunOfItsOwnFailures) {
  engine.context().set_limits({.max_job_size = max_job_size, .max_memory = 1 << 20});
  for (int id = 1; id <= 80; ++id) {
    worker(fmt::format("put 0 0 60 9000|{1}|reserve|report {0} 1|x|delete {0}", id,
                       std::string(9000, 'x')));
  }
  admin(repeated("rerun-job 80", 40));
  EXPECT_EQ(admin.figures("rerun-jobs *", {"count", "stopped"}), R"(0 "max-memory")");
  EXPECT_EQ(tube({"history-failures"}), "79");
}

TEST_F(Finished, ASlowWorkersReportDoesNotSpoilAnothersSuccess) {
  worker("put 0 0 1 1|a|reserve");
  pass(2s);
  admin("reserve");
  pass(500ms);
  EXPECT_EQ(worker("report 1 1 ran=2.5|x"), "NOT_FOUND");
  admin("delete 1");
  EXPECT_EQ(worker("report 1 1 ran=2.5|x"), "NOT_FOUND");
  EXPECT_EQ(shown(1, {"outcome"}), "done");
  EXPECT_EQ(admin("report 1 1 ran=0.499|x"), "REPORTED");
}

TEST_F(Finished, AReportCountsOnceAlsoWithNoMemoryForANote) {
  queue.history().set_limits({.keep = 1h, .max_memory = 1});
  worker("put 0 0 60 1|a|reserve|report 1 1|x|report 1 1|x|release 1 0 0|reserve|release 1 0 0");
  EXPECT_EQ(attempts(1, "number"), "");
  EXPECT_EQ(failures(), "2");
}

TEST_F(Finished, AReportCountsOnceAndChangesNoState) {
  worker("put-with 1 max-attempts=1|a|reserve");
  EXPECT_EQ(admin("report 1 3|one|report 1 3|two"), "REPORTED|REPORTED");
  EXPECT_EQ(job(1, {"state", "attempts"}), "reserved 1");
  EXPECT_EQ(worker("peek-error 1|fail 1 5|three|report 1 4|four"), "FOUND 1 3|two|BURIED|REPORTED");
  EXPECT_EQ(failures(), "1");
  EXPECT_EQ(attempts(1, "error"), R"("four")");
}

TEST_F(Finished, AReportMayFollowTheReleaseOrTheDeleteForAMinute) {
  worker("put 0 0 60 1|a|put 0 0 60 1|b|reserve|reserve|release 1 0 600|delete 2");
  pass(59s);
  EXPECT_EQ(admin("report 1 3|one|report 2 3|two"), "REPORTED|REPORTED");
  EXPECT_EQ(shown(1, {"state", "error"}), R"(delayed "one")");
  EXPECT_EQ(shown(2, {"outcome", "error"}), R"(failed "two")");
  EXPECT_EQ(failures(), "2");
  pass(2s);
  EXPECT_EQ(admin("report 1 1|x|report 2 1|x|report 3 1|x"), repeated("NOT_FOUND", 3));
}

TEST_F(Transcript, AReportNeedsAnAttemptButNoHistory) {
  EXPECT_EQ(worker("put 0 0 60 1|a|report 1 1|x|reserve|delete 1"),
            "INSERTED 1|NOT_FOUND|RESERVED 1 1|a|DELETED");
  EXPECT_EQ(admin(repeated("report 1 1 tube=default|x", 2)), "REPORTED|REPORTED");
  EXPECT_EQ(tube({"total-failures"}), "1");
}

TEST_F(Finished, AJobThatIsPutAgainIsNewButForItsOptions) {
  worker("put-with 1 pri=7 ttr=9 key=k max-attempts=4 tube=t|a|reserve-job 1|delete 1");
  EXPECT_EQ(admin("rerun-job 1|rerun-job 1|peek 2"), "INSERTED 2|EXISTS 2|FOUND 2 1|a");
  EXPECT_EQ(job(2, {"tube", "state", "pri", "ttr", "max-attempts", "reserves"}), "t ready 7 9 4 0");
  EXPECT_EQ(shown(1, {"rerun-as"}), "2");
  EXPECT_EQ(admin("delete 2|drain on|rerun-job 1"), "DELETED|DRAINING|DRAINING");
}

TEST_F(Finished, InBulkEachFailureIsPutAgainOnlyOnce) {
  for (int id = 1; id <= 4; ++id) {
    worker(fmt::format("put 0 0 60 1|{0}|reserve|report {0} 1|x|delete {0}", id));
  }
  worker("put 0 0 60 1|5|reserve|delete 5|configure-tube default max-jobs=3");
  EXPECT_EQ(admin.figures("rerun-jobs * contains=3", {"count"}), "1");
  EXPECT_EQ(admin.figures("rerun-jobs *", {"count", "stopped"}), R"(2 "max-jobs")");
  EXPECT_EQ(admin.listed("find-jobs * ready", "label"), R"("3" "1" "2")");
  EXPECT_EQ(admin.listed("find-jobs * failures"), "4");
  admin("flush-tube default all");
  EXPECT_EQ(admin.figures("rerun-jobs *", {"count"}), "1");
  EXPECT_EQ(admin.figures("rerun-jobs *", {"count"}), "0");
}

}  // namespace
}  // namespace haricot::server
