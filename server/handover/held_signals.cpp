#include "server/handover/held_signals.hpp"

#include <unistd.h>

#include <atomic>

namespace haricot::server::handover {
namespace {

// Global because a signal handler takes no argument.

/// A bit for each signal's number.
std::atomic<std::uint32_t> noted_bits = 0;
std::atomic<std::uint32_t> held_bits = 0;
std::atomic<bool> is_holding = false;
/// 0 until they are passed on.
std::atomic<pid_t> recipient = 0;
/// By signal.
std::array<struct sigaction, NSIG> servers_actions{};

struct sigaction& servers_action(int signal) {
  return servers_actions[static_cast<std::size_t>(signal)];
}

void send_held_to(pid_t process) {
  const std::uint32_t bits = held_bits.exchange(0);
  for (const int signal : control_signals) {
    if ((bits >> signal & 1) != 0) {
      ::kill(process, signal);
    }
  }
}

void take_signal(int signal) {
  if (!is_holding) {
    noted_bits |= 1U << signal;
    return servers_action(signal).sa_handler(signal);
  }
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
  noted_bits = 0;
  is_holding = false;
  struct sigaction action{};
  action.sa_handler = take_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : control_signals) {
    // In two calls, since the new handler needs the old one from the moment that it is set.
    ::sigaction(signal, nullptr, &servers_action(signal));
    ::sigaction(signal, &action, nullptr);
  }
}

HeldSignals::~HeldSignals() {
  for (const int signal : control_signals) {
    ::sigaction(signal, &servers_action(signal), nullptr);
  }
  send_held_to(::getpid());
}

void HeldSignals::forget(int signal) {
  noted_bits &= ~(1U << signal);
}

void HeldSignals::hold() {
  is_holding = true;
}

void HeldSignals::pass_on_to(pid_t process) {
  held_bits |= noted_bits;
  recipient = process;
  send_held_to(process);
}

}  // namespace haricot::server::handover
