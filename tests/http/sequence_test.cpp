// The routes for schedules, groups and kept keys, and a put's expiry and duplicates.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <gmock/gmock.h>

#include "tests/http/visit.hpp"

namespace haricot::server::http {
namespace {

/// Its clock starts at 2023-11-14T22:13:20Z.
class SequenceApi : public Transcript {
 protected:
  std::string ask(std::string_view line, std::string body = "") {
    return Visit(engine, guard, line, std::move(body)).outcome();
  }
  boost::json::value at(std::string_view line, std::string_view pointer) {
    return boost::json::parse(ask(line).substr(4)).at_pointer(pointer);
  }

  Guard guard{Options()};
};

TEST_F(SequenceApi, ShowsEveryFigureOfASchedule) {
  ask("PUT schedules/s?every=1m&tube=t&overlap=false&delay=1500ms", "body");
  pass(41s);
  pass(1min);
  EXPECT_EQ(at("GET schedules/s", ""), boost::json::parse(R"({
    "name": "s", "tube": "t", "cron": null, "tz": null, "every_ms": 60000, "missed": "once",
    "overlap": false, "paused": false, "from": null, "options": {"delay": "1.5"}, "bytes": 4,
    "body_preview": "body", "last_at": "2023-11-14T22:15:00.000Z", "last_job": 1,
    "last_result": "overlap", "refusal": null, "runs": 1, "skipped": 1, "refused": 0,
    "next_at": "2023-11-14T22:16:00.000Z", "next_times": [
      {"at": "2023-11-14T22:16:00.000Z", "local": "2023-11-14T22:16:00+00:00"},
      {"at": "2023-11-14T22:17:00.000Z", "local": "2023-11-14T22:17:00+00:00"},
      {"at": "2023-11-14T22:18:00.000Z", "local": "2023-11-14T22:18:00+00:00"}]})"));
}

TEST_F(SequenceApi, ABadRequestSaysWhatIsWrongAndAddsNothing) {
  const auto cases = std::to_array<std::pair<const char*, const char*>>({
      {"PUT schedules/s", "either cron or every"},
      {"PUT schedules/s?cron=@daily&every=1h", "either cron or every"},
      {"PUT schedules/s?cron=0 24 * * *", "the hour field"},
      {"PUT schedules/s?cron=0 0 30 2 *", R"("parameter":"cron")"},
      {"PUT schedules/s?cron=", "five fields"},
      {"PUT schedules/s?cron=@daily&tz=Europe/Atlantis", "bad tz"},
      {"PUT schedules/s?every=1h&tz=UTC", "bad tz"},
      {"PUT schedules/s?every=99ms", "bad every"},
      {"PUT schedules/s?every=1h&tube=*", "bad tube"},
      {"PUT schedules/s?every=1h&group=a b", "bad group"},
      {"PUT schedules/s?every=1h&from=config", "unknown parameter"},
      {"PUT schedules/-s?every=1h", "bad schedule"},
      {"POST tubes/t/jobs?on_duplicate=merge", "bad on_duplicate"},
      {"POST tubes/t/jobs?wait_for=", "bad wait_for"},
      {"GET groups/\xff", "bad group"},
      {"GET groups/g?limit=0", "bad limit"},
      {"GET groups?after=x", "bad after"},
      {"GET tubes/t/keys?after=x", "bad after"},
      {"DELETE tubes/t/keys", "bad key"},
      {"DELETE tubes/*/keys?key=k", "bad tube"},
  });
  for (const auto& [line, complaint] : cases) {
    EXPECT_THAT(ask(line),
                testing::AllOf(testing::StartsWith("400"), testing::HasSubstr(complaint)))
        << line;
  }
  const std::string largest(protocol::max_schedule_body, 'x');
  EXPECT_THAT(ask("PUT schedules/s?every=1h", largest + 'x'), testing::StartsWith("413"));
  EXPECT_THAT(ask("PUT schedules/s?every=1h", largest), testing::StartsWith("201"));
}

TEST_F(SequenceApi, WhatIsMissingIsNotFound) {
  admin("put-with 0 tube=t key=live|");
  for (const char* line :
       {"GET schedules/s", "GET schedules/s/body", "DELETE schedules/s", "POST schedules/s/pause",
        "POST schedules/s/resume", "POST schedules/s/run", "GET groups/g",
        "DELETE tubes/t/keys?key=live"}) {
    EXPECT_THAT(ask(line), testing::StartsWith("404")) << line;
  }
}

TEST_F(SequenceApi, APutSaysThatItReplacedWhoeverAskedForThat) {
  admin("configure-tube t on-duplicate=replace|put-with 1 tube=t key=k|a");
  EXPECT_EQ(ask("POST tubes/t/jobs?key=k&ttl=10", "b"),
            "200 {\"id\":1,\"created\":false,\"replaced\":true}\n");
  EXPECT_EQ(ask("POST tubes/t/jobs?key=k&on_duplicate=ignore", "c"),
            "200 {\"id\":1,\"created\":false}\n");
  EXPECT_EQ(at("GET jobs/1", "/body_preview"), "b");
  EXPECT_EQ(at("GET jobs/1", "/expires_at"), "2023-11-14T22:13:30.000Z");
}

TEST_F(SequenceApi, AWaitingJobIsDueOnlyForItsDelayAndARetryStartsIt) {
  admin("put-with 0 group=g||put-with 0 wait-for=g delay=5|");
  EXPECT_EQ(at("GET jobs/2", "/due_at"), "2023-11-14T22:13:25.000Z");
  pass(6s);
  EXPECT_EQ(at("GET jobs/2", "/due_at"), nullptr);
  EXPECT_EQ(at("POST tubes/default/kick?state=delayed", "/count"), 0);
  EXPECT_EQ(ask("POST jobs/2/retry?state=delayed"), "204 ");
  EXPECT_EQ(at("GET jobs/2", "/waiting"), false);
}

TEST_F(SequenceApi, APageIsFullHoweverMuchLiesBetweenItsItems) {
  admin("keep-key t key=first ttl=60");
  for (int other = 0; other < 9000; ++other) {
    queue.keep_key("other", std::to_string(other), 60s);
  }
  admin("keep-key t key=second ttl=60|keep-key t key=third ttl=60");
  EXPECT_EQ(at("GET tubes/t/keys?limit=2", "/keys/1/key"), "second");
  EXPECT_EQ(at("GET tubes/t/keys?limit=2", "/next"), "9002");
  EXPECT_EQ(at("GET tubes/t/keys?after=9002", ""), boost::json::parse(R"({"next": null, "keys": [
    {"id": 9003, "tube": "t", "key": "third", "until": "2023-11-14T22:14:20.000Z"}]})"));
  EXPECT_EQ(at("GET tubes/*/keys?limit=120", "/keys").as_array().size(), 120U);
}

TEST_F(SequenceApi, AGroupLeavesOutAJobThatGoesWhileItIsWritten) {
  for (int job = 0; job < 130; ++job) {
    admin("put-with 0 group=g|");
  }
  const Visit visit(engine, guard, "GET groups/g?limit=120");
  admin("delete 119");
  const boost::json::value group = boost::json::parse(visit.outcome().substr(4));
  EXPECT_EQ(group.at("members"), 130);
  EXPECT_EQ(group.at("jobs").as_array().size(), 119U);
  EXPECT_EQ(group.at_pointer("/jobs/118/id"), 120);
}

}  // namespace
}  // namespace haricot::server::http
