// Jobs whose bodies are on disk, as clients see them.
#include "tests/backlog/backlog.hpp"

namespace haricot::test {
namespace {

using testing::ElementsAre;

TEST_F(Backlog, TenTimesTheMemoryGoesInAndComesOutInOrder) {
  put(600);
  EXPECT_LE(figure("current-memory"), max_memory);
  EXPECT_GT(figure("current-bytes-on-disk"), 540 * usual_size);
  EXPECT_EQ(figure("current-bytes-in-memory") + figure("current-bytes-on-disk"), 600 * usual_size);
  EXPECT_EQ(drain(), ids(1, 600));
  EXPECT_EQ(figure("current-bytes-on-disk"), 0);
  EXPECT_EQ(server->queue.bodies().footprint(), 0);
}

TEST_F(Backlog, WithoutTheFlagMemoryIsTheLimitAndNoFigureIsAdded) {
  setup.max_disk.reset();
  restart();
  EXPECT_LT(put_until_refused(), 64);
  EXPECT_EQ(server->admin.figures("stats", {"max-disk", "current-bytes-on-disk"}), "? ?");
}

TEST_F(Backlog, PrioritiesDelaysRetriesAndPeeksAreAsInMemory) {
  put(1, "pri=5 delay=10");
  put(1, "pri=9 max-attempts=2 backoff=none");
  put(1, "pri=1");
  put(1, "state=buried");
  for (const auto& [command, id] : {std::pair{"peek-delayed", 1U},
                                    {"peek 2", 2U},
                                    {"peek-ready", 3U},
                                    {"peek-buried", 4U},
                                    {"reserve-job 2", 2U}}) {
    evict_all();
    ask(command);
    EXPECT_EQ(server->admin.block, body_of(id)) << command;
  }
  EXPECT_EQ(ask("fail 2 4", "oops"), "RETRYING 0");
  EXPECT_EQ(ask("kick 1"), "KICKED 1");
  server->pass(10s);
  evict_all();
  EXPECT_THAT(drain(), ElementsAre(3, 1, 2, 4));
}

TEST_F(Backlog, TheFrontStaysInMemoryThroughPutsAndARestart) {
  put(200);
  for (int starts = 0; starts < 2; ++starts, restart()) {
    EXPECT_FALSE(job(1).body_is_on_disk() || job(30).body_is_on_disk());
    EXPECT_TRUE(job(100).body_is_on_disk());
    EXPECT_LE(figure("current-memory"), max_memory);
  }
}

TEST_F(Backlog, BodiesAreReadAheadOfTheWorkerAndInRuns) {
  put(1000, "", 200);
  evict_all();
  EXPECT_EQ(drain(), ids(1, 1000));
  EXPECT_LT(server->reads_done * 8, figure("total-body-reads"));
  const storage::Histogram& waits = server->queue.bodies().totals().waits;
  EXPECT_EQ(waits.in_bucket(0), 1) << "only the first reserve waits";
}

TEST_F(Backlog, ATubeThatKeepsUpIsNeverReadWhileAnotherGrows) {
  put(100, "tube=huge");
  put(100, "state=buried");
  for (int round = 0; round < 20; ++round) {
    put(3);
    put(10, "tube=huge");
    put(3, "state=buried");
    ASSERT_EQ(drain().size(), 3);
  }
  EXPECT_EQ(figure("total-body-reads"), 0);
}

TEST_F(Backlog, OthersAreServedWhileAWorkerAwaitsABody) {
  put(1, "ttr=1");
  evict_all();
  server->holds_reads = true;
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve-with-timeout 0\r\ndelete 1"), "");
  put(1);
  EXPECT_THAT(drain(), ElementsAre(2));

  server->pass(5s);
  EXPECT_EQ(server->admin.figures("stats-job 1", {"state", "timeouts"}), "reserved 0");
  server->finish_read();
  EXPECT_EQ(worker.reply(), "RESERVED 1 4000");
  EXPECT_EQ(worker.reply(), "DELETED");
  EXPECT_EQ(figure("total-body-wait-ms"), 5000);
}

TEST_F(Backlog, TheTtrBeginsWhenTheBodyIsThere) {
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve"), "");
  put(1, "ttr=10 delay=1");
  evict_all();
  server->holds_reads = true;
  server->pass(1s);
  server->pass(400ms);
  server->finish_read();
  EXPECT_EQ(worker.reply(), "RESERVED 1 4000");
  EXPECT_EQ(server->admin.figures("stats-job 1", {"time-left-ms"}), "9999");
}

TEST_F(Backlog, AWorkerThatLeavesDuringTheReadCostsTheJobNoAttempt) {
  put(1, "max-attempts=1");
  evict_all();
  server->holds_reads = true;
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve"), "");
  server->disconnect(worker);
  server->holds_reads = false;
  server->run();
  EXPECT_EQ(server->admin.figures("stats-job 1", {"state", "attempts"}), "ready 0");
  EXPECT_THAT(drain(), ElementsAre(1));
}

TEST_F(Backlog, AWorkerThatHasSentItsLastStillGetsItsJobs) {
  put(2);
  evict_all();
  server->holds_reads = true;
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve\r\nreserve"), "");
  WholeServer::end_input(worker);
  server->holds_reads = false;
  EXPECT_EQ(worker.reply(), "RESERVED 1 4000");
  EXPECT_EQ(worker.reply(), "RESERVED 2 4000");
}

TEST_F(Backlog, APeekAtAJobThatIsDeletedDuringTheReadDoesNotWaitForIt) {
  put(1);
  evict_all();
  server->holds_reads = true;
  WireClient& looker = server->connect();
  EXPECT_EQ(looker("peek 1"), "");
  EXPECT_EQ(ask("delete 1"), "DELETED");
  EXPECT_EQ(looker.reply(), "NOT_FOUND");
  EXPECT_TRUE(server->finish_read());
  EXPECT_EQ(server->queue.bodies().footprint(), 0);
}

TEST_F(Backlog, AClientsReadDoesNotQueueBehindReadingAhead) {
  setup.limits.max_memory = 8 << 20;
  restart();
  // Priorities that scatter the order over the files, so that reading ahead takes many tasks.
  for (int count = 0; count < 400; ++count) {
    put(1, fmt::format("pri={}", 400 - count), 100);
  }
  put(1, "tube=other");
  evict_all();
  server->holds_reads = true;
  WireClient& worker = server->connect();
  EXPECT_EQ(worker("reserve"), "");
  server->finish_read();
  EXPECT_EQ(worker.reply(), "RESERVED 400 100");
  EXPECT_EQ(server->reads.size(), server::max_reads_at_once - 1);

  EXPECT_EQ(ask("peek 401"), "");
  ASSERT_EQ(server->reads.size(), server::max_reads_at_once);
  server->reads.reverse();
  server->finish_read();
  EXPECT_EQ(server->admin.reply(), "FOUND 401 4000");
}

TEST_F(Backlog, CompactionMovesBodiesFromDiskToDisk) {
  put(150, "delay=100");
  put(2, "delay=100", 100'000);
  const std::uint64_t last_segment = figure("binlog-current-index");
  while (figure("binlog-oldest-index") <= last_segment) {
    put(10);
    ASSERT_EQ(drain().size(), 10);
    ASSERT_LE(figure("current-memory"), max_memory);
  }
  restart();
  server->pass(100s);
  EXPECT_EQ(drain(), ids(1, 152));
}

TEST_F(Backlog, ABackupHasTheBodiesAndARestorePutsThemOnDisk) {
  put(200);
  put(1, "", 100'000);
  const Picture before = server->picture();
  const std::string file = server->admin.backup();
  EXPECT_LE(figure("current-memory"), max_memory);

  SimulatedDisk other;
  setup.disk = &other;
  restart();
  EXPECT_EQ(server->admin.restore(file, 16 * 1024), "RESTORED 201");
  EXPECT_GT(figure("current-bytes-on-disk"), 150 * usual_size);
  EXPECT_EQ(server->picture(), before);
  server.reset();
}

TEST_F(Backlog, TheFlagCanBeTakenAwayAndGivenAgain) {
  put(100);
  put(1, "", 100'000);
  const Picture before = server->picture();
  for (const auto max_disk : {std::optional<std::uint64_t>(), setup.max_disk}) {
    setup.max_disk = max_disk;
    restart();
    EXPECT_EQ(server->picture(), before);
  }
}

}  // namespace
}  // namespace haricot::test
