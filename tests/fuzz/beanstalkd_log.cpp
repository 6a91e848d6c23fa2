// The reader of beanstalkd's log. A file is refused untouched, or imported into a log that opens.
#include "tests/binlog/logged_queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

using namespace haricot;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  test::SimulatedDisk disk;
  disk.plant("binlog.1", {reinterpret_cast<const char*>(data), size});
  const auto before = disk.contents();
  test::Picture imported;
  try {
    imported = test::LoggedQueue(disk).picture();
  } catch (const binlog::Refusal&) {
    storage::invariant(disk.contents() == before, "a refusal changed a file");
    return 0;
  }
  storage::invariant(imported == test::LoggedQueue(disk).picture(), "an import does not reopen");
  return 0;
}
