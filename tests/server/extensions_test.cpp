// The commands and settings that Haricot adds.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

using Extensions = Transcript;

TEST_F(Extensions, ConfigureChangesOnlyWhatItNames) {
  const auto settings = [&] {
    return tube({"max-attempts", "backoff", "jitter", "max-jobs", "max-reserved"});
  };
  EXPECT_EQ(admin("configure-tube default max-attempts=3 backoff=steps:1,2.5 max-jobs=9"),
            "CONFIGURED");
  admin("configure-tube default jitter=0 max-jobs=default max-reserved=2");
  EXPECT_EQ(settings(), R"(3 "steps:1,2.5" 0 "default" 2)");
  EXPECT_EQ(admin("configure-tube default max-attempts=7 jitter=101"), "BAD_FORMAT");
  admin("configure-tube default backoff=none");
  EXPECT_EQ(settings(), R"(3 "none" 0 "default" 2)");
}

TEST_F(Extensions, SettingsKeepATube) {
  admin("configure-tube a max-attempts=0");
  EXPECT_EQ(admin("list-tubes"), ok("- default\n- a\n"));
  admin("configure-tube a max-attempts=default");
  EXPECT_EQ(admin("list-tubes"), ok("- default\n"));
}

TEST_F(Extensions, PutWithHasDefaultsAndTakesFractions) {
  EXPECT_EQ(admin("use a|put-with 1|a"), "USING a|INSERTED 1");
  EXPECT_EQ(job(1, {"tube", "pri", "delay", "ttr"}), "a 1024 0 60");
  admin("put-with 1 tube=default pri=3 delay=0.25 ttr=1.5|b");
  EXPECT_EQ(job(2, {"tube", "pri", "delay", "ttr", "ttr-ms"}), "default 3 0 1 1500");
  worker("reserve");
  pass(249ms);
  EXPECT_EQ(worker.replies(), "");
  pass(1ms);
  EXPECT_EQ(worker.replies(), "RESERVED 2 1|b");
  pass(1499ms);
  EXPECT_EQ(job(2, {"state"}), "reserved");
  pass(1ms);
  EXPECT_EQ(job(2, {"state"}), "ready");
}

TEST_F(Extensions, PutWithRestoresADumpedJob) {
  EXPECT_EQ(admin("put-with 8 state=buried attempts=3 error-bytes=4|bodyoops"), "INSERTED 1");
  EXPECT_EQ(admin("peek-buried|peek-error 1"), "FOUND 1 4|body|FOUND 1 4|oops");
  EXPECT_EQ(job(1, {"attempts", "reserves"}), "3 0");
}

TEST_F(Extensions, AKeyIsUniqueInItsTubeWhileItsJobExists) {
  EXPECT_EQ(admin("put-with 1 key=k|a|put-with 1 key=k|b|put-with 1 key=k tube=t|c"),
            "INSERTED 1|EXISTS 1|INSERTED 2");
  EXPECT_EQ(worker("reserve|bury 1 0|put-with 1 key=k|d"), "RESERVED 1 1|a|BURIED|EXISTS 1");
  EXPECT_EQ(admin("delete 1|put-with 1 key=k|e"), "DELETED|INSERTED 3");
}

TEST_F(Extensions, MaxJobsCountsEveryStateAndYieldsToExists) {
  admin("configure-tube default max-jobs=2|put-with 1 key=k|a|put-with 1 state=buried|b");
  worker("reserve");
  EXPECT_EQ(admin("put 0 0 60 1|c|put-with 1 key=k|c"), "OUT_OF_MEMORY|EXISTS 1");
  EXPECT_EQ(admin("delete 2|put 0 0 60 1|c"), "DELETED|INSERTED 3");
  EXPECT_EQ(admin("configure-tube t max-jobs=0|put-with 1 tube=t|d"), "CONFIGURED|OUT_OF_MEMORY");
}

TEST_F(Extensions, MaxReservedMakesFurtherWorkersWait) {
  admin("configure-tube default max-reserved=0|" + repeated("put 0 0 60 1|a", 3));
  EXPECT_EQ(worker("reserve|reserve"), "");
  admin("configure-tube default max-reserved=1");
  EXPECT_EQ(worker.replies(), "RESERVED 1 1|a");
  EXPECT_EQ(admin("reserve-job 3|delete 3"), "RESERVED 3 1|a|DELETED");
  EXPECT_EQ(worker.replies(), "");
  pass(59s);
  EXPECT_EQ(worker("delete 1|reserve"), "DEADLINE_SOON|DELETED|RESERVED 2 1|a");
}

