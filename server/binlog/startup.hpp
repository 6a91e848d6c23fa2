// Opens the binlog that the options name, for a server that is starting.
#pragma once

#include "binlog/recover/succession.hpp"
#include "server/binlog/durability.hpp"
#include "server/config/options.hpp"

namespace haricot::server {

/// With a fresh salt, the present clock, and progress lines once the work has taken a second.
binlog::OpenOptions open_options(const Options& options, storage::TimePoint now);

struct Storage {
  std::unique_ptr<Durability> durability;
  /// For the start line: where jobs are kept, what an acknowledgement means, and what was found.
  std::string description;
  /// The same durability if that is a binlog, and the descriptor of the folder's lock.
  BinlogDurability* binlog = nullptr;
  int lock = -1;
};

/// Locks the folder, fills the empty `queue`, and logs what it had to repair or import.
Storage open_binlog(const std::string& folder, storage::Queue& queue, const Options& options);

/// Goes on with the log of another process, and owns its `lock`.
Storage inherit_binlog(binlog::Succession& succession, const binlog::LogImage& image, int lock,
                       const Options& options);

Storage keep_in_memory(const Options& options);

}  // namespace haricot::server
