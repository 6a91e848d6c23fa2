// The HTTP routes without a socket: from a request as a value to the answer.
#include "server/http/api.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <gmock/gmock.h>

#include "server/http/metrics.hpp"
#include "tests/http/visit.hpp"

namespace haricot::server::http {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Api : public Transcript {
 protected:
  std::string ask(std::string_view line, std::string body = "") {
    return Visit(engine, guard, line, std::move(body)).outcome();
  }

  boost::json::value document(std::string_view line) {
    return boost::json::parse(ask(line).substr(4));
  }

  /// The mark of a tube or a job.
  std::string mark_in(std::string_view line) {
    return std::string(document(line).at("mark").as_string());
  }

  /// A mark differs from run to run.
  boost::json::value without_mark(std::string_view line) {
    boost::json::value fields = document(line);
    EXPECT_EQ(fields.as_object().erase("mark"), 1U);
    return fields;
  }

  /// One field of each entry of a list, over all its pages.
  std::vector<std::string> listed(const std::string& line, const char* list, const char* field) {
    std::vector<std::string> found;
    for (std::string after = "&after=";;) {
      const boost::json::value page = document(line + after);
      for (const boost::json::value& entry : page.at(list).as_array()) {
        const boost::json::value& value = entry.at(field);
        found.emplace_back(value.is_string() ? std::string(value.get_string()) : serialize(value));
      }
      if (page.at("next").is_null()) {
        return found;
      }
      after = "&after=" + std::string(page.at("next").as_string());
    }
  }

