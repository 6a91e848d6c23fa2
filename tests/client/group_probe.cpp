// The library's calls for groups and expiry. library_probe.cpp says how they are run.
#include "tests/client/probe_client.hpp"

namespace haricot {
namespace {

TEST(Haricot, HasAJobWaitForItsGroup) {
  Client client = connect();
  const JobId ready = client.put({.tube = "a", .group = "g"}).id;
  const JobId buried = client.put({.tube = "b", .buried = true, .group = "g"}).id;
  const JobId last = client.put({.body = "last", .wait_for = "g"}).id;
  EXPECT_EQ(text_of(client.stats_job(last), "waiting"), "true");

  const ShownGroup shown = client.show_group("g", 1).value_or(ShownGroup{});
  EXPECT_EQ(shown.group.number("members"), 2U);
  EXPECT_EQ(shown.group.number("waiting"), 1U);
  ASSERT_EQ(shown.jobs.size(), 1U);
  EXPECT_EQ(shown.jobs[0].text("tube"), "b");
  const GroupPage page = client.list_groups();
  ASSERT_EQ(page.groups.size(), 1U);
  EXPECT_EQ(page.groups[0].text("group"), "g");

  EXPECT_TRUE(client.delete_job(ready));
  EXPECT_FALSE(client.reserve(0s));
  EXPECT_TRUE(client.delete_job(buried));
  EXPECT_EQ(client.reserve(20s).job.body, "last");
  EXPECT_FALSE(client.show_group("g"));
}

TEST(Haricot, GivesJobsATimeToLive) {
  Client client = connect();
  const TubeSettings settings{.ttl = 1h + 250ms, .on_expiry = OnExpiry::bury, .keep_failed = 24h};
  client.configure_tube("default", settings);
  EXPECT_EQ(client.show_settings("default").own, settings);
  const auto time_left = [&](const NewJob& job) {
    return client.stats_job(client.put(job).id).value_or(Stats{}).number("expires-in-ms");
  };
  EXPECT_GT(time_left({}), 3'000'000U);
  EXPECT_GT(time_left({.delay = 2h, .ttl = 1min}), 7'200'000U);
  EXPECT_LE(time_left({.delay = 2h, .expires_in = 1min}).value_or(UINT64_MAX), 60'000U);
  EXPECT_EQ(time_left({.ttl = 0s}), std::nullopt);
}

TEST(Haricot, FindsJobsByTheirCauseAndOutcome) {
  Client client = connect();
  client.configure_tube("a", {.history = 1h});
  client.put({.tube = "a", .ttl = 1ms, .group = "g"});
  client.put({.tube = "b", .group = "h"});
  client.put({.tube = "c", .wait_for = "h"});
  client.flush_tube("b", std::nullopt);
  const auto count_soon = [&](const JobSelection& jobs) {
    for (int tries = 0; tries < 20 && client.count_jobs(jobs).count == 0; ++tries) {
      client.reserve(1s);
    }
    return client.count_jobs(jobs).count;
  };
  EXPECT_EQ(count_soon({"a", JobScope::finished, {.outcome = JobOutcome::expired}}), 1U);
  EXPECT_EQ(count_soon({"c", JobScope::buried, {.cause = FailureCause::flushed}}), 1U);
  EXPECT_EQ(client.count_jobs({"c", JobScope::buried, {.cause = FailureCause::discarded}}).count,
            0U);
}

TEST(Haricot, RefusesABadGroupOrTimeBeforeItIsSent) {
  Client client = connect();
  const std::string longest(200, 'x');
  const std::vector<NewJob> bad{
      {.group = "a b"},
      {.wait_for = "a\r\nquit"},
      {.ttl = -1ms},
      {.ttl = 1s, .expires_in = 1s},
      {.tube = longest, .key = longest, .lane = longest, .group = longest, .wait_for = longest}};
  for (const NewJob& job : bad) {
    EXPECT_EQ(error_of([&] { client.put(job); }), Error::Kind::bad_argument);
  }
  EXPECT_EQ(error_of([&] { client.show_group(""); }), Error::Kind::bad_argument);
  EXPECT_EQ(error_of([&] { client.configure_tube("a", {.ttl = -1ms}); }),
            Error::Kind::bad_argument);
  EXPECT_EQ(client.stats().number("total-jobs"), 0U);
}

TEST(BeforeSchedules, IsSentNoGroupOrTimeToLive) {
  Client client = connect();
  const std::vector<std::function<void()>> calls{
      [&] { client.put({.ttl = 1s}); },
      [&] { client.put({.group = "g"}); },
      [&] { client.put_all(std::vector<NewJob>{{}, {.wait_for = "g"}}); },
      [&] { client.configure_tube("a", {.ttl = 1s}); },
      [&] { client.show_group("g"); },
      [&] { client.list_groups(); }};
  for (const auto& call : calls) {
    EXPECT_EQ(error_of(call), Error::Kind::unsupported);
  }
  EXPECT_EQ(client.stats().number("total-jobs"), 0U);
}

}  // namespace
}  // namespace haricot
