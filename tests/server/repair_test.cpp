// What an operator does to jobs and to workers.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class Mending : public Transcript {};

TEST_F(Mending, AnEditKeepsAllButTheBody) {
  worker("put-with 3 pri=5 key=k max-attempts=1|old|reserve|fail 1 2|no|put-with 0 state=buried|");
  EXPECT_EQ(admin("edit-job 1 6|longer|peek-buried|peek-error 1|put-with 0 key=k|"),
            "EDITED|FOUND 1 6|longer|FOUND 1 2|no|EXISTS 1");
  EXPECT_EQ(job(1, {"pri", "attempts", "bytes"}), "5 1 6");
  EXPECT_EQ(admin("edit-job 1 65536|" + std::string(65536, 'x') + "|edit-job 9 4|kick"),
            "JOB_TOO_BIG|NOT_FOUND");
}

TEST_F(Mending, AHeldJobIsLeftAlone) {
  worker("put 0 0 60 1|a|reserve");
  EXPECT_EQ(admin("edit-job 1 1|b|move-job 1 t|set-job 1 pri=1"), repeated("NOT_FOUND", 3));
  EXPECT_EQ(admin.figures("move-jobs * all to=t", {"count"}), "0");
}

TEST_F(Mending, AMovedJobKeepsItsIdAndStateAndWakesAWorker) {
  admin("put 0 0 60 1|a|put 0 10 60 1|b");
  worker("watch t|ignore default|reserve");
  pass(4s);
  EXPECT_EQ(admin("move-job 2 t|move-job 1 t"), "MOVED|MOVED");
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a");
  worker("reserve");
  pass(6s);
  EXPECT_EQ(worker.replies(), "RESERVED 2 1|b");
}

TEST_F(Mending, AKeyMovesWithItsJobUnlessItIsTakenThere) {
  admin("put-with 0 key=a||put-with 0 key=b||put-with 0 key=a tube=t|");
  EXPECT_EQ(admin("move-job 1 t"), "EXISTS 3");
  EXPECT_EQ(
      admin("move-jobs default all to=t"),
      ok("count: 1\nstopped: \"\"\nno-body: 0\nkey-taken: 1\njobs:\n- id: 1\n  key: \"a\"\n"));
  EXPECT_EQ(admin("put-with 0 key=b tube=t||put-with 0 key=b|"), "EXISTS 2|INSERTED 4");
}

TEST_F(Mending, AMoveStopsAtTheOtherTubesLimit) {
  admin("configure-tube t max-jobs=2|" + repeated("put 0 0 60 1|a", 3));
  EXPECT_EQ(admin.figures("move-jobs * ready to=t", {"count", "stopped"}), R"(2 "max-jobs")");
  EXPECT_EQ(admin("move-job 3 t"), "OUT_OF_MEMORY");
}

TEST_F(Mending, ANewPriorityChangesTheOrder) {
  admin("put 5 0 60 1|a|put 5 0 60 1|b|put 5 0 60 1|c");
  EXPECT_EQ(admin("set-job 3 pri=1"), "UPDATED");
  EXPECT_EQ(admin.figures("set-jobs default all pri=9 contains=a", {"count"}), "1");
  EXPECT_EQ(worker("reserve|reserve|reserve"), "RESERVED 3 1|c|RESERVED 2 1|b|RESERVED 1 1|a");
}

TEST_F(Mending, KicksAndFlushesTakeFiltersAndKeepToAMark) {
  admin("put-with 1 state=buried|a|put-with 1 state=buried tube=t|a|put-with 1 state=buried|b");
  const std::string mark = replaced(admin("mark"), "MARKED ", "");
  admin("put-with 1 state=buried|a");
  EXPECT_EQ(admin("kick-tube * buried contains=a mark=" + mark), "KICKED 2");
  EXPECT_EQ(admin("flush-tube default all contains=a"), "FLUSHED 2");
  EXPECT_EQ(admin.listed("find-jobs * live"), "2 3");
}

TEST_F(Mending, ASweepOfManyTurnsTakesEachJobOnce) {
  admin(repeated("put 0 0 60 1|a", 3000));
  EXPECT_EQ(admin.figures("move-jobs * all to=z", {"count"}), "3000");
  EXPECT_EQ(admin.figures("set-jobs z ready pri=9 limit=2500", {"count"}), "2500");
  EXPECT_EQ(admin.figures("set-jobs z ready pri=9", {"count"}), "500");
}

TEST_F(Mending, ForceTakesAJobFromItsWorkerAndCountsNoAttempt) {
  worker("put-with 1 max-attempts=1|a|put 0 0 60 1|b|reserve|reserve");
  EXPECT_EQ(admin("force-release 1|force-release 1|force-delete 2|force-delete 2"),
            "RELEASED|NOT_FOUND|DELETED|NOT_FOUND");
  EXPECT_EQ(job(1, {"state", "attempts"}), "ready 0");
  EXPECT_EQ(admin.listed("show-job 1", "ending"), R"("taken")");
  EXPECT_EQ(worker("touch 1|touch 2"), "NOT_FOUND|NOT_FOUND");
}

TEST_F(Mending, AConnectionIsListedAndCanBeClosed) {
  worker("watch t|put-with 1 max-attempts=1|a|reserve");
  pass(3s);
  EXPECT_EQ(admin.listed("list-connections", "idle-ms"), "0 3000");
  EXPECT_EQ(admin.listed("list-connections", "held"), R"("" "1")");
  EXPECT_EQ(admin.listed("list-connections after=1", "watched"), R"("default t")");
  EXPECT_EQ(admin("close-connection 2"), "CLOSED");
  EXPECT_TRUE(worker.closed());
  EXPECT_EQ(job(1, {"state", "attempts"}), "ready 0");
  EXPECT_EQ(admin("close-connection 2"), "NOT_FOUND");
}

TEST_F(Mending, ResetOnKickMakesEveryKickForgetTheReserves) {
  worker("put 0 0 60 1|a|reserve|bury 1 0|kick 1");
  EXPECT_EQ(job(1, {"reserves"}), "1");
  admin("configure-tube default reset-on-kick=true");
  for (const std::string kick : {"kick 1", "kick-job 1", "kick-tube default buried"}) {
    worker("reserve|bury 1 0|" + kick);
    EXPECT_EQ(job(1, {"state", "reserves"}), "ready 0") << kick;
  }
}

}  // namespace
}  // namespace haricot::server
