// What the operator allows clients to take.
#pragma once

#include <cstdint>

namespace haricot::server {

/// A node copies a body a few times without a pause. With a larger one it could be silent for so
/// long that the others take it for lost.
inline constexpr std::uint64_t max_job_size_in_cluster = 128 << 20;

struct Limits {
  std::uint64_t max_job_size = 65535;
  /// Compared with `Engine::memory_used`.
  std::uint64_t max_memory = INT64_MAX;
  std::uint64_t max_connections = 100'000;
  std::uint64_t max_tubes = 1'000'000;
  /// In a cluster. A quarter of etcd's default quota, which leaves room for the log's dead entries
  /// and etcd's own history.
  std::uint64_t cluster_max_bytes = std::uint64_t{512} << 20;

  bool operator==(const Limits&) const = default;
};

}  // namespace haricot::server
