// A run of bodies to read back, as a value. Unlike a `DiskTask`, several may be out at once.
#pragma once

#include "binlog/read/piece_reader.hpp"

namespace haricot::binlog {

struct ReadTask {
  /// What one body, or one part for compaction, is read into.
  struct Target {
    storage::JobId job{};
    storage::SharedBody block;
    /// Its pieces follow those of the target before it.
    std::size_t pieces = 0;
  };

  std::vector<Target> targets;
  std::vector<PieceRead> reads;
  /// No client waits for it.
  bool is_planned = false;
  /// The result, beside the flaws: why it must be tried again, or nothing.
  std::optional<std::system_error> failure;

  /// It throws nothing, but for a test's disk.
  void run(PieceReader& reader) {
    try {
      reader.read(reads);
    } catch (const std::system_error& error) {
      failure = error;
    } catch (const std::bad_alloc&) {
      failure.emplace(ENOMEM, std::generic_category());
    }
    reader.close();
  }
};

}  // namespace haricot::binlog