TEST_F(Extensions, DrainRefusesNewJobsOnly) {
  admin("put-with 1 key=k|a");
  EXPECT_EQ(admin("drain on|put 0 0 60 1|b|put-with 1|b|put-with 1 key=k|b"),
            "DRAINING|DRAINING|DRAINING|EXISTS 1");
  EXPECT_EQ(admin.figures("stats", {"draining"}), "true");
  EXPECT_EQ(worker("reserve|release 1 0 0"), "RESERVED 1 1|a|RELEASED");
  EXPECT_EQ(admin("drain off|put 0 0 60 1|b"), "ACCEPTING|INSERTED 2");
}

TEST_F(Extensions, FailRetriesByTheBackoffAndThenBuries) {
  admin("configure-tube default max-attempts=3 backoff=exponential:1.25|put 0 0 60 1|a");
  EXPECT_EQ(worker("reserve|fail 1 3|one|reserve"), "RESERVED 1 1|a|RETRYING 2");
  pass(1250ms);
  EXPECT_EQ(worker("fail 1 3|two|reserve"), "RESERVED 1 1|a|RETRYING 3");
  pass(2499ms);
  EXPECT_EQ(worker.replies(), "");
  pass(1ms);
  EXPECT_EQ(worker("fail 1 5|three|peek-error 1"), "RESERVED 1 1|a|BURIED|FOUND 1 5|three");
  EXPECT_EQ(job(1, {"attempts", "buries", "failure", "failed-at"}), R"(3 1 "failed" 1700000003)");
  EXPECT_EQ(tube({"total-failures", "total-exhausted"}), "3 1");
  admin("kick 1");
  EXPECT_EQ(job(1, {"attempts", "reserves"}), "0 3");
}

TEST_F(Extensions, FailWithNoRuleBuriesAndAPlainBuryIsNoFailure) {
  admin("put 0 0 60 1|a|put 0 0 60 1|b");
  worker("reserve|reserve");
  EXPECT_EQ(worker("fail 1 1|x|bury 2 0"), "BURIED|BURIED");
  EXPECT_EQ(job(2, {"failure"}), R"("buried")");
  EXPECT_EQ(tube({"total-failures", "total-exhausted"}), "1 1");
}

TEST_F(Extensions, AJobsRuleBeatsItsTubesWhichBeatsTheWorkers) {
  admin("configure-tube t backoff=linear:20");
  admin("put-with 1|a|put-with 1 tube=t|b|put-with 1 tube=t backoff=none|c");
  worker("reserve-job 1|reserve-job 2|reserve-job 3");
  EXPECT_EQ(worker("fail 1 0 backoff=linear:30||fail 2 0 backoff=linear:30||"
                   "fail 3 0 backoff=linear:30|"),
            "RETRYING 30|RETRYING 20|RETRYING 0");
  EXPECT_EQ(worker("reserve-job 3|fail 3 0 max-attempts=2|"), "RESERVED 3 1|c|BURIED");
}

TEST_F(Extensions, JitterVariesTheWait) {
  admin("configure-tube default backoff=linear:1000 jitter=10|" + repeated("put 0 0 60 1|a", 20));
  std::vector<int> waits;
  for (int id = 1; id <= 20; ++id) {
    worker("reserve|release " + std::to_string(id) + " 0 0");
    waits.push_back(std::stoi(job(id, {"delay"})));
  }
  std::sort(waits.begin(), waits.end());
  EXPECT_TRUE(waits.front() >= 900 && waits.front() < 1000) << waits.front();
  EXPECT_TRUE(waits.back() > 1000 && waits.back() <= 1100) << waits.back();
}

TEST_F(Extensions, EveryEndingOfAnUnchangedWorkerIsAnAttempt) {
  const auto fate = [&] { return job(1, {"state", "delay", "attempts", "failure"}); };
  admin("configure-tube default max-attempts=4 backoff=steps:5,7|put 0 0 10 1|a");
  worker("reserve");
  pass(10s);
  EXPECT_EQ(fate(), R"(delayed 5 1 "timeout")");
  pass(5s);
  connect()("reserve|quit");
  EXPECT_EQ(fate(), R"(delayed 7 2 "disconnect")");
  pass(7s);
  worker("reserve|release 1 0 2");
  EXPECT_EQ(fate(), R"(delayed 2 3 "released")");
  pass(2s);
  EXPECT_EQ(worker("reserve|release 1 0 2"), "RESERVED 1 1|a|RELEASED");
  EXPECT_EQ(job(1, {"state", "buries", "failure"}), R"(buried 1 "released")");
}

