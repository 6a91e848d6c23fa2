#include "server/handover/held_signals.hpp"

#include <unistd.h>

#include <atomic>

namespace haricot::server::handover {
namespace {

// Global because a signal handler takes no argument.

/// A bit for each signal's number.
std::atomic<std::uint32_t> held_bits = 0;
/// 0 while they are held.
std::atomic<pid_t> recipient = 0;

void send_held_to(pid_t process) {
  const std::uint32_t bits = held_bits.exchange(0);
  for (const int signal : control_signals) {
    if ((bits >> signal & 1) != 0) {
      ::kill(process, signal);
    }
  }
}

void hold(int signal) {
  const int before = errno;
  held_bits |= 1U << signal;
  if (const pid_t process = recipient; process != 0) {
    send_held_to(process);
  }
  errno = before;
}

}  // namespace

sigset_t control_signal_set() {
  sigset_t set{};
  sigemptyset(&set);
  for (const int signal : control_signals) {
    sigaddset(&set, signal);
  }
  return set;
}

HeldSignals::HeldSignals() {
  struct sigaction action{};
  action.sa_handler = hold;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < control_signals.size(); ++i) {
    ::sigaction(control_signals[i], &action, &earlier_[i]);
  }
}

HeldSignals::~HeldSignals() {
  for (std::size_t i = 0; i < control_signals.size(); ++i) {
    ::sigaction(control_signals[i], &earlier_[i], nullptr);
  }
  send_held_to(::getpid());
}

void HeldSignals::pass_on_to(pid_t process) {
  recipient = process;
  send_held_to(process);
}

}  // namespace haricot::server::handover
