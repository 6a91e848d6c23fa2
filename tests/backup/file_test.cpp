// The backup file: the fixture of each format, and every kind of flaw.
#include <fstream>
#include <sstream>

#include "tests/backup/whole_server.hpp"

namespace haricot::test {
namespace {

using protocol::BackupFault;

std::string format_1_backup() {
  std::ostringstream bytes;
  bytes << std::ifstream(BACKUP_FIXTURES "/format-1.backup", std::ios::binary).rdbuf();
  return bytes.str();
}

/// Such as `damaged at 20`.
std::string flaw_in(std::string_view file) {
  protocol::BackupReader reader;
  reader.verify(file);
  reader.finish();
  const auto& flaw = reader.flaw();
  return flaw ? fmt::format("{} at {}", word_of(flaw->fault), flaw->offset) : "none";
}

/// With sound checksums, whatever the blocks hold.
std::string file_of(std::initializer_list<std::string_view> blocks, std::uint64_t id = 1) {
  protocol::BackupWriter writer;
  std::string file;
  writer.add(protocol::BackupHeader{id}, file);
  for (const std::string_view block : blocks) {
    writer.add_changes(block, file);
  }
  writer.add(protocol::BackupTrailer{}, file);
  return file;
}

std::string frame_of(std::uint8_t kind, std::string_view bytes) {
  binlog::FrameQueue frames;
  frames.add(binlog::FrameKind{kind}, bytes);
  return std::string(frames.front());
}

std::string frame_of(const storage::Change& change) {
  binlog::Encoder encoder;
  encoder.add(change, {});
  return frame_of(1, fmt::format("{}", fmt::join(encoder.pieces(), "")));
}

// The preamble has 20 bytes, the header block 40, and a block of one byte 17.
constexpr std::size_t first_block = 60;
constexpr std::size_t tiny_block = 17;

TEST(BackupFile, Format1Restores) {
  const std::string file = format_1_backup();
  protocol::BackupReader reader;
  ASSERT_TRUE(reader.verify(file) && reader.finish());
  const protocol::BackupTrailer trailer = reader.trailer().value();
  EXPECT_EQ(std::tuple(trailer.ready, trailer.delayed, trailer.reserved, trailer.buried,
                       trailer.body_bytes, trailer.highest_id),
            std::tuple(1, 1, 1, 2, 5022, 6));

  WholeServer server({.wall = storage::Millis(trailer.ended_at) + 10s});
  WireClient& client = server.admin;
  ASSERT_EQ(client.restore(file, 1), "RESTORED 5");
  EXPECT_EQ(client.figures("stats-job 1", {"state", "pri", "ttr", "age", "reserves", "attempts"}),
            "ready 5 30 10 1 0");
  EXPECT_EQ(client.figures("stats-job 2", {"state", "delay", "time-left", "key", "rule"}),
            R"(delayed 600 589 "k" "jitter=10")");
  EXPECT_EQ(client.figures("stats-tube mail", {"max-attempts", "pause", "pause-all"}), "1 900 300");
  client("use mail");
  EXPECT_EQ(client("peek-buried"), "FOUND 4 6");
  client("peek-error 3");
  EXPECT_EQ(client.block, "no route");
  client("peek 5");
  EXPECT_EQ(client.block, std::string(5000, 'x'));
  EXPECT_EQ(client.put("next"), "INSERTED 7");
}

TEST(BackupFile, EveryCutAndEveryChangedByteShows) {
  const std::string file = file_of({"a", "b"});
  ASSERT_EQ(flaw_in(file), "none");
  for (std::size_t at = 0; at < file.size(); ++at) {
    EXPECT_EQ(flaw_in(file.substr(0, at)), fmt::format("cut-short at {}", at));
    std::string changed = file;
    changed[at] ^= 0x10;
    EXPECT_THAT(flaw_in(changed), testing::StartsWith(at < 12 ? "not-a-backup" : "damaged")) << at;
  }
}

TEST(BackupFile, ABlockPassesOnlyInItsOwnPlace) {
  const std::string file = file_of({"a", "b"});
  const std::string start = file.substr(0, first_block);
  EXPECT_EQ(flaw_in(start + file.substr(first_block + tiny_block)), "damaged at 60");
  EXPECT_EQ(flaw_in(file.substr(0, first_block + tiny_block) + file.substr(first_block)),
            "damaged at 77");
  EXPECT_EQ(flaw_in(start + file_of({"a", "b"}, 2).substr(first_block)), "damaged at 60");
  EXPECT_EQ(flaw_in(file + "\n"), fmt::format("damaged at {}", file.size()));
}

TEST(BackupFile, ALaterVersionIsNamedAsSuch) {
  binlog::FieldWriter<4> checksum;
  const std::string preamble = file_of({}).substr(0, 12) + std::string("\2\0\0\0", 4);
  checksum.add(binlog::checksum(preamble));
  EXPECT_EQ(flaw_in(preamble + std::string(checksum.bytes())), "newer-version at 0");
  EXPECT_EQ(flaw_in("{}"), "not-a-backup at 0");
}

TEST(BackupFile, TheServerVerifiesItAgain) {
  WholeServer server;
  std::string file = format_1_backup();
  EXPECT_EQ(server.admin.restore("put 0 0 60 1"), "REFUSED not-a-backup");
  EXPECT_EQ(server.admin.restore(file.substr(0, file.size() - 1)), "REFUSED cut-short");
  EXPECT_EQ(server.admin.restore(file + file), "REFUSED damaged");
  file[200] ^= 1;
  EXPECT_EQ(server.admin.restore(file), "REFUSED damaged");
  EXPECT_EQ(server.admin.put("x"), "DRAINING");
}

TEST(BackupFile, SoundBlocksWithBadChangesAreRefused) {
  using storage::JobId;
  WholeServer server;
  const auto outcome = [&](const std::string& changes) {
    return server.admin.restore(file_of({changes}));
  };
  const std::string job = frame_of(storage::JobAdded{{.id = JobId{1}, .tube = "t"}});
  const std::string body = frame_of(2, std::string(4096, 'x'));
  const std::string long_key(201, 'k');
  for (const std::string& changes :
       {job.substr(0, job.size() - 1), body, body + frame_of(storage::JobRemoved{JobId{1}}),
        frame_of(2, "small") + job, frame_of(1, ""), std::string("\1\xff\xff\xff\xff"),
        frame_of(storage::IdsIssued{JobId{INT64_MAX}}),
        frame_of(storage::JobAdded{{.id = JobId{1}, .tube = "a\r\nb"}}),
        frame_of(storage::JobAdded{{.id = JobId{1}, .tube = "t", .key = long_key}})}) {
    EXPECT_EQ(outcome(changes), "REFUSED damaged");
  }
  EXPECT_EQ(outcome(frame_of(9, "later")), "REFUSED newer-version");
  EXPECT_EQ(outcome(job + body + job), "RESTORED 1");
  EXPECT_EQ(server.admin("peek 1"), "FOUND 1 4096");
}

TEST(BackupFile, EachFaultHasAWordThatAClientCanRead) {
  for (auto value = 0U; value <= static_cast<unsigned>(BackupFault::job_too_big); ++value) {
    const auto fault = static_cast<BackupFault>(value);
    const std::string line = fmt::format("REFUSED {}", word_of(fault));
    EXPECT_EQ(protocol::find_backup_fault(protocol::parse_reply_line(line).value().word), fault);
  }
}

}  // namespace
}  // namespace haricot::test
