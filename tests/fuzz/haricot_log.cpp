// Haricot's log reader. Random bytes would never pass the checksums, so the input is cut into
// records that are framed properly; its first four bytes may then damage the files.
#include "binlog/recover/inspection.hpp"
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

using namespace haricot;

namespace {

constexpr std::uint32_t segments = 4;

void write_log(test::SimulatedDisk& disk, binlog::FieldReader& input) {
  std::vector<binlog::SegmentFile> files;
  for (std::uint32_t number = 1; number <= segments; ++number) {
    disk.plant(binlog::segment_name(number), std::string(binlog::min_segment_size, '\0'));
    files.push_back({number, binlog::min_segment_size});
  }
  binlog::Checkpoint checkpoint;
  binlog::Writer writer(disk, checkpoint.salt, checkpoint.synced, files);
  while (true) {
    const std::array record{input.take_bytes(input.take<std::uint16_t>() % 2048)};
    if (record[0].empty() || record[0].size() + binlog::frame_header_size > writer.free()) {
      break;
    }
    // The first half counts as synced.
    checkpoint.synced = writer.end().segment <= segments / 2 ? writer.end() : checkpoint.synced;
    writer.append(record, {});
  }
  writer.flush();
  binlog::CheckpointFile::create(disk, checkpoint);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  binlog::FieldReader input({reinterpret_cast<const char*>(data), size});
  const std::size_t place = input.take<std::uint16_t>() % (segments * binlog::min_segment_size);
  const auto flip = input.take<char>();
  const bool cut = input.take<char>() == 'c';
  test::SimulatedDisk disk;
  write_log(disk, input);
  const std::string name =
      binlog::segment_name(static_cast<std::uint32_t>(1 + place / binlog::min_segment_size));
  std::string file = disk.contents().at(name);
  char& byte = file[place % file.size()];
  byte = static_cast<char>(byte ^ flip);
  disk.plant(name, cut ? file.substr(0, place % file.size()) : file);

  storage::Queue inspected{storage::TimePoint()};
  const bool sound = binlog::inspect(disk, inspected, test::test_clock, {}).damage.empty();
  try {
    const test::Picture first = test::LoggedQueue(disk).picture();
    storage::invariant(sound && first == test::picture_of(inspected, test::test_clock),
                       "--check and a start disagree");
    storage::invariant(first == test::LoggedQueue(disk).picture(), "a second start differs");
  } catch (const binlog::Refusal&) {
    storage::invariant(!sound, "a log that --check passes is refused");
  }
  return 0;
}
