// The history in a binlog, with bodies in memory and with bodies on disk.
#include "tests/backlog/backlog.hpp"

namespace haricot::test {
namespace {

class StoredHistory : public Backlog, public testing::WithParamInterface<bool> {
 protected:
  StoredHistory() {
    setup.max_disk = GetParam() ? setup.max_disk : std::nullopt;
    setup.limits.max_memory = 64 << 20;
    setup.history.keep = 1h;
    restart();
    ask("configure-tube churn history=0");
  }

  void fail_one(std::size_t size = usual_size) {
    put(1, "", size);
    const std::uint64_t id = number(server->queue.highest_id());
    ask("reserve");
    ask(fmt::format("report {} 6", id), "broken");
    EXPECT_EQ(ask(fmt::format("delete {}", id)), "DELETED");
  }

  void expect_failed(std::uint64_t id, std::size_t size = usual_size) {
    EXPECT_EQ(server->admin.figures(fmt::format("show-job {}", id), {"outcome"}), "failed");
    EXPECT_THAT(server->admin.block, HasSubstr("  error: \"broken\""));
    ask(fmt::format("peek-finished {}", id));
    EXPECT_EQ(server->admin.block, body_of(id, size));
  }

  void churn_past_the_log() {
    for (const std::uint64_t last = figure("binlog-current-index");
         figure("binlog-oldest-index") <= last;) {
      put(10, "tube=churn");
      ask("flush-tube churn all");
    }
  }
};

INSTANTIATE_TEST_SUITE_P(BodiesOnDisk, StoredHistory, testing::Bool());

TEST_P(StoredHistory, OutlastsRestartsAndCompaction) {
  fail_one();
  fail_one(100'000);
  EXPECT_EQ(ask("rerun-job 1"), "INSERTED 3");
  for (int round = 0; round < 3; ++round) {
    restart();
    expect_failed(1);
    expect_failed(2, 100'000);
    EXPECT_EQ(server->admin.figures("show-job 1", {"rerun-as"}), "3");
    churn_past_the_log();
  }
}

TEST_P(StoredHistory, AReportAfterTheDeleteIsStoredToo) {
  put(1);
  drain();
  EXPECT_EQ(ask("report 1 6", "broken"), "REPORTED");
  restart();
  expect_failed(1);
}

TEST_P(StoredHistory, ARestartNeitherProlongsItNorRevivesWhatIsTurnedOff) {
  fail_one();
  setup.wall += 50min;
  restart();
  fail_one();
  server->pass(11min);
  EXPECT_EQ(ask("show-job 1"), "NOT_FOUND");
  expect_failed(2);
  setup.history.keep = 0s;
  restart();
  EXPECT_EQ(ask("show-job 2"), "NOT_FOUND");
}

TEST_P(StoredHistory, GivesWayOnAFullDisk) {
  disk.set_capacity(1 << 20);
  const std::uint64_t without_history = put_until_refused();
  drain();
  EXPECT_EQ(figure("history-jobs"), without_history);
  server->pass(1s);
  // The place in a segment at which the log begins makes a few jobs' difference.
  EXPECT_GE(put_until_refused() + 8, without_history);
}

TEST_P(StoredHistory, CostsNoPutEvenOnceItLiesAmongLiveJobs) {
  const auto puts_that_fit = [&](const char* time) {
    SimulatedDisk other;
    other.set_capacity(4 << 20);
    setup.disk = &other;
    restart();
    ask(fmt::format("configure-tube short history={}", time));
    for (int job = 0; job < 400; ++job) {
      put(1, job % 4 == 0 ? "" : "tube=short", job % 4 == 0 ? 100 : 2000);
      ask("flush-tube short all");
    }
    const std::uint64_t jobs = put_until_refused();
    server.reset();
    return jobs;
  };
  EXPECT_GE(puts_that_fit("1h") + 16, puts_that_fit("0"));
}

TEST_P(StoredHistory, HasTheBodiesOfFlushedJobs) {
  put(20);
  evict_all();
  EXPECT_EQ(ask("flush-tube default all"), "FLUSHED 20");
  restart();
  EXPECT_EQ(server->admin.figures("rerun-jobs * outcome=flushed", {"count", "no-body"}), "20 0");
}

TEST_P(StoredHistory, KeepsNoBodyOverAMebibyte) {
  setup.limits.max_job_size = 2 << 20;
  restart();
  fail_one((1 << 20) + 1);
  restart();
  EXPECT_EQ(server->admin.figures("show-job 1", {"outcome", "body-lost"}), "failed true");
  EXPECT_EQ(ask("rerun-job 1"), "INTERNAL_ERROR");
  EXPECT_EQ(server->admin.figures("rerun-jobs *", {"count", "no-body"}), "0 1");
}

TEST_P(StoredHistory, IsInNoBackupAndEndsWithARestore) {
  fail_one();
  WholeServer other({.history = {.keep = 1h}});
  EXPECT_THAT(other.admin.restore(server->admin.backup()), StartsWith("RESTORED"));
  EXPECT_EQ(other.admin("show-job 1"), "NOT_FOUND");

  ask("configure-tube churn history=");
  EXPECT_THAT(server->admin.restore(backup_of(2, 10)), StartsWith("RESTORED"));
  restart();
  EXPECT_EQ(server->admin.figures("count-jobs * finished", {"count"}), "0");
  EXPECT_EQ(server->admin.figures("show-job 1", {"state"}), "ready");
}

}  // namespace
}  // namespace haricot::test
