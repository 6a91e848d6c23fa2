// The commands that beanstalkd has.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

using Classic = Transcript;

TEST_F(Classic, PutReserveDelete) {
  EXPECT_EQ(admin("put 0 0 60 5|hello|put 0 0 60 0|"), "INSERTED 1|INSERTED 2");
  EXPECT_EQ(worker("reserve|reserve"), "RESERVED 1 5|hello|RESERVED 2 0|");
  EXPECT_EQ(worker("delete 1|delete 1"), "DELETED|NOT_FOUND");
}

TEST_F(Classic, EveryLineGetsOneReplyAndARefusedPutUsesNoId) {
  EXPECT_EQ(admin("|quitter|kick -1"), "UNKNOWN_COMMAND|UNKNOWN_COMMAND|BAD_FORMAT");
  EXPECT_EQ(admin("put -1 0 60 8|delete 1"), "BAD_FORMAT");
  EXPECT_EQ(admin("put 0 0 60 1|abcpeek 1"), "EXPECTED_CRLF|NOT_FOUND");
  EXPECT_EQ(admin("put 0 0 60 65536|" + std::string(65536, 'x')), "JOB_TOO_BIG");
  EXPECT_EQ(admin("put 0 0 60 65535|" + std::string(65535, 'x')), "INSERTED 1");
}

TEST_F(Classic, ReserveGoesByPriorityThenIdAcrossWatchedTubes) {
  admin("use a|put 5 0 60 1|a|use b|put 5 0 60 1|b|put 4 0 60 1|c|use unwatched|put 0 0 60 1|d");
  EXPECT_EQ(worker("watch b|watch a|watch a"), "WATCHING 2|WATCHING 3|WATCHING 3");
  EXPECT_EQ(worker("reserve|reserve|reserve|reserve-with-timeout 0"),
            "RESERVED 3 1|c|RESERVED 1 1|a|RESERVED 2 1|b|TIMED_OUT");
}

TEST_F(Classic, TheLastWatchedTubeCannotBeIgnored) {
  EXPECT_EQ(worker("ignore default|ignore other"), "NOT_IGNORED|WATCHING 1");
  EXPECT_EQ(worker("watch z|watch 12|ignore default"), "WATCHING 2|WATCHING 3|WATCHING 2");
  EXPECT_EQ(worker("list-tubes-watched"), ok("- z\n- 12\n"));
}

TEST_F(Classic, TubesAreListedAsTheyWereMadeAndVanishWhenIdle) {
  EXPECT_EQ(admin("use z|list-tube-used"), "USING z|USING z");
  admin("put 0 0 60 1|x|use a");
  worker("use m|watch m|ignore default");
  EXPECT_EQ(admin("list-tubes"), ok("- default\n- z\n- a\n- m\n"));
  worker.close();
  admin("delete 1|watch a|ignore default");
  EXPECT_EQ(admin("list-tubes"), ok("- default\n- a\n"));
  EXPECT_EQ(admin("stats-tube z|pause-tube z 1"), "NOT_FOUND|NOT_FOUND");
}

TEST_F(Classic, WaitingWorkersAreServedInTurn) {
  Peer& second = connect();
  EXPECT_EQ(worker("reserve|reserve"), "");
  EXPECT_EQ(second("reserve"), "");
  admin("put 0 0 60 1|a");
  admin("put 0 0 60 1|b");
  admin("put 0 0 60 1|c");
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a|RESERVED 3 1|c");
  EXPECT_EQ(second.replies(), "RESERVED 2 1|b");
}

TEST_F(Classic, AReserveTimesOutAndTheNextCommandRuns) {
  worker("reserve-with-timeout 2|list-tube-used");
  pass(1999ms);
  EXPECT_EQ(worker.replies(), "");
  pass(1ms);
  EXPECT_EQ(worker.replies(), "TIMED_OUT|USING default");
}

