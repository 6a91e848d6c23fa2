// Owns a file descriptor, and waits on descriptors until a deadline.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <span>
#include <utility>

namespace haricot::client {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline constexpr Deadline never = Deadline::max();

/// A longer wait counts as `never`, because the clock's nanoseconds overflow after 292 years.
inline constexpr std::chrono::years longest_timeout{100};

inline Deadline after(std::chrono::milliseconds time) {
  return time > longest_timeout ? never : Clock::now() + time;
}

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) {
      ::close(number_);
    }
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// False if the deadline came first.
inline bool wait_for(std::span<pollfd> wanted, Deadline deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int timeout = static_cast<int>(std::clamp<long long>(left, 0, INT_MAX));
    if (::poll(wanted.data(), wanted.size(), timeout) > 0) {
      return true;
    }
    if (Clock::now() >= deadline) {
      return false;
    }
  }
}

inline bool wait_for(int descriptor, short events, Deadline deadline) {
  pollfd wanted{descriptor, events, 0};
  return wait_for({&wanted, 1}, deadline);
}

}  // namespace haricot::client
