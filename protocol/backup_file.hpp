// The framing of a backup file: its checksummed blocks, and what its first and last say. The
// changes inside the blocks mean nothing here. docs/backup-format.md describes the bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/backup_fault.hpp"

namespace haricot::protocol {

inline constexpr std::uint32_t backup_format_version = 1;
/// Of one block's payload.
inline constexpr std::size_t max_backup_block = 256 * 1024;
/// Of the bytes in one `restore-write`.
inline constexpr std::size_t max_restore_piece = 256 * 1024;

struct BackupHeader {
  /// Random, so that the blocks of one backup never pass in another.
  std::uint64_t id = 0;
  /// In milliseconds since 1970.
  std::uint64_t began_at = 0;
  /// A guess at the size of the file, to show progress by.
  std::uint64_t expected_size = 0;
};

/// The queue as it was at the backup's end.
struct BackupTrailer {
  /// In milliseconds since 1970.
  std::uint64_t ended_at = 0;
  std::uint64_t ready = 0;
  std::uint64_t delayed = 0;
  std::uint64_t reserved = 0;
  std::uint64_t buried = 0;
  std::uint64_t body_bytes = 0;
  std::uint64_t highest_id = 0;

  std::uint64_t jobs() const { return ready + delayed + reserved + buried; }
};

/// Each call appends the file's next bytes to `out`: first the header, last the trailer.
class BackupWriter {
 public:
  void add(const BackupHeader& header, std::string& out);
  /// Up to `max_backup_block` bytes.
  void add_changes(std::string_view changes, std::string& out);
  void add(const BackupTrailer& trailer, std::string& out);

 private:
  void add_block(std::uint32_t kind, std::string_view payload, std::string& out);

  std::uint32_t chain_ = 0;
};

struct BackupFlaw {
  /// `not_a_backup`, `newer_version`, `damaged` or `cut_short`.
  BackupFault fault;
  /// Where the damaged block begins, or where a cut file ends.
  std::uint64_t offset = 0;
};

/// Verifies a backup as it arrives, in pieces of any size. It holds one block at most.
class BackupReader {
 public:
  /// Takes bytes off `input`, up to the end of the next block of changes, and gives that block's
  /// payload, which is good until the next call. It is empty if `input` ran out first, and at a
  /// flaw.
  std::string_view read(std::string_view& input);
  /// Reads all of `input`, for a caller that has no use for the changes. False at a flaw.
  bool verify(std::string_view input);
  /// At the end of the file. False, with a flaw, unless the file was whole.
  bool finish();

  /// Nothing more is read after one.
  const std::optional<BackupFlaw>& flaw() const { return flaw_; }
  const std::optional<BackupHeader>& header() const { return header_; }
  /// Once it is there, any further byte is damage.
  const std::optional<BackupTrailer>& trailer() const { return trailer_; }
  /// How many bytes it has taken.
  std::uint64_t offset() const { return offset_; }

 private:
  enum class Part : std::uint8_t { preamble, head, payload };

  std::size_t wanted() const;
  void check_magic();
  void check_preamble();
  void check_head();
  /// True if it holds changes.
  bool check_payload();
  void fail(BackupFault fault) { flaw_ = {fault, block_offset_}; }

  Part part_ = Part::preamble;
  /// What has come of the present part.
  std::string gathered_;
  std::string payload_;
  std::uint64_t offset_ = 0;
  std::uint32_t chain_ = 0;

  // Of the present block.
  std::uint64_t block_offset_ = 0;
  std::uint32_t kind_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t payload_checksum_ = 0;

  std::optional<BackupFlaw> flaw_;
  std::optional<BackupHeader> header_;
  std::optional<BackupTrailer> trailer_;
};

}  // namespace haricot::protocol
