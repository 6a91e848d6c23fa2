// Backups that are taken under random load each restore to the state that the queue had at their
// end. A seed repeats a failure.
#include "tests/backup/whole_server.hpp"
#include "tests/simulator/dice.hpp"

namespace haricot::test {
namespace {

class RandomLoad {
 public:
  RandomLoad(WholeServer& server, Dice& dice) : server_(server), dice_(dice) {}

  // Few keys, so that they are often freed and used again.
  void put() {
    const auto size = dice_.pick<std::size_t>({0, 3, 100, 4095, 4096, 9000, 40'000});
    worker_->put(std::string(size, static_cast<char>(dice_.below(256))),
                 fmt::format("tube={} pri={} ttr={} {}", tube(), dice_.below(3), 1 + dice_.below(9),
                             dice_.pick<std::string>({"", "", "delay=3", "state=buried attempts=2",
                                                      "max-attempts=2 backoff=linear:1",
                                                      fmt::format("key=k{}", dice_.below(8))})));
  }

  void step() {
    switch (dice_.below(8)) {
      case 0:
      case 1:
        return put();
      case 2:
        return operate();
      case 3:
        return server_.pass(storage::Millis(dice_.below(300)));
      default:
        return work();
    }
  }

 private:
  std::string tube() { return dice_.pick<std::string>({"default", "a", "b"}); }

  void work() {
    WireClient& worker = *worker_;
    const std::uint64_t id = 1 + dice_.below(number(server_.queue.highest_id()));
    worker(fmt::format("reserve-job {}", id));
    if (dice_.one_in(4)) {
      worker(fmt::format("fail {} 5 max-attempts=2", id), fmt::format("e{:04}", dice_.below(9)));
    } else if (!dice_.one_in(4)) {
      worker(fmt::format(
          fmt::runtime(dice_.pick<const char*>({"delete {}", "delete {}", "bury {} 7", "touch {}",
                                                "release {} 5 0", "release {} 5 2", "return {}"})),
          id));
    } else if (dice_.one_in(5)) {
      server_.disconnect(*std::exchange(worker_, &server_.connect()));
    }
  }

  void operate() {
    server_.admin(fmt::format(
        fmt::runtime(dice_.pick<const char*>(
            {"kick-tube {} buried limit=2", "kick-tube {} delayed limit=1", "pause-tube {} 2",
             "configure-tube {} max-attempts=3 backoff=steps:1,2 max-jobs=900",
             "configure-tube {} max-attempts=default backoff=default max-jobs=default",
             "pause-all 2", "pause-all 0"})),
        tube()));
  }

  WholeServer& server_;
  Dice& dice_;
  WireClient* worker_ = &server_.connect();
};

/// It stops at the piece with the trailer, so the server is then as the file shows it.
std::string back_up_under_load(WholeServer& server, RandomLoad& load, Dice& dice) {
  const std::string id = server.admin.begin("backup-begin");
  std::string file;
  protocol::BackupReader reader;
  int pieces = 0;
  for (; !reader.trailer() && !testing::Test::HasFailure(); ++pieces) {
    for (std::uint64_t steps = dice.below(60); steps > 0; --steps) {
      load.step();
    }
    EXPECT_THAT(server.admin.read(id, file), testing::StartsWith("OK "));
    EXPECT_TRUE(reader.verify(server.admin.block));
  }
  EXPECT_GE(pieces, 4);
  EXPECT_EQ(reader.trailer().value().jobs(), server.queue.census().jobs);
  return file;
}

void expect_same(const WholeServer& copy, const WholeServer& source) {
  EXPECT_EQ(copy.picture(), source.picture());
  EXPECT_EQ(copy.queue.census().in(storage::JobState::reserved), 0U);
  EXPECT_EQ(copy.queue.highest_id(), source.queue.highest_id());
  EXPECT_EQ(copy.queue.suspension().pause.length, source.queue.suspension().pause.length);
  for (const storage::Job* job = source.queue.find_job_from({}); job != nullptr;
       job = source.queue.find_job_from(next(job->id()))) {
    if (!job->key().empty()) {
      EXPECT_EQ(copy.queue.find_keyed(job->tube().name, job->key()),
                copy.queue.find_job(job->id()));
    }
  }
}

class BackupUnderLoad : public testing::TestWithParam<std::uint64_t> {};

TEST_P(BackupUnderLoad, RestoresToTheStateAtItsEnd) {
  Dice dice(GetParam());
  WholeServer source;
  RandomLoad load(source, dice);
  for (int job = 0; job < 150; ++job) {
    load.put();
  }
  for (int round = 0; round < 2; ++round) {
    const std::string file = back_up_under_load(source, load, dice);
    SimulatedDisk disk;
    {
      WholeServer target({.disk = &disk, .limits = {.max_job_size = 1}, .wall = source.wall()});
      ASSERT_EQ(target.admin.restore(file, 1000 + dice.below(200'000)),
                fmt::format("RESTORED {}", source.queue.census().jobs));
      expect_same(target, source);
    }
    disk.cut_power();
    expect_same(WholeServer({.disk = &disk, .wall = source.wall()}), source);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, BackupUnderLoad, testing::Range<std::uint64_t>(1, 9));

}  // namespace
}  // namespace haricot::test
