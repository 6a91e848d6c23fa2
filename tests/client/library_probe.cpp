// The library's calls against a real server, through its public headers alone. Each test expects a
// fresh server at HARICOT_SERVER, which tests/e2e/test_library.py starts.
#include "tests/client/probe_client.hpp"

namespace haricot {
namespace {

using Names = std::vector<std::string>;

TEST(Either, TakesAJobThroughEveryClassicState) {
  Client client = connect();
  const std::string body("a\r\n\0\xff", 5);
  client.use("mail");
  const JobId id = client.put({.body = body, .priority = 7, .ttr = 600s}).id;
  EXPECT_EQ(client.reserve(0s).outcome, ReserveResult::Outcome::timed_out);
  EXPECT_EQ(client.watch("mail"), 2U);
  EXPECT_EQ(body_of(client.peek(State::ready)), body);
  EXPECT_EQ(client.reserve().job.body, body);
  EXPECT_TRUE(client.touch(id));
  EXPECT_TRUE(client.release(id, 8, 600s));
  EXPECT_EQ(body_of(client.peek(State::delayed)), body);
  EXPECT_TRUE(client.kick_job(id));
  EXPECT_EQ(body_of(client.reserve_job(id)), body);
  EXPECT_TRUE(client.bury(id, 9));
  EXPECT_EQ(text_of(client.stats_job(id), "pri"), "9");
  EXPECT_EQ(client.kick(5), 1U);
  EXPECT_TRUE(client.pause_tube("mail", 60s));
  EXPECT_EQ(text_of(client.stats_tube("mail"), "pause"), "60");
  EXPECT_EQ(client.list_tubes(), (Names{"default", "mail"}));
  EXPECT_TRUE(client.delete_job(id));
  EXPECT_EQ(client.stats().number("cmd-delete"), 1U);
}

TEST(Either, GivesExpectedOutcomesAsValues) {
  Client client = connect();
  const JobId none{99};
  EXPECT_FALSE(client.peek(none) || client.reserve_job(none) || client.stats_job(none));
  EXPECT_FALSE(client.touch(none) || client.delete_job(none) || client.kick_job(none));
  EXPECT_FALSE(client.release(none, 0) || client.bury(none, 0) || client.peek(State::buried));
  EXPECT_FALSE(client.stats_tube("none") || client.pause_tube("none", 1s));
  EXPECT_FALSE(client.ignore("default"));
  EXPECT_EQ(client.put({.body = std::string(65536, 'x')}).outcome, Put::too_big);
  EXPECT_TRUE(client.put({.ttr = 1s}).stored());
}

TEST(Either, PipelinesPutsPastARefusalAndKeepsTheUsedTube) {
  Client client = connect();
  client.use("used");
  std::vector<NewJob> jobs(5000);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i] = {.tube = i / 100 % 2 == 0 ? "" : "other", .body = std::to_string(i)};
  }
  jobs[10].body.resize(1 << 20);
  const std::vector<PutResult> results = client.put_all(jobs);
  ASSERT_EQ(results.size(), jobs.size());
  EXPECT_EQ(results[10].outcome, Put::too_big);
  EXPECT_EQ(body_of(client.peek(results.back().id)), "4999");
  EXPECT_EQ(text_of(client.stats_tube("used"), "current-jobs-ready"), "2499");
  EXPECT_EQ(text_of(client.stats_tube("other"), "current-jobs-ready"), "2500");
  EXPECT_EQ(client.list_tube_used(), "used");
}

TEST(Either, RestoresItsTubesOnANewConnection) {
  Client client = connect();
  client.use("a");
  client.watch("b");
  EXPECT_TRUE(client.ignore("default"));
  client.quit();
  EXPECT_EQ(client.list_tubes_watched(), Names{"b"});
  EXPECT_EQ(text_of(client.stats_job(client.put({}).id), "tube"), "a");
}

