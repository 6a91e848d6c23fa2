#include "client/backup_check.hpp"

#include <fmt/format.h>

#include "haricot/error.hpp"

namespace haricot::client {
namespace {

std::string describe(const protocol::BackupFlaw& flaw, std::string_view subject) {
  switch (flaw.fault) {
    case protocol::BackupFault::damaged:
      return fmt::format("{} is damaged at offset {}", subject, flaw.offset);
    case protocol::BackupFault::cut_short:
      return fmt::format(
          "{} is cut short: {}", subject,
          flaw.offset == 0 ? "it is empty" : fmt::format("it ends at offset {}", flaw.offset));
    default:
      return std::string(protocol::explanation_of(flaw.fault));
  }
}

}  // namespace

void BackupCheck::add(std::string_view bytes) {
  if (!reader_.verify(bytes)) {
    throw_flaw();
  }
}

std::string_view BackupCheck::read_piece(const BackupSource& read) {
  piece_.resize(protocol::max_restore_piece);
  std::size_t filled = 0;
  while (!has_source_ended_ && filled < piece_.size()) {
    const std::size_t size = read(std::span(piece_).subspan(filled));
    add(std::string_view(piece_).substr(filled, size));
    filled += size;
    has_source_ended_ = size == 0;
  }
  if (has_source_ended_) {
    finish();
  }
  return std::string_view(piece_).substr(0, filled);
}

BackupSummary BackupCheck::finish() {
  if (!reader_.finish()) {
    throw_flaw();
  }
  const protocol::BackupTrailer& trailer = *reader_.trailer();
  return {.taken_at = BackupSummary::Time(std::chrono::milliseconds(trailer.ended_at)),
          .ready = trailer.ready,
          .delayed = trailer.delayed,
          .reserved = trailer.reserved,
          .buried = trailer.buried,
          .highest_id = JobId{trailer.highest_id},
          .size = size()};
}

void BackupCheck::tell(const BackupProgress& progress) const {
  if (progress) {
    const std::uint64_t guess = reader_.header() ? reader_.header()->expected_size : 0;
    progress(size(), reader_.trailer() ? size() : std::max(size(), guess));
  }
}

void BackupCheck::throw_flaw() const {
  throw Error(Error::Kind::bad_backup, describe(*reader_.flaw(), subject_));
}

}  // namespace haricot::client
