// What weights promise, whichever way turns are counted. Tubes have names of one letter, so a run
// of deliveries reads as a text.
#include "tests/storage/bare_queue.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

class Weights : public testing::Test, public BareQueue {
 protected:
  Weights() { weigh_a_and_b(3, 1); }

  void weigh_a_and_b(int a, int b) {
    configure("A", "weight=" + std::to_string(a));
    configure("B", "weight=" + std::to_string(b));
  }

  std::string work_once_and_leave(const Names& tubes) {
    Client& client = worker_of(tubes);
    std::string origin = work(client);
    queue.disconnect(client);
    return origin;
  }

  /// Calls `deliver` until A and B have had so many jobs, and gives those alone.
  static std::string of_a_and_b(std::size_t count, const std::function<std::string()>& deliver) {
    std::string run;
    for (std::size_t calls = 0; run.size() < count && calls < 10 * count; ++calls) {
      std::ranges::copy_if(deliver(), std::back_inserter(run),
                           [](char tube) { return tube == 'A' || tube == 'B'; });
    }
    EXPECT_GE(run.size(), count);
    return run;
  }

  /// In every stretch of the run, those tubes have their share, give or take `slack` jobs.
  static void expect_share(const std::string& run, std::string_view tubes, double share,
                           double slack = 2) {
    double lead = 0;
    double least = 0;
    double most = 0;
    for (const char tube : run) {
      lead += (tubes.find(tube) != std::string_view::npos ? 1 : 0) - share;
      least = std::min(least, lead);
      most = std::max(most, lead);
    }
    EXPECT_LE(most - least, slack) << tubes << " in " << run.substr(0, 200);
    EXPECT_EQ(run.find('-'), std::string::npos);
  }
};

