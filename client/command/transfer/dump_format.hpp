// The lines of a dump. Each version is frozen: docs/command.md defines it.
#pragma once

#include <variant>

#include "client/command/base/json.hpp"
#include "haricot/values.hpp"

namespace haricot::command {

/// Room for a body of 1 GiB in base64.
inline constexpr std::size_t max_dump_line = std::size_t{3} << 29;

struct DumpStart {
  std::uint64_t version = 1;
};

struct DumpEnd {};

struct DumpedTube {
  std::string name;
  TubeSettings settings;
  /// What is left of its pause.
  std::chrono::milliseconds pause{0};
};

struct DumpedJob {
  /// Where it came from. A loaded job gets a new id.
  JobId id{};
  State state = State::ready;
  /// Its `attempts` leaves out one that is still running.
  NewJob job;
};

using DumpLine = std::variant<DumpStart, DumpedTube, DumpedJob, DumpEnd>;

/// The lowest version that can hold it. A dump says no higher one than it needs, so that older
/// releases can load it.
std::uint64_t version_needed(const DumpedTube& tube);

std::string write_dump_line(const DumpLine& line);

/// Takes the strings out of `record`. Throws what is wrong with it.
DumpLine read_dump_line(Record& record);

}  // namespace haricot::command
