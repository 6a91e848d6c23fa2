// Turns failed system calls and interrupts into exceptions, so that unwinding stops the server and
// removes its binlog, and owns the descriptors that such calls return.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

namespace haricot::bench {

// Not a std::exception: it ends the whole run, where an error ends one workload.
struct Interrupted {};

inline volatile std::sig_atomic_t interrupted = 0;

template <typename Integer>
Integer checked(Integer result, const char* action) {
  if (interrupted != 0) {
    throw Interrupted{};
  }
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), action);
  }
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) {
      ::close(number_);
    }
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace haricot::bench
