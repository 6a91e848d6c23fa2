#include "server/commands/context.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {

void Context::succeed(const Context& front, Cluster& cluster, std::string marks_origin) {
  allocator_ = front.allocator_;
  cluster_ = &cluster;
  marks_.inherit(std::move(marks_origin));
}

void Context::inherit(ServerCounts counts, std::string marks_origin) {
  counts.connections = counts_.connections;
  counts.producers = counts_.producers;
  counts.workers = counts_.workers;
  counts_ = counts;
  marks_.inherit(std::move(marks_origin));
}

void Context::count_refused_elsewhere(std::uint64_t connections, std::uint64_t puts) {
  counts_.refused_connections += connections;
  counts_.refused_puts += puts;
}

void Context::connection_opened() {
  ++counts_.connections;
  ++counts_.total_connections;
}

void Context::connection_closed(const Caller& caller) {
  --counts_.connections;
  counts_.producers -= caller.is_producer ? 1 : 0;
  counts_.workers -= caller.is_worker ? 1 : 0;
}

storage::Admission Context::admit_beside_bodies(std::size_t size) const {
  const storage::BodyCache& bodies = queue_.bodies();
  const std::uint64_t rest = memory_used() - bodies.footprint();
  return rest + std::max<std::uint64_t>(size, bodies.allowance()) >= limits_.max_memory
             ? storage::Admission::refused
             : evict_for(size, 0);
}

// However full the memory is, workers must be able to drain the queue. So a read may always use the
// allowance, and a larger body is read alone once clients have taken the replies that they had.
bool Context::admit_read(std::size_t size) const {
  const storage::BodyCache& bodies = queue_.bodies();
  const std::uint64_t allowance = bodies.allowance();
  const std::uint64_t reading = bodies.being_read() + size;
  const bool is_owed = reading <= allowance || (reading == size && buffered_bytes_ <= allowance);
  if (!is_owed && memory_used() - bodies.evictable() + size >= limits_.max_memory) {
    return false;
  }
  const storage::Admission admission = evict_for(size, allowance - std::min(allowance, reading));
  return admission == storage::Admission::granted ||
         (admission == storage::Admission::refused && is_owed);
}

storage::Admission Context::evict_for(std::size_t size, std::uint64_t kept) const {
  // Enough for the allocator to notice, and little enough to spare most of the cache.
  constexpr std::uint64_t eviction_for_holes = 1U << 20;
  storage::BodyCache& bodies = queue_.bodies();
  const std::uint64_t rest = memory_used() - bodies.evictable() + size;
  if (!bodies.evict_down_to(
          std::max(kept, limits_.max_memory - std::min(limits_.max_memory, rest)))) {
    return storage::Admission::later;
  }
  const storage::Admission admission =
      allocator_ != nullptr ? allocator_->admit(size) : storage::Admission::granted;
  const std::uint64_t spare = bodies.evictable() - std::min(bodies.evictable(), bodies.allowance());
  if (admission != storage::Admission::refused || spare == 0) {
    return admission;
  }
  bodies.evict_down_to(bodies.evictable() - std::min(spare, eviction_for_holes + size));
  return storage::Admission::later;
}

void Context::warn(Warning kind, std::string_view message) {
  throttles_[static_cast<std::size_t>(kind)].warn(queue_.now(), message);
}

void Context::set_draining(bool draining) {
  if (queue_.draining() != draining) {
    queue_.set_draining(draining);
    spdlog::info(draining ? "draining: puts are refused" : "accepting puts again");
  }
}

}  // namespace haricot::server
