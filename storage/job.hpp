// A job in memory. Backlogs are made of jobs that nothing has happened to yet, so such a job is
// one allocation: 48 bytes and its body. All else lives aside, and is made when first needed.
#pragma once

#include <memory>
#include <string>

#include "storage/terms.hpp"

namespace haricot::storage {

struct CachedBody;
class Client;
struct Lane;
struct Tube;

/// Where and how a journal keeps a job. The queue stores it for the journal, and never looks
/// inside.
enum class Location : std::uint32_t {};

/// Where a job's body is, within the file that its `Location` names. Only a paged job keeps it.
struct BodyAddress {
  static constexpr std::uint32_t max_head = 48 * 1024;

  /// Of the record.
  std::uint32_t offset = 0;
  /// How many of the record's bytes come before the body.
  std::uint32_t head = 0;

  bool operator==(const BodyAddress&) const = default;
};

/// Each tube and each lane has one, and its jobs point to it. So a lane makes no job larger.
struct Home {
  Tube* tube = nullptr;
  /// Null for the jobs that have none.
  Lane* lane = nullptr;
};

/// What only the extensions give a job.
struct JobExtras {
  const Home* home = nullptr;
  std::string key;
  std::string error;
  /// Null unless it has one of its own.
  std::unique_ptr<const RetryRule> rule;
  std::string attempts;
  /// See `JobStatus::place`.
  JobId place{};
  /// Null unless it has an expiry or a group.
  std::unique_ptr<Terms> terms;
};

/// What a job has only while it is reserved.
struct Reservation {
  Client* holder = nullptr;
  TimePoint since;
  /// Among its tube's reserved jobs.
  std::uint32_t position = not_in_heap;
};

/// What a job gains once it is reserved or kicked, or if it starts out unusual.
struct JobDetails {
  JobDetails(Job& owner, const Home* its_home, TimePoint put_at)
      : job(&owner), home(its_home), created(put_at), reservation() {}
  JobDetails(const JobDetails&) = delete;
  JobDetails& operator=(const JobDetails&) = delete;
  ~JobDetails() {
    if (has_extras) {
      delete extras;
    }
  }

  Job* job;
  /// By `has_extras`. They are owned.
  union {
    const Home* home;
    JobExtras* extras;
  };
  TimePoint created;
  TimePoint failed_at;
  /// See `Job::stamp`. A reserved job needs none, and has its holder's id here instead.
  std::uint64_t stamp = 0;
  Counters counters;
  std::uint16_t delay_millis = 0;
  std::uint16_t ttr_millis = 0;
  Failure failure = Failure::none;
  bool has_extras = false;
  /// By the job's state.
  union {
    Reservation reservation;
    SetHook burial_hook;
  };
};

class Job {
 public:
  struct Deleter {
    void operator()(Job* job) const;
  };
  using Owner = std::unique_ptr<Job, Deleter>;

  /// From this size on a body is shared with replies rather than copied into them.
  static constexpr std::size_t shared_body_size = 4096;

  /// Of those that a new job with such a body takes.
  static std::size_t largest_block(std::size_t body_size) {
    return body_size + (body_size < shared_body_size ? sizeof(Job) : 0);
  }

  /// A paged job's body is in the `BodyCache`, or only in the journal. One of up to this size takes
  /// no more memory than the note on where it is, so it always stays with its job.
  static constexpr std::size_t largest_unpaged_body = 16;

  /// A paged job is made without its body.
  static Owner make(const JobImage& image, const Home& home, bool paged = false);

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  JobId id() const { return id_; }
  JobState state() const { return state_; }
  Priority priority() const { return priority_; }
  /// See `JobStatus::at`. `never` while it waits for a group.
  TimePoint at() const { return at_; }
  const Home& home() const {
    if (!detailed_) {
      return *home_;
    }
    return details_->has_extras ? *details_->extras->home : *details_->home;
  }
  Tube& tube() const { return *home().tube; }
  /// Empty for none.
  std::string_view lane() const;
  /// In an ordered tube, the smallest goes first.
  JobId place() const { return extras() ? std::max(extras()->place, id_) : id_; }
  TimePoint created() const { return detailed_ ? details_->created : at_ - delay(); }
  Millis delay() const { return Seconds(delay_) + Millis(detailed_ ? details_->delay_millis : 0); }
  Millis ttr() const { return Seconds(ttr_) + Millis(detailed_ ? details_->ttr_millis : 0); }
  Counters counters() const { return detailed_ ? details_->counters : Counters(); }
  Client* holder() const {
    return state_ == JobState::reserved ? details_->reservation.holder : nullptr;
  }
  /// For a reserved job: when it was handed over.
  TimePoint reserved_at() const { return details_->reservation.since; }
  /// For any other: when a command last moved it, on the queue's own count. It orders buried jobs.
  std::uint64_t stamp() const { return detailed_ ? details_->stamp : 0; }
  Location location() const { return location_; }

