// Writes logs as the release of format 1 did, so that tests can start from any history in it.
#pragma once

#include "storage/queue.hpp"
#include "tests/binlog/simulated_disk.hpp"

namespace haricot::test {

class Format1Log {
 public:
  explicit Format1Log(storage::WallClock clock) : clock_(clock) {}

  void append(storage::Journal::Batch batch);
  /// As compaction did.
  void copy(const storage::Job& job) { add_job(job.image()); }
  /// All so far counts as synced.
  void sync() { synced_ = records_.size(); }

  /// Writes the files, with as few spares as that release could be left with on a full disk.
  /// `tear`, if given, chooses a byte past the synced ones to damage. False if there is none.
  bool write(SimulatedDisk& disk, std::uint32_t segment_size, std::optional<std::uint64_t> tear);

 private:
  void add_job(const storage::JobImage& job);
  void add_tube(const storage::TubeChanged& tube);
  void add_status(std::string& record, const storage::JobStatus& status) const;
  void note_live(const std::string& name, std::uint64_t size);

  storage::WallClock clock_;
  std::vector<std::string> records_;
  std::size_t synced_ = 0;
  storage::JobId highest_id_{};

  std::map<std::string, std::uint64_t> live_sizes_;
  std::uint64_t live_ = 0;
  std::uint64_t most_live_ = 0;
  std::uint64_t largest_ = 0;
};

/// Rewrites the version in the header at `offset`, and its checksum, which ends the header.
void set_version(std::string& file, std::size_t offset, std::size_t header_size,
                 std::uint32_t version);

}  // namespace haricot::test