TEST_F(Classic, AJobThatCameInTimeBeatsATimeoutThatIsNoticedLate) {
  admin("put 0 1 60 1|a");
  worker("reserve-with-timeout 2");
  engine.set_time(queue.now() + 5s, engine.clock());
  engine.run_turn();
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a");
}

TEST_F(Classic, TheLongestTimesDoNotOverflow) {
  admin("put 0 4294967295 1 1|a|put 0 0 4294967295 1|b");
  EXPECT_EQ(worker("reserve|reserve-with-timeout 4294967295"), "RESERVED 2 1|b");
  admin("pause-tube default 4294967295");
  pass(1s);
  EXPECT_EQ(job(1, {"state", "time-left"}), "delayed 4294967293");
  EXPECT_EQ(job(2, {"state", "time-left"}), "reserved 4294967293");
  EXPECT_EQ(tube({"pause-time-left", "current-waiting"}), "4294967293 1");
}

TEST_F(Classic, ATtrRunsOutUnlessTouched) {
  admin("put 0 0 10 1|a");
  worker("reserve");
  pass(9s);
  EXPECT_EQ(worker("touch 1"), "TOUCHED");
  pass(9999ms);
  EXPECT_EQ(job(1, {"state"}), "reserved");
  pass(1ms);
  EXPECT_EQ(job(1, {"state", "timeouts"}), "ready 1");
  EXPECT_EQ(worker("touch 1|delete 1"), "NOT_FOUND|DELETED");
}

TEST_F(Classic, ATtrOfZeroIsOneSecond) {
  admin("put 0 0 0 1|a");
  EXPECT_EQ(job(1, {"ttr"}), "1");
}

TEST_F(Classic, DeadlineSoonComesInTheLastSecondUnlessAJobIsReady) {
  admin("put 0 0 5 1|a");
  EXPECT_EQ(worker("reserve|reserve"), "RESERVED 1 1|a");
  pass(3999ms);
  EXPECT_EQ(worker.replies(), "");
  pass(1ms);
  EXPECT_EQ(worker.replies(), "DEADLINE_SOON");
  EXPECT_EQ(worker("reserve|reserve-with-timeout 0"), "DEADLINE_SOON|DEADLINE_SOON");
  admin("put 0 0 5 1|b");
  EXPECT_EQ(worker("reserve"), "RESERVED 2 1|b");
}

TEST_F(Classic, OnlyItsHolderMayActOnAReservedJob) {
  admin("put 0 0 60 1|a");
  worker("reserve");
  EXPECT_EQ(admin("delete 1|release 1 0 0|bury 1 0|touch 1|reserve-job 1|kick-job 1|return 1|"
                  "fail 1 1|x"),
            repeated("NOT_FOUND", 8));
  EXPECT_EQ(admin("peek 1"), "FOUND 1 1|a");
}

TEST_F(Classic, ReleaseSetsPriorityAndDelay) {
  admin("put 0 0 60 1|a|put 10 0 60 1|b");
  EXPECT_EQ(worker("reserve|release 1 20 0|reserve"), "RESERVED 1 1|a|RELEASED|RESERVED 2 1|b");
  EXPECT_EQ(worker("release 2 7 3"), "RELEASED");
  EXPECT_EQ(job(2, {"state", "pri", "delay", "time-left", "releases"}), "delayed 7 3 2 1");
  pass(3s);
  EXPECT_EQ(admin("peek-ready"), "FOUND 2 1|b");
}

TEST_F(Classic, PeeksShowTheNextOfEachStateInTheUsedTube) {
  admin("put 0 0 60 1|a|put 0 0 60 1|b|put 9 0 60 1|c|put 8 0 60 1|d");
  admin("put 0 9 60 1|e|put 0 8 60 1|f");
  EXPECT_EQ(worker("reserve|reserve|bury 2 5|bury 1 0"),
            "RESERVED 1 1|a|RESERVED 2 1|b|BURIED|BURIED");
  EXPECT_EQ(admin("peek-ready|peek-delayed|peek-buried"), "FOUND 4 1|d|FOUND 6 1|f|FOUND 2 1|b");
  admin("use other");
  EXPECT_EQ(admin("peek-ready|peek-delayed|peek-buried|peek 0|peek 7|stats-job 7"),
            repeated("NOT_FOUND", 6));
  EXPECT_EQ(admin("delete 2|delete 4|delete 6"), repeated("DELETED", 3));
}