TEST_F(Extensions, ReturnCountsNoAttempt) {
  admin("put-with 1 max-attempts=1 backoff=linear:9|a");
  EXPECT_EQ(worker("reserve|return 1|return 1"), "RESERVED 1 1|a|RETURNED|NOT_FOUND");
  EXPECT_EQ(job(1, {"state", "attempts", "reserves", "releases", "failure"}),
            R"(ready 0 1 0 "none")");
}

TEST_F(Extensions, AnErrorTextIsAnyBytesUpTo16KiBAndAnEmptyOneClearsIt) {
  const std::string kept = std::string("\0\xff|\n", 4) + std::string(16384 - 5, 'e');
  admin("put-with 1 max-attempts=0|a");
  EXPECT_EQ(admin("peek-error 1|peek-error 2"), "NOT_FOUND|NOT_FOUND");
  worker("reserve|fail 1 100000|" + kept + std::string(100'000 - 16384, 'x'));
  EXPECT_EQ(admin("peek-error 1"), "FOUND 1 16384|" + kept);
  worker("reserve|fail 1 0|");
  EXPECT_EQ(admin("peek-error 1"), "NOT_FOUND");
}

TEST_F(Extensions, KickTubeTouchesOneState) {
  admin("use t|" + repeated("put-with 1 state=buried|a", 3) + "|put-with 1 delay=9|b");
  EXPECT_EQ(worker("kick-tube t delayed|kick-tube t delayed"), "KICKED 1|KICKED 0");
  EXPECT_EQ(worker("kick-tube t buried limit=2|kick-tube u buried"), "KICKED 2|NOT_FOUND");
  EXPECT_EQ(admin("peek-buried"), "FOUND 3 1|a");
}

TEST_F(Extensions, FlushTubeNeverDeletesReservedJobs) {
  const std::string three = "put-with 1|a|put-with 1 delay=99|b|put-with 1 state=buried|c";
  admin("put 0 0 60 4|held|reserve|" + three);
  pass(10s);
  admin(three);
  EXPECT_EQ(admin("flush-tube default all older-than=5"), "FLUSHED 3");
  EXPECT_EQ(admin("flush-tube default ready|flush-tube default buried|peek-delayed"),
            "FLUSHED 1|FLUSHED 1|FOUND 6 1|b");
  EXPECT_EQ(admin("flush-tube default delayed|flush-tube default all|flush-tube t all"),
            "FLUSHED 1|FLUSHED 0|NOT_FOUND");
  EXPECT_EQ(job(1, {"state"}), "reserved");
}

TEST_F(Extensions, ListJobsGivesTheKeysOfStatsJob) {
  admin("put 0 0 60 1|a|put 0 0 60 1|b");
  std::string keys = admin("stats-job 2");
  keys = keys.substr(keys.find("id: "));
  keys.pop_back();
  const std::string cursor = admin.figures("list-jobs default ready limit=1", {"next"});
  EXPECT_EQ(admin("list-jobs default ready after=" + replaced(cursor, "\"", "")),
            ok("next: \"\"\njobs:\n- " + replaced(keys, "\n", "\n  ") + "\n"));
  EXPECT_EQ(admin("list-jobs default buried"), ok("next: \"\"\njobs: []\n"));
  EXPECT_EQ(admin("list-jobs t ready"), "NOT_FOUND");
}

TEST_F(Extensions, ListJobsGives100ByDefaultAnd1000AtMost) {
  admin(repeated("put 0 0 60 1|a", 101));
  const std::string page = admin("list-jobs default ready");
  EXPECT_NE(page.find("- id: 100\n"), std::string::npos);
  EXPECT_EQ(page.find("- id: 101\n"), std::string::npos);
  EXPECT_EQ(admin.figures("list-jobs default ready limit=1000", {"next"}), "\"\"");
  EXPECT_EQ(admin("list-jobs default ready limit=1001|list-jobs default ready limit=0"),
            "BAD_FORMAT|BAD_FORMAT");
}

TEST_F(Extensions, HelpCoversEveryCommand) {
  const std::string general = admin("help");
  for (const protocol::CommandRow& row : protocol::command_table()) {
    const std::string name(row.name);
    EXPECT_NE(general.find("|" + name + " "), std::string::npos) << name;
    const std::string own = admin("help " + name);
    EXPECT_EQ(own.substr(own.find('|') + 1, name.size()), name);
  }
  EXPECT_EQ(admin("help nonsense"), general);
  EXPECT_EQ(admin("help DELETE"), "OK 37|delete <id>|Remove a job for good.|");
}

}  // namespace
}  // namespace haricot::server
