// A job in memory. Backlogs are made of jobs that nothing has happened to yet, so such a job is
// one allocation: 48 bytes and its body. All else lives aside, and is made when first needed.
#pragma once

#include <memory>
#include <string>

#include <boost/intrusive/set_hook.hpp>

#include "storage/heap.hpp"
#include "storage/job_image.hpp"

namespace haricot::storage {

class Client;
class Job;
struct Tube;

using SetHook =
    boost::intrusive::set_member_hook<boost::intrusive::optimize_size<true>,
                                      boost::intrusive::link_mode<boost::intrusive::normal_link>>;

/// Where and how a journal keeps a job. The queue stores it for the journal, and never looks
/// inside.
enum class Location : std::uint32_t {};

/// A large body, which a reply may go on sending after its job is gone.
struct SharedBody {
  std::shared_ptr<char[]> bytes;
  std::size_t size = 0;
};

/// What only the extensions give a job.
struct JobExtras {
  std::string key;
  std::string error;
  RetryRule rule;
};

/// What a job gains once it is reserved or kicked, or if it starts out unusual.
struct JobDetails {
  Job* job = nullptr;
  Tube* tube = nullptr;
  Client* holder = nullptr;
  TimePoint created;
  TimePoint failed_at;
  TimePoint reserved_at;
  /// See `Job::stamp`. A reserved job needs none, and has its holder's id here instead.
  std::uint64_t stamp = 0;
  Counters counters;
  std::uint16_t delay_millis = 0;
  std::uint16_t ttr_millis = 0;
  Failure failure = Failure::none;
  std::unique_ptr<JobExtras> extras;
  SetHook burial_hook;
};

class Job {
 public:
  struct Deleter {
    void operator()(Job* job) const;
  };
  using Owner = std::unique_ptr<Job, Deleter>;

  /// From this size on a body is shared with replies rather than copied into them.
  static constexpr std::size_t shared_body_size = 4096;

  static Owner make(const JobImage& image, Tube& tube);

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  JobId id() const { return id_; }
  JobState state() const { return state_; }
  Priority priority() const { return priority_; }
  /// See `JobStatus::at`.
  TimePoint at() const { return at_; }
  Tube& tube() const { return detailed_ ? *details_->tube : *tube_; }
  TimePoint created() const { return detailed_ ? details_->created : at_ - delay(); }
  Millis delay() const { return Seconds(delay_) + Millis(detailed_ ? details_->delay_millis : 0); }
  Millis ttr() const { return Seconds(ttr_) + Millis(detailed_ ? details_->ttr_millis : 0); }
  Counters counters() const { return detailed_ ? details_->counters : Counters(); }
  Client* holder() const { return detailed_ ? details_->holder : nullptr; }
  /// For a reserved job: when it was handed over.
  TimePoint reserved_at() const { return details_->reserved_at; }
  /// For any other: when a command last moved it, on the queue's own count. It orders buried jobs.
  std::uint64_t stamp() const { return detailed_ ? details_->stamp : 0; }
  Location location() const { return location_; }

  std::string_view body() const;
  /// Null if the body is small.
  const SharedBody* shared_body() const;

  std::string_view key() const { return extras() ? extras()->key : std::string_view(); }
  std::string_view error() const { return extras() ? extras()->error : std::string_view(); }
  const RetryRule* rule() const {
    return extras() && !extras()->rule.empty() ? &extras()->rule : nullptr;
  }

  /// About how much memory it takes, with its share of the index and the heaps.
  std::size_t footprint() const;

  JobStatus status() const;
  JobImage image() const;

 private:
  friend class Jobs;
  friend struct JobPosition;

  Job(JobId id, Tube& tube) : id_(id), tube_(&tube) {}
  ~Job();

  const JobExtras* extras() const { return detailed_ ? details_->extras.get() : nullptr; }

  /// These two allocate on their first call, so a state change begins with them.
  JobDetails& need_details();
  JobExtras& need_extras();

  /// For a job that has details, and is in no heap.
  void set_status(const JobStatus& status);

  char* tail() { return reinterpret_cast<char*>(this + 1); }
  const char* tail() const { return reinterpret_cast<const char*>(this + 1); }

  Location location_{};
  Priority priority_{};
  JobId id_;
  TimePoint at_;
  union {
    Tube* tube_;
    JobDetails* details_;
  };
  std::uint32_t heap_position_ = not_in_heap;
  /// Whole seconds. The details hold any fractions.
  std::uint32_t delay_ = 0;
  std::uint32_t ttr_ = 0;
  /// The body's size, or `shared_body_size` if the tail holds a `SharedBody`.
  std::uint16_t tail_size_ = 0;
  JobState state_ = JobState::ready;
  bool detailed_ = false;
};

/// A job is in one heap at a time, so all orders share its one position.
struct JobPosition {
  static std::uint32_t& position(Job& job) { return job.heap_position_; }
};

struct ByDeadline : JobPosition {
  static bool before(const Job& a, const Job& b) {
    return a.at() != b.at() ? a.at() < b.at() : a.id() < b.id();
  }
};

}  // namespace haricot::storage
