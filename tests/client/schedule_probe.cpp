// The library's calls for schedules. library_probe.cpp says how they are run.
#include "tests/client/probe_client.hpp"

namespace haricot {
namespace {

using Added = AddScheduleResult::Outcome;

/// Its times do not come during a test, unless that runs in the first minute of a leap day.
Schedule leap_day(std::string name = "leap") {
  return {.name = std::move(name), .job = {.tube = "shop-a", .body = "b"}, .cron = "0 0 29 2 *"};
}

TEST(Haricot, ReadsAScheduleBackAsItWasAdded) {
  Client client = connect();
  const Schedule schedule{.name = "nightly",
                          .job = {.tube = "reports",
                                  .body = std::string("a\r\n\0\xff", 5),
                                  .priority = 7,
                                  .delay = 1500ms,
                                  .ttr = 5s,
                                  .key = "k%20",
                                  .rule = {2, "linear:3", 0},
                                  .lane = "a b%",
                                  .ttl = 0s,
                                  .on_duplicate = OnDuplicate::replace,
                                  .group = "g",
                                  .wait_for = "w"},
                          .cron = " 30  2 * * MON-fri\n",
                          .time_zone = "Europe/Paris",
                          .missed = Schedule::Missed::skip,
                          .overlap = false};
  const AddScheduleResult added = client.add_schedule(schedule);
  EXPECT_EQ(added.outcome, Added::added);
  ASSERT_EQ(added.shown.next.size(), 3U);
  EXPECT_NE(added.shown.next[0].local.find("T02:30:00+0"), std::string::npos);
  EXPECT_GT(added.shown.next[0].at, std::chrono::system_clock::now() - 1min);
  EXPECT_EQ(client.peek_schedule("nightly"), schedule.job.body);

  Schedule copy = client.show_schedule("nightly").value_or(ShownSchedule{}).schedule;
  EXPECT_EQ(copy.cron, "30 2 * * mon-fri");
  EXPECT_EQ(copy.job.lane, "a b%");
  copy.job.body = schedule.job.body;
  EXPECT_EQ(client.add_schedule(copy).outcome, Added::unchanged);
  copy.job.ttl.reset();
  EXPECT_EQ(client.add_schedule(copy).outcome, Added::changed);
}

TEST(Haricot, PausesRunsAndRemovesASchedule) {
  Client client = connect();
  client.use("mail");
  client.add_schedule({.name = "s", .job = {.body = "b", .key = "k"}, .every = 8760h});
  EXPECT_TRUE(client.pause_schedule("s"));
  EXPECT_TRUE(client.show_schedule("s").value_or(ShownSchedule{}).schedule.paused);
  const PutResult first = client.run_schedule("s").value_or(PutResult{});
  EXPECT_EQ(first.outcome, Put::inserted);
  EXPECT_EQ(text_of(client.stats_job(first.id), "tube"), "mail");
  EXPECT_EQ(client.run_schedule("s").value_or(PutResult{}).outcome, Put::exists);
  EXPECT_TRUE(client.resume_schedule("s"));
  EXPECT_TRUE(client.remove_schedule("s"));

  EXPECT_FALSE(client.remove_schedule("s") || client.pause_schedule("s") ||
               client.resume_schedule("s") || client.run_schedule("s") ||
               client.show_schedule("s") || client.peek_schedule("s"));
  EXPECT_EQ(body_of(client.peek(first.id)), "b");
}

TEST(Haricot, ListsSchedulesByPage) {
  Client client = connect();
  for (const char* name : {"7", "b", "true"}) {
    client.add_schedule(leap_day(name));
  }
  const SchedulePage first = client.list_schedules({}, 2);
  const SchedulePage last = client.list_schedules(first.next, 2);
  ASSERT_EQ(first.schedules.size(), 2U);
  ASSERT_EQ(last.schedules.size(), 1U);
  EXPECT_EQ(first.schedules[0].schedule.name, "7");
  EXPECT_EQ(last.schedules[0].schedule.name, "true");
  EXPECT_EQ(last.next, "");
}

TEST(Haricot, RefusesABadScheduleBeforeItIsSent) {
  Client client = connect();
  const std::vector<Schedule> bad{
      {.name = "s", .cron = "61 * * * *"},
      {.name = "s", .cron = "0 0 30 2 *"},
      {.name = "s"},
      {.name = "s", .cron = "@daily", .every = 1s},
      {.name = "s", .every = 99ms},
      {.name = "s", .time_zone = "UTC", .every = 1s},
      {.name = "s", .cron = "@daily", .time_zone = "UTC paused=true"},
      {.name = "s\r\nquit", .every = 1s},
      {.name = "s", .job = {.buried = true}, .every = 1s},
      {.name = "s", .job = {.group = "a b"}, .every = 1s},
      {.name = std::string(200, 's'),
       .job = {.key = std::string(200, 'k'), .lane = std::string(200, ' ')},
       .every = 1s}};
  for (const Schedule& schedule : bad) {
    EXPECT_EQ(error_of([&] { client.add_schedule(schedule); }), Error::Kind::bad_argument);
  }
  EXPECT_EQ(
      client.add_schedule({.name = "s", .job = {.body = std::string(65536, 'x')}, .every = 1s})
          .outcome,
      Added::too_big);
  EXPECT_EQ(client.stats().text("cmd-add-schedule"), "");

  Schedule on_mars = leap_day();
  on_mars.time_zone = "Mars/Olympus";
  EXPECT_EQ(error_of([&] { client.add_schedule(on_mars); }), Error::Kind::bad_argument);
  EXPECT_TRUE(client.list_schedules().schedules.empty());
}

TEST(BeforeSchedules, IsSentNoScheduleAndRunsNoBody) {
  Client client = connect();
  const JobId id = client.put({}).id;
  Schedule schedule = leap_day();
  schedule.job.body = "delete 1";
  const std::vector<std::function<void()>> calls{
      [&] { client.add_schedule(schedule); }, [&] { client.show_schedule("s"); },
      [&] { client.list_schedules(); },       [&] { client.peek_schedule("s"); },
      [&] { client.remove_schedule("s"); },   [&] { client.pause_schedule("s"); },
      [&] { client.resume_schedule("s"); },   [&] { client.run_schedule("s"); }};
  for (const auto& call : calls) {
    EXPECT_EQ(error_of(call), Error::Kind::unsupported);
  }
  EXPECT_TRUE(client.peek(id));
}

// Each new client starts with the first node.
TEST(FirstNodeDrops, RepeatsOnlyTheHarmlessCallsForSchedules) {
  EXPECT_EQ(connect().add_schedule(leap_day()).outcome, Added::unchanged);
  EXPECT_TRUE(connect().pause_schedule("leap"));
  EXPECT_EQ(connect().run_schedule("leap").value_or(PutResult{}).outcome, Put::unknown);
  EXPECT_EQ(connect().stats().number("total-jobs"), 1U);
  EXPECT_EQ(error_of([] { connect().remove_schedule("leap"); }), Error::Kind::connection_lost);
  EXPECT_FALSE(connect().show_schedule("leap"));
}

TEST(ShopProducer, MayNotScheduleAJob) {
  Client client = connect();
  EXPECT_EQ(error_of([&] { client.add_schedule(leap_day()); }), Error::Kind::forbidden);
  EXPECT_EQ(client.put({.tube = "shop-a", .ttl = 1h, .group = "g"}).outcome, Put::inserted);
}

}  // namespace
}  // namespace haricot