TEST(Either, SendsNothingThatCouldStartAnotherCommand) {
  Client client = connect();
  const std::vector<std::function<void()>> calls = {
      [&] { client.use("a\r\nkick 9"); },
      [&] { client.put({.tube = "a b"}); },
      [&] { client.put({.key = "k\r\nkick 9"}); },
      [&] { client.put({.rule = {.backoff = "none\r\nkick 9"}}); },
      [&] { client.put({.rule = {.jitter = 101}}); },
      [&] { client.put({.delay = -1ms}); },
      [&] { client.put({.lane = std::string(201, 'x')}); },
      [&] { client.configure_tube("*\r\nkick 9", {}); },
      [&] { client.configure_tube("a", {.rate = "1/s\r\nkick 9"}); },
      [&] { client.show_settings("a*\r\nkick 9"); },
      [&] { client.list_patterns("a*\r\nkick 9"); },
      [&] { client.list_lanes("a", 0); },
      [&] { client.list_jobs("a", State::ready, "1\r\nkick 9"); },
      [&] { client.help("put\r\nkick 9"); },
      [&] { client.reserve(std::chrono::seconds::max()); },
      [&] { client.flush_tube("a", State::reserved); },
      [&] { client.flush_jobs({}); },
      [&] { client.flush_jobs({"a", JobScope::live}); },
      [&] { client.kick_jobs({.tube = "a", .older_than = 1h}); },
      [&] { client.rerun_jobs({"a"}); },
      [&] { client.find_jobs({"a"}, "1\r\nkick 9"); },
      [&] { client.count_jobs({"a"}, "error\r\nkick 9"); },
      [&] { client.move_job(JobId{1}, "a\r\nkick 9"); },
      [&] { client.report(JobId{1}, "", {.tube = "a\r\nkick 9"}); }};
  for (const auto& call : calls) {
    EXPECT_EQ(error_of(call), Error::Kind::bad_argument) << &call - calls.data();
  }
  EXPECT_EQ(client.stats().number("cmd-kick"), 0U);
}

TEST(Either, BoundsRepliesAndRecovers) {
  Client client = connect({.max_reply_size = 4000});
  const JobId id = client.put({.body = std::string(4001, 'x')}).id;
  EXPECT_EQ(error_of([&] { client.peek(id); }), Error::Kind::bad_reply);
  EXPECT_TRUE(client.delete_job(id));
}

TEST(Haricot, HasEveryAddition) {
  Client client = connect();
  client.configure_tube("default", {.rule = {.backoff = "linear:30"}, .max_jobs = 2});
  const JobId id = client.put({.body = "x", .key = "k"}).id;
  EXPECT_EQ(client.put({.key = "k"}).outcome, Put::exists);
  EXPECT_TRUE(client.reserve() && client.return_job(id) && client.reserve());
  EXPECT_EQ(client.fail(id, "oh\r\nno", {.max_attempts = 2}).wait, 30s);
  EXPECT_EQ(client.peek_error(id), "oh\r\nno");
  EXPECT_EQ(client.kick_tube("default", State::delayed), 1U);
  EXPECT_TRUE(client.reserve());
  EXPECT_EQ(client.fail(id, "", {.max_attempts = 2}).outcome, FailResult::Outcome::buried);
  EXPECT_EQ(client.fail(id, "").outcome, FailResult::Outcome::not_held);

  EXPECT_TRUE(client.put({.buried = true, .attempts = 4, .error = "old"}).stored());
  EXPECT_EQ(client.put({}).outcome, Put::no_room);
  const JobPage first = client.list_jobs("default", State::buried, "", 1).value_or(JobPage{});
  const JobPage second = client.list_jobs("default", State::buried, first.next).value_or(JobPage{});
  ASSERT_EQ(first.jobs.size() + second.jobs.size(), 2U);
  EXPECT_EQ(first.jobs.at(0).text("key"), "k");
  EXPECT_EQ(second.jobs.at(0).number("attempts"), 4U);
  EXPECT_EQ(client.flush_tube("default", State::buried, 1h), 0U);
  EXPECT_EQ(client.flush_tube("default", std::nullopt), 2U);
  EXPECT_FALSE(client.flush_tube("none", State::ready) || client.list_jobs("none", State::ready));

  client.configure_tube("default", {}, {Setting::max_jobs});
  EXPECT_EQ(text_of(client.stats_tube("default"), "max-jobs"), "default");
  client.drain(true);
  EXPECT_EQ(client.put({}).outcome, Put::draining);
  client.drain(false);
  EXPECT_TRUE(client.help("drain").starts_with("drain on|off"));
}

