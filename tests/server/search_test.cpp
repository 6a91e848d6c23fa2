// `find-jobs` and `count-jobs`, and their filters.
#include <fmt/format.h>

#include "tests/server/transcript.hpp"

namespace haricot::server {
namespace {

class Finding : public Transcript {
 protected:
  void bury(std::string_view tube, std::string_view body, std::string_view error) {
    admin(fmt::format("put-with {} tube={} max-attempts=1|{}", body.size(), tube, body));
    worker(fmt::format("reserve-job {0}|fail {0} {1}|{2}", number(queue.highest_id()), error.size(),
                       error));
    pass(10s);
  }

  void bury_four() {
    bury("mail", R"({"displayName":"App\\Mail","user":{"id":42,"name":"Zo\u00eb"}})",
         "order 1 late");
    bury("mail", R"({"displayName":"App\\Mail","user":{"id":420}})", "order 22 late\ntrace");
    bury("sms", R"({"displayName":"App\\Sms","user":{"id":"42"}})", "no number");
    bury("sms", "plain text", "order 333 late");
  }

  /// Over all pages.
  std::string paged(const std::string& request) {
    std::string ids;
    for (std::string after; after != R"("")";) {
      const std::string page = request + " after=" + replaced(after, "\"", "");
      ids += admin.listed(page) + ",";
      after = admin.figures(page, {"next"});
    }
    return ids;
  }

  /// More than one turn can search.
  void put_many() { admin(repeated("put 0 0 60 60000|" + std::string(60'000, 'x'), 200)); }
};

TEST_F(Finding, AllFiltersMustMatch) {
  bury_four();
  for (const auto& [filter, ids] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "1 2 3 4"},
           {"contains=Zoë", "1"},
           {R"(contains=App\Mail)", "1 2"},
           {"contains=plain%20text", "4"},
           {"error=trace", "2"},
           {"where=/user/id=42", "1 3"},
           {"where=/user/id=42 where=/user/name=Zoë", "1"},
           {"where=/user/id=42 error=number", "3"},
           {R"(label=App\Sms)", "3"},
           {"label=App", ""},
           {"reason=order%20#%20late", "1 2 4"},
           {"cause=timeout", ""},
           {"older-than=25", "1 2"},
           {"contains=", "BAD_FORMAT"},
           {"where=id=1", "BAD_FORMAT"},
       }) {
    EXPECT_EQ(admin.listed("find-jobs * failed " + filter), ids) << filter;
  }
  EXPECT_EQ(admin.listed("find-jobs sms failed where=/user/id=42"), "3");
  EXPECT_EQ(admin.listed("find-jobs unknown failed"), "");
}

TEST_F(Finding, GroupsComeLargestFirstWithTheirTimes) {
  bury_four();
  const std::string by_error = "count-jobs * failed group-by=error";
  EXPECT_EQ(admin.listed(by_error, "key"), R"("order # late" "no number")");
  EXPECT_EQ(admin.listed(by_error, "count"), "3 1");
  EXPECT_EQ(admin.listed(by_error, "first-at"), "1700000000 1700000020");
  EXPECT_EQ(admin.listed(by_error, "last-at"), "1700000030 1700000020");
  EXPECT_EQ(admin.listed(by_error, "error"), R"("order 333 late" "no number")");
  EXPECT_EQ(admin.figures(by_error + " limit=1", {"count", "ungrouped"}), "4 1");
  EXPECT_EQ(admin.listed("count-jobs * failed group-by=/user/id", "key"), R"("42" "" "420")");
  EXPECT_EQ(admin.listed("count-jobs sms failed group-by=label", "key"),
            R"("App\\Sms" "plain text")");
}

TEST_F(Finding, AnEarlierAttemptsErrorIsNotTheReasonForATimeout) {
  worker("put-with 1 ttr=1 max-attempts=2|a|reserve|fail 1 3|old|reserve");
  pass(2s);
  EXPECT_EQ(admin.listed("count-jobs * failed group-by=error", "key"), R"y("(timeout)")y");
}

TEST_F(Finding, PagesGoOnAcrossTubesStatesAndTheHistory) {
  queue.history().set_limits({.keep = 1h});
  bury_four();
  worker("put 0 0 60 1|a|reserve|report 5 1|x|delete 5|put 0 9 60 1|b|put 0 0 60 1|c|reserve");
  EXPECT_EQ(paged("find-jobs * failures limit=3"), "1 2 3,4 5,");
  EXPECT_EQ(paged("find-jobs * live limit=4"), "1 2 3 4,6 7,");
  EXPECT_EQ(paged("find-jobs default live limit=1"), "6,7,");
  EXPECT_EQ(admin("find-jobs * live after=nonsense"), "BAD_FORMAT");
}

TEST_F(Finding, OthersAreServedBetweenItsSlices) {
  put_many();
  admin.send("put 0 0 60 6|needle|find-jobs * all contains=needle|delete 201");
  engine.run_turn();
  worker.send("delete 200");
  engine.run_turn();
  EXPECT_EQ(worker.received(), "DELETED");
  EXPECT_EQ(admin.received(), "INSERTED 201");
  const std::string rest = admin.replies();
  EXPECT_TRUE(rest.find("- id: 201") != std::string::npos && rest.ends_with("|DELETED"));
}

TEST_F(Finding, ItStopsWhenTheAskerLeaves) {
  put_many();
  worker.send("count-jobs * all contains=needle");
  worker.close();
  engine.run_turn();
  EXPECT_GT(engine.next_deadline(), queue.now());

  admin.send("count-jobs * all contains=needle");
  admin.session().end_input();
  engine.set_time(queue.now() + 1s, engine.clock());
  EXPECT_EQ(admin.replies(), "TIMED_OUT");
}

TEST_F(Finding, ALargeBodyIsSearchedInPiecesThatOverlap) {
  constexpr std::size_t size = 3 << 20;
  engine.context().set_limits({.max_job_size = size});
  for (std::size_t at = 1 << 18; at < size; at += 1 << 18) {
    admin(fmt::format("put 0 0 60 {}|{}", size,
                      std::string(size, '.').replace(at - 4, 8, "Zo\\u00eb")));
    EXPECT_EQ(admin("flush-tube default all contains=Zoë"), "FLUSHED 1") << at;
  }
}

TEST_F(Finding, ABodyThatIsTooLargeToParseIsCounted) {
  engine.context().set_limits({.max_job_size = 2 << 20});
  const std::string body = R"({"a":1,"text":")" + std::string(1 << 20, 'x') + R"(","z":1})";
  admin(fmt::format("put 0 0 60 {}|{}", body.size(), body));
  EXPECT_EQ(admin.figures("count-jobs * all where=/a=1", {"count", "too-large"}), "1 0");
  EXPECT_EQ(admin.figures("count-jobs * all where=/z=1", {"count", "too-large"}), "0 1");
}

}  // namespace
}  // namespace haricot::server
