// Reads bodies back from where the log is known to have them, and checks them. It shares nothing
// with the log but the disk, so it can run on any thread.
#pragma once

#include <span>

#include "binlog/format/segment.hpp"

namespace haricot::binlog {

/// A whole body, or a part of one, as a record holds it.
struct Piece {
  Position record;
  /// How many of the record's bytes come before it.
  std::uint32_t head = 0;
  std::uint32_t size = 0;
  /// Where it belongs in its body.
  std::uint32_t offset = 0;

  bool operator==(const Piece&) const = default;
};

struct PieceRead {
  Piece piece;
  /// The start of the body's block.
  char* body = nullptr;
  /// The result: what is wrong with the record, or nothing.
  std::string_view flaw;
};

class PieceReader {
 public:
  /// Pieces that are no further apart are read in one call, with the gap.
  static constexpr std::uint32_t widest_gap = 32 * 1024;

  static constexpr std::string_view fails_checksum = "its record fails its checksum";

  PieceReader(Disk& disk, Salt salt) : disk_(disk), salt_(salt) {}

  /// It goes through them in the order of the files. Throws `std::system_error` for a failure that
  /// says nothing about a record, such as a lack of descriptors.
  void read(std::span<PieceRead> reads);
  /// The same for the pieces of one body. Gives the first that is flawed, if any is.
  std::optional<PieceRead> read_body(std::span<const Piece> pieces, std::span<char> body);
  /// A file that compaction has removed keeps its space until this is called.
  void close() { file_.reset(); }

  /// Whether `next` would be read in one call with `last`.
  static bool adjoin(const Piece& last, const Piece& next);

 private:
  /// Each of these two reads on up to `ahead` in the piece's segment, if it reads at all.
  std::string_view try_piece(const PieceRead& read, std::uint64_t ahead);
  std::string_view read_piece(const PieceRead& read, std::uint64_t ahead);
  /// Shorter if the file ends first, or the buffer is. Good until the next call.
  std::string_view view(Position at, std::uint64_t length, std::uint64_t ahead);

  Disk& disk_;
  Salt salt_;
  std::unique_ptr<File> file_;
  std::unique_ptr<char[]> buffer_;
  /// Where in the open file the buffer's bytes are from.
  Position start_;
  std::size_t filled_ = 0;
};

}  // namespace haricot::binlog