  Guard guard{Options()};
};

TEST_F(Api, ShowsEveryFigureOfATube) {
  admin("configure-tube t backoff=linear:2 max-jobs=9|put-with 3 tube=t|abc|pause-tube t 10");
  pass(1500ms);
  EXPECT_EQ(without_mark("GET tubes/t"), boost::json::parse(R"({
    "name": "t", "jobs": {"ready": 1, "delayed": 0, "reserved": 0, "buried": 0}, "bytes": 3,
    "watchers": 0, "next_job_wait_ms": 1500, "pause_left_ms": 8499,
    "workers": 0, "held_back": "paused", "attention": ["held_back"],
    "history_jobs": 0, "history_failures": 0, "lanes": null,
    "settings": {"max_attempts": null, "backoff": "linear:2", "jitter": null, "max_jobs": 9,
                 "max_reserved": null},
    "totals": {"puts": 1, "deletes": 0, "failures": 0, "exhausted": 0, "expired": 0,
               "duplicates": 0}})"));
}

TEST_F(Api, ShowsEveryFigureOfAJob) {
  worker("put-with 3 key=k ttr=1.5 max-attempts=4|abc|reserve|fail 1 2|no|reserve");
  EXPECT_EQ(without_mark("GET jobs/1"), boost::json::parse(R"({
    "id": 1, "tube": "default", "state": "reserved", "pri": 1024, "key": "k", "bytes": 3,
    "body_preview": "abc", "body_lost": false, "created_at": "2023-11-14T22:13:20.000Z",
    "due_at": "2023-11-14T22:13:21.500Z", "ttr_ms": 1500, "worker": "127.0.0.1:4000",
    "attempts": 2, "max_attempts": 4, "rule": {"max_attempts": 4, "backoff": null, "jitter": null},
    "failure": {"cause": "failed", "at": "2023-11-14T22:13:20.000Z", "error_bytes": 2,
                "error_preview": "no", "error_headline": "no", "error_is_old": false},
    "label": "abc", "error_bytes": 2, "lane": null, "place": null,
    "group": null, "wait_for": null, "waiting": false, "expires_at": null,
    "last_attempts": [
      {"number": 1, "worker": "127.0.0.1:4000", "started_at": "2023-11-14T22:13:20.000Z",
       "length_ms": 0, "ending": "failed", "error": "no"},
      {"number": 2, "worker": "127.0.0.1:4000", "started_at": "2023-11-14T22:13:20.000Z",
       "length_ms": 0, "ending": "running", "error": null}],
    "reserves": 2, "timeouts": 0, "releases": 0, "buries": 0, "kicks": 0})"));
}

TEST_F(Api, TheMetricsShowTheSameFiguresAndLeaveOutWhatIsNotInUse) {
  admin("put-with 3 tube=t|abc");
  pass(1500ms);
  const std::string metrics = ask("GET /metrics");
  for (const char* line : {R"(haricot_tube_next_job_wait_seconds{tube="t"} 1.5)",
                           R"(haricot_tube_next_job_wait_seconds{tube="default"} 0)",
                           R"(haricot_tube_jobs{tube="t",state="ready"} 1)",
                           R"(haricot_commands_total{command="put-with"} 1)",
                           "process_start_time_seconds 1700000000", "haricot_body_bytes 3"}) {
    EXPECT_THAT(metrics, HasSubstr("\n" + std::string(line) + "\n"));
  }
  EXPECT_THAT(metrics, Not(HasSubstr("binlog")));
}

TEST_F(Api, AScrapeTakesTurnsAlsoOverTubesThatLackAMetric) {
  for (int tube = 0; tube < 2500; ++tube) {
    admin("put-with 1 tube=t" + std::to_string(tube) + "|a");
  }
  admin("configure-tube t999 ttl=60");

  const Body body = scrape(engine, true, tubes_of(nullptr));
  std::string text;
  int turns_without_text = 0;
  for (std::size_t before = 1; text.size() != before; text += body.next()) {
    before = text.size();
    while (!body.prepare()) {
      ++turns_without_text;
    }
  }
  EXPECT_GE(turns_without_text, 2);
  EXPECT_THAT(text, HasSubstr("\nharicot_tube_expired_total{tube=\"t999\"} 0\n"));
  const auto of_tubes = [](const std::string& all) {
    return all.substr(all.find("haricot_tube_"));
  };
  EXPECT_EQ(of_tubes(text), of_tubes(ask("GET /metrics")));
}

TEST_F(Api, BadInputIsNamedAndChangesNothing) {
  admin("put 0 0 60 1|a");
  const std::initializer_list<std::array<std::string, 3>> cases = {
      {"POST tubes/default/flush?state=all&older=9", "", "'older'"},
      {"POST tubes/default/flush?state=reserved", "", "'reserved'"},
      {"POST tubes/default/jobs?key=a tube=b", "x", "no spaces"},
      {"POST tubes/default/jobs?pri=1\r\nquit", "x", "bad pri"},
      {"POST tubes/default/jobs?pri=1&pri=2", "x", "more than once"},
      {"POST tubes/a\nb\xff/jobs", "x", "bad tube"},
      {"POST tubes/default/pause?seconds=-1", "", "bad seconds"},
      {"POST tubes/default/pause?seconds=0", "", "bad seconds"},
      {"POST tubes/default/flush?state=all&mark=", "", "bad mark"},
      {"DELETE jobs/1?mark=", "", "bad mark"},
      {"DELETE jobs/1?state=all", "", "bad state"},
      {"POST jobs/1/retry?state=ready", "", "bad state"},
      {"PATCH tubes/default/settings", R"({"max_attempts": 2, "jitter": 101})", "bad jitter"},
      {"PATCH tubes/default/settings", R"({"state": 1})", "unknown setting"},
      {"PATCH tubes/default/settings", std::string(2000, '['), "JSON object"},
      {"GET tubes?limit=1001", "", "bad limit"},
      {"GET tubes?sort=size", "", "bad sort"},
      {"GET tubes?after=x", "", "bad after"}};
  for (const auto& each : cases) {
    EXPECT_THAT(ask(each[0], each[1]),
                AllOf(StartsWith(R"(400 {"error":{"code":"bad_request")"), HasSubstr(each[2])));
  }
  EXPECT_EQ(tube({"current-jobs-ready", "max-attempts"}), R"(1 "default")");
}

TEST_F(Api, TubesAreSortedFilteredAndPaged) {
  std::map<std::string, int> ready;
  for (int number = 0; number < 600; ++number) {
    const std::string name = "t" + std::to_string(number);
    admin(repeated("put-with 1 tube=" + name + "|x",
                   static_cast<std::size_t>(ready[name] = number % 3 + 1)));
  }
  std::vector<std::string> all = {"default"};
  std::vector<std::string> some;
  for (const auto& entry : ready) {
    all.push_back(entry.first);
    if (entry.first.starts_with("t5")) {
      some.push_back(entry.first);
    }
  }
  EXPECT_EQ(listed("GET tubes?limit=250", "tubes", "name"), all);
  EXPECT_EQ(listed("GET tubes?contains=T5&limit=60&sort=-name", "tubes", "name"),
            std::vector(some.rbegin(), some.rend()));
  std::ranges::stable_sort(some, {}, [&](const std::string& name) { return -ready[name]; });
  EXPECT_EQ(listed("GET tubes?contains=t5&limit=60&sort=-ready", "tubes", "name"), some);
}

TEST_F(Api, ASweepGoesOnOverTurnsAndWaitsForRoom) {
  admin(repeated("put 0 9 60 1|a", 1200));
  const Visit kick(engine, guard, "POST tubes/default/kick?state=delayed", "");
  durability.allow_up_to(storage::Step::removal);
  EXPECT_EQ(kick.outcome(), "waiting");
  EXPECT_EQ(tube({"current-jobs-ready"}), "512");
  durability.allow_up_to(storage::Step::other);
  engine.run_turn();
  EXPECT_EQ(kick.outcome(), "200 {\"count\":1200}\n");
  EXPECT_EQ(listed("GET tubes/default/jobs?state=ready&limit=700", "jobs", "id").size(), 1200U);
}

TEST_F(Api, ARefusalGivesItsCause) {
  admin("configure-tube full max-jobs=0");
  EXPECT_THAT(ask("POST tubes/full/jobs"), AllOf(StartsWith("409 "), HasSubstr("max_jobs")));
  durability.admit_as(storage::Admission::refused);
  EXPECT_THAT(ask("POST tubes/t/jobs"), StartsWith(R"(503 {"error":{"code":"disk_full")"));
  admin("drain on");
  EXPECT_THAT(ask("POST tubes/t/jobs"), StartsWith(R"(503 {"error":{"code":"draining")"));
}

TEST_F(Api, AResultThatARouteDoesNotKnowIsAnErrorAndNoSuccess) {
  const Request request;
  Mutation pause =
      std::get<Mutation>(api::resume_tube({engine, guard, request, nullptr, "default"}));
  pause.command.verb = protocol::Verb::list_tubes;
  Visit visit(engine, guard, "GET /healthz", "");
  visit.start(std::move(pause), Dependence::none);
  EXPECT_THAT(visit.outcome(), StartsWith(R"(500 {"error":{"code":"internal_error")"));
}

TEST_F(Api, AnAnswerWaitsAtTheGateAndIsDroppedIfItsBatchFails) {
  durability.hold();
  const Visit first(engine, guard, "POST tubes/t/jobs", "a");
  EXPECT_EQ(first.outcome(), "waiting");
  const Visit second(engine, guard, "POST tubes/t/jobs", "b");
  EXPECT_EQ(ask("GET /healthz"), "200 ok\n");
  durability.commit(1);
  EXPECT_EQ(first.outcome(), "201 {\"id\":1,\"created\":true}\n");
  EXPECT_EQ(second.outcome(), "waiting");
  durability.fail();
  EXPECT_EQ(second.outcome(), "closed");
}

TEST_F(Api, TubesWaitAtTheGateAndMonitoringDoesNot) {
  durability.hold();
  admin("put-with 1 tube=t|a");
  const Visit one(engine, guard, "GET tubes/t", "");
  const Visit list(engine, guard, "GET tubes", "");
  EXPECT_EQ(one.outcome() + " " + list.outcome(), "waiting waiting");
  for (const char* line : {"GET /healthz", "GET /readyz", "GET /metrics", "GET server"}) {
    EXPECT_THAT(ask(line), StartsWith("200 ")) << line;
  }
  durability.commit(1);
  EXPECT_THAT(one.outcome(), StartsWith("200 "));
  EXPECT_THAT(list.outcome(), StartsWith("200 "));
}

TEST_F(Api, APauseIsRoundedUpToWholeSeconds) {
  EXPECT_EQ(ask("POST tubes/default/pause?seconds=1.25"), "204 ");
  EXPECT_EQ(tube({"pause"}), "2");
  EXPECT_EQ(ask("POST tubes/default/pause?seconds=1m"), "204 ");
  EXPECT_EQ(tube({"pause"}), "60");
}

TEST_F(Api, FailedMeansBuried) {
  admin("put 0 0 60 1|a|use t|" + repeated("put-with 1 state=buried|b", 5));
  EXPECT_EQ(listed("GET tubes/t/jobs?state=failed", "jobs", "id").size(), 5U);
  EXPECT_EQ(listed("GET tubes?sort=-failed", "tubes", "name").front(), "t");
  EXPECT_EQ(ask("DELETE jobs/2?state=failed") + ask("POST jobs/3/retry?state=failed"), "204 204 ");
  EXPECT_EQ(document("POST tubes/t/kick?state=failed&limit=1").at("count"), 1);
  EXPECT_EQ(document("POST tubes/t/flush?state=failed").at("count"), 2);
}

// Marks

TEST_F(Api, ASweepWithATubesMarkTakesOnlyTheJobsThatItCounted) {
  admin("put 0 0 60 1|a|put-with 1 state=buried|b|" + repeated("put 0 1 60 1|c", 500));
  const std::string mark = "&mark=" + mark_in("GET tubes/default");
  admin("put-with 1 state=buried|d");
  pass(2s);
  EXPECT_EQ(document("POST tubes/default/flush?state=ready" + mark).at("count"), 1);
  EXPECT_EQ(document("POST tubes/default/kick?state=buried" + mark).at("count"), 1);
  EXPECT_EQ(tube({"current-jobs-ready", "current-jobs-buried"}), "501 1");
}

TEST_F(Api, AJobIsChangedOnlyAsItWasSeen) {
  admin(repeated("put-with 1 state=buried|a", 4) + "|put 0 1 60 1|b");
  const std::string mark = "mark=" + mark_in("GET jobs/1");
  worker("kick-job 1|reserve-job 2|bury 2 0");
  pass(2s);
  for (const std::string& line :
       {"DELETE jobs/1?state=buried&" + mark, "DELETE jobs/1?" + mark,
        std::string("DELETE jobs/1?state=buried"), "DELETE jobs/2?state=buried&" + mark,
        "POST jobs/2/retry?state=buried&" + mark, "POST jobs/3/retry?state=delayed&" + mark,
        "DELETE jobs/5?state=delayed&" + mark, "DELETE jobs/5?state=ready&" + mark}) {
    EXPECT_THAT(ask(line), StartsWith(R"(409 {"error":{"code":"wrong_state")")) << line;
  }
  EXPECT_THAT(ask("DELETE jobs/3?mark=1-0"), StartsWith(R"(409 {"error":{"code":"unknown_mark")"));
  EXPECT_EQ(tube({"current-jobs-ready", "current-jobs-buried"}), "2 3");
  EXPECT_EQ(ask("DELETE jobs/3?state=buried&" + mark), "204 ");
  EXPECT_EQ(ask("POST jobs/4/retry?state=buried&" + mark), "204 ");
  EXPECT_THAT(ask("DELETE jobs/3?state=buried&" + mark), StartsWith("404 "));
}

TEST_F(Api, AJobIsLookedAtAgainAfterAWaitForRoom) {
  admin("put-with 1 state=buried|a");
  const std::string line = "POST jobs/1/retry?state=buried&mark=" + mark_in("GET jobs/1");
  durability.allow_up_to(storage::Step::removal);
  const Visit retry(engine, guard, line, "");
  EXPECT_EQ(retry.outcome(), "waiting");
  durability.allow_up_to(storage::Step::other);
  worker.send("reserve-job 1|bury 1 0");
  engine.run_turn();
  EXPECT_THAT(retry.outcome(), StartsWith("409 "));
  EXPECT_EQ(job(1, {"state"}), "buried");
}

// Tubes that have vanished

class VanishedTubes : public Api {
 protected:
  /// The tube vanishes again unless something else keeps it.
  void run_a_job_in(const std::string& name) {
    admin("put-with 1 tube=" + name + "|a");
    admin("delete " + std::to_string(number(queue.highest_id())));
  }

