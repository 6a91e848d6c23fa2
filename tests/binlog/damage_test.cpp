// Torn tails and damage: what a start makes of them, and what a salvage saves.
#include <gtest/gtest.h>

#include "binlog/recover/inspection.hpp"
#include "tests/binlog/format_1_log.hpp"
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {
namespace {

using namespace binlog;
using storage::JobId;
using Files = std::map<std::string, std::string>;

/// A log of two segments with every kind of record, the last three of them not synced.
class SmallLog : public testing::Test {
 protected:
  SmallLog() {
    SimulatedDisk disk;
    LoggedQueue writer(disk);
    storage::Queue& queue = writer.queue;
    const auto note = [&] { states.push_back(writer.picture()); };
    storage::Job& first = writer.put("first");
    storage::Job& second = writer.put("second");
    writer.put(std::string(4000, 's'));
    queue.configure("default", {.max_jobs = 9});
    queue.reserve(writer.client, first);
    queue.bury(first, storage::Priority{3});
    queue.remove(second);
    writer.put("fourth");
    writer.rest();
    synced = writer.opened.log->checkpoint().synced;
    note();
    storage::Job& fifth = writer.put("fifth");
    note();
    queue.reserve(writer.client, fifth);
    note();
    queue.remove(fifth);
    note();
    writer.opened.log->flush();
    end = writer.opened.log->end();
    files = disk.contents();
  }

  static void plant(SimulatedDisk& disk, const Files& planted) {
    for (const auto& file : planted) {
      disk.plant(file.first, file.second);
    }
  }

  /// The text of the refusal, or "" if the log opened with all that was synced and nothing wrong.
  std::string start_on(const Files& changed) const {
    SimulatedDisk disk;
    plant(disk, changed);
    try {
      storage::Queue queue{storage::TimePoint()};
      const Opened opened = open_log(disk, queue, test_options());
      const Picture picture = picture_of(queue, test_clock);
      EXPECT_NE(std::find(states.begin(), states.end(), picture), states.end());
      return "";
    } catch (const Refusal& refusal) {
      EXPECT_TRUE(disk.contents() == changed) << "a refusal changed a file";
      return refusal.what();
    }
  }

  Files with_flip(const std::string& name, std::size_t offset) const {
    Files changed = files;
    char& byte = changed.at(name).at(offset);
    byte = static_cast<char>(byte ^ (1 << offset % 8));
    return changed;
  }

  Files with_flip_in(std::string_view text) const {
    return with_flip(segment_name(1), files.at(segment_name(1)).find(text));
  }

  struct Salvaged {
    Inspection found;
    Picture picture;
    JobId highest_id;
  };

  static Salvaged salvage(const Files& changed) {
    SimulatedDisk disk;
    SimulatedDisk target;
    plant(disk, changed);
    storage::Queue queue{storage::TimePoint()};
    Inspection found = inspect(disk, queue, test_clock, {});
    write_salvaged(target, queue, test_options());
    EXPECT_TRUE(disk.contents() == changed);
    target.cut_power();
    const LoggedQueue reopened(target);
    return {std::move(found), reopened.picture(), reopened.queue.highest_id()};
  }

  Files files;
  /// From the synced one on.
  std::vector<Picture> states;
  Position synced;
  Position end;
};

TEST_F(SmallLog, EveryFlippedByteIsRefusedIfSyncedAndElseCut) {
  ASSERT_EQ(end.segment, 2);
  for (Position at{1, 0}; at < Position{2, end.offset + 50};) {
    const std::string refusal = start_on(with_flip(segment_name(at.segment), at.offset));
    ASSERT_EQ(refusal.find(segment_name(at.segment)) != std::string::npos, at < synced)
        << at.segment << ":" << at.offset << " " << refusal;
    at = at.offset + 1 < min_segment_size ? Position{at.segment, at.offset + 1} : Position{2, 0};
  }
}

TEST_F(SmallLog, EveryCutIsRefusedIfItTakesSyncedBytesAndElseLeavesAPrefix) {
  for (Position at{1, 0}; at < Position{2, end.offset + 50};) {
    Files changed = files;
    changed.at(segment_name(at.segment)).resize(at.offset);
    ASSERT_EQ(start_on(changed).empty(), at >= synced) << at.segment << ":" << at.offset;
    at = at.offset + 1 < min_segment_size ? Position{at.segment, at.offset + 1} : Position{2, 0};
  }
}

TEST_F(SmallLog, OneDamagedSlotOfTheMarkLosesNothing) {
  for (const std::size_t slot : {0U, 4096U}) {
    for (std::size_t offset = slot; offset < slot + 64; ++offset) {
      EXPECT_EQ(start_on(with_flip(checkpoint_name, offset)), "") << offset;
    }
  }
}

TEST_F(SmallLog, ARefusalNamesFileOffsetAndRemedy) {
  EXPECT_EQ(start_on(with_flip_in("first")),
            "disk/haricot.00000001, offset 40: a record fails its checksum. No file was changed. "
            "Restore the folder from a backup, or save the jobs that are intact with: haricotd "
            "--salvage disk/. NEW_DIR");
}

TEST_F(SmallLog, AMissingFileIsRefused) {
  for (const std::string& name : {segment_name(1), segment_name(2), std::string(checkpoint_name)}) {
    Files changed = files;
    changed.erase(name);
    const std::string refusal = start_on(changed);
    EXPECT_TRUE(refusal.starts_with("disk/" + name) && refusal.find("missing") != std::string::npos)
        << refusal;
  }
}

TEST_F(SmallLog, ANewerVersionIsRefusedByName) {
  set_version(files.at(segment_name(2)), 0, segment_header_size, 3);
  EXPECT_NE(start_on(files).find("format version 3 is newer"), std::string::npos);
}

TEST_F(SmallLog, ALaterReleasesStageIsRefusedByName) {
  constexpr std::size_t stage_offset = 48;
  files.at(checkpoint_name).at(stage_offset) = 9;
  set_version(files.at(checkpoint_name), 0, 57, format_version);
  EXPECT_NE(start_on(files).find("a newer Haricot wrote this log"), std::string::npos);
}

TEST_F(SmallLog, IdsThatWereIssuedElsewhereOutlastAKill) {
  SimulatedDisk disk;
  plant(disk, files);
  {
    const LoggedQueue running(disk);
    Log::Entry entry{storage::IdsIssued{JobId{900}}};
    running.opened.log->append({&entry, 1});
    running.opened.log->flush();
  }
  EXPECT_EQ(LoggedQueue(disk).queue.highest_id(), JobId{900});
}

TEST_F(SmallLog, ALaterReleasesRecordIsSkippedOrIfEssentialRefusedByName) {
  const auto with_record = [&](std::uint64_t key) {
    SimulatedDisk disk;
    plant(disk, files);
    Writer writer(disk, test_options().salt, end, {{1, min_segment_size}, {2, min_segment_size}});
    const std::string record{static_cast<char>(key | 0x80), static_cast<char>(key >> 7), '\x01'};
    writer.append(std::array{std::string_view(record)}, {});
    writer.flush();
    return disk.contents();
  };
  constexpr std::uint64_t unknown = key_of(100, Wire::record);
  EXPECT_EQ(start_on(with_record(unknown)), "");
  EXPECT_NE(start_on(with_record(unknown | essential)).find("a newer Haricot wrote this log"),
            std::string::npos);
  EXPECT_THROW(salvage(with_record(unknown | essential)), Refusal);
}

TEST_F(SmallLog, ATornTailIsKeptAsideAndNeverComesBack) {
  const Files torn = with_flip(segment_name(2), synced.offset);
  SimulatedDisk disk;
  plant(disk, torn);
  {
    LoggedQueue reopened(disk);
    ASSERT_TRUE(reopened.opened.torn_tail);
    const std::string kept =
        disk.contents().at(reopened.opened.torn_tail.value_or(TornTail()).kept_in);
    EXPECT_NE(kept.find("fifth"), std::string::npos);
    EXPECT_EQ(kept, torn.at(segment_name(2)).substr(synced.offset, kept.size()));
    // As long as the torn record, so that the old job's deletion would follow it.
    reopened.put("other");
    reopened.rest();
  }
  const LoggedQueue again(disk);
  EXPECT_FALSE(again.opened.torn_tail);
  ASSERT_NE(again.queue.find_job(JobId{5}), nullptr);
  EXPECT_EQ(again.queue.find_job(JobId{5})->body(), "other");
}

TEST_F(SmallLog, ASoundLogIsSalvagedWhole) {
  const Salvaged salvaged = salvage(files);
  EXPECT_TRUE(salvaged.found.damage.empty());
  EXPECT_EQ(salvaged.picture, states.back());
  EXPECT_EQ(salvaged.highest_id, JobId{5});
}

TEST_F(SmallLog, ASalvageNamesTheJobThatWasLost) {
  const Salvaged salvaged = salvage(with_flip_in("first"));
  Picture expected = states.back();
  expected.erase("job 1");
  EXPECT_EQ(salvaged.picture, expected);
  EXPECT_EQ(salvaged.found.lost, std::vector{JobId{1}});
  EXPECT_TRUE(salvaged.found.doubtful.empty());
}

TEST_F(SmallLog, ASalvageNamesTheDeletedJobThatCameBack) {
  const std::string deletion_of_second = "\x27\x02\x78\x01";
  const Salvaged salvaged =
      salvage(with_flip(segment_name(2), files.at(segment_name(2)).find(deletion_of_second)));
  EXPECT_TRUE(salvaged.picture.contains("job 2"));
  EXPECT_EQ(salvaged.found.doubtful, (std::vector{JobId{1}, JobId{2}, JobId{3}}));
}

TEST_F(SmallLog, ASalvageNeedsNoMark) {
  files.erase(checkpoint_name);
  const Salvaged salvaged = salvage(files);
  EXPECT_EQ(salvaged.picture, states.back());
  EXPECT_EQ(salvaged.found.damage.size(), 1);
}

TEST_F(SmallLog, WithoutAMarkADamagedEndIsReportedAndItsIdsAreSkipped) {
  files.erase(checkpoint_name);
  std::string& last = files.at(segment_name(2));
  last.replace(synced.offset, end.offset - synced.offset, end.offset - synced.offset, '?');
  const Salvaged salvaged = salvage(files);
  EXPECT_EQ(salvaged.picture, states.front());
  EXPECT_EQ(salvaged.found.damage.size(), 2);
  EXPECT_GE(salvaged.highest_id, JobId{5});
}

TEST_F(SmallLog, AFileWithALikeNameIsLeftAlone) {
  files["haricot.7"] = "a note";
  EXPECT_EQ(start_on(files), "");
}

TEST_F(SmallLog, ASalvageIsNotFooledByABodyThatIsALog) {
  SimulatedDisk disk;
  {
    LoggedQueue writer(disk);
    writer.put(files.at(segment_name(1)).substr(0, 1000));
    writer.rest();
  }
  files = disk.contents();
  EXPECT_EQ(salvage(with_flip(segment_name(1), segment_header_size)).picture, Picture());
}

}  // namespace
}  // namespace haricot::test