TEST(Haricot, KicksAndFlushesOnlyWhatWasThereAtAMark) {
  Client client = connect();
  const std::vector<NewJob> jobs = {{}, {.buried = true}};
  client.put_all(jobs);
  const Mark mark = client.mark();
  client.put_all(jobs);
  EXPECT_EQ(client.kick_tube_at(mark, "default", State::buried), 1U);
  EXPECT_EQ(client.flush_tube_at(mark, "default", std::nullopt, 1h), 0U);
  EXPECT_EQ(client.flush_tube_at(mark, "default", State::ready), 1U);
  EXPECT_FALSE(client.flush_tube_at(mark, "none", State::ready));
  EXPECT_EQ(error_of([&] { client.flush_tube_at({"other"}, "default", State::ready); }),
            Error::Kind::unknown_mark);
  for (const char* text : {"", "m\r\nkick 9"}) {
    EXPECT_EQ(error_of([&] { client.flush_tube_at({text}, "default", State::ready); }),
              Error::Kind::bad_argument);
  }
  EXPECT_EQ(text_of(client.stats_tube("default"), "current-jobs-ready"), "2");
}

JobId put_and_hold(Client& client, std::string body) {
  const JobId id = client.put({.body = std::move(body)}).id;
  client.reserve_job(id);
  return id;
}

TEST(Haricot, KeepsAFinishedJobAndPutsItAgain) {
  Client client = connect();
  client.configure_tube("default", {.history = 1h, .reset_on_kick = true});
  EXPECT_EQ(text_of(client.stats_tube("default"), "history"), "3600");
  const JobId id = put_and_hold(client, "body");
  EXPECT_TRUE(connect().report(id, "oh\r\nno", {.tube = "default"}));
  EXPECT_TRUE(client.delete_job(id));

  const ShownJob shown = client.show_job(id).value_or(ShownJob{});
  EXPECT_EQ(shown.job.text("outcome"), "failed");
  EXPECT_EQ(shown.job.text("error"), "oh\r\nno");
  EXPECT_EQ(shown.attempts.size(), 1U);
  EXPECT_EQ(body_of(client.peek_finished(id)), "body");

  const JobSelection finished{every_tube, JobScope::finished};
  EXPECT_EQ(client.rerun_jobs(finished).count, 1U);
  EXPECT_EQ(client.rerun_jobs(finished).count, 0U);
  EXPECT_EQ(client.count_jobs({every_tube, JobScope::finished, {.rerun = true}}).finished, 1U);
  EXPECT_EQ(body_of(client.peek(client.rerun_job(id).value_or(PutResult{}).id)), "body");
  const JobId none{99};
  EXPECT_FALSE(client.show_job(none) || client.peek_finished(none) || client.rerun_job(none));
  EXPECT_FALSE(client.report(none, ""));
}

TEST(Haricot, FindsAndCountsJobs) {
  Client client = connect();
  for (const char* body : {R"({"id":7,"to":"a b"})", R"({"id":8})", R"({"id":7})"}) {
    client.put({.body = body, .buried = true, .error = "no route"});
  }
  const JobSelection sevens{.tube = "default", .filter = {.where = {"/id=7"}}};
  const SearchPage first = client.find_jobs(sevens, "", 1);
  EXPECT_EQ(first.jobs.at(0).number("id"), 1U);
  EXPECT_EQ(client.find_jobs(sevens, first.next).jobs.at(0).number("id"), 3U);
  EXPECT_EQ(client.count_jobs({every_tube, JobScope::live, {.contains = "a b"}}).count, 1U);
  EXPECT_EQ(client.count_jobs({every_tube, JobScope::live, {.label = R"({"id":8})"}}).count, 1U);
  EXPECT_TRUE(client.find_jobs({"none"}).jobs.empty());

  const JobCount count = client.count_jobs({every_tube, JobScope::failures}, "/id", 1);
  ASSERT_EQ(count.groups.size(), 1U);
  const JobGroup& group = count.groups.front();
  EXPECT_EQ(std::tuple(count.count, count.ungrouped, group.key, group.count, group.error),
            std::tuple(3U, 1U, "7", 2U, "no route"));
}

