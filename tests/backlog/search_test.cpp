// Searches and repairs of jobs whose bodies are on disk.
#include "tests/backlog/backlog.hpp"

namespace haricot::test {
namespace {

class SearchOnDisk : public Backlog {};

TEST_F(SearchOnDisk, ReadsInRunsAndStaysWithinTheMemory) {
  put(400, "", 1000);
  evict_all();
  EXPECT_EQ(server->admin.figures("count-jobs * all contains=7>", {"count"}), "40");
  EXPECT_LE(server->reads_done, 200);
  EXPECT_LE(server->engine.context().memory_used(), max_memory);
  ask("find-jobs default ready contains=<399>");
  EXPECT_THAT(server->admin.block, HasSubstr("label: \"<399>..."));
}

TEST_F(SearchOnDisk, AFilterThatNeedsNoBodyReadsNone) {
  put(100, "state=buried");
  evict_all();
  EXPECT_EQ(server->admin.figures("count-jobs * buried group-by=error", {"count"}), "100");
  EXPECT_EQ(server->admin.figures("move-jobs * all to=t", {"count"}), "100");
  EXPECT_EQ(server->reads_done, 0);
}

TEST_F(SearchOnDisk, RepairsOutlastCompactionAndARestart) {
  put(3);
  put(1, "", 100'000);
  evict_all();
  EXPECT_EQ(ask("edit-job 2 90000", body_of(2, 90'000)), "EDITED");
  EXPECT_EQ(ask("edit-job 4 10", body_of(4, 10)), "EDITED");
  EXPECT_EQ(ask("set-job 3 pri=0"), "UPDATED");
  EXPECT_EQ(ask("move-job 1 elsewhere"), "MOVED");
  while (figure("binlog-records-migrated") < 4) {
    put(10, "tube=churn");
    ask("flush-tube churn all");
  }
  restart();
  EXPECT_EQ(job(1).tube().name, "elsewhere");
  EXPECT_EQ(job(2).body_size(), 90'000);
  EXPECT_THAT(drain(), testing::ElementsAre(3, 2, 4));
}

TEST_F(SearchOnDisk, AWorkerWhoseJobIsTakenWhileItIsReadGetsTheNext) {
  put(2);
  evict_all();
  server->holds_reads = true;
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve"), "");
  EXPECT_EQ(ask("force-delete 1"), "DELETED");
  server->holds_reads = false;
  EXPECT_EQ(worker.reply(), "RESERVED 2 4000");
}

}  // namespace
}  // namespace haricot::test
