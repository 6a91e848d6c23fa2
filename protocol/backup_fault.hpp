// Why a backup or a restore cannot go on: the word after `REFUSED`, and what it means to a person.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace haricot::protocol {

enum class BackupFault : std::uint8_t {
  // Of the request
  unknown_id,
  wrong_offset,
  too_many_backups,
  too_slow,
  restoring,
  not_restoring,
  not_empty,

  // Of the file
  not_a_backup,
  newer_version,
  damaged,
  cut_short,

  // Of the server's limits
  max_memory,
  disk_full,
  cluster_max_bytes,
  max_tubes,
  job_too_big,
};

std::string_view word_of(BackupFault fault);
/// The cause and what to do, in lower case and without a full stop.
std::string_view explanation_of(BackupFault fault);
/// Nothing for a word that a later release has added.
std::optional<BackupFault> find_backup_fault(std::string_view word);

}  // namespace haricot::protocol
