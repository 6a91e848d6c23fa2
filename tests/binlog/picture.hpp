// What a restart must bring back, as text that tests can compare and people can read.
#pragma once

#include <map>
#include <string>

#include "binlog/write/log.hpp"

namespace haricot::test {

/// A short text as it is, and any other as its size and checksum.
std::string show(std::string_view bytes);

/// Gives the bytes of a body that is on disk.
using StoredBody = std::function<std::string(const storage::Job&)>;
/// Reads them from the log's files, past the cache. It flushes the log, which must outlive it.
StoredBody bodies_in(binlog::Log& log);

/// Without one, portraits leave out all times. That is for a wall clock that has been stepped,
/// since each time has then moved by the steps since its record was written.
using PortraitClock = std::optional<storage::WallClock>;

/// One job, tube, kept key, group or schedule. Its state depends on when it is looked at, so that
/// part is kept aside.
class Portrait {
 public:
  /// Of something that is gone.
  Portrait() = default;
  Portrait(const storage::Job& job, PortraitClock clock, const StoredBody& stored = nullptr);
  Portrait(const storage::TubeImage& tube, PortraitClock clock);
  Portrait(const storage::KeyKept& key, PortraitClock clock);
  explicit Portrait(const storage::GroupChanged& group);
  explicit Portrait(const storage::ScheduleChanged& schedule);

  /// As it should be after a start at this wall time. Empty if there should be nothing.
  std::string at(std::int64_t wall) const { return wall < deadline_ ? before_ : after_; }

  bool operator==(const Portrait&) const = default;

 private:
  std::int64_t deadline_ = 0;
  std::string before_;
  std::string after_;
};

std::string name_of(storage::JobId id);
std::string name_of(const storage::TubeImage& tube);
std::string name_of_kept_key(storage::JobId id);
std::string name_of_group(std::string_view name);
std::string name_of_schedule(std::string_view name);

/// By name. Tubes and groups with nothing stored are left out.
std::map<std::string, Portrait> portraits_of(const storage::Queue& queue, PortraitClock clock,
                                             const StoredBody& stored = nullptr);

using Picture = std::map<std::string, std::string>;
Picture picture_of(const storage::Queue& queue, PortraitClock clock,
                   const StoredBody& stored = nullptr);

}  // namespace haricot::test
