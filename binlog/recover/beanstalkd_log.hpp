// Reads the binlog that beanstalkd writes, version 7.
#pragma once

#include "binlog/recover/open.hpp"

namespace haricot::binlog {

/// The names of beanstalkd's files in a folder, in the order to read them.
std::vector<std::string> list_beanstalkd_files(Disk& disk, const std::string& folder);

/// Restores the jobs of the files in the disk's own folder. Returns how many records were cut
/// short by a crash, and so never acknowledged. Throws `Refusal` on damage.
std::size_t read_beanstalkd_log(Disk& disk, storage::Queue& queue, storage::WallClock clock,
                                const Progress& progress);

/// For a queue that was filled by that.
BodySource bodies_in_beanstalkd_log(Disk& disk);

}  // namespace haricot::binlog