TEST(Haricot, MendsOneJob) {
  Client client = connect();
  const JobId twin = client.put({.tube = "taken", .key = "k"}).id;
  const JobId id = client.put({.key = "k"}).id;
  EXPECT_EQ(client.edit_job(id, "new"), EditResult::edited);
  EXPECT_EQ(client.edit_job(id, std::string(65536, 'x')), EditResult::too_big);
  EXPECT_EQ(client.move_job(id, "taken").key_holder, twin);
  EXPECT_EQ(client.move_job(id, "free").outcome, MoveResult::Outcome::moved);
  EXPECT_TRUE(client.set_job(id, 5));
  EXPECT_EQ(text_of(client.stats_job(id), "pri"), "5");

  Client worker = connect();
  EXPECT_EQ(body_of(worker.reserve_job(id)), "new");
  EXPECT_EQ(client.edit_job(id, ""), EditResult::not_found);
  EXPECT_TRUE(client.force_release(id) && !client.force_release(id));
  EXPECT_TRUE(worker.reserve_job(id) && client.force_delete(id) && !worker.touch(id));
}

TEST(Haricot, MendsInBulk) {
  Client client = connect();
  for (const char* key : {"a", "b", "c", "d"}) {
    client.put({.body = key, .key = key, .buried = true});
  }
  client.put({.tube = "other", .key = "b"});
  JobSelection jobs{.tube = "default", .mark = client.mark()};
  client.put({.buried = true});
  EXPECT_EQ(client.kick_jobs({.tube = every_tube, .filter = {.contains = "a"}}), 1U);
  EXPECT_EQ(client.flush_jobs({.tube = "default", .filter = {.contains = "c"}}), 1U);
  const BulkResult moved = client.move_jobs(jobs, "other");
  EXPECT_EQ(std::tuple(moved.count, moved.key_taken, moved.conflicts.at(0).key),
            std::tuple(1U, 1U, "b"));
  EXPECT_EQ(client.set_jobs({every_tube, JobScope::not_reserved}, 5, 2).count, 2U);
  jobs.mark = Mark{"other"};
  EXPECT_EQ(error_of([&] { client.flush_jobs(jobs); }), Error::Kind::unknown_mark);
}

TEST(Haricot, ListsAndClosesConnections) {
  Client worker = connect();
  const JobId id = put_and_hold(worker, "");
  Client client = connect();
  const ConnectionPage first = client.list_connections("", 1);
  EXPECT_EQ(first.connections.at(0).text("held"), "1");
  EXPECT_EQ(client.list_connections(first.next).connections.at(0).text("self"), "true");
  const ConnectionId connection{first.connections.at(0).number("id").value_or(0)};
  EXPECT_TRUE(client.close_connection(connection));
  EXPECT_EQ(error_of([&] { worker.touch(id); }), Error::Kind::connection_lost);
  EXPECT_EQ(text_of(client.stats_job(id), "state"), "ready");
  EXPECT_FALSE(client.close_connection(connection));
}

TEST(Haricot, SaysThatItIsInNoCluster) {
  Client client = connect();
  EXPECT_FALSE(client.stats_cluster() || client.stats_etcd());
  EXPECT_EQ(client.step_down(), StepDownResult::not_clustered);
}