  boost::json::value puts_in(const std::string& name) {
    return document("GET tubes/" + name).at("totals").at("puts");
  }
};

TEST_F(VanishedTubes, KeepTheirCountersOnlyOutsideTheTextProtocol) {
  admin("put-with 1 tube=high max-attempts=1|a|reserve-job 1|fail 1 0||delete 1");
  run_a_job_in("high");
  worker(repeated("watch high|ignore high|watch low|ignore low", 3));
  EXPECT_EQ(admin("stats-tube high|list-tubes"), "NOT_FOUND|" + ok("- default\n"));
  EXPECT_EQ(listed("GET tubes?limit=1", "tubes", "name"),
            (std::vector<std::string>{"default", "high"}));
  EXPECT_EQ(document("GET tubes/high").at("totals"),
            boost::json::parse(R"({"puts": 2, "deletes": 2, "failures": 1, "exhausted": 1,
                                   "expired": 0, "duplicates": 0})"));
  EXPECT_THAT(ask("GET /metrics"), AllOf(HasSubstr("haricot_tube_puts_total{tube=\"high\"} 2\n"),
                                         Not(HasSubstr("\"low\""))));

  admin("put-with 1 tube=high|b");
  EXPECT_EQ(admin.figures("stats-tube high", {"total-jobs", "cmd-delete"}), "1 0");
  EXPECT_EQ(puts_in("high"), 3);
  EXPECT_THAT(ask("GET /metrics"), HasSubstr("haricot_tube_puts_total{tube=\"high\"} 3\n"));
}

TEST_F(VanishedTubes, AreEmptyTubesToTheApi) {
  run_a_job_in("t");
  EXPECT_THAT(ask("GET tubes/t/jobs?state=ready"), StartsWith(R"(200 {"jobs":[],"next":null,)"));
  EXPECT_EQ(ask("POST tubes/t/flush?state=all"), "200 {\"count\":0}\n");
  EXPECT_EQ(admin("pause-tube t 5"), "NOT_FOUND");
  EXPECT_EQ(ask("POST tubes/t/pause?seconds=5"), "204 ");
  EXPECT_EQ(admin.figures("stats-tube t", {"pause"}), "5");
  for (const char* line : {"GET tubes/u", "POST tubes/u/pause", "POST tubes/u/flush?state=all"}) {
    EXPECT_THAT(ask(line), StartsWith("404 ")) << line;
  }
}

TEST_F(VanishedTubes, AreForgottenOldestFirstButNeverWhileInUse) {
  for (const char* name : {"polled", "watched", "idle"}) {
    run_a_job_in(name);
  }
  worker("watch watched");
  for (std::size_t i = 0; i < storage::max_recent_tubes - 1; ++i) {
    run_a_job_in("t" + std::to_string(i));
    worker("watch polled|ignore polled");
  }
  EXPECT_THAT(ask("GET tubes/idle"), StartsWith("404 "));
  EXPECT_EQ(puts_in("polled"), 1);
  EXPECT_EQ(puts_in("watched"), 1);
  worker("ignore watched");
  EXPECT_EQ(puts_in("watched"), 1);
  EXPECT_THAT(ask("GET tubes/t0"), StartsWith("404 "));
  EXPECT_EQ(puts_in("t1"), 1);
}

TEST_F(VanishedTubes, AreListedOnceAmongTheOthersOverManySlices) {
  std::vector<std::string> names = {"default"};
  for (int i = 1000; i < 1900; ++i) {
    names.push_back("t" + std::to_string(i));
    // In turn: only kept, both kept and live, only live.
    if (i % 3 != 1) {
      run_a_job_in(names.back());
    }
    if (i % 3 != 2) {
      worker("watch " + names.back());
    }
  }
  EXPECT_EQ(listed("GET tubes?limit=700", "tubes", "name"), names);
  std::string samples;
  for (const std::string& name : names) {
    samples += "haricot_tube_paused{tube=\"" + name + "\"} 0\n";
  }
  EXPECT_NE(ask("GET /metrics").find(" gauge\n" + samples + "# HELP"), std::string::npos);
}

TEST_F(Api, IsNoClientInStats) {
  ask("POST tubes/default/jobs", "x");
  EXPECT_EQ(admin.figures("stats", {"total-connections", "current-producers", "total-jobs"}),
            "2 0 1");
  const boost::json::value server = document("GET server");
  EXPECT_EQ(server.at("connections"), 2);
  EXPECT_EQ(server.at("jobs").at("ready"), 1);
  EXPECT_EQ(server.at("totals").at("puts"), 1);
}

}  // namespace
}  // namespace haricot::server::http
