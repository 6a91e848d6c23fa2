// Access rules in the engine. The tests over sockets have the ways of knowing a client, and HTTP.
#include <fmt/format.h>

#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

using protocol::Field;
using protocol::Need;
namespace right = protocol::right;

class UnderRules : public Transcript {
 protected:
  Peer& connect_with(protocol::RightSet may, std::vector<std::string> tubes = {"shop-*"}) {
    Peer& peer = connect();
    grant(peer, may, std::move(tubes));
    return peer;
  }

  static void grant(Peer& peer, protocol::RightSet may, std::vector<std::string> tubes) {
    const Permit permit = PermitImage{"shop", may, std::move(tubes), "a test"}.permit();
    peer.session().set_permit(&permit);
  }

  /// A well-formed request that names this tube and this job wherever it can.
  static std::string request_for(const protocol::CommandRow& row, std::string_view tube, int id) {
    std::string line(row.name);
    for (const Field field : row.fields) {
      std::string_view choices = row.choices;
      if (field == Field::tube || field == Field::tubes || field == Field::pattern) {
        line += fmt::format(" {}", row.need.on == Need::On::job ? "shop-a" : tube);
      } else if (field == Field::schedule) {
        line += fmt::format(" of-{}", tube);
      } else if (field == Field::choice) {
        line += fmt::format(" {}", protocol::take_word(choices));
      } else if (field != Field::none) {
        line += fmt::format(" {}", field == Field::id ? id : 1);
      }
    }
    line += (row.required & protocol::option::to) != 0 ? " to=shop-b" : "";
    line += (row.required & protocol::option::pri) != 0 ? " pri=1" : "";
    line += (row.required & protocol::option::key) != 0 ? " key=k" : "";
    line += (row.required & protocol::option::ttl) != 0 ? " ttl=1" : "";
    line += (row.options & protocol::option::every) != 0 ? " every=1d" : "";
    return line + (row.has_block ? "|x" : "");
  }

  static std::string refusal_of(const protocol::CommandRow& row) {
    return is_classic(row.verb) ? "BAD_FORMAT" : "FORBIDDEN";
  }

  std::uint64_t changes() const { return durability.progress().appended; }
};

TEST_F(UnderRules, EveryCommandIsRefusedWithoutItsRight) {
  admin("put-with 1 tube=shop-a|x|add-schedule of-shop-a 0 tube=shop-a every=1d|");
  const std::uint64_t before = changes();
  int refused = 0;
  for (const protocol::CommandRow& row : protocol::command_table()) {
    const auto others = static_cast<protocol::RightSet>(~row.need.rights & ~right::operate);
    if (row.need.rights != right::any) {
      Peer& peer = connect_with(others & right::any, {"*"});
      EXPECT_EQ(peer("use shop-a|" + request_for(row, "shop-a", 1)),
                "USING shop-a|" + refusal_of(row))
          << row.name;
      ++refused;
    }
  }
  EXPECT_EQ(changes(), before);
  EXPECT_GT(refused, 45);
}

TEST_F(UnderRules, NoCommandReachesAHiddenTubeOrTellsItFromAMissingOne) {
  admin("put-with 1 tube=secret|x|put 0 0 60 1|y|add-schedule of-secret 0 tube=secret every=1d|");
  const std::uint64_t before = changes();
  for (const protocol::CommandRow& row : protocol::command_table()) {
    if (row.need.on != Need::On::nothing && row.need.on != Need::On::own_tubes) {
      const std::string answer = connect_with(right::any)(request_for(row, "secret", 1));
      EXPECT_TRUE(answer == "NOT_FOUND" || answer == refusal_of(row)) << row.name << ": " << answer;
      EXPECT_EQ(connect_with(right::any)(request_for(row, "missing", 99)), answer) << row.name;
    }
  }
  EXPECT_EQ(changes(), before);
}

TEST_F(UnderRules, NoCursorNamesAHiddenGroupOrSchedule) {
  for (int i = 0; i < 9000; ++i) {
    admin(fmt::format("put-with 0 group=secret{0}||add-schedule secret{0} 0 every=1d|", i));
  }
  admin("put-with 0 tube=shop-a group=zz||add-schedule zz 0 tube=shop-a every=1d|");
  Peer& peer = connect_with(right::inspect);
  EXPECT_EQ(peer.listed("list-schedules", "name"), R"("zz")");
  EXPECT_EQ(peer("list-groups"), ok("next: \"8192\"\ngroups: []\n"));
  EXPECT_EQ(peer.listed("list-groups after=8192", "group"), R"("zz")");
}

