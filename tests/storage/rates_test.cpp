// What `rate` and `burst` promise, held against the times of the deliveries alone.
#include "tests/storage/bare_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class RateLimit : public testing::Test, public BareQueue {};

TEST_F(RateLimit, AllowsABurstAndThenOneJobForEachInterval) {
  configure("A", "rate=10/s burst=3");
  fill({"A"}, 20);
  Client& client = worker_of({"A"});
  EXPECT_EQ(work(client, 4), "AAA-");
  pass(100ms - 1ns);
  EXPECT_EQ(work(client), "-");
  pass(1ns);
  EXPECT_EQ(work(client, 2), "A-");
  pass(1h);
  EXPECT_EQ(work(client, 4), "AAA-");
}

TEST_F(RateLimit, GivesAWaitingWorkerItsJobOnTimeAndUsesNoAttempt) {
  configure("A", "rate=1/m");
  fill({"A", "A", "B"}, 1);
  Client& client = worker_of({"A", "B"});
  EXPECT_EQ(work(client, 3), "AB-");
  queue.wait(client, never);
  pass(1min - 1ns);
  EXPECT_TRUE(awaited.empty());
  pass(1ns);
  ASSERT_EQ(awaited.size(), 1U);
  EXPECT_EQ(queue.find_job(awaited.front())->counters().attempts, 1U);
}

TEST_F(RateLimit, NeitherHoldsNorCountsAJobThatIsReservedById) {
  configure("A", "rate=1/m burst=2");
  fill({"A"}, 3);
  Client& client = worker_of({"A"});
  EXPECT_EQ(work(client), "A");
  queue.reserve(client, put("A"));
  EXPECT_EQ(work(client, 2), "A-");
}

TEST_F(RateLimit, ChangesAtOnceAndForgivesNoToken) {
  configure("A", "rate=1/h");
  fill({"A"}, 5);
  Client& client = worker_of({"A"});
  EXPECT_EQ(work(client, 2), "A-");
  pass(30min);
  configure("A", "rate=1/s");
  pass(499ms);
  EXPECT_EQ(work(client), "-");
  pass(1ms);
  EXPECT_EQ(work(client, 2), "A-");
  configure("A", "");
  EXPECT_EQ(work(client, 3), "AAA");
}

TEST_F(RateLimit, ChangesAlsoForATubeThatHasVanished) {
  configure("*", "rate=1/s");
  put("A");
  Client& first = worker_of({"A"});
  EXPECT_EQ(work(first), "A");
  queue.disconnect(first);
  ASSERT_EQ(queue.find_tube("A"), nullptr);
  configure("*", "rate=1/h");
  pass(59min);
  put("A");
  Client& second = worker_of({"A"});
  EXPECT_EQ(work(second), "-");
  pass(1min);
  EXPECT_EQ(work(second), "A");
}

TEST_F(RateLimit, HoldsAtTheEndsOfItsRange) {
  configure("A", "rate=1/365d burst=4294967295");
  configure("B", "rate=1000000000/1ms");
  fill({"A", "B"}, 10);
  EXPECT_EQ(work(worker_of({"A"}), 10), "AAAAAAAAAA");
  configure("A", "rate=1/365d");
  put("A");
  Client& client = worker_of({"A", "B"});
  EXPECT_EQ(work(client, 2), "B-");
  pass(1ns);
  EXPECT_EQ(work(client, 2), "B-");
}

/// Its parameter is a seed. The tube has only a pattern's settings, so it often vanishes.
class RateLimitOverAHistory : public RateLimit, public testing::WithParamInterface<std::uint32_t> {
 protected:
  void reserved(const Job& job) noexcept override {
    BareQueue::reserved(job);
    times.push_back(queue.now());
  }

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); }

  void step() {
    switch (below(6)) {
      case 0:
        return pass(Duration(period) / count * below(4) / 3);
      case 1:
        return fill({"A"}, queue.census().jobs < 8 ? 1 + static_cast<int>(below(3)) : 0);
      case 2:
        return configure("*", below(2) == 0 ? "" : "weight=2 lane-max-reserved=2");
      case 3:
        return clear_away();
      default:
        if (Client& client = *workers.emplace_back(&worker_of({"A"})); queue.reserve(client)) {
          times.push_back(queue.now());
        } else {
          queue.wait(client, never);
        }
    }
  }

  void clear_away() {
    for (Client* client : std::exchange(workers, {})) {
      queue.disconnect(*client);
    }
    pass(0s);
    while (Job* job = queue.find_job_from({})) {
      queue.remove(*job);
    }
    EXPECT_EQ(queue.find_tube("A"), nullptr);
  }

  std::mt19937 random{GetParam()};
  const std::int64_t count = 1 + below(20);
  const std::int64_t burst = 1 + below(4);
  const Seconds period{1 + below(7)};
  std::vector<Client*> workers;
  std::vector<TimePoint> times;
};

TEST_P(RateLimitOverAHistory, IsPassedInNoSpan) {
  configure("A*", "rate=" + std::to_string(count) + "/" + std::to_string(period.count()) +
                      " burst=" + std::to_string(burst));
  for (int steps = 0; steps < 1500; ++steps) {
    step();
  }
  for (auto first = times.begin(); first != times.end(); ++first) {
    for (auto last = first; last != times.end(); ++last) {
      ASSERT_TRUE((last - first + 1 - burst) * period <= (*last - *first) * count)
          << "deliveries " << first - times.begin() << " to " << last - times.begin();
    }
  }
  // It was the rate that held them back.
  EXPECT_GT(std::ssize(times), queue.now().time_since_epoch() * count / period / 2);
}

INSTANTIATE_TEST_SUITE_P(Seed, RateLimitOverAHistory, testing::Range(0U, 6U));

}  // namespace
}  // namespace haricot::storage
