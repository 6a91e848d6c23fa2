// The routes that depend on time or on the history.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <gmock/gmock.h>

#include "tests/http/visit.hpp"

namespace haricot::server::http {
namespace {

class TriageApi : public Transcript {
 protected:
  TriageApi() {
    queue.history().set_limits({.keep = 1h});
    engine.trends().begin(queue.now());
  }

  std::string ask(std::string_view line) { return Visit(engine, guard, line, "").outcome(); }
  boost::json::value at(std::string_view line, std::string_view pointer) {
    return boost::json::parse(ask(line).substr(4)).at_pointer(pointer);
  }

  Guard guard{Options()};
};

TEST_F(TriageApi, ATrendHasCountsDuringEachStepAndLevelsAtItsEnd) {
  admin("put-with 0 tube=t||put-with 0 tube=t||put-with 0|");
  pass(11s);
  admin("flush-tube t all limit=1");
  pass(5s);
  EXPECT_EQ(serialize(at("GET server/trend", "/puts")), "[3,0,0]");
  EXPECT_EQ(serialize(at("GET tubes/t/trend", "/puts")), "[2,0,0]");
  EXPECT_EQ(serialize(at("GET tubes/t/trend", "/ready")), "[2,2,1]");
  EXPECT_EQ(at("GET tubes/t/trend", "/end_at"), "2023-11-14T22:13:35.000Z");
  pass(10min);
  EXPECT_EQ(serialize(at("GET tubes/t/trend?span=day", "/puts")), "[2,0]");
}

TEST_F(TriageApi, TrendsAreBoundedInTimeAndInTubes) {
  for (std::size_t tube = 0; tube < 2 * Trends::max_tubes; ++tube) {
    admin("put-with 0 tube=t" + std::to_string(tube) + "|");
  }
  pass(48h);
  EXPECT_EQ(at("GET server/trend", "/ready").as_array().size(), Trends::hour.samples);
  EXPECT_EQ(at("GET server/trend?span=day", "/ready").as_array().size(), Trends::day.samples);
  ask("GET tubes/t99/trend");
  pass(5s);
  EXPECT_EQ(at("GET tubes/t99/trend", "/ready/0"), 1);
  EXPECT_EQ(engine.trends().state().series.size(), 1 + Trends::max_tubes);
}

TEST_F(TriageApi, ATenantGetsATrendHoweverManyOtherTubesAreBusy) {
  for (std::size_t tube = 0; tube < 2 * Trends::max_tubes; ++tube) {
    admin("put-with 0 tube=t" + std::to_string(tube) + "|");
  }
  admin("put-with 0 tube=zoo|");
  pass(1min);
  const protocol::TubeSet own({"z*"});
  engine.trends().sum_over(queue, own);
  admin("put-with 0 tube=zoo|");
  pass(5s);
  EXPECT_THAT(engine.trends().sum_over(queue, own).hour.back(), testing::Contains(2));
}

TEST_F(TriageApi, ARerunThatIsMarkedOnceIsSafeToRepeat) {
  admin("put 0 0 60 1|a|delete 1");
  EXPECT_EQ(at("POST history/1/rerun?once=true", "/id"), 2);
  EXPECT_THAT(ask("POST history/1/rerun?once=true"), testing::HasSubstr("put again, as job 2"));
  EXPECT_EQ(at("POST history/1/rerun", "/id"), 3);
}

TEST_F(TriageApi, TubesSortByFailuresOfBothKinds) {
  worker("put-with 0 tube=a state=buried||watch b|put-with 0 tube=b||put-with 0 tube=b|");
  worker("reserve|report 2 0||delete 2|reserve|report 3 0||delete 3");
  EXPECT_EQ(at("GET tubes?sort=-failed", "/tubes/0/name"), "a");
  EXPECT_EQ(at("GET tubes?sort=-failures", "/tubes/0/name"), "b");
  EXPECT_EQ(at("GET tubes?sort=-workers", "/tubes/0/name"), "b");
}

}  // namespace
}  // namespace haricot::server::http
