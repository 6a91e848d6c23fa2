// Messages on their way to a reader that may stall. A thread of its own waits for that reader, so
// that whoever adds a message never does.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

namespace haricot::server {

class Spool {
 public:
  // Both run on the spool's thread, may block, and give false if they have failed.
  using Deliver = std::function<bool(std::string_view message)>;
  /// Called where messages are missing, with how many.
  using ReportLoss = std::function<bool(std::uint64_t count)>;

  enum class WhenFull : std::uint8_t { drop, keep };

  /// It is never destroyed, since its thread may be stuck until the process ends.
  static Spool& start(Deliver deliver, ReportLoss report_loss = nullptr);

  void add(std::string_view message, WhenFull when_full = WhenFull::drop) noexcept;

  /// Whether all that was added has been dealt with.
  bool is_idle() const { return !busy_; }
  void await_idle(std::chrono::milliseconds at_most);

  /// Waits until all is delivered, or the reader has stalled. A signal handler may call it.
  void drain() const;

  /// The messages that were dropped, or whose delivery failed.
  std::uint64_t lost() const { return lost_; }

 private:
  Spool(Deliver deliver, ReportLoss report_loss);

  [[noreturn]] void run();
  /// Waits for work, and moves it to `batch_`. Gives how many messages were dropped after those.
  std::uint64_t take_batch();
  /// Gives how many failed.
  std::uint64_t deliver_batch();

  Deliver deliver_;
  ReportLoss report_loss_;

  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable became_idle_;
  /// Each message follows its size. The two buffers change places, and so the thread neither takes
  /// nor frees memory, for which the allocator would give it an arena of its own.
  std::string waiting_;
  std::string batch_;
  std::uint64_t dropped_ = 0;

  std::atomic<bool> busy_ = false;
  std::atomic<std::uint64_t> delivered_ = 0;
  std::atomic<std::uint64_t> lost_ = 0;
};

}  // namespace haricot::server
