// The steps between the command line and the first client: opening the binlog, and `--tube`.
#pragma once

#include "binlog/recover/open.hpp"
#include "server/config/options.hpp"

namespace haricot::server {

/// With a fresh salt, the present clock, and progress lines once the work has taken a second.
binlog::OpenOptions open_options(const Options& options, storage::TimePoint now);

/// Logs what it had to do.
std::unique_ptr<binlog::Log> open_binlog(binlog::Disk& disk, storage::Queue& queue,
                                         const Options& options);

/// `log` may be null.
void apply_tube_options(const Options& options, storage::Queue& queue, binlog::Log* log);

/// Where jobs are kept, and what an acknowledgement means.
std::string describe_storage(const Options& options, const storage::Queue& queue);

}  // namespace haricot::server