TEST_F(Classic, KickTakesDelayedJobsOnlyWhenNoneAreBuried) {
  admin("put 0 0 60 1|a|put 0 9 60 1|b|put 0 8 60 1|c");
  worker("reserve|bury 1 0");
  EXPECT_EQ(admin("kick 0|kick 5|kick 1|peek-delayed"), "KICKED 0|KICKED 1|KICKED 1|FOUND 2 1|b");
  EXPECT_EQ(admin("kick-job 2|kick-job 2|kick 5"), "KICKED|NOT_FOUND|KICKED 0");
  EXPECT_EQ(job(1, {"state", "buries", "kicks", "reserves"}), "ready 1 1 1");
}

TEST_F(Classic, ReserveJobTakesAJobOutOfTurn) {
  admin("use a|put 0 9 60 1|a|pause-tube a 60");
  EXPECT_EQ(worker("reserve-job 1|reserve-job 1|bury 1 0|reserve-job 1"),
            "RESERVED 1 1|a|NOT_FOUND|BURIED|RESERVED 1 1|a");
  EXPECT_EQ(job(1, {"reserves", "kicks", "attempts"}), "2 0 1");
}

TEST_F(Classic, APauseHoldsJobsBackUntilItEndsOrIsLifted) {
  EXPECT_EQ(admin("pause-tube default 5|put 0 0 60 1|a"), "PAUSED|INSERTED 1");
  worker("reserve");
  pass(4999ms);
  EXPECT_EQ(worker.replies(), "");
  pass(1ms);
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a");
  admin("pause-tube default 5|put 0 0 60 1|b");
  EXPECT_EQ(worker("reserve"), "");
  admin("pause-tube default 0");
  EXPECT_EQ(worker.replies(), "RESERVED 2 1|b");
}

TEST_F(Classic, APauseKeepsAnEmptyTubeForItsTime) {
  admin("use a|pause-tube a 5|use default");
  EXPECT_EQ(admin("list-tubes"), ok("- default\n- a\n"));
  pass(5s);
  EXPECT_EQ(admin("list-tubes"), ok("- default\n"));
}

TEST_F(Classic, QuitAnswersWhatCameBeforeAndFreesHeldJobs) {
  admin("put 0 0 60 1|a");
  EXPECT_EQ(worker("reserve|quit|delete 1"), "RESERVED 1 1|a");
  EXPECT_TRUE(worker.closed());
  EXPECT_EQ(job(1, {"state", "timeouts", "releases"}), "ready 0 0");
}

TEST_F(Classic, JobsOfManySilentWorkersAreAllReadyAfterTheirTtr) {
  admin(repeated("put 0 0 1 1|a", 300));
  for (int i = 0; i < 300; ++i) {
    connect()("reserve");
  }
  EXPECT_EQ(tube({"current-jobs-reserved"}), "300");
  pass(1s);
  EXPECT_EQ(admin.figures("stats", {"current-jobs-ready", "job-timeouts"}), "300 300");
}

TEST_F(Classic, SteppingTheWallClockMovesNoTimer) {
  admin("put 0 0 10 1|a|put 0 10 60 1|b");
  worker("reserve");
  admin("pause-tube default 10");
  for (const auto step : {1h, -2h}) {
    engine.set_time(queue.now(), {engine.clock().offset + step});
    pass(4500ms);
    EXPECT_EQ(tube({"current-jobs-reserved", "current-jobs-delayed", "pause"}), "1 1 10");
  }
  EXPECT_EQ(job(1, {"age"}), "9");
  pass(1s);
  EXPECT_EQ(tube({"current-jobs-ready", "pause"}), "2 0");
}

}  // namespace
}  // namespace haricot::server
