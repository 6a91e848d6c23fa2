#include "protocol/backup_fault.hpp"

#include <algorithm>
#include <array>

namespace haricot::protocol {
namespace {

struct FaultRow {
  std::string_view word;
  std::string_view explanation;
};

/// Indexed by `BackupFault`.
constexpr auto fault_rows = std::to_array<FaultRow>({
    {"unknown-id",
     "the server no longer knows this backup or restore: it has restarted, handed over or lost "
     "the lead, or another restore has begun. Run it again"},
    {"wrong-offset", "the piece does not follow the last one"},
    {"too-many-backups", "too many backups are under way. Try again when one has ended"},
    {"too-slow",
     "the backup was read more slowly than the queue changed, or not at all for a while. Write it "
     "to a faster place, or when there is less load"},
    {"restoring", "the server holds an unfinished restore. Finish or abandon that first"},
    {"not-restoring", "the server holds no unfinished restore"},
    {"not-empty", "the server has jobs, and a restore needs one that has none"},
    {"not-a-backup", "the file is not a Haricot backup"},
    {"newer-version", "the backup was written by a newer release of Haricot. Upgrade to read it"},
    {"damaged", "the backup is damaged"},
    {"cut-short", "the backup is cut short"},
    {"max-memory", "the server's memory is used up. Raise --max-memory"},
    {"disk-full", "the binlog's disk is full. Free some space"},
    {"cluster-max-bytes", "the backup does not fit within --cluster-max-bytes. Raise that"},
    {"max-tubes", "the backup has more tubes than the server allows. Raise --max-tubes"},
    {"job-too-big", "the backup has a job over 128 MiB, which a cluster cannot hold"},
});
static_assert(fault_rows.size() == static_cast<std::size_t>(BackupFault::job_too_big) + 1);

}  // namespace

std::string_view word_of(BackupFault fault) {
  return fault_rows[static_cast<std::size_t>(fault)].word;
}

std::string_view explanation_of(BackupFault fault) {
  return fault_rows[static_cast<std::size_t>(fault)].explanation;
}

std::optional<BackupFault> find_backup_fault(std::string_view word) {
  const auto* row = std::ranges::find(fault_rows, word, &FaultRow::word);
  if (row == fault_rows.end()) {
    return std::nullopt;
  }
  return static_cast<BackupFault>(row - fault_rows.begin());
}

}  // namespace haricot::protocol