TEST_F(Weights, ShareDeliveriesSmoothlyAndInProportion) {
  for (const auto& [a, b] : {std::pair(3, 1), {100, 300}, {17, 19}, {1'000'000, 600'000}}) {
    weigh_a_and_b(a, b);
    fill({"B", "A"}, 300);
    work_once_and_leave({"A", "B"});
    work_once_and_leave({"A", "B"});
    expect_share(work(worker_of({"A", "B"}), 290), "A", 1.0 * a / (a + b), 3);
  }
}

TEST_F(Weights, LetAnotherTenantInAtOnceBehindAFlood) {
  configure("*", "weight=1");
  fill({"F"}, 2000);
  Client& client = worker_of({"F", "G", "H"});
  for (const std::string_view tube : {"G", "H", "G", "G"}) {
    work(client, 100);
    put(tube);
    EXPECT_NE(work(client, 2).find(tube), std::string::npos);
  }
}

TEST_F(Weights, HoldOverWorkersThatEachTakeOneJob) {
  fill({"A", "B"}, 300);
  expect_share(of_a_and_b(300, [&] { return work_once_and_leave({"A", "B"}); }), "A", 0.75);
}

TEST_F(Weights, HoldOverAPoolOfWorkers) {
  fill({"A", "B"}, 300);
  const std::array pool = {&worker_of({"A", "B"}), &worker_of({"B", "A"}), &worker_of({"A", "B"}),
                           &worker_of({"A", "B", "default"})};
  std::minstd_rand random;
  expect_share(of_a_and_b(300, [&] { return work(*pool.at(random() % pool.size())); }), "A", 0.75);
}

TEST_F(Weights, HoldForWorkersThatWait) {
  fill({"A", "B"}, 300);
  const std::array pool = {&worker_of({"A", "B"}), &worker_of({"A", "B"}), &worker_of({"A", "B"})};
  const auto wait_out_a_pause = [&] {
    queue.suspend({Pause::from(queue.now(), 1s)});
    for (Client* client : pool) {
      EXPECT_EQ(queue.reserve(*client), nullptr);
      queue.wait(*client, never);
    }
    pass(1s);
    std::string origins;
    for (const JobId id : std::exchange(awaited, {})) {
      origins += queue.find_job(id)->tube().name;
    }
    return origins;
  };
  expect_share(of_a_and_b(300, wait_out_a_pause), "A", 0.75);
}

TEST_F(Weights, GiveTheTubesWithoutOneASingleShareInTheirOldOrder) {
  fill({"A"}, 300);
  for (int round = 0; round < 30; ++round) {
    fill({"x", "x", "y", "z"}, 1);
  }
  std::string run = work(worker_of({"z", "y", "x", "A"}), 320);
  expect_share(run, "xyz", 0.25);
  std::erase(run, 'A');
  EXPECT_EQ(run.substr(0, 16), "xxyzxxyzxxyzxxyz");
}

TEST_F(Weights, HoldBesideABusyPoolOnOtherWeightedTubes) {
  configure("*", "weight=1");
  fill({"A", "B"}, 200);
  fill({"C", "D"}, 1100);
  Client& other = worker_of({"C", "D"});
  Client& steady = worker_of({"A", "B"});
  const auto beside_the_other = [&] {
    return work(other, 10) + work(steady) + work(other, 10) + work_once_and_leave({"A", "B"});
  };
  expect_share(of_a_and_b(200, beside_the_other), "A", 0.75);
}

TEST_F(Weights, LeaveTheSharedTurnAloneForABusyPoolWithoutWeights) {
  fill({"A", "x"}, 200);
  fill({"y"}, 2000);
  Client& other = worker_of({"y"});
  Client& client = worker_of({"A", "x"});
  std::string run;
  for (int count = 0; count < 200; ++count) {
    work(other, 10);
    run += work(client);
  }
  expect_share(run, "x", 0.25);
}

// It is the one case in which a tube does catch up, since a worker looks at all its tubes so
// rarely.
TEST_F(Weights, LetATubeThatOtherWorkersTookFarAheadWaitForAtMost1024Jobs) {
  weigh_a_and_b(1, 1);
  fill({"A", "B"}, 1500);
  Client& client = worker_of({"A", "B"});
  work(client, 2);
  work(worker_of({"A"}), 1400);
  EXPECT_LE(work(client, 1100).find('A'), 1025U);
}

TEST_F(Weights, GiveWayToPriority) {
  fill({"A"}, 10);
  Client& client = worker_of({"A", "B"});
  for (int count = 0; count < 5; ++count) {
    put("B", "", urgent);
  }
  EXPECT_EQ(work(client, 6), "BBBBBA");
}

class WeightsAndUrgentJobs : public Weights, public testing::WithParamInterface<const char*> {
 protected:
  /// Each job of A or B follows two urgent ones from a third tube.
  void expect_shares_to_hold(const std::function<std::string()>& deliver) {
    configure("U", GetParam());
    fill({"A", "B"}, 200);
    const auto after_urgent_jobs = [&] {
      for (int count = 0; count < 2; ++count) {
        put("U", "", urgent);
        EXPECT_EQ(deliver(), "U");
      }
      return deliver();
    };
    expect_share(of_a_and_b(200, after_urgent_jobs), "A", 0.75, 4);
  }
};

TEST_P(WeightsAndUrgentJobs, HoldForAWorkerThatStays) {
  Client& client = worker_of({"A", "B", "U"});
  expect_shares_to_hold([&] { return work(client); });
}

TEST_P(WeightsAndUrgentJobs, HoldForWorkersThatEachTakeOneJob) {
  expect_shares_to_hold([&] { return work_once_and_leave({"A", "B", "U"}); });
}

INSTANTIATE_TEST_SUITE_P(UrgentTubeWith, WeightsAndUrgentJobs, testing::Values("", "weight=1"));

class ATubeThatGaveNothing : public Weights {
 protected:
  ATubeThatGaveNothing() {
    weigh_a_and_b(1, 1);
    fill({"A"}, 400);
  }

  void let_a_run_alone() { EXPECT_EQ(work(client, 200).find('B'), std::string::npos); }

  /// It may go one ahead of its turn, and also win a tie.
  void expect_no_catching_up(Client& worker) { expect_share(work(worker, 100), "B", 0.5, 1.5); }

  Client& client = worker_of({"A", "B"});
};

TEST_F(ATubeThatGaveNothing, SavesUpNoTurnsWhileIdle) {
  let_a_run_alone();
  fill({"B"}, 100);
  expect_no_catching_up(client);
}

TEST_F(ATubeThatGaveNothing, SavesUpNoTurnsWithANewWorker) {
  let_a_run_alone();
  fill({"B"}, 100);
  expect_no_catching_up(worker_of({"A", "B"}));
}

TEST_F(ATubeThatGaveNothing, SavesUpNoTurnsWhilePaused) {
  fill({"B"}, 100);
  queue.pause("B", 1s);
  let_a_run_alone();
  pass(1s);
  expect_no_catching_up(client);
}

TEST_F(ATubeThatGaveNothing, SavesUpNoTurnsWhileHeldByItsRate) {
  configure("B", "weight=1 rate=100/s burst=100");
  fill({"B"}, 200);
  work(client, 200);
  let_a_run_alone();
  pass(1s);
  expect_no_catching_up(client);
}

TEST_F(Weights, ApplyAtOnceWhenTheyChange) {
  weigh_a_and_b(1, 1000);
  fill({"A", "B"}, 100);
  Client& client = worker_of({"A", "B"});
  work(client, 30);
  weigh_a_and_b(1000, 1000);
  expect_share(work(client, 60), "A", 0.5);
}

TEST_F(Weights, ApplyAtOnceForAWorkerWhoseTubesHadNone) {
  fill({"x", "y"}, 100);
  Client& client = worker_of({"x", "y"});
  work(client, 10);
  configure("y", "weight=3");
  expect_share(work(client, 100), "y", 0.75);
}

TEST_F(Weights, HoldForATubeThatVanishesBetweenItsJobs) {
  configure("*", "weight=1");
  fill({"B"}, 100);
  std::string run;
  for (int count = 0; count < 100; ++count) {
    if (queue.find_tube("V") == nullptr) {
      put("V");
    }
    run += work_once_and_leave({"B", "V"});
  }
  expect_share(run, "V", 0.5);
}

}  // namespace
}  // namespace haricot::storage
