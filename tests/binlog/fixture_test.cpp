// Folders that real servers wrote. fixtures/README.md has the commands that filled them.
#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "binlog/recover/inspection.hpp"
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {
namespace {

using namespace std::chrono_literals;
using storage::Counters;
using storage::JobId;
using storage::JobState;

void plant_fixture(SimulatedDisk& disk, const std::string& name) {
  const std::filesystem::path folder = HARICOT_FIXTURES "/" + name;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    std::ostringstream bytes;
    if (entry.is_regular_file()) {
      bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    }
    disk.plant(entry.path().lexically_relative(folder), bytes.str());
  }
}

const storage::Job& job(const LoggedQueue& opened, std::uint64_t id) {
  const storage::Job* found = opened.queue.find_job(JobId{id});
  if (found == nullptr) {
    throw std::out_of_range("there is no job " + std::to_string(id));
  }
  return *found;
}

/// Most of the fixtures begin with the same classic commands.
void expect_classic_jobs(const LoggedQueue& opened) {
  EXPECT_EQ(job(opened, 1).body(), "first");
  EXPECT_EQ(job(opened, 1).state(), JobState::buried);
  EXPECT_EQ(job(opened, 1).priority(), storage::Priority{11});
  EXPECT_EQ(job(opened, 1).counters().buries, 1);
  EXPECT_EQ(opened.queue.find_tube("default")->first(JobState::buried), &job(opened, 2));

  EXPECT_EQ(job(opened, 3).tube().name, "mail");
  EXPECT_EQ(job(opened, 3).state(), JobState::delayed);
  EXPECT_EQ(job(opened, 3).ttr(), 7s);
  EXPECT_EQ(std::chrono::round<storage::Seconds>(job(opened, 3).at() - job(opened, 3).created()),
            4'000'000'000s);

  EXPECT_EQ(job(opened, 4).state(), JobState::ready);
  EXPECT_EQ(job(opened, 4).body(), std::string(3000, 'b'));
  EXPECT_EQ(opened.queue.find_job(JobId{5}), nullptr);
}

void expect_own_jobs(const LoggedQueue& opened) {
  using Kind = storage::Backoff::Kind;
  const storage::Tube& mail = job(opened, 3).tube();
  EXPECT_EQ(mail.settings(),
            (storage::TubeSettings{{5, {{Kind::steps, {10s, 30500ms}}}, 20}, 1000, 4}));
  EXPECT_EQ(mail.pause.length, 4'000'000'000s);

  const storage::Job& failed = job(opened, 6);
  ASSERT_NE(failed.rule(), nullptr);
  EXPECT_EQ(*failed.rule(),
            (storage::RetryRule{3, {{Kind::exponential, {4'000'000'000s, 4'000'000'001s}}}}));
  EXPECT_EQ(failed.key(), "order-6");
  EXPECT_EQ(failed.error(), "it broke");
  EXPECT_EQ(failed.ttr(), 1500ms);
  EXPECT_EQ(failed.state(), JobState::delayed);
  EXPECT_EQ(failed.delay(), 4'000'000'000s);
  EXPECT_EQ(failed.status().failure, storage::Failure::failed);
  EXPECT_EQ(failed.counters(), (Counters{.reserves = 1, .attempts = 1}));

  EXPECT_EQ(job(opened, 7).body(), std::string(5000, 's'));
  EXPECT_EQ(job(opened, 8).state(), JobState::ready);
  EXPECT_EQ(job(opened, 8).counters(), (Counters{.reserves = 2, .releases = 1, .attempts = 1}));
}

TEST(Fixture, EachFormatOpensWhole) {
  for (const std::string name : {"format-1", "format-1-then-2", "format-2"}) {
    SCOPED_TRACE(name);
    SimulatedDisk disk;
    plant_fixture(disk, name);
    const LoggedQueue opened(disk);
    expect_classic_jobs(opened);
    expect_own_jobs(opened);
    EXPECT_FALSE(opened.opened.torn_tail);
    EXPECT_EQ(opened.opened.upgraded_from.has_value(), name == "format-1");
    EXPECT_EQ(opened.queue.census().jobs, 7);
    EXPECT_EQ(opened.queue.highest_id(), JobId{9});
  }
}

TEST(Fixture, ABodyInPartsOpensWhole) {
  SimulatedDisk disk;
  plant_fixture(disk, "format-2-parts");
  const LoggedQueue opened(disk);
  std::string body;
  for (int number = 0; number < 2000; ++number) {
    body += fmt::format("{:04} ", number);
  }
  EXPECT_EQ(job(opened, 2).body(), body);
  EXPECT_EQ(opened.queue.census().jobs, 1);
}

TEST(Fixture, DamageThatCostOnlyBodiesIsPassedWithOrWithoutPaging) {
  for (const bool pages : {false, true}) {
    SimulatedDisk disk;
    plant_fixture(disk, "format-2-lost");
    storage::Queue queue{storage::TimePoint()};
    binlog::OpenOptions options = test_options();
    if (pages) {
      queue.bodies().turn_on(0);
      options.settings.max_disk = 1 << 20;
    }
    const binlog::Opened opened = binlog::open_log(disk, queue, options);
    const Picture picture = picture_of(queue, test_clock, bodies_in(*opened.log));
    EXPECT_TRUE(picture.at("job 1").ends_with("body=the first of four bodies"));
    EXPECT_EQ(queue.find_job(JobId{2})->error(),
              "the body is lost: haricot.00000001, offset 98: its record's header is damaged");
    EXPECT_TRUE(queue.find_job(JobId{2})->body_is_lost() &&
                queue.find_job(JobId{3})->body_is_lost());
    EXPECT_TRUE(picture.at("job 4").ends_with(
        fmt::format("body=5000#{:08x}", binlog::checksum(std::string(5000, 'p')))));
  }
}

TEST(Fixture, FinishedJobsAttemptsAndRepairs) {
  SimulatedDisk disk;
  plant_fixture(disk, "format-2-history");
  const LoggedQueue opened(disk);
  const storage::History& history = opened.queue.history();
  ASSERT_EQ(history.size(), 2);
  const storage::FinishedJob& first = *history.find_from(JobId{1});
  EXPECT_EQ(std::tuple(first.body(), first.error(), first.outcome(), first.rerun_as()),
            std::tuple("first", "before", storage::Outcome::failed, JobId{4}));
  const storage::FinishedJob& second = *history.find_from(JobId{2});
  EXPECT_EQ(std::tuple(second.body(), second.error(), second.outcome()),
            std::tuple("second", "after", storage::Outcome::retried));

  const storage::Job& mended = job(opened, 3);
  EXPECT_EQ(std::tuple(mended.body(), mended.tube().name, mended.priority()),
            std::tuple("mended", "mail", storage::Priority{7}));
  const storage::Attempt last =
      storage::attempt_log::last(mended.attempts()).value_or(storage::Attempt());
  EXPECT_EQ(std::tuple(last.number, last.ending, last.error),
            std::tuple(1U, storage::Ending::failed, "broke"));
  EXPECT_TRUE(last.worker.starts_with("127.0.0.1:"));
  EXPECT_EQ(opened.queue.find_tube("default")->settings().reset_on_kick, true);
}

TEST(Fixture, PatternsLanesAndPlaces) {
  SimulatedDisk disk;
  plant_fixture(disk, "format-2-lanes");
  const LoggedQueue opened(disk);
  const storage::Tubes& tubes = opened.queue.tubes();
  EXPECT_EQ(format_settings(*tubes.stored("shop-*").settings),
            "weight=3 rate=100/5m burst=7 lane-by=/tenant lane-max-reserved=2 max-bytes=1048576");
  EXPECT_EQ(format_settings(*tubes.stored("shop-a").settings), "rate=none ordered=true");
  EXPECT_EQ(format_settings(tubes.settings_for("shop-a")),
            "weight=3 burst=7 lane-by=/tenant lane-max-reserved=2 ordered=true max-bytes=1048576");
  EXPECT_EQ(std::tuple(job(opened, 1).lane(), job(opened, 1).place()),
            std::tuple("acme", JobId{3}));
  EXPECT_EQ(tubes.find("shop-a")->first(JobState::ready), &job(opened, 2));
  EXPECT_EQ(job(opened, 4).lane(), "a b");
}

TEST(Fixture, ExpiriesKeysGroupsAndSchedules) {
  SimulatedDisk disk;
  plant_fixture(disk, "format-2-groups");
  const LoggedQueue opened(disk);
  const storage::Queue& queue = opened.queue;
  EXPECT_EQ(format_settings(queue.tubes().settings_for("default")),
            "ttl=4000000000 on-expiry=bury keep-failed=4000000000 key-by=/id key-ttl=4000000000 "
            "on-duplicate=replace");
  EXPECT_EQ(queue.kept_keys().find("default", "1")->id, JobId{1});
  EXPECT_TRUE(job(opened, 2).status().has_expiry() && job(opened, 2).key().empty());
  EXPECT_TRUE(job(opened, 3).is_waiting() && !job(opened, 3).status().has_expiry());
  const storage::Group& group = *queue.groups().find("batch");
  EXPECT_EQ(std::tuple(group.done, group.members(), group.waiting.size()), std::tuple(1U, 1U, 1U));
  const storage::Schedule& schedule = *queue.schedules().find("nightly");
  EXPECT_EQ(
      std::tuple(schedule.tube, schedule.timing, schedule.options, schedule.body),
      std::tuple("reports", "cron=30%202%20*%20*%20mon-fri tz=Europe/Paris", "pri=7", "build"));
  EXPECT_EQ(
      std::tuple(schedule.progress.runs, schedule.progress.last_job, schedule.progress.is_paused),
      std::tuple(1U, JobId{4}, true));
}

TEST(Fixture, EachFormatLosesOnlyItsTornTail) {
  for (const char* name : {"format-1-torn", "format-2-torn"}) {
    SCOPED_TRACE(name);
    SimulatedDisk disk;
    plant_fixture(disk, name);
    const LoggedQueue opened(disk);
    expect_classic_jobs(opened);
    expect_own_jobs(opened);
    EXPECT_TRUE(opened.opened.torn_tail);
    EXPECT_EQ(job(opened, 10).body(), "spared");
    EXPECT_EQ(opened.queue.census().jobs, 8);
  }
}

TEST(Fixture, AnImportThatFormatOneLeftUnfinishedIsFinished) {
  SimulatedDisk originals;
  plant_fixture(originals, "beanstalkd-7");
  for (const char* name : {"format-1-importing", "format-1-archiving"}) {
    SCOPED_TRACE(name);
    SimulatedDisk disk;
    plant_fixture(disk, name);
    expect_classic_jobs(LoggedQueue(disk));
    for (const auto& original : originals.contents()) {
      EXPECT_EQ(disk.contents().at("beanstalkd-import/" + original.first), original.second);
    }
  }
}

TEST(Fixture, CheckAndSalvageReadEachFormatAsAStartDoes) {
  for (const char* name : {"format-1", "format-1-torn", "format-1-full", "format-1-then-2",
                           "format-2", "format-2-torn", "format-2-parts"}) {
    SimulatedDisk disk;
    SimulatedDisk salvaged;
    plant_fixture(disk, name);
    storage::Queue queue{storage::TimePoint()};
    EXPECT_TRUE(binlog::inspect(disk, queue, test_clock, {}).damage.empty()) << name;
    binlog::write_salvaged(salvaged, queue, test_options());
    EXPECT_EQ(LoggedQueue(salvaged).picture(), LoggedQueue(disk).picture()) << name;
  }
}

class Upgrade : public testing::TestWithParam<const char*> {
 protected:
  void plant(SimulatedDisk& disk) const {
    plant_fixture(disk, GetParam());
    if (std::string_view(GetParam()) == "format-1-full") {
      disk.set_capacity(disk.used());
    }
  }

  /// Starts, and deletes job 4. False if a planned fault came first.
  static bool start_and_delete(SimulatedDisk& disk) try {
    LoggedQueue opened(disk);
    if (storage::Job* doomed = opened.queue.find_job(JobId{4})) {
      opened.queue.remove(*doomed);
    }
    opened.rest();
    return true;
  } catch (const Killed&) {
    return false;
  }

  /// Whether an older release would refuse the log, whichever slot of the checkpoint it read.
  static bool both_slots_say_format_2(const SimulatedDisk& disk) {
    const std::string checkpoint = disk.contents().at(binlog::checkpoint_name);
    return checkpoint.at(8) == 2 && checkpoint.at(4096 + 8) == 2;
  }
};

TEST_P(Upgrade, SurvivesAKillOrAPowerCutAtEveryStep) {
  SimulatedDisk undisturbed;
  plant(undisturbed);
  ASSERT_TRUE(start_and_delete(undisturbed));
  const Picture expected = LoggedQueue(undisturbed).picture();
  ASSERT_GE(expected.size(), 3U);

  std::size_t step = 0;
  for (bool finished = false; !finished; ++step) {
    for (const std::uint64_t power_cut : {0U, 1U, 2U}) {
      SimulatedDisk disk(10 * step + power_cut);
      plant(disk);
      disk.plan(SimulatedDisk::Fault::kill, step);
      finished = start_and_delete(disk);
      disk.cancel_plan();
      if (power_cut > 0) {
        disk.cut_power();
      }
      LoggedQueue reopened(disk);
      Picture found = reopened.picture();
      ASSERT_TRUE(found.erase("job 4") == 0 || !finished);
      ASSERT_EQ(found, expected) << "step " << step << ", power cut " << power_cut;
      ASSERT_TRUE(reopened.queue.has_room(storage::Step::other));
    }
  }
  EXPECT_GT(step, 10U);
}

TEST_P(Upgrade, ClosesTheLogToOlderReleasesBeforeItWritesARecord) {
  SimulatedDisk disk;
  plant(disk);
  storage::Queue queue{storage::TimePoint()};
  const binlog::Opened opened = binlog::open_log(disk, queue, test_options());
  disk.cut_power();
  EXPECT_TRUE(both_slots_say_format_2(disk));
}

INSTANTIATE_TEST_SUITE_P(FromFormatOne, Upgrade,
                         testing::Values("format-1", "format-1-torn", "format-1-importing",
                                         "format-1-archiving", "format-1-full"));

TEST(BeanstalkdImport, BringsTheJobsAndMovesTheFilesUnchanged) {
  SimulatedDisk disk;
  plant_fixture(disk, "beanstalkd-7");
  const auto originals = disk.contents();
  const LoggedQueue opened(disk);
  expect_classic_jobs(opened);
  EXPECT_EQ(opened.queue.census().jobs, 4);
  EXPECT_EQ(opened.queue.highest_id(), JobId{5});
  for (const auto& original : originals) {
    EXPECT_FALSE(disk.contents().contains(original.first));
    EXPECT_EQ(disk.contents().at("beanstalkd-import/" + original.first), original.second);
  }
}

TEST(BeanstalkdImport, SurvivesAPowerCutAtEveryStep) {
  bool finished = false;
  std::size_t step = 0;
  for (; !finished; ++step) {
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
      SimulatedDisk disk(100 * step + seed);
      plant_fixture(disk, "beanstalkd-7");
      const auto originals = disk.contents();
      disk.plan(SimulatedDisk::Fault::kill, step);
      try {
        const LoggedQueue interrupted(disk);
        finished = true;
      } catch (const Killed&) {
        finished = false;
      }
      disk.cancel_plan();
      if (seed > 0) {
        disk.cut_power();
      }
      SCOPED_TRACE(testing::Message() << "step " << step << ", seed " << seed);
      expect_classic_jobs(LoggedQueue(disk));
      disk.cut_power();
      expect_classic_jobs(LoggedQueue(disk));
      for (const auto& original : originals) {
        ASSERT_EQ(disk.contents().at("beanstalkd-import/" + original.first), original.second);
      }
    }
  }
  EXPECT_GT(step, 20);
}

TEST(BeanstalkdImport, TakesAFileCutShortAnywhereAsAPrefix) {
  SimulatedDisk whole;
  plant_fixture(whole, "beanstalkd-7");
  const std::string file = whole.contents().at("binlog.1");
  const std::size_t first_end = file.find("first\r\n") + 7;
  const std::size_t second_end = file.find("second\r\n") + 8;
  for (std::size_t size = 0; size <= second_end; ++size) {
    for (const std::size_t zeros : {0U, 4096U}) {
      SimulatedDisk disk;
      disk.plant("binlog.1", file.substr(0, size) + std::string(zeros, '\0'));
      EXPECT_EQ(LoggedQueue(disk).queue.census().jobs, (size >= first_end) + (size >= second_end))
          << size;
    }
  }
}

}  // namespace
}  // namespace haricot::test
