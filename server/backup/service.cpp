#include "server/backup/service.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {
namespace {

using protocol::BackupFault;
using protocol::Status;
using protocol::Verb;
using storage::RestoreStage;

constexpr std::ptrdiff_t max_active_backups = 4;
constexpr std::size_t max_remembered_backups = 16;
constexpr storage::Seconds max_time_between_reads{60};

/// The changes that wait for a reader do not count toward `--max-memory`, or a slow reader would
/// have puts refused. So each backup gets only a small share of that much on top. The least is
/// twice what one piece takes.
std::uint64_t max_backup_lag(const Limits& limits) {
  return std::clamp<std::uint64_t>(limits.max_memory / 16, 2 << 20, 64 << 20);
}

/// No other process or leader gives the same one. It fits a number in JavaScript.
std::uint64_t random_transfer_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1, (std::uint64_t{1} << 53) - 1)(random);
}

}  // namespace

BackupService::BackupService(Engine& engine) : engine_(engine), queue_(engine.queue()) {
  engine.context().serve_backups_by(this);
  if (queue_.suspension().restoring()) {
    spdlog::warn(
        "a restore is unfinished: no job is delivered, and puts are refused, until it is run again "
        "or abandoned");
  }
}

Result BackupService::run(const protocol::Command& command) {
  expire();
  switch (command.verb) {
    case Verb::backup_begin:
      return begin_backup();
    case Verb::backup_read:
      return read_backup(command.id, command.offset);
    case Verb::backup_end:
      return end_backup(command.id);
    case Verb::restore_begin:
      return begin_restore();
    case Verb::restore_abandon:
      return abandon_restore();
    default:
      return continue_restore(command);
  }
}

// Backups

void BackupService::expire() {
  for (Backup& backup : backups_) {
    if (backup.is_active() &&
        (backup.is_overrun() || queue_.now() - backup.last_read() > max_time_between_reads)) {
      backup.fail(BackupFault::too_slow);
    }
  }
}

Result BackupService::begin_backup() {
  if (queue_.suspension().restoring()) {
    return BackupFault::restoring;
  }
  if (std::ranges::count_if(backups_, &Backup::is_active) >= max_active_backups) {
    return BackupFault::too_many_backups;
  }
  if (backups_.size() >= max_remembered_backups) {
    backups_.erase(std::ranges::find(backups_, false, &Backup::is_active));
  }
  const Backup& backup = backups_.emplace_back(random_transfer_id(), queue_, engine_.clock(),
                                               max_backup_lag(engine_.context().limits()));
  return result::Number{Status::started, backup.id()};
}

Result BackupService::read_backup(std::uint64_t id, std::uint64_t offset) {
  const auto backup = std::ranges::find(backups_, id, &Backup::id);
  return backup != backups_.end() ? backup->read(offset) : BackupFault::unknown_id;
}

Result BackupService::end_backup(std::uint64_t id) {
  const auto has_id = [id](const Backup& backup) { return backup.id() == id; };
  return backups_.remove_if(has_id) > 0 ? Result(Status::ended) : BackupFault::unknown_id;
}

// Restores

Result BackupService::begin_restore() {
  if (!queue_.suspension().restoring() && queue_.census().jobs > 0) {
    return BackupFault::not_empty;
  }
  // The backup's jobs may have the ids of finished ones.
  if (!queue_.suspension().restoring() && queue_.highest_id() != storage::JobId{}) {
    if (!queue_.has_room(storage::Step::removal)) {
      return Pending::no_room_yet;
    }
    queue_.clear_history();
  }
  if (const Obstacle obstacle = discard_part(RestoreStage::jobs)) {
    return *obstacle;
  }
  for (Backup& backup : backups_) {
    if (backup.is_active()) {
      backup.fail(BackupFault::restoring);
    }
  }
  restore_.emplace(random_transfer_id(), engine_);
  spdlog::info("restoring a backup: no job is delivered, and puts are refused, until it is whole");
  return result::Number{Status::started, restore_->id()};
}

Result BackupService::continue_restore(const protocol::Command& command) {
  if (!restore_ || restore_->id() != command.id) {
    return BackupFault::unknown_id;
  }
  return command.verb == Verb::restore_write ? restore_->write(command.offset, command.body)
                                             : restore_->end();
}

Result BackupService::abandon_restore() {
  if (!queue_.suspension().restoring()) {
    return BackupFault::not_restoring;
  }
  if (const Obstacle obstacle = discard_part(RestoreStage::none)) {
    return *obstacle;
  }
  spdlog::info("the unfinished restore was abandoned");
  return Status::ended;
}

Obstacle BackupService::discard_part(RestoreStage next) {
  restore_.reset();
  Obstacle obstacle = discard_jobs();
  if (!obstacle && queue_.suspension().restore == RestoreStage::tubes) {
    obstacle = discard_settings();
  }
  return obstacle
             ? obstacle
             : obstacle_in(queue_.suspend({queue_.suspension().pause, next}), engine_.context());
}

// The backup's jobs may have the ids of kept keys, and its groups the names of these.
Obstacle BackupService::discard_jobs() {
  for (int step = 0; step < restore_steps_per_turn; ++step) {
    const storage::KeptKey* key = queue_.kept_keys().find_from({});
    if (queue_.census().jobs == 0 && key == nullptr && queue_.groups().all().empty()) {
      return std::nullopt;
    }
    if (!queue_.has_room(storage::Step::removal)) {
      return Pending::no_room_yet;
    }
    if (queue_.census().jobs > 0) {
      queue_.flush(*queue_.find_job_from({}));
    } else if (key != nullptr) {
      queue_.free_key(key->id);
    } else {
      queue_.forget_group(queue_.groups().all().begin()->first);
    }
  }
  return Pending::unfinished;
}

Obstacle BackupService::discard_settings() {
  const storage::TubeSettings none;
  for (int step = 0; step < restore_steps_per_turn; ++step) {
    if (const auto& schedules = queue_.schedules().all(); !schedules.empty()) {
      if (queue_.store(storage::ScheduleChanged{schedules.begin()->first}) !=
          storage::Verdict::done) {
        return Pending::no_room_yet;
      }
      continue;
    }
    if (std::string pattern; !queue_.tubes().patterns().visit_after(
            pattern, [](const auto& /*first*/) { return false; })) {
      if (queue_.adopt(storage::TubeChanged{pattern, &none, {}}) != storage::Verdict::done) {
        return Pending::no_room_yet;
      }
      continue;
    }
    std::string name = discarded_up_to_;
    if (queue_.tubes().visit_after(name, [](const storage::Tube& /*next*/) { return false; })) {
      discarded_up_to_.clear();
      return std::nullopt;
    }
    if (!queue_.find_tube(name)->plain() &&
        queue_.adopt(storage::TubeChanged{name, &none, {}}) != storage::Verdict::done) {
      return Pending::no_room_yet;
    }
    discarded_up_to_ = name;
  }
  return Pending::unfinished;
}

}  // namespace haricot::server
