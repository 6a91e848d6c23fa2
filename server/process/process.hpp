// What haricotd asks of its process: clocks, limits and a user.
#pragma once

#include <array>
#include <csignal>
#include <string>

#include "storage/time.hpp"

namespace haricot::server {

/// Those that the server acts on.
inline constexpr std::array control_signals = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2};

inline storage::TimePoint monotonic_now() {
  return std::chrono::steady_clock::now();
}

inline storage::WallClock wall_clock(storage::TimePoint now) {
  return {std::chrono::system_clock::now().time_since_epoch() - now.time_since_epoch()};
}

/// Raises the descriptor limit as far as allowed, and makes failed writes errors, not signals.
void prepare_process();

/// No descriptor is this high.
std::uint64_t descriptor_limit();

/// The machine's memory, or the lowest limit of the cgroups that the process is in.
std::uint64_t memory_ceiling();

std::string host_name();

/// Throws `BadUsage` if there is none of that name.
void check_user(const std::string& name);

/// For good, groups included. Naming the current user does nothing.
void become_user(const std::string& name);

}  // namespace haricot::server
