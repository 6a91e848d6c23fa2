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
  /// Its own, without those of patterns.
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
  /// It waits for members of its group that the dump does not have.
  bool lacks_members = false;
};

using DumpLine =
    std::variant<DumpStart, Pattern, DumpedTube, DumpedJob, KeptKey, Schedule, DumpEnd>;

/// Version 1 has only tubes and jobs, without lanes, expiry, groups and the later settings. A dump
/// says no higher one than it needs, so that older releases can load it.
inline constexpr std::uint64_t newest_dump_version = 2;

/// What only the newest version can hold, as named in a dump. Empty if version 1 has it all.
std::string newer_keys_in(const TubeSettings& settings);
std::string_view newer_keys_in(const NewJob& job);

std::string write_dump_line(const DumpLine& line);

/// Takes the strings out of `record`. Throws what is wrong with it.
DumpLine read_dump_line(Record& record);

}  // namespace haricot::command
