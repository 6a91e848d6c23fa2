// Decides which bodies stay in memory when not all fit, and which are to be read back. It reads
// nothing itself: the journal takes what is wanted, and brings it.
//
// Room is made in the tube that has the most in memory, starting with its newest job. So a tube
// that keeps up loses nothing to one with a backlog, and a backlog keeps its front.
//
// A body is read for a worker, or for a visit: by a peek, a backup or compaction. Visitors are kept
// apart, so that they push no tube's front out. A visit also asks for a run: the bodies that it
// will want next, to be read together.
#pragma once

#include <functional>
#include <set>

#include "storage/histogram.hpp"
#include "storage/tube.hpp"

namespace haricot::storage {

class BodyCache {
 public:
  /// Asked before a block of this size is allocated, and told whether a client waits for it. It may
  /// evict.
  using AdmitRead = std::function<bool(std::size_t size, bool is_demanded)>;

  /// A client may hold so much in replies of any kind. Larger bodies are tracked one by one.
  static constexpr std::size_t largest_small_body = 256 * 1024;

  /// Events since the start.
  struct Totals {
    std::uint64_t reads = 0;
    /// From a client's asking for a body on disk to its arrival.
    Histogram waits;
  };

  /// For a queue without jobs, which is to take about `limit` bytes of memory.
  void turn_on(std::uint64_t limit) { limit_ = limit; }
  bool is_on() const { return limit_.has_value(); }
  bool pages(const JobImage& image) const {
    return is_on() && image.body_size() > Job::largest_unpaged_body;
  }

  /// The part of the limit that is kept for bodies, however many jobs there are. Without it, a
  /// queue that had filled the memory could not be drained.
  std::uint64_t allowance() const;
  /// That, or more if it takes more to read the largest body.
  std::uint64_t kept_for_bodies() const;
  /// The size of the large bodies that it has let go of, and that others still hold: replies that
  /// have not been taken, above all.
  std::uint64_t held_by_others() const;
  /// About how much memory the bodies take that are present, and those that are being read.
  std::uint64_t evictable() const { return present_; }
  std::uint64_t being_read() const { return being_read_; }
  std::uint64_t footprint() const { return present_ + being_read_; }
  /// The size of the bodies that are not present.
  std::uint64_t bytes_on_disk() const { return bytes_on_disk_; }
  const Totals& totals() const { return totals_; }
  Totals& totals() { return totals_; }

  // For `Jobs`

  /// For a paged job that has been made from this image, in a queue of so many tubes. If it throws,
  /// nothing has happened.
  void add(Job& job, const JobImage& image, std::size_t tubes);
  void remove(Job& job);
  /// `move` gives the job its new home, whose tube must have a shelf. It allocates nothing.
  void make_shelf(Tube& tube, std::size_t tubes);
  void move(Job& job, const Home& home);

  // Making room

  /// Evicts until `evictable` is no more than this. False if it stopped short, to keep a turn
  /// brief.
  bool evict_down_to(std::uint64_t footprint);
  /// For a copy of a queue: evicts until the bodies and `other_memory` together fit the limit.
  void evict_to_limit(std::uint64_t other_memory);
  /// Does nothing unless the job is paged and its body is present.
  void evict(Job& job);
  /// The same, but only if it was read for a visit.
  void end_visit(Job& job);

  // Asking for bodies

  /// A worker is getting this paged job. If its body is on disk, that is read first of all.
  void note_delivery(Job& job, TimePoint now);
  /// A client waits to look at this body, which is on disk.
  void demand_visit(Job& job, TimePoint now);
  /// This body, which is on disk, is to be copied.
  void plan_visit(Job& job) { want(job, true); }
  /// For one that may be visited next. It is asked for if it is on disk, and not too large for a
  /// run. Gives how much of the run it takes up.
  std::uint64_t add_to_run(Job& job);
  /// For a job whose body is on disk.
  static bool is_asked_for(const Job& job) { return job.paged().cached != nullptr; }
  /// Visits are planned in runs of up to this much.
  std::uint64_t longest_run() const;
  /// Counts the bodies that were asked for and have come, or will not come. Whoever waits for one
  /// need try again only when this has changed.
  std::uint64_t answers() const { return answers_; }

  // For the journal

  bool has_demands() const { return !demanded_.empty(); }
  bool has_plans() const { return !planned_.empty() || !due_.empty(); }

  struct Read {
    const Job* job = nullptr;
    /// To be filled.
    SharedBody block;
  };
  /// The next body to read, of those that clients wait for or of the others. Nothing if there is
  /// none, or no room for it.
  std::optional<Read> begin_demanded(const AdmitRead& admit);
  std::optional<Read> begin_planned(const AdmitRead& admit);
  /// Whether the job's body is still being read into this block.
  static bool is_reading(const Job& job, const SharedBody& block);
  /// These two are for such a job.
  void finish_read(Job& job, TimePoint now);
  void read_again(Job& job);

 private:
  struct ByFootprint {
    static bool before(const Shelf& a, const Shelf& b) { return a.footprint > b.footprint; }
    static std::uint32_t& position(Shelf& shelf) { return shelf.position; }
  };

  /// Gives the job an entry, if it has none.
  CachedBody& want(Job& job, bool is_visitor);
  void demand(CachedBody& entry, TimePoint now);
  std::optional<Read> begin(CachedBody& entry, const AdmitRead& admit);
  void read_ahead(Shelf& shelf);
  bool is_near_front(const Job& job) const;

  /// These two count an entry among those that are present, or no longer.
  void shelve(CachedBody& entry, bool is_needed_soon);
  void unshelve(CachedBody& entry);
  /// Leaves the job without an entry, at whatever stage that was.
  void drop(CachedBody& entry);
  void note_let_go(const SharedBody& block) noexcept;
  void count_absent(const Job& job, bool is_absent);
  /// Some body must be present.
  CachedBody& next_victim();

  std::optional<std::uint64_t> limit_;
  Heap<Shelf, ByFootprint> shelves_;
  /// Oldest first, as are the next two.
  CachedBodies visitors_;
  CachedBodies demanded_;
  CachedBodies planned_;
  /// To be read ahead.
  List<Shelf, &Shelf::read_ahead_hook> due_;

  /// The sizes of the large bodies, wherever they are.
  std::multiset<std::size_t> large_;
  std::vector<std::pair<std::weak_ptr<char[]>, std::size_t>> let_go_;

  std::uint64_t present_ = 0;
  /// The visitors' part of that.
  std::uint64_t visiting_ = 0;
  std::uint64_t being_read_ = 0;
  std::uint64_t bytes_on_disk_ = 0;
  /// How many tubes have bodies on disk.
  std::uint64_t backlogs_ = 0;
  std::uint64_t answers_ = 0;
  Totals totals_;
};

}  // namespace haricot::storage
