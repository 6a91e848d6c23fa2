// What happens at --max-disk, and when the jobs alone fill --max-memory.
#include "tests/backlog/backlog.hpp"

namespace haricot::test {
namespace {

class BacklogLimits : public Backlog {
 protected:
  static constexpr std::uint64_t small_limit = 1 << 20;

  void restart_with(std::uint64_t max_disk) {
    setup.max_disk = max_disk;
    restart();
  }
};

TEST_F(BacklogLimits, AtMaxDiskPutsAreRefusedAndTheQueueDrainsAndRestarts) {
  restart_with(small_limit);
  const std::uint64_t jobs = put_until_refused();
  EXPECT_GT(jobs * usual_size, small_limit * 8 / 10);
  EXPECT_LE(disk.used(), small_limit);
  EXPECT_EQ(server->engine.obstacle_to_puts(), server::Refusal::max_disk);

  restart();
  EXPECT_EQ(try_put(), "OUT_OF_MEMORY");
  // Newest first, the worst order for compaction.
  for (std::uint64_t id = jobs; id > 0; --id) {
    ASSERT_THAT(ask(fmt::format("reserve-job {}", id)), StartsWith("RESERVED"));
    ASSERT_EQ(ask(fmt::format("delete {}", id)), "DELETED");
    ASSERT_LE(disk.used(), small_limit);
  }
  server->pass(1s);
  EXPECT_GT(put_until_refused(), jobs * 9 / 10);
}

TEST_F(BacklogLimits, AFullDiskBelowTheLimitIsNamedAsTheCause) {
  disk.set_capacity(small_limit);
  put_until_refused();
  EXPECT_EQ(server->engine.obstacle_to_puts(), server::Refusal::disk_full);
}

TEST_F(BacklogLimits, ALogThatIsOverTheLimitOpensAndShrinksBelowIt) {
  put(600);
  restart_with(small_limit);
  EXPECT_EQ(server->engine.obstacle_to_puts(), server::Refusal::max_disk);
  // A producer that takes all the room that it is given must not keep the log at its size.
  for (std::uint64_t id = 1; id <= 600; ++id) {
    ASSERT_EQ(ask(fmt::format("delete {}", id)), "DELETED");
    try_put();
  }
  EXPECT_GT(server->queue.census().jobs, 0);
  EXPECT_LE(disk.used(), small_limit);
}

TEST_F(BacklogLimits, ATornTailIsNotKeptPastTheLimit) {
  restart_with(small_limit);
  const std::uint64_t jobs = put_until_refused();
  const std::string spare = binlog::segment_name(binlog::list_segments(disk).back());
  server.reset();
  disk.plant(spare, std::string(disk.contents().at(spare).size(), 't'));
  restart();
  EXPECT_LE(disk.used(), small_limit);
  EXPECT_EQ(drain().size(), jobs);
}

TEST_F(BacklogLimits, WhenTheJobsAloneFillTheMemoryPutsAreRefusedAndTheQueueDrains) {
  const std::uint64_t jobs = put_until_refused(100);
  EXPECT_GT(jobs, max_memory * 8 / 10 / 100) << "at most 100 bytes for each";
  EXPECT_EQ(server->engine.obstacle_to_puts(), server::Refusal::max_memory);
  setup.limits.max_memory /= 2;
  restart();
  EXPECT_EQ(drain(), ids(1, jobs));
}

TEST_F(BacklogLimits, BodiesLargerThanTheMemoryAreReadOneAtATime) {
  put(3, "", 200'000);
  setup.limits.max_memory = 100'000;
  restart();
  server->holds_reads = true;
  WireClient& first = server->connect();
  WireClient& second = server->connect();
  EXPECT_EQ(first("reserve"), "");
  EXPECT_EQ(second("reserve"), "");
  EXPECT_LT(server->queue.bodies().being_read(), 300'000);

  server->holds_reads = false;
  EXPECT_EQ(first.reply(), "RESERVED 1 200000");
  server->pass(10ms);
  EXPECT_EQ(second.reply(), "RESERVED 2 200000");
  EXPECT_EQ(second.block, body_of(2, 200'000));
}

class LargeBodies : public Backlog {
 protected:
  static constexpr std::size_t large = 600'000;

  LargeBodies() {
    setup.limits.max_memory = 1 << 20;
    restart();
    put(4, "", large);
    evict_all();
  }
};

TEST_F(LargeBodies, JobsLeaveRoomToReadTheLargest) {
  put_until_refused(20);
  EXPECT_LT(figure("current-memory") - figure("current-memory-evictable"),
            (1 << 20) - large + 4096);
  EXPECT_EQ(ask("peek 1"), "") << "the small bodies take more than a turn to evict";
  server->pass(10ms);
  EXPECT_EQ(server->admin.reply(), "FOUND 1 600000");
}

TEST_F(LargeBodies, OtherBuffersDoNotKeepOneFromBeingRead) {
  server->engine.context().resize_buffer(0, 900'000);
  EXPECT_EQ(ask("reserve"), "RESERVED 1 600000");
}

TEST_F(LargeBodies, AClientThatDoesNotReadHoldsTheNextOneUpButNotForEverAndNoSmallOne) {
  put(1, "tube=small");
  evict_all();
  WireClient& stuck = server->connect();
  WireClient& next = server->connect();
  WholeServer::stop_reading(stuck);
  EXPECT_EQ(stuck("reserve"), "");
  EXPECT_EQ(next("reserve"), "");
  EXPECT_EQ(ask("peek 5"), "FOUND 5 4000");
  server->pass(4s);
  EXPECT_EQ(next.reply(), "");
  server->pass(1s);
  EXPECT_EQ(next.reply(), "RESERVED 2 600000");
}

}  // namespace
}  // namespace haricot::test
