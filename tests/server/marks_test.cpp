// `mark`, and the kicks and flushes that name one.
#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class MarkedSweeps : public Transcript {
 protected:
  /// The option that names the present moment, with a space before it.
  static std::string mark_from(Peer& peer) { return replaced(peer("mark"), "MARKED ", " mark="); }

  std::string states(int last_id) {
    std::string list;
    for (int id = 1; id <= last_id; ++id) {
      list += (id > 1 ? " " : "") + job(id, {"state"});
    }
    return list;
  }
};

TEST_F(MarkedSweeps, SpareEveryJobThatBecameReadyAfterTheMark) {
  admin("put 0 0 60 1|a|put 0 5 60 1|b|put-with 1 state=buried|c|put 0 99 60 1|d");
  worker("put 0 0 60 1|e|reserve-job 5|put 0 0 3 1|f|reserve-job 6|put 0 0 60 1|g");
  const std::string mark = mark_from(admin);
  worker("kick-job 3|kick-job 4|release 5 0 0|reserve-job 7|return 7|put 0 0 60 1|h");
  pass(10s);
  EXPECT_EQ(tube({"current-jobs-ready"}), "8");
  EXPECT_EQ(admin("flush-tube default ready" + mark), "FLUSHED 1");
  EXPECT_EQ(states(8), "? ready ready ready ready ready ready ready");
}

TEST_F(MarkedSweeps, TakeAJobWhoseDelayEndedAtTheMark) {
  admin("put 0 5 60 1|a|put 0 6 60 1|b");
  pass(5s);
  const std::string mark = mark_from(admin);
  pass(5s);
  EXPECT_EQ(admin("flush-tube default delayed" + mark), "FLUSHED 0");
  EXPECT_EQ(admin("flush-tube default ready" + mark), "FLUSHED 1");
  EXPECT_EQ(states(2), "? ready");
}

TEST_F(MarkedSweeps, SpareAnOverdueJobThatWasStillDelayedAtTheMark) {
  admin("put 0 5 60 1|a");
  queue.advance(queue.now() + 10s, 0);
  admin.send("put 0 0 60 1|b|mark");
  const std::string replies = admin.received();
  ASSERT_EQ(queue.census().in(storage::JobState::delayed), 1U);
  const std::string mark = replaced(replies, "INSERTED 2|MARKED ", " mark=");
  pass(1s);
  EXPECT_EQ(admin("flush-tube default ready" + mark), "FLUSHED 1");
  EXPECT_EQ(states(2), "ready ?");
}

TEST_F(MarkedSweeps, SpareAJobThatLeftItsStateAndCameBack) {
  admin(repeated("put-with 1 state=buried|a", 2) + "|" + repeated("put 0 99 60 1|b", 2));
  const std::string mark = mark_from(admin);
  worker("kick-job 1|reserve|bury 1 0|reserve-job 3|release 3 0 99");
  EXPECT_EQ(admin("kick-tube default buried" + mark + "|kick-tube default delayed" + mark),
            "KICKED 1|KICKED 1");
  EXPECT_EQ(states(4), "buried ready delayed ready");
  EXPECT_EQ(admin("flush-tube default all" + mark), "FLUSHED 0");
}

TEST_F(MarkedSweeps, OfAllStatesTakeAJobWhoseDelayHasEndedSince) {
  admin("put 0 5 60 1|a|put 0 0 60 1|b|put-with 1 state=buried|c|put 0 0 60 1|d|reserve-job 4");
  const std::string mark = mark_from(admin);
  admin("bury 4 0|put 0 0 60 1|e");
  pass(10s);
  EXPECT_EQ(admin("flush-tube default all" + mark), "FLUSHED 3");
  EXPECT_EQ(states(5), "? ? ? buried ready");
}

TEST_F(MarkedSweeps, CountAgesUpToTheMark) {
  admin("put 0 0 60 1|a");
  pass(10s);
  admin("put 0 0 60 1|b");
  const std::string mark = mark_from(admin);
  pass(10s);
  EXPECT_EQ(admin("flush-tube default ready older-than=5" + mark), "FLUSHED 1");
  EXPECT_EQ(states(2), "? ready");
}

TEST_F(MarkedSweeps, RefuseTheMarkOfAnotherServerWithTheSameHistory) {
  storage::Queue other_queue{queue.now()};
  ScriptedDurability other_durability{10U << 20};
  Engine other{other_queue, other_durability, {}};
  Peer stranger(other);
  stranger("put-with 1 state=buried|a");
  admin("put-with 1 state=buried|a");
  const std::string mark = mark_from(stranger);
  for (const char* line :
       {"flush-tube default all", "kick-tube default buried", "flush-tube t all"}) {
    EXPECT_EQ(admin(line + mark), "UNKNOWN_MARK");
  }
  EXPECT_EQ(states(1), "buried");
}

TEST_F(MarkedSweeps, RefuseAMarkThatIsCutMistypedOrEmpty) {
  admin("put 0 0 60 1|a");
  const std::string line = "flush-tube default all" + mark_from(admin);
  for (std::size_t at = line.find('=') + 2; at < line.size(); ++at) {
    std::string mistyped = line;
    mistyped[at] = line[at] == '1' ? '2' : '1';
    EXPECT_EQ(admin(line.substr(0, at) + "|" + mistyped), "UNKNOWN_MARK|UNKNOWN_MARK") << at;
  }
  EXPECT_EQ(admin("flush-tube default all mark=|mark now"), "BAD_FORMAT|BAD_FORMAT");
  EXPECT_EQ(admin(line), "FLUSHED 1");
}

TEST_F(MarkedSweeps, HaveAKeyInStatsOnlyOnceAMarkWasTaken) {
  EXPECT_EQ(admin.figures("stats", {"cmd-mark"}), "?");
  admin("mark");
  EXPECT_TRUE(admin("stats").ends_with("\ncmd-mark: 1\n"));
}

using StateNames = Transcript;

TEST_F(StateNames, FailedMeansBuried) {
  admin(repeated("put-with 1 state=Failed|a", 3));
  EXPECT_EQ(tube({"current-jobs-buried"}), "3");
  EXPECT_EQ(admin("list-jobs default failed"), admin("list-jobs default buried"));
  EXPECT_EQ(admin("kick-tube default FAILED limit=1|flush-tube default failed|drain failed"),
            "KICKED 1|FLUSHED 2|BAD_FORMAT");
}

}  // namespace
}  // namespace haricot::server
