// Writes a large body as parts, a slice at a time, ahead of its job's record. Room for all of it is
// set aside first, so a body that the disk cannot take leaves nothing behind.
#pragma once

#include "binlog/write/space.hpp"
#include "binlog/write/syncer.hpp"

namespace haricot::binlog {

class BodyWriter {
 public:
  struct Progress {
    /// Once it is granted, the job's record must follow at once.
    storage::Admission admission;
    std::uint64_t written = 0;
  };

  BodyWriter(const LogSettings& settings, LiveIndex& live, Appender& appender, Space& space,
             Syncer& syncer);

  bool is_for(const storage::JobImage& job) const {
    return job.shared_body != nullptr && job.body.size() > part_size_;
  }

  /// Does the next slice for this job's block. The id and the status may differ between calls.
  Progress write(const storage::JobImage& job, storage::TimePoint now);

  /// Forgets a block that will get no job's record after all.
  void abandon(const std::weak_ptr<char[]>& bytes);
  /// The same for all that have been freed, such as by a client that has left.
  void drop_abandoned();

 private:
  struct Draft {
    BodyNumber number{};
    /// Of the room that it needs.
    std::uint64_t missing = 0;
    std::uint64_t set_aside = 0;
    /// Of the body's bytes.
    std::uint32_t written = 0;
    Sequence last_part = 0;
  };
  using Drafts = std::map<std::weak_ptr<char[]>, Draft, std::owner_less<>>;

  Draft& draft_of(const storage::JobImage& job);
  std::uint64_t write_slice(const storage::SharedBody& block, Draft& draft);
  Drafts::iterator erase(Drafts::iterator entry);

  const LogSettings& settings_;
  LiveIndex& live_;
  Appender& appender_;
  Space& space_;
  Syncer& syncer_;

  std::uint32_t part_size_;
  Drafts drafts_;
};

}  // namespace haricot::binlog
