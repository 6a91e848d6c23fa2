// One restore that is under way. It passes a backup's changes through the live queue and its
// journal, a slice at a time. Any call may give a `Pending`, and must then be made again.
//
// Jobs go in as they come. The tubes' settings, the schedules and the pause of all tubes wait until
// the file has proved whole, so that a bad file costs the server none of its own.
#pragma once

#include <map>

#include "server/backup/change_reader.hpp"
#include "server/engine/engine.hpp"

namespace haricot::server {

/// How many changes a restore makes, or discards, before the other clients get their turn.
inline constexpr int restore_steps_per_turn = 1024;

/// Nothing where the work may go on. Otherwise a fault, or the reason to wait.
using Obstacle = std::optional<Result>;

Obstacle obstacle_in(storage::Verdict verdict, const Context& context);

class Restore {
 public:
  /// The queue must be at `RestoreStage::jobs`, and have no job.
  Restore(std::uint64_t id, Engine& engine);
  Restore(const Restore&) = delete;
  Restore& operator=(const Restore&) = delete;
  ~Restore() { count_memory(0); }

  std::uint64_t id() const { return id_; }

  /// It passes over the bytes that it has already.
  Result write(std::uint64_t offset, std::string_view bytes);
  Result end();

 private:
  Result guarded(auto work);
  Obstacle take_changes(std::string_view bytes);
  Obstacle take(storage::Change& change);
  Obstacle keep_tube(const storage::TubeChanged& tube);
  Obstacle admit(const storage::JobImage& job) const;
  Obstacle adopt(const storage::Change& change);
  Obstacle suspend(storage::Suspension suspension);
  Obstacle adopt_tubes();
  Obstacle adopt_schedules();
  Obstacle finish();
  void count_memory(std::uint64_t bytes);

  std::uint64_t id_;
  Engine& engine_;
  Context& context_;
  storage::Queue& queue_;

  std::unique_ptr<ChangeReader> reader_;
  std::map<std::string, storage::TubeImage, std::less<>> tubes_;
  storage::Pause pause_;
  storage::Schedules schedules_;
  /// What it has told `Context::resize_buffer`.
  std::uint64_t counted_ = 0;
  /// How it has ended. A request that is repeated gets the same answer.
  std::optional<Result> outcome_;
};

}  // namespace haricot::server
