// Reads the records of format 1, which had fixed layouts and one record to a frame. They are no
// longer written, but stay in a log until compaction has passed over them.
#pragma once

#include "storage/change.hpp"

namespace haricot::binlog::format_1 {

/// Its first byte is a type from 1 to 5, and a batch of format 2 never begins with one of those.
bool is_record(std::string_view payload);

/// Empty if it is malformed. The change points into `payload` and `settings`.
///
/// A reservation held no counts, and comes with `reserves` at 0. It means one more than before.
std::optional<storage::Change> decode(std::string_view payload, storage::WallClock clock,
                                      storage::TubeSettings& settings);

}  // namespace haricot::binlog::format_1
