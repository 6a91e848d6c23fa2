#include "server/process/spool.hpp"

#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

namespace haricot::server {
namespace {

/// Of each buffer: a few thousand log lines, which is more than any burst.
constexpr std::size_t spool_capacity = 256 * 1024;
/// Claimed at the start, so that it can be said that memory has run out.
constexpr std::size_t spool_reserve = 4 * 1024;

/// A reader that takes no message for so long has stalled.
constexpr std::chrono::seconds drain_patience{2};
constexpr std::chrono::milliseconds drain_step{1};

}  // namespace

Spool::Spool(Deliver deliver, ReportLoss report_loss)
    : deliver_(std::move(deliver)), report_loss_(std::move(report_loss)) {
  waiting_.reserve(spool_reserve);
  batch_.reserve(spool_reserve);
}

Spool& Spool::start(Deliver deliver, ReportLoss report_loss) {
  auto* spool = new Spool(std::move(deliver), std::move(report_loss));
  std::thread([spool] { spool->run(); }).detach();
  return *spool;
}

void Spool::add(std::string_view message, WhenFull when_full) noexcept {
  const std::size_t size = message.size();
  const std::lock_guard lock(mutex_);
  bool fits = waiting_.size() < spool_capacity || when_full == WhenFull::keep;
  try {
    if (fits) {
      waiting_.reserve(waiting_.size() + sizeof(size) + size);
      waiting_.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(message);
    }
  } catch (const std::bad_alloc&) {
    fits = false;
  }
  if (!fits) {
    ++dropped_;
    ++lost_;
  }
  busy_ = true;
  added_.notify_one();
}

void Spool::await_idle(std::chrono::milliseconds at_most) {
  std::unique_lock lock(mutex_);
  became_idle_.wait_for(lock, at_most, [this] { return is_idle(); });
}

void Spool::drain() const {
  using Clock = std::chrono::steady_clock;
  std::uint64_t seen = delivered_;
  Clock::time_point deadline = Clock::now() + drain_patience;
  while (busy_ && Clock::now() < deadline) {
    std::this_thread::sleep_for(drain_step);
    if (const std::uint64_t delivered = delivered_; std::exchange(seen, delivered) != delivered) {
      deadline = Clock::now() + drain_patience;
    }
  }
}

void Spool::run() {
  // A signal that went to this thread would have to wait for a stalled disk with it.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  for (std::uint64_t unreported = 0;;) {
    unreported += take_batch();
    unreported += deliver_batch();
    if (unreported > 0 && report_loss_ && report_loss_(unreported)) {
      unreported = 0;
    }
  }
}

std::uint64_t Spool::take_batch() {
  std::unique_lock lock(mutex_);
  while (waiting_.empty() && dropped_ == 0) {
    busy_ = false;
    became_idle_.notify_one();
    added_.wait(lock);
  }
  batch_.clear();
  batch_.swap(waiting_);
  return std::exchange(dropped_, 0);
}

std::uint64_t Spool::deliver_batch() {
  std::uint64_t failed = 0;
  for (std::string_view rest = batch_; !rest.empty();) {
    std::size_t size = 0;
    std::memcpy(&size, rest.data(), sizeof(size));
    if (deliver_(rest.substr(sizeof(size), size))) {
      ++delivered_;
    } else {
      ++failed;
      ++lost_;
    }
    rest.remove_prefix(sizeof(size) + size);
  }
  return failed;
}

}  // namespace haricot::server
