// The entries of the `BodyCache`, and what it keeps for each tube.
#pragma once

#include "storage/shared_body.hpp"
#include "storage/watch.hpp"

namespace haricot::storage {

/// A paged job's body while it is in memory, or on its way there. The job owns it.
struct CachedBody {
  enum class Stage : std::uint8_t { wanted, reading, present };

  Job* job = nullptr;
  /// It has no bytes while it is only wanted.
  SharedBody block;
  /// Since when a client has waited for it.
  TimePoint demanded_at = never;
  /// In the list of its stage, and while it is being read in none.
  ListHook hook;
  Stage stage = Stage::wanted;
  /// It is there to be looked at or copied, and not for a worker.
  bool is_visitor = false;
};

using CachedBodies = List<CachedBody, &CachedBody::hook>;

/// The bodies of one tube that are in memory.
struct Shelf {
  explicit Shelf(Tube& owner) : tube(owner) {}

  Tube& tube;
  /// The last is the first to go.
  CachedBodies bodies;
  std::uint64_t footprint = 0;
  /// Among the shelves that are not empty.
  std::uint32_t position = not_in_heap;
  /// How many of the tube's bodies are only on disk.
  std::uint64_t absent = 0;

  /// The last job that reading ahead has reached. Lanes have no one order, and so none.
  Rank horizon;
  std::int64_t deliveries_until_read_ahead = 0;
  ListHook read_ahead_hook;
};

}  // namespace haricot::storage