  BodyAddress body_address() const {
    return is_paged() ? BodyAddress{paged().offset, tail_size_ - first_paged} : BodyAddress();
  }

  std::size_t body_size() const;
  /// Not for one that is on disk. A lost one is empty.
  std::string_view body() const;
  /// Null if the body is small, or on disk.
  const SharedBody* shared_body() const;
  bool is_paged() const { return tail_size_ >= first_paged; }
  /// Whether it must be read before it can be used.
  bool body_is_on_disk() const { return is_paged() && cached_block() == nullptr; }
  /// See `JobImage::body_is_lost`.
  bool body_is_lost() const { return tail_size_ == lost; }

  std::string_view key() const { return extras() ? extras()->key : std::string_view(); }
  std::string_view error() const { return extras() ? extras()->error : std::string_view(); }
  /// See attempt_log.hpp.
  std::string_view attempts() const { return extras() ? extras()->attempts : std::string_view(); }
  bool has_extras() const { return extras() != nullptr; }
  bool has_details() const { return detailed_; }
  const RetryRule* rule() const { return extras() ? extras()->rule.get() : nullptr; }
  Terms* terms() const { return extras() ? extras()->terms.get() : nullptr; }
  /// These two are null for none.
  Group* group() const { return terms() && terms()->group ? terms()->group->group.get() : nullptr; }
  Group* wait_for() const {
    return terms() && terms()->wait_for ? terms()->wait_for->group.get() : nullptr;
  }
  bool is_waiting() const { return at_ == never; }
  bool is_expired(TimePoint now) const { return terms() != nullptr && terms()->due <= now; }

  /// About how much memory it takes, with its share of the index and the heaps. The cache counts
  /// what it has of the body.
  std::size_t footprint() const;

  JobStatus status() const;
  JobImage image() const;

 private:
  friend class BodyCache;
  friend class Jobs;
  friend struct JobPosition;
  friend struct AsReserved;

  struct Paged {
    std::uint32_t size = 0;
    std::uint32_t offset = 0;
    /// Owned. Null while the body is on disk and nobody wants it.
    CachedBody* cached = nullptr;
  };
  static_assert(sizeof(Paged) == largest_unpaged_body);

  // The values of `tail_size_` that are no size.
  static constexpr std::uint32_t shared = shared_body_size;
  static constexpr std::uint32_t lost = shared + 1;
  /// This, plus `BodyAddress::head`.
  static constexpr std::uint32_t first_paged = lost + 1;
  static_assert(first_paged + BodyAddress::max_head <= UINT16_MAX);

  Job(JobId id, const Home& home) : id_(id), home_(&home) {}
  ~Job();

  const JobExtras* extras() const {
    return detailed_ && details_->has_extras ? details_->extras : nullptr;
  }

  /// These two allocate on their first call, so a state change begins with them.
  JobDetails& need_details();
  JobExtras& need_extras();

  void set_home(const Home& home);
  /// For a job that is in no heap, and has details, and extras too if the status has a place.
  void set_status(const JobStatus& status);
  void set_terms(Terms& terms, const JobStatus& status);

  char* tail() { return reinterpret_cast<char*>(this + 1); }
  const char* tail() const { return reinterpret_cast<const char*>(this + 1); }
  Paged& paged() { return *std::launder(reinterpret_cast<Paged*>(tail())); }
  const Paged& paged() const { return *std::launder(reinterpret_cast<const Paged*>(tail())); }
  const SharedBody& shared_block() const {
    return *std::launder(reinterpret_cast<const SharedBody*>(tail()));
  }
  /// For a paged job. Null while its body is on disk.
  const SharedBody* cached_block() const;
  /// Frees what the tail owns, and leaves the body lost.
  void destroy_body();

  Location location_{};
  Priority priority_{};
  JobId id_;
  TimePoint at_;
  union {
    const Home* home_;
    JobDetails* details_;
  };
  std::uint32_t heap_position_ = not_in_heap;
  /// Whole seconds. The details hold any fractions.
  std::uint32_t delay_ = 0;
  std::uint32_t ttr_ = 0;
  /// The size of a body that is in the tail, or else what is there in its place.
  std::uint16_t tail_size_ = lost;
  JobState state_ = JobState::ready;
  bool detailed_ = false;
};

/// A job is in one ordered heap at a time, so all orders share its one position.
struct JobPosition {
  static std::uint32_t& position(Job& job) { return job.heap_position_; }
};

/// No order at all, which makes a heap a set that is quick to join and to leave.
struct AsReserved {
  static bool before(const Job& /*a*/, const Job& /*b*/) { return false; }
  static std::uint32_t& position(Job& job) { return job.details_->reservation.position; }
};

struct ByDeadline : JobPosition {
  static bool before(const Job& a, const Job& b) {
    return a.at() != b.at() ? a.at() < b.at() : a.id() < b.id();
  }
};

}  // namespace haricot::storage
