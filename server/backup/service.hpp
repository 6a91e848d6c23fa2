// Runs an engine's `backup-*` and `restore-*` commands. It keeps what is under way by id, and not
// by connection, so that HTTP and a cluster's relays need nothing of their own.
#pragma once

#include <list>

#include "server/backup/backup.hpp"
#include "server/backup/restore.hpp"
#include "server/commands/backups.hpp"

namespace haricot::server {

class BackupService final : public Backups {
 public:
  /// It serves the engine for as long as it exists.
  explicit BackupService(Engine& engine);
  BackupService(const BackupService&) = delete;
  BackupService& operator=(const BackupService&) = delete;
  ~BackupService() { engine_.context().serve_backups_by(nullptr); }

  Result run(const protocol::Command& command) override;
  void expire() override;

 private:
  Result begin_backup();
  Result read_backup(std::uint64_t id, std::uint64_t offset);
  Result end_backup(std::uint64_t id);
  Result begin_restore();
  Result continue_restore(const protocol::Command& command);
  Result abandon_restore();
  /// Removes a slice of what an unfinished restore has left. Once all is gone, it sets the stage.
  Obstacle discard_part(storage::RestoreStage next);
  Obstacle discard_jobs();
  Obstacle discard_settings();

  Engine& engine_;
  storage::Queue& queue_;
  /// The oldest comes first. Some that are over stay, to answer a late read.
  std::list<Backup> backups_;
  std::optional<Restore> restore_;
  /// The last tube that `discard_settings` has passed.
  std::string discarded_up_to_;
};

}  // namespace haricot::server
