#include "binlog/read/piece_reader.hpp"

#include <algorithm>

#include "binlog/format/checkpoint.hpp"

namespace haricot::binlog {
namespace {

/// Small enough to be still in the processor's cache when it is checked and copied.
constexpr std::size_t read_buffer_size = 256 * 1024;

/// If its record is all in one segment.
std::uint64_t end_of(const Piece& piece) {
  return std::uint64_t{piece.record.offset} + frame_header_size + piece.head + piece.size;
}

/// `bytes` are those of the record from `at` on.
void copy_overlap(std::string_view bytes, std::uint64_t at, const PieceRead& read) {
  const Piece& piece = read.piece;
  const std::uint64_t from = std::max<std::uint64_t>(at, piece.head);
  const std::uint64_t to = std::min<std::uint64_t>(at + bytes.size(), piece.head + piece.size);
  if (from < to) {
    bytes.copy(read.body + piece.offset + (from - piece.head), to - from, from - at);
  }
}

}  // namespace

bool PieceReader::adjoin(const Piece& last, const Piece& next) {
  return next.record.segment == last.record.segment && next.record > last.record &&
         next.record.offset <= end_of(last) + widest_gap;
}

void PieceReader::read(std::span<PieceRead> reads) {
  std::vector<PieceRead*> order;
  for (PieceRead& read : reads) {
    order.push_back(&read);
  }
  std::ranges::sort(order, {}, [](const PieceRead* read) { return read->piece.record; });

  // What the buffer has past the last piece may have been written since.
  filled_ = 0;
  bool one_by_one = false;
  for (std::size_t i = 0, last = 0; i < order.size(); ++i) {
    for (last = std::max(last, i);
         last + 1 < order.size() && adjoin(order[last]->piece, order[last + 1]->piece);) {
      ++last;
    }
    PieceRead& read = *order[i];
    read.flaw = try_piece(read, end_of(order[one_by_one ? i : last]->piece));
    if (!read.flaw.empty()) {
      // A bad block anywhere in a run fails all of it, and a failure may not last.
      one_by_one = true;
      filled_ = 0;
      read.flaw = try_piece(read, end_of(read.piece));
    }
  }
}

std::optional<PieceRead> PieceReader::read_body(std::span<const Piece> pieces,
                                                std::span<char> body) {
  std::vector<PieceRead> reads;
  for (const Piece& piece : pieces) {
    reads.push_back({piece, body.data()});
  }
  read(reads);
  const auto flawed =
      std::ranges::find_if(reads, [](const PieceRead& each) { return !each.flaw.empty(); });
  return flawed != reads.end() ? std::optional(*flawed) : std::nullopt;
}

std::string_view PieceReader::try_piece(const PieceRead& read, std::uint64_t ahead) {
  try {
    return read_piece(read, ahead);
  } catch (const std::system_error& error) {
    if (means_damage(error)) {
      return "the disk cannot read it";
    }
    if (error.code().value() != ENOENT) {
      throw;
    }
    // This throws if the whole folder has been moved, which has harmed no body.
    disk_.open(checkpoint_name, Disk::Mode::read);
    return "the file is missing";
  }
}

std::string_view PieceReader::read_piece(const PieceRead& read, std::uint64_t ahead) {
  const std::uint64_t needed = std::uint64_t{read.piece.head} + read.piece.size;
  Position at = read.piece.record;
  for (std::uint64_t done = 0; done < needed;) {
    const auto frame = decode_frame_header(view(at, frame_header_size, ahead), salt_, at);
    if (!frame || frame->continues != (done > 0) ||
        (!frame->is_continued && done + frame->size < needed)) {
      return "its record's header is damaged";
    }
    at.offset += frame_header_size;
    std::uint32_t sum = 0;
    for (const std::uint64_t end = done + frame->size; done < end;) {
      const std::string_view bytes = view(at, end - done, ahead);
      if (bytes.empty()) {
        return "the file ends early";
      }
      sum = checksum(bytes, sum);
      copy_overlap(bytes, done, read);
      done += bytes.size();
      at.offset += static_cast<std::uint32_t>(bytes.size());
    }
    if (sum != frame->payload_checksum) {
      return fails_checksum;
    }
    at = {at.segment + 1, segment_header_size};
    ahead = 0;
  }
  return {};
}

std::string_view PieceReader::view(Position at, std::uint64_t length, std::uint64_t ahead) {
  if (!file_ || start_.segment != at.segment) {
    file_.reset();
    file_ = disk_.open(segment_name(at.segment), Disk::Mode::read);
    start_ = at;
    filled_ = 0;
  }
  if (!buffer_) {
    buffer_ = std::make_unique_for_overwrite<char[]>(read_buffer_size);
  }
  // Only a header must come in one piece.
  const std::uint64_t least = std::min<std::uint64_t>(length, frame_header_size);
  if (at.offset < start_.offset || at.offset + least > start_.offset + filled_) {
    const std::uint64_t wanted = std::max(at.offset + length, ahead) - at.offset;
    start_ = at;
    filled_ = 0;
    filled_ = file_->read(at.offset, {buffer_.get(), std::min(wanted, read_buffer_size)});
  }
  return std::string_view(buffer_.get(), filled_).substr(at.offset - start_.offset, length);
}

}  // namespace haricot::binlog
