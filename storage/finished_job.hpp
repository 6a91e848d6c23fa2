// A job of the history. One that went well is one allocation, with its attempts, its lane and
// its body.
#pragma once

#include "storage/job.hpp"

namespace haricot::storage {

struct TubeHistory;

class FinishedJob {
 public:
  struct Deleter {
    void operator()(FinishedJob* job) const;
  };
  using Owner = std::unique_ptr<FinishedJob, Deleter>;

  /// A larger body is not kept. The journal writes a finished job in one piece.
  static constexpr std::size_t largest_body = 1U << 20;

  /// The image's body is no larger than that, and is not on disk.
  static Owner make(const FinishedImage& image);

  FinishedJob(const FinishedJob&) = delete;
  FinishedJob& operator=(const FinishedJob&) = delete;

  JobId id() const { return id_; }
  std::string_view tube() const;
  Outcome outcome() const { return outcome_; }
  TimePoint finished_at() const { return finished_at_; }
  Seconds keep() const { return Seconds(keep_); }
  Failure failure() const { return failure_; }
  JobId rerun_as() const { return rerun_as_; }
  /// It has failed, and nobody has put it again.
  bool is_open_failure() const { return outcome_ == Outcome::failed && rerun_as_ == JobId{}; }

  bool body_is_lost() const { return body_is_lost_; }
  std::string_view body() const;
  std::string_view error() const { return extras_ ? extras_->error : std::string_view(); }
  std::string_view attempts() const { return {tail(), attempts_size_}; }
  FinishedImage image() const;
  /// For `Queue::put`, to run it again. A large body needs a block of its own first.
  JobImage image_for_rerun() const;

  /// About how much memory it takes.
  std::size_t footprint() const;

  /// Where the journal has its body. Nothing if the journal had no room for it.
  std::optional<Location> location;

  /// In the order of finishing, among all and within its tube.
  SetHook order_hook;
  SetHook tube_hook;

 private:
  friend class History;

  struct Extras {
    std::string key;
    std::string error;
    RetryRule rule;
    SharedBody body;
  };

  explicit FinishedJob(const FinishedImage& image);
  ~FinishedJob() = default;

  const char* tail() const { return reinterpret_cast<const char*>(this + 1); }
  bool has_shared_body() const { return body_size_ >= Job::shared_body_size && !body_is_lost_; }
  std::size_t tail_size() const {
    return attempts_size_ + lane_size_ + (has_shared_body() || body_is_lost_ ? 0 : body_size_);
  }

  JobId id_;
  TimePoint finished_at_;
  TubeHistory* home_ = nullptr;
  std::unique_ptr<Extras> extras_;
  JobId rerun_as_;
  TimePoint created_;
  Millis ttr_;
  std::uint32_t keep_;
  Priority priority_;
  std::uint32_t reserves_;
  std::uint32_t attempt_count_;
  std::uint32_t body_size_;
  std::uint16_t attempts_size_;
  std::uint8_t lane_size_;
  Outcome outcome_ : 3;
  Failure failure_ : 4;
  bool body_is_lost_ : 1;
};

}  // namespace haricot::storage
