// Schedules, on a clock that the test moves. It begins on Tuesday, 14 November 2023, at 22:13:20
// UTC.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class Scheduling : public Transcript {
 protected:
  std::string schedule(std::initializer_list<const char*> keys) {
    return admin.figures("show-schedule s", keys);
  }
  std::uint64_t jobs() const { return queue.census().jobs; }

  void step_wall_clock(storage::Duration step) {
    engine.set_time(queue.now(), {engine.clock().offset + step});
    run_turns(engine);
  }
};

TEST_F(Scheduling, EachTimeGivesOneJobWithTheSchedulesOptions) {
  admin("add-schedule s 2 every=5m tube=t pri=7 ttr=9 lane=a%20b group=g max-attempts=2|hi");
  pass(99s);
  EXPECT_EQ(jobs(), 0);
  pass(1s);
  EXPECT_EQ(job(1, {"tube", "pri", "ttr", "lane", "group", "max-attempts"}),
            R"(t 7 9 "a b" "g" 2)");
  pass(1h);
  EXPECT_EQ(schedule({"runs", "last-job", "last-at-ms", "next-at-ms"}),
            "13 13 1700003700000 1700004000000");
}

TEST_F(Scheduling, AnIdleOneWakesTheServerOnlyAtItsTime) {
  admin("add-schedule s 0 cron=30%202%20*%20*%20MON-fri tz=europe/paris|");
  EXPECT_EQ(engine.next_deadline() - queue.now(), 3h + 16min + 40s);
  EXPECT_EQ(
      admin.listed("show-schedule s", "local"),
      R"("2023-11-15T02:30:00+01:00" "2023-11-16T02:30:00+01:00" "2023-11-17T02:30:00+01:00")");
}

TEST_F(Scheduling, AddingTheSameAgainStoresNothing) {
  EXPECT_EQ(admin.figures("add-schedule s 1 cron=@daily|a", {"change"}), "added");
  admin("run-schedule s|pause-schedule s");
  const Sequence stored = durability.progress().appended;
  EXPECT_EQ(admin.figures("add-schedule s 1 pri=1024 tz=utc cron=@DAILY|a", {"change"}),
            "unchanged");
  EXPECT_EQ(durability.progress().appended, stored);
  EXPECT_EQ(admin.figures("add-schedule s 1 cron=@daily|b", {"change", "runs", "paused"}),
            "changed 1 true");
  EXPECT_EQ(admin("peek-schedule s|remove-schedule s|show-schedule s"), "OK 1|b|DELETED|NOT_FOUND");
}

TEST_F(Scheduling, ABadOneIsRefusedByItsField) {
  EXPECT_EQ(
      admin("add-schedule s 0 cron=60%20*%20*%20*%20*||add-schedule s 0 cron=0%200%2030%202%20*||"
            "add-schedule s 0 cron=@daily tz=Mars/Olympus||add-schedule s 0 cron=|"),
      "REFUSED minute|REFUSED day-of-month|REFUSED tz|REFUSED cron");
  EXPECT_EQ(admin("add-schedule s 0||add-schedule s 0 every=1 cron=@daily||"
                  "add-schedule s 0 every=1 tz=UTC||add-schedule s 0 every=99ms|"),
            repeated("BAD_FORMAT", 4));
}

TEST_F(Scheduling, AStepBackRepeatsNoTime) {
  admin("add-schedule s 0 every=1m|");
  pass(5min);
  step_wall_clock(-3min);
  admin("pause-schedule s|resume-schedule s");
  pass(3min);
  EXPECT_EQ(jobs(), 5);
  pass(1min);
  EXPECT_EQ(jobs(), 6);
}

TEST_F(Scheduling, TimesThatAreALittleLateGiveAJobEachAndMissedOnesGiveOneOrNone) {
  admin("add-schedule s 0 every=10 tube=once||add-schedule t 0 every=10 tube=skip missed=skip|");
  pass(1min);
  step_wall_clock(30s);
  EXPECT_EQ(admin.listed("list-schedules", "runs"), "9 9");
  step_wall_clock(1h);
  EXPECT_EQ(admin.listed("list-schedules", "runs"), "10 9");
  EXPECT_EQ(admin.listed("list-schedules", "last-result"), R"("put" "missed")");
  pass(10s);
  EXPECT_EQ(admin.listed("list-schedules", "runs"), "11 10");
}

TEST_F(Scheduling, WithoutOverlapATimeIsSkippedUntilTheLastJobHasGone) {
  admin("add-schedule s 0 every=10 overlap=false|");
  pass(20s);
  worker("reserve|bury 1 0");
  pass(10s);
  EXPECT_EQ(schedule({"runs", "skipped", "last-result"}), R"(1 2 "overlap")");
  admin("delete 1");
  pass(10s);
  EXPECT_EQ(schedule({"runs", "last-job"}), "2 2");
}

TEST_F(Scheduling, APauseGivesNoJobsThenOrLater) {
  admin("add-schedule s 0 every=10||pause-schedule s");
  EXPECT_EQ(engine.next_deadline(), storage::never);
  pass(45s);
  EXPECT_EQ(admin("run-schedule s|resume-schedule s"), "INSERTED 1|RESUMED");
  EXPECT_EQ(jobs(), 1);
  pass(5s);
  EXPECT_EQ(jobs(), 2);
}

TEST_F(Scheduling, ARefusedPutIsCountedAndShownAndNotTriedAgain) {
  admin("configure-tube default max-jobs=0|add-schedule s 0 every=10|");
  pass(15s);
  EXPECT_EQ(schedule({"refused", "refusal", "last-job"}), R"(1 "max-jobs" 0)");
  admin("configure-tube default max-jobs=default|drain on");
  pass(10s);
  EXPECT_EQ(schedule({"refused", "refusal"}), R"(2 "draining")");
  EXPECT_EQ(admin.figures("stats", {"total-schedule-refusals", "total-jobs"}), "2 0");
}

TEST_F(Scheduling, ATimeWaitsForRoom) {
  admin("add-schedule s 0 every=10|");
  durability.admit_as(storage::Admission::later);
  pass(25s);
  EXPECT_EQ(jobs(), 0);
  durability.admit_as(storage::Admission::granted);
  pass(1s);
  EXPECT_EQ(schedule({"runs", "refused"}), "2 0");
}

TEST_F(Scheduling, AKeyMakesATimeADuplicateOrAReplacement) {
  admin("add-schedule s 1 every=10 key=k|a");
  pass(20s);
  EXPECT_EQ(schedule({"runs", "skipped", "last-result"}), R"(1 1 "duplicate")");
  admin("add-schedule s 1 every=10 key=k on-duplicate=replace|b");
  pass(10s);
  EXPECT_EQ(schedule({"runs", "last-job"}), "2 1");
  EXPECT_EQ(admin("peek 1"), "FOUND 1 1|b");
}

TEST_F(Scheduling, ManyThatAreDueTogetherTakeSeveralTurns) {
  for (int i = 0; i < 300; ++i) {
    admin("add-schedule s" + std::to_string(i) + " 0 every=10|");
  }
  engine.set_time(queue.now() + 10s, engine.clock());
  engine.run_turn();
  EXPECT_LT(jobs(), 300);
  run_turns(engine);
  EXPECT_EQ(jobs(), 300);
}

}  // namespace
}  // namespace haricot::server