TEST_F(UnderRules, AReportFreesNoKeyOfAHiddenTube) {
  admin("configure-tube default key-ttl=1h|put-with 0 key=k||delete 1");
  EXPECT_EQ(connect_with(right::work)("report 1 0 tube=shop-a|"), "NOT_FOUND");
  EXPECT_EQ(admin("put-with 0 key=k|"), "EXISTS 1");
}

TEST_F(UnderRules, PutsAfterARefusedUseGoNowhereEvenIfTheRulesGo) {
  Peer& producer = connect_with(right::put);
  EXPECT_EQ(producer("use shop-a|use other|put 0 0 60 1|x"), "USING shop-a|BAD_FORMAT|BAD_FORMAT");
  producer.session().set_permit(nullptr);
  EXPECT_EQ(producer("put 0 0 60 1|x|use other|put 0 0 60 1|x"),
            "BAD_FORMAT|USING other|INSERTED 1");
}

TEST_F(UnderRules, AWaitingWorkerFollowsItsNewRights) {
  Peer& peer = connect_with(right::work);
  EXPECT_EQ(peer("watch shop-a|reserve"), "WATCHING 2");
  admin("put 0 0 60 1|x");
  EXPECT_EQ(peer.replies(), "");
  grant(peer, right::work, {"other"});
  admin("put-with 1 tube=shop-a|y");
  EXPECT_EQ(peer.replies(), "");
  grant(peer, right::work, {"default"});
  EXPECT_EQ(peer.replies(), "RESERVED 1 1|x");
}

TEST_F(UnderRules, WorkersOfManyTubesGetTheOldestJobOfThoseThatTheyMayWorkOn) {
  Peer& all = connect_with(right::work, {"*"});
  Peer& some = connect_with(right::work, {"*"});
  for (int tube = 100; tube < 200; ++tube) {
    admin(fmt::format("put-with 1 tube=t{}|x", tube));
    all(fmt::format("watch t{}", tube));
    some(fmt::format("watch t{}", tube));
  }
  EXPECT_EQ(some("reserve"), "RESERVED 1 1|x");
  for (int id = 2; id <= 40; ++id) {
    EXPECT_EQ(all("reserve"), fmt::format("RESERVED {} 1|x", id));
  }
  EXPECT_EQ(some("reserve|ignore t141|reserve"), "RESERVED 41 1|x|WATCHING 100|RESERVED 43 1|x");
  grant(some, right::work, {"t19*"});
  EXPECT_EQ(admin.figures("stats-tube t150", {"current-watching"}), "1");
  EXPECT_EQ(some("reserve"), "RESERVED 91 1|x");
  EXPECT_EQ(all("reserve"), "RESERVED 42 1|x");
  some("ignore t150");
  EXPECT_EQ(admin.figures("stats-tube t150", {"current-watching"}), "1");
}

TEST_F(UnderRules, AllTubesMeansTheClientsOwn) {
  admin(
      "put-with 1 tube=shop|x|put-with 2 tube=shop-|xx|put-with 3 tube=shop-a|xxx|"
      "put-with 4 tube=shop.|xxxx|put-with 5 tube=zoo|xxxxx|put-with 6 tube=zoom|xxxxxx");
  Peer& peer = connect_with(right::any, {"zoo", "shop-a", "shop-*"});
  EXPECT_EQ(peer("list-tubes"), ok("- shop-\n- shop-a\n- zoo\n"));
  EXPECT_EQ(
      peer.figures("stats", {"current-jobs-ready", "current-tubes", "current-bytes", "total-jobs"}),
      "3 3 10 3");
  EXPECT_EQ(peer.listed("find-jobs * live"), "2 3 5");
  EXPECT_EQ(peer("flush-tube * all"), "FLUSHED 3");
  EXPECT_EQ(admin.listed("find-jobs * live"), "1 4 6");
}

}  // namespace
}  // namespace haricot::server
