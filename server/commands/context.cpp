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

void Context::count_run(storage::RunResult result) {
  if (result == storage::RunResult::put) {
    ++counts_.schedule_runs;
  } else {
    ++(result == storage::RunResult::refused ? counts_.schedule_refusals : counts_.schedule_skips);
  }
}

void Context::connection_opened() {
  ++counts_.connections;
  ++counts_.total_connections;
}

void Context::set_permit(const Caller& caller, const Permit* permit) {
  if (permit != nullptr) {
    permits_.insert_or_assign(&caller, *permit);
  } else {
    permits_.erase(&caller);
  }
}

void Context::connection_closed(const Caller& caller) {
  permits_.erase(&caller);
  --counts_.connections;
  counts_.producers -= caller.is_producer ? 1 : 0;
  counts_.workers -= caller.is_worker ? 1 : 0;
}

// Each round drops twice as much as the one before, so the history goes in few rounds, and by
// little more than it must. None of it goes for a block that would not fit anyway.
storage::Admission Context::admit_in_place_of_history(std::size_t size,
                                                      const storage::FinishedJob* rerun) const {
  constexpr std::uint64_t least_step = 16 * 1024;
  storage::History& history = queue_.history();
  const std::uint64_t rest = memory_used() - history.footprint() - queue_.bodies().footprint();
  storage::Admission admission = storage::Admission::refused;
  bool can_go_on = rest + size < limits_.max_memory;
  for (std::uint64_t step = least_step + size;
       admission == storage::Admission::refused && !history.empty() && can_go_on; step *= 2) {
    const std::uint64_t footprint = history.footprint() - std::min(history.footprint(), step);
    if (rerun != nullptr) {
      can_go_on = history.shrink_for_rerun(footprint, *rerun);
    } else {
      history.shrink_to(footprint);
    }
    admission = admit_as_it_is(size);
  }
  return admission;
}

storage::Admission Context::admit_beside_bodies(std::size_t size) const {
  const storage::BodyCache& bodies = queue_.bodies();
  const std::uint64_t rest = memory_used() - bodies.footprint();
  const bool is_full = rest + size >= limits_.max_memory ||
                       rest - buffered_bytes_ + bodies.kept_for_bodies() >= limits_.max_memory;
  return is_full ? storage::Admission::refused : evict_for(size, 0);
}

// However full the memory is, workers must be able to drain the queue. So small bodies may always
// use the allowance, and a large one is read alone unless replies hold more than that already.
bool Context::must_read(std::size_t size) const {
  const storage::BodyCache& bodies = queue_.bodies();
  const bool is_alone = bodies.being_read() == 0;
  if (size <= storage::BodyCache::largest_small_body) {
    return is_alone || bodies.being_read() + size <= bodies.allowance();
  }
  return is_alone && bodies.held_by_others() <= bodies.allowance();
}

// A reply counts by what is unsent, but holds its whole body until the last byte has gone.
bool Context::has_memory_to_read(std::size_t size) const {
  const storage::BodyCache& bodies = queue_.bodies();
  const std::uint64_t held = std::max(buffered_bytes_, bodies.held_by_others());
  return memory_used() - bodies.evictable() - buffered_bytes_ + held + size < limits_.max_memory;
}

// After this long, those who hold the memory are taken to have stopped reading.
bool Context::has_waited_too_long_to_read() {
  constexpr storage::Seconds patience{5};
  const storage::TimePoint now = queue_.now();
  if (std::exchange(last_refused_read_, now) < now - patience) {
    first_refused_read_ = now;
  }
  return now - first_refused_read_ >= patience && queue_.bodies().being_read() == 0;
}

bool Context::admit_read(std::size_t size, bool is_demanded) {
  const storage::BodyCache& bodies = queue_.bodies();
  const bool is_large = size > storage::BodyCache::largest_small_body;
  const std::uint64_t kept =
      bodies.allowance() - std::min(bodies.allowance(), bodies.being_read() + size);
  bool is_admitted = must_read(size) || has_memory_to_read(size);
  if (is_admitted) {
    const storage::Admission admission = evict_for(size, kept);
    if (admission == storage::Admission::later) {
      return false;
    }
    // Evicting a body frees nothing if a reply holds it, so the question is asked again.
    is_admitted =
        must_read(size) || (admission == storage::Admission::granted && has_memory_to_read(size));
  }
  if (!is_admitted && is_large && is_demanded && has_waited_too_long_to_read()) {
    warn(Warning::memory,
         "a body is read past --max-memory: clients are not reading their replies");
    evict_for(size, kept);
    is_admitted = true;
  }
  if (is_admitted && is_large) {
    last_refused_read_ = storage::TimePoint::min();
  }
  return is_admitted;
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

void Context::warn_of_denial(const std::string& rule, std::string_view message) {
  throttles_by_rule_[rule].warn(queue_.now(), message);
}

void Context::set_draining(bool draining) {
  if (queue_.draining() != draining) {
    queue_.set_draining(draining);
    spdlog::info(draining ? "draining: puts are refused" : "accepting puts again");
  }
}

}  // namespace haricot::server
