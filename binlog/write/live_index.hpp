// Knows what is live in the log and where, so that compaction need not read the disk. A job, a kept
// key, a named record or a part of a body is live in the segment where its newest whole record
// starts.
//
// It keeps nothing for each job. What it needs to know of one is in the job's `Location`: the
// segment, whether its record has a head checksum, and the size that its status was last counted
// at.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <string>

#include "binlog/write/log_image.hpp"
#include "binlog/write/stored_bodies.hpp"
#include "storage/named_record.hpp"
#include "storage/queue.hpp"

namespace haricot::binlog {

class LiveIndex {
 public:
  /// A location holds only this many segments apart, so a log never has more at once.
  static constexpr std::uint32_t max_segments = 1U << 24;

  explicit LiveIndex(std::uint32_t first_segment) : first_(first_segment) {}

  /// Takes account of a change whose record has this placement. A body that it names must be among
  /// `bodies`. `job` is as it is before the change, or null. Returns the job's new location, if it
  /// has one.
  std::optional<storage::Location> count(const storage::Change& change, const storage::Job* job,
                                         const Placement& placement);
  /// This must come first, for a change that replaces or frees a kept key.
  void drop_key(const storage::KeptKey& key);
  /// The same for a part.
  void count(const BodyPart& part, const Placement& placement);
  /// For one that no job has, or will have.
  void drop_body(StoredBodies::Body& body);
  StoredBodies& bodies() { return bodies_; }
  const StoredBodies& bodies() const { return bodies_; }

  /// Null if the job's record holds its body.
  StoredBodies::Body* parts_of(const storage::Job& job) const { return bodies_.of_job(job.id()); }
  /// The size of a job's whole record is this and that of its status.
  std::uint64_t size_without_status(const storage::Job& job) const {
    return size_without_status(job.image(), job.location());
  }
  std::uint32_t segment_of(storage::Location location) const;
  static bool has_head_checksum(storage::Location location);
  /// Where a paged job's body can be read.
  std::vector<Piece> pieces_of(const storage::Job& job) const;
  /// 0 if nothing is stored of it.
  std::uint64_t size_of(const storage::NamedRecord& record) const;

  /// What all that is live would take if it were written now.
  std::uint64_t live_bytes() const { return live_bytes_; }
  /// By how much that exceeds the whole records in the same segments.
  std::uint64_t growth() const { return growth_; }
  /// No live record is larger, whatever its status becomes.
  std::uint64_t largest() const { return largest_; }
  std::uint64_t jobs() const { return jobs_; }
  /// The statuses' part of the live bytes.
  std::uint64_t status_bytes() const { return status_bytes_; }

  bool oldest_is_empty() const { return segments_.empty() || segments_.front().live == 0; }
  void drop_oldest();

  /// The full name of a `NamedRecord` that is live in the oldest segment, or null.
  const std::string* named_in_oldest() const;

  /// The same for a part.
  const StoredBodies::Part* part_in_oldest() const;

  /// Both are null if the search has found nothing yet.
  struct Found {
    storage::Job* job = nullptr;
    const storage::KeptKey* key = nullptr;
  };
  /// One step of the search for a job or a kept key that is live in the oldest segment.
  Found seek_in_oldest(const storage::Queue& queue);
  /// Passes `visit` the jobs that the search will find next, until it returns false, or a bounded
  /// number have been looked at.
  void foresee_oldest(const storage::Queue& queue,
                      const std::function<bool(storage::Job&)>& visit) const;

  /// One step of the search for a finished job whose body is in the oldest segment. Null means not
  /// yet. Such jobs are not live: they count as garbage, until compaction chooses to copy one.
  storage::FinishedJob* seek_finished_in_oldest(const storage::History& history);
  bool oldest_may_have_finished() const {
    return !segments_.empty() && finished_ranges_done_ < segments_.front().ids.size();
  }

  /// For a handover. Another index that has counted each job at its placement is equal to this one
  /// once it has inherited the image.
  Placement placement_of(storage::JobId job, storage::Location location,
                         storage::BodyAddress address) const;
  Placement placement_of(const storage::Job& job) const {
    return placement_of(job.id(), job.location(), job.body_address());
  }
  IndexImage image() const;
  void inherit(const IndexImage& image);

 private:
  struct IdRange {
    /// The searches for live jobs and for finished ones each move their own start on.
    storage::JobId first;
    storage::JobId first_finished;
    storage::JobId last;
  };

  struct Segment {
    std::uint64_t live = 0;
    /// Of the whole records that start here, live or not.
    std::uint64_t written = 0;
    std::uint64_t largest = 0;
    /// They cover the jobs and keys that were written here. Ids come in runs, so there are few.
    std::vector<IdRange> ids;

    std::uint64_t growth() const { return live - std::min(live, written); }
  };

  struct Named {
    std::string name;
    std::uint32_t segment;
    std::uint64_t size;
  };

  std::uint64_t size_without_status(const storage::JobImage& job, storage::Location location) const;
  /// For a change that is about no live job.
  std::optional<storage::Location> count_other(const storage::Change& change,
                                               const Placement& placement);
  storage::Location add_job(const storage::JobImage& job, const Placement& placement);
  /// `kept` is the body that the record which replaces it names, if any.
  void drop_job(const storage::Job& job, BodyNumber kept = {});
  void add_part(const StoredBodies::Part& part);
  void drop_part(const StoredBodies::Part& part);
  storage::Location change_status(const storage::Job& job, const storage::JobStatus& status);
  /// The job's `text` becomes `value`. The same batch may add `beside` bytes more to the job.
  void change_text(const storage::Job& job, std::string_view storage::JobImage::* text,
                   std::string_view value, std::uint64_t beside = 0);
  static void note_id(Segment& segment, storage::JobId id);
  /// Its size is 0 if nothing of it is live any more.
  void change_named(Named stored);

  Segment& add_record(std::uint32_t segment, std::uint64_t size, std::uint64_t largest);
  void resize(Segment& segment, std::uint64_t from, std::uint64_t to);
  void note_largest(Segment& segment, std::uint64_t size);
  Segment& home_of(const storage::Job& job);

  std::uint32_t first_;
  std::deque<Segment> segments_;
  std::uint64_t live_bytes_ = 0;
  std::uint64_t growth_ = 0;
  std::uint64_t largest_ = 0;
  std::uint64_t jobs_ = 0;
  std::uint64_t status_bytes_ = 0;

  /// How many id ranges of the oldest segment have been searched.
  std::size_t ranges_done_ = 0;
  std::size_t finished_ranges_done_ = 0;

  StoredBodies bodies_;

  /// Oldest first.
  std::list<Named> named_;
  std::map<std::string_view, std::list<Named>::iterator> by_name_;
};

}  // namespace haricot::binlog