std::string backup_of(Client& client) {
  std::string bytes;
  client.backup([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

/// Gives a few bytes at a time, as a pipe may.
BackupSource source_of(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable {
    const std::size_t size = bytes.copy(buffer.data(), std::min<std::size_t>(buffer.size(), 1000));
    bytes.remove_prefix(size);
    return size;
  };
}

/// Enough for a backup of several pieces.
void put_large_jobs(Client& client) {
  client.put_all(std::vector<NewJob>(20, {.body = std::string(50'000, 'x')}));
}

TEST(Haricot, BacksUpAndRestores) {
  Client client = connect();
  const JobId id = client.put({.body = "first", .buried = true}).id;
  put_large_jobs(client);
  const std::string backup = backup_of(client);
  const BackupSummary summary = check_backup(source_of(backup));
  EXPECT_EQ(std::tuple(summary.ready, summary.buried, summary.highest_id, summary.size),
            std::tuple(20U, 1U, JobId{21}, backup.size()));
  EXPECT_EQ(error_of([&] { client.restore(source_of(backup)); }), Error::Kind::refused);

  client.flush_tube("default", std::nullopt);
  const std::string cut = backup.substr(0, backup.size() - 1);
  EXPECT_EQ(error_of([&] { client.restore(source_of(cut)); }), Error::Kind::bad_backup);
  EXPECT_EQ(client.put({}).outcome, Put::draining);
  EXPECT_TRUE(client.abandon_restore());
  EXPECT_FALSE(client.abandon_restore());

  std::pair<std::uint64_t, std::uint64_t> last;
  client.restore(source_of(backup), [&](auto done, auto expected) { last = {done, expected}; });
  EXPECT_EQ(last, std::pair(summary.size, summary.size));
  EXPECT_EQ(body_of(client.peek(id)), "first");
}

TEST(Haricot, EndsABackupWhoseSinkThrows) {
  Client client = connect();
  put_large_jobs(client);
  // The server has places for four.
  for (int round = 0; round < 5; ++round) {
    EXPECT_THROW(client.backup([](std::string_view) { throw std::length_error("full"); }),
                 std::length_error);
  }
  EXPECT_EQ(check_backup(source_of(backup_of(client))).jobs(), 20U);
}

TEST(Haricot, PausesAllTubes) {
  Client client = connect();
  client.pause_all();
  client.put({});
  EXPECT_FALSE(client.reserve(0s));
  client.pause_all(0s);
  EXPECT_TRUE(client.reserve(0s));
}

TEST(Haricot, ConfiguresPatternsAndTellsWhereSettingsComeFrom) {
  Client client = connect();
  const TubeSettings all{.weight = 2,
                         .rate = "10/s",
                         .burst = 3,
                         .lane_by = "/a%20b",
                         .lane_max_reserved = 4,
                         .ordered = true,
                         .max_bytes = 1ULL << 40};
  const TubeSettings own{.weight = 5, .lifted = {Setting::rate}};
  client.configure_tube("t-*", all);
  client.configure_tube("t-7*", own);

  const ShownSettings shown = client.show_settings("t-7*");
  TubeSettings merged = all;
  merged.weight = 5;
  merged.rate.reset();
  EXPECT_EQ(shown.own, own);
  EXPECT_EQ(shown.in_effect, merged);
  EXPECT_EQ(shown.sources.at(1), (SettingSource{"rate", "none", "t-7*"}));
  EXPECT_EQ(shown.sources.at(2), (SettingSource{"burst", "3", "t-*"}));
  EXPECT_EQ(client.show_settings("t-7").own, TubeSettings{});

  const PatternPage first = client.list_patterns("", 1);
  const PatternPage second = client.list_patterns(first.next);
  EXPECT_EQ(first.patterns.at(0).settings, all);
  EXPECT_EQ(std::tuple(second.patterns.at(0).name, second.patterns.at(0).settings, second.next),
            std::tuple("t-7*", own, ""));
}

TEST(Haricot, PutsIntoLanesAndListsThem) {
  Client client = connect();
  std::string odd("\0 %\r\n\"\\\xff", 8);
  odd.resize(200, ' ');
  client.configure_tube("default", {.ordered = true});
  client.put_all(std::vector<NewJob>{{.lane = odd}, {.lane = odd}, {}});
  EXPECT_EQ(text_of(client.stats_job(client.reserve().job.id), "lane"), odd);

  const LaneList list = client.list_lanes("default").value_or(LaneList{});
  const Lane& lane = list.lanes.at(0);
  EXPECT_EQ(std::tuple(list.count, lane.name, lane.jobs, lane.ready, lane.reserved, lane.held_back),
            std::tuple(1U, odd, 2U, 1U, 1U, "ordered"));
  EXPECT_EQ(list.lanes.at(1).name, "");
  EXPECT_FALSE(client.list_lanes("none"));

  client.use(std::string(200, 't'));
  EXPECT_EQ(
      error_of([&] { client.put({.key = std::string(200, 'k'), .lane = std::string(200, ' ')}); }),
      Error::Kind::bad_argument);
}

TEST(ShopOperator, KeepsItsTubesAfterARefusal) {
  Client client = connect();
  client.use("shop-a");
  client.watch("shop-a");
  const JobId id = client.put({.body = "ours"}).id;
  EXPECT_TRUE(client.reserve(0s));
  EXPECT_EQ(error_of([&] { client.use("bank"); }), Error::Kind::forbidden);
  EXPECT_EQ(error_of([&] { client.watch("bank"); }), Error::Kind::forbidden);
  EXPECT_TRUE(client.bury(id, 0)) << "the connection has stayed open";
  EXPECT_EQ(body_of(client.peek(State::buried)), "ours");
  client.quit();
  EXPECT_EQ(client.list_tube_used(), "shop-a");
  EXPECT_EQ(client.list_tubes_watched(), (Names{"default", "shop-a"}));
}

TEST(ShopOperator, GetsATrueResultForEachPut) {
  Client client = connect();
  EXPECT_EQ(error_of([&] { client.use("bank"); }), Error::Kind::forbidden);
  EXPECT_EQ(client.list_tube_used(), "default");
  std::vector<NewJob> jobs(5000);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    jobs[i] = {.tube = Names{"shop-a", "bank", ""}[i % 3],
               .body = "delete 2\r\n" + std::to_string(i)};
  }
  const std::vector<PutResult> results = client.put_all(jobs);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    ASSERT_EQ(results.at(i).outcome, i % 3 == 0 ? Put::inserted : Put::forbidden) << i;
  }
  EXPECT_EQ(body_of(client.peek(results[4998].id)), jobs[4998].body);
  EXPECT_TRUE(results[1].reason.ends_with("lacks the right `put` on bank")) << results[1].reason;
  EXPECT_TRUE(results[2].reason.ends_with("on default")) << results[2].reason;
}

TEST(ShopOperator, FindsNothingInAHiddenTube) {
  Client client = connect();
  const JobSelection bank{"bank"};
  EXPECT_FALSE(client.peek(JobId{1}) || client.stats_tube("bank") || client.list_lanes("bank"));
  EXPECT_TRUE(client.find_jobs(bank).jobs.empty());
  EXPECT_EQ(client.count_jobs(bank).count + client.kick_jobs(bank) + client.flush_jobs(bank), 0U);
  EXPECT_EQ(client.move_jobs(bank, "shop-a").count + client.set_jobs(bank, 1).count, 0U);
  EXPECT_EQ(client.rerun_jobs({"bank", JobScope::finished}).count, 0U);
}

TEST(ShopProducer, IsForbiddenAllElseOnOneConnection) {
  Client client = connect();
  client.use("shop-a");
  const JobId id = client.put({}).id;
  const auto connections = client.stats().number("total-connections");
  const std::vector<std::function<void()>> calls = {
      [&] { client.reserve(); },
      [&] { client.reserve(0s); },
      [&] { client.reserve_job(id); },
      [&] { client.delete_job(id); },
      [&] { client.peek(id); },
      [&] { client.peek(State::ready); },
      [&] { client.kick(1); },
      [&] { client.kick_job(id); },
      [&] { client.pause_tube("shop-a", 1s); },
      [&] { client.fail(id, "delete 2"); },
      [&] { client.edit_job(id, "delete 2"); },
      [&] { client.rerun_job(id); },
      [&] { client.find_jobs({"shop-a"}); },
      [&] { client.flush_tube_at(client.mark(), "shop-a", State::ready); },
      [&] { client.configure_tube("shop-a", {.weight = 1}); },
      [&] { client.drain(true); },
      [&] { client.step_down(); },
      [&] { backup_of(client); }};
  for (const auto& call : calls) {
    EXPECT_EQ(error_of(call), Error::Kind::forbidden) << &call - calls.data();
  }
  EXPECT_EQ(client.stats().number("total-connections"), connections);
  EXPECT_EQ(error_of([&] { client.stats_etcd(); }), Error::Kind::forbidden);
}

TEST(DemotedToShop, ReservesOnlyOnceItIgnoresWhatItMayNotWatch) {
  Client client = connect();
  client.use("bank");
  client.watch("bank");
  client.ignore("default");
  client.quit();

  EXPECT_EQ(client.put({}).outcome, Put::forbidden);
  EXPECT_EQ(error_of([&] { client.kick(1); }), Error::Kind::forbidden);
  EXPECT_TRUE(client.put({.tube = "shop-a"}).stored());
  EXPECT_FALSE(client.ignore("bank"));
  EXPECT_EQ(client.watch("shop-a"), 2U);
  EXPECT_EQ(client.list_tubes_watched(), (Names{"bank", "shop-a"}));
  EXPECT_EQ(error_of([&] { client.reserve(0s); }), Error::Kind::forbidden);
  EXPECT_TRUE(client.ignore("bank"));
  EXPECT_TRUE(client.reserve(0s));
  EXPECT_EQ(client.list_tubes_watched(), Names{"shop-a"});
}

// The first of these two nodes hangs up instead of sending a reply that has this in it.
constexpr const char* fatal = "fatal";

TEST(TwoNodes, RepeatAReadWithTheSameTubes) {
  Client client = connect();
  client.use("a");
  client.watch("b");
  client.put({.body = fatal});
  EXPECT_EQ(body_of(client.peek(State::ready)), fatal);
  EXPECT_EQ(client.list_tubes_watched(), (Names{"default", "b"}));
}

TEST(TwoNodes, HideALossOnlyFromAClientThatHoldsNoJob) {
  const JobId id = connect().put({.tube = "a", .body = fatal}).id;
  Client holder = connect();
  EXPECT_TRUE(holder.reserve_job(holder.put({.tube = "b"}).id));
  EXPECT_EQ(error_of([&] { holder.peek(id); }), Error::Kind::connection_lost);
  EXPECT_EQ(body_of(holder.peek(id)), fatal);

  Client worker = connect();
  worker.put({});
  EXPECT_TRUE(worker.delete_job(worker.reserve().job.id));
  worker.watch("a");
  EXPECT_EQ(worker.reserve(600s).job.body, fatal);
}

TEST(TwoNodes, RepeatNoChange) {
  Client client = connect();
  const JobId id = client.put({.body = fatal}).id;
  EXPECT_EQ(error_of([&] { client.reserve_job(id); }), Error::Kind::connection_lost);
  EXPECT_EQ(text_of(client.stats_job(id), "reserves"), "1");
}

TEST(FirstBodyDamaged, IsAnErrorUntilTheJobIsDeleted) {
  Client client = connect();
  const JobId id{1};
  EXPECT_EQ(error_of([&] { client.peek(id); }), Error::Kind::body_lost);
  EXPECT_EQ(error_of([&] { client.reserve_job(id); }), Error::Kind::body_lost);
  EXPECT_EQ(text_of(client.stats_job(id), "body-lost"), "true");
  EXPECT_TRUE(client.delete_job(id));
}

TEST(EndlessCount, IsGivenUpAtTheScanTimeout) {
  Client client = connect({.reply_timeout = 500ms, .scan_timeout = 800ms});
  client.stats();
  const auto began = std::chrono::steady_clock::now();
  EXPECT_EQ(error_of([&] { client.count_jobs({every_tube}); }), Error::Kind::connection_lost);
  EXPECT_GE(std::chrono::steady_clock::now() - began, 800ms);
  EXPECT_TRUE(client.find_jobs({every_tube}).jobs.empty());
}

TEST(Beanstalkd, IsSentNoAddition) {
  Client client = connect();
  EXPECT_EQ(error_of([&] { client.mark(); }), Error::Kind::unsupported);
  EXPECT_EQ(error_of([&] { client.step_down(); }), Error::Kind::unsupported);
  const JobId id = client.put({.delay = 600'001ms}).id;
  EXPECT_EQ(text_of(client.stats_job(id), "delay"), "601");
  // beanstalkd would run these bodies as commands.
  EXPECT_EQ(error_of([&] { client.put({.body = "delete 1", .key = "k"}); }),
            Error::Kind::unsupported);
  EXPECT_EQ(error_of([&] { client.fail(id, "delete 1"); }), Error::Kind::unsupported);
  EXPECT_EQ(error_of([&] { client.report(id, "delete 1"); }), Error::Kind::unsupported);
  EXPECT_EQ(error_of([&] { client.edit_job(id, "delete 1"); }), Error::Kind::unsupported);
  EXPECT_TRUE(client.peek(id));
}

}  // namespace
}  // namespace haricot

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
