#include "server/backup/restore.hpp"

#include <spdlog/spdlog.h>

#include "binlog/recover/replay.hpp"
#include "server/process/memory.hpp"

namespace haricot::server {
namespace {

using protocol::BackupFault;
using storage::Verdict;

/// An estimate for a tube that waits in the map: its image, its name twice and its backoff.
constexpr std::uint64_t kept_tube_footprint = 512;

}  // namespace

Obstacle obstacle_in(Verdict verdict, const Context& context) {
  switch (verdict) {
    case Verdict::done:
      return std::nullopt;
    case Verdict::later:
      return Pending::no_room_yet;
    case Verdict::over_limit:
      return BackupFault::max_tubes;
    default:
      return context.lack_of_room() == Refusal::cluster_max_bytes ? BackupFault::cluster_max_bytes
                                                                  : BackupFault::disk_full;
  }
}

Restore::Restore(std::uint64_t id, Engine& engine)
    : id_(id),
      engine_(engine),
      context_(engine.context()),
      queue_(engine.queue()),
      reader_(std::make_unique<ChangeReader>(
          context_.cluster() != nullptr ? max_job_size_in_cluster : binlog::max_body_size)) {}

/// Runs a call's work, and sees to what follows from a fault.
Result Restore::guarded(auto work) {
  context_.revoke_marks();
  Result result = BackupFault::max_memory;
  try {
    result = work();
  } catch (const std::bad_alloc&) {
    context_.warn(Warning::memory, "out of memory: a restore was refused");
  }
  if (const auto* fault = std::get_if<BackupFault>(&result)) {
    spdlog::warn("the restore has failed: {}. Puts are refused until it is run again or abandoned",
                 explanation_of(*fault));
    outcome_ = result;
    tubes_.clear();
    schedules_.clear();
  }
  if (outcome_) {
    reader_.reset();
  }
  count_memory(outcome_ ? 0
                        : reader_->held() + tubes_.size() * kept_tube_footprint +
                              schedules_.footprint());
  return result;
}

Result Restore::write(std::uint64_t offset, std::string_view bytes) {
  if (outcome_) {
    return std::holds_alternative<BackupFault>(*outcome_) ? *outcome_ : BackupFault::unknown_id;
  }
  if (offset > reader_->offset()) {
    return BackupFault::wrong_offset;
  }
  bytes.remove_prefix(std::min(reader_->offset() - offset, bytes.size()));
  return guarded([&]() -> Result {
    if (!context_.has_memory(bytes.size()) || !regain_ballast()) {
      return BackupFault::max_memory;
    }
    return take_changes(bytes).value_or(protocol::Status::accepted);
  });
}

Result Restore::end() {
  if (outcome_) {
    return *outcome_;
  }
  return guarded([&]() -> Result {
    if (const Obstacle obstacle = finish()) {
      return *obstacle;
    }
    spdlog::info("restored {} jobs", queue_.census().jobs);
    return outcome_.emplace(result::Number{protocol::Status::restored, queue_.census().jobs});
  });
}

Obstacle Restore::take_changes(std::string_view bytes) {
  for (int step = 0; step < restore_steps_per_turn; ++step) {
    storage::Change* change = reader_->peek(bytes, engine_.clock());
    if (change == nullptr) {
      return reader_->fault();
    }
    if (const Obstacle obstacle = take(*change)) {
      return obstacle;
    }
    reader_->pop();
  }
  return Pending::unfinished;
}

Obstacle Restore::take(storage::Change& change) {
  binlog::catch_up(change, queue_.now());
  if (const auto* tube = std::get_if<storage::TubeChanged>(&change)) {
    return keep_tube(*tube);
  }
  if (const auto* changed = std::get_if<storage::SuspensionChanged>(&change)) {
    pause_ = changed->suspension.pause;
  }
  if (const auto* schedule = std::get_if<storage::ScheduleChanged>(&change)) {
    schedules_.apply(schedules_.prepare(*schedule));
    return std::nullopt;
  }
  if (const auto* advance = std::get_if<storage::ScheduleAdvanced>(&change)) {
    schedules_.apply(*advance);
    return std::nullopt;
  }
  auto* added = std::get_if<storage::JobAdded>(&change);
  if (added != nullptr && added->job.advance != nullptr) {
    schedules_.apply(*std::exchange(added->job.advance, nullptr));
  }
  const Obstacle obstacle = added != nullptr ? admit(added->job) : std::nullopt;
  return obstacle ? obstacle : adopt(change);
}

Obstacle Restore::keep_tube(const storage::TubeChanged& tube) {
  const std::string name(tube.name);
  if (tube.plain()) {
    tubes_.erase(name);
  } else {
    tubes_[name] = {name, *tube.settings, tube.pause};
  }
  return tubes_.size() > context_.limits().max_tubes ? Obstacle(BackupFault::max_tubes)
                                                     : std::nullopt;
}

Obstacle Restore::admit(const storage::JobImage& job) const {
  if (context_.exceeds_max_tubes(job.tube)) {
    return BackupFault::max_tubes;
  }
  // A large body was admitted as it came.
  const std::size_t body = job.shared_body != nullptr ? 0 : job.body.size();
  switch (context_.admit_to_memory(storage::Job::largest_block(body) + job.error.size())) {
    case storage::Admission::granted:
      return std::nullopt;
    case storage::Admission::later:
      return Pending::no_memory_yet;
    default:
      return BackupFault::max_memory;
  }
}

Obstacle Restore::adopt(const storage::Change& change) {
  return obstacle_in(queue_.adopt(change), context_);
}

Obstacle Restore::suspend(storage::Suspension suspension) {
  return obstacle_in(queue_.suspend(suspension), context_);
}

Obstacle Restore::finish() {
  if (const Obstacle obstacle = take_changes({})) {
    return obstacle;
  }
  reader_->finish();
  if (const Obstacle obstacle = reader_->fault() ? reader_->fault() : adopt_tubes()) {
    return obstacle;
  }
  if (const Obstacle obstacle = adopt_schedules()) {
    return obstacle;
  }
  return suspend({.pause = pause_.active() ? pause_ : queue_.suspension().pause});
}

Obstacle Restore::adopt_tubes() {
  for (int step = 0; step < restore_steps_per_turn && !tubes_.empty(); ++step) {
    const storage::TubeImage& tube = tubes_.begin()->second;
    if (context_.exceeds_max_tubes(tube.name)) {
      return BackupFault::max_tubes;
    }
    Obstacle obstacle = suspend({queue_.suspension().pause, storage::RestoreStage::tubes});
    obstacle = obstacle ? obstacle : adopt(storage::TubeChanged::of(tube));
    if (obstacle) {
      return obstacle;
    }
    tubes_.erase(tubes_.begin());
  }
  return tubes_.empty() ? std::nullopt : Obstacle(Pending::unfinished);
}

Obstacle Restore::adopt_schedules() {
  constexpr int schedules_per_turn = 64;
  for (int step = 0; step < schedules_per_turn && !schedules_.all().empty(); ++step) {
    const storage::Schedule& schedule = schedules_.all().begin()->second;
    Obstacle obstacle = suspend({queue_.suspension().pause, storage::RestoreStage::tubes});
    obstacle = obstacle ? obstacle : adopt(schedule.stored());
    if (obstacle) {
      return obstacle;
    }
    schedules_.apply(schedules_.prepare({schedule.name}));
  }
  return schedules_.all().empty() ? std::nullopt : Obstacle(Pending::unfinished);
}

void Restore::count_memory(std::uint64_t bytes) {
  context_.resize_buffer(std::exchange(counted_, bytes), bytes);
}

}  // namespace haricot::server
