#include "protocol/backup_file.hpp"

#include <algorithm>
#include <array>

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>

namespace haricot::protocol {
namespace {

/// Like PNG's, it does not survive a transfer that drops the top bit or converts line ends.
constexpr std::string_view backup_magic = "\x89HARICOT\r\n\x1a\n";
constexpr std::size_t preamble_size = backup_magic.size() + 8;
constexpr std::size_t block_head_size = 16;

constexpr std::uint32_t header_block = 1;
constexpr std::uint32_t changes_block = 2;
constexpr std::uint32_t trailer_block = 3;

// In the order of the file.
constexpr std::array header_fields = {&BackupHeader::id, &BackupHeader::began_at,
                                      &BackupHeader::expected_size};
constexpr std::array trailer_fields = {&BackupTrailer::ended_at,  &BackupTrailer::ready,
                                       &BackupTrailer::delayed,   &BackupTrailer::reserved,
                                       &BackupTrailer::buried,    &BackupTrailer::body_bytes,
                                       &BackupTrailer::highest_id};

/// Boost's needs no library, which programs that link the client would have to name.
std::uint32_t crc32c(std::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return static_cast<std::uint32_t>(crc.checksum());
}

template <class Number>
void append_little(Number number, std::string& out) {
  boost::endian::native_to_little_inplace(number);
  out.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

template <class Number>
Number take_little(std::string_view& bytes) {
  Number number = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&number), sizeof(number)));
  return boost::endian::little_to_native(number);
}

/// A head's checksum takes in the one before it, so a block passes only in its own place.
std::uint32_t chained(std::uint32_t previous, std::string_view head) {
  std::string bytes;
  append_little(previous, bytes);
  return crc32c(bytes.append(head));
}

std::string pack_fields(const auto& value, const auto& fields) {
  std::string bytes;
  for (const auto field : fields) {
    append_little(value.*field, bytes);
  }
  return bytes;
}

/// A later release may add fields at the end.
template <class Value>
std::optional<Value> unpack_fields(std::string_view bytes, const auto& fields) {
  if (bytes.size() < fields.size() * sizeof(std::uint64_t)) {
    return std::nullopt;
  }
  Value value;
  for (const auto field : fields) {
    value.*field = take_little<std::uint64_t>(bytes);
  }
  return value;
}

}  // namespace

void BackupWriter::add(const BackupHeader& header, std::string& out) {
  std::string preamble(backup_magic);
  append_little(backup_format_version, preamble);
  chain_ = crc32c(preamble);
  append_little(chain_, out.append(preamble));
  add_block(header_block, pack_fields(header, header_fields), out);
}

void BackupWriter::add_changes(std::string_view changes, std::string& out) {
  add_block(changes_block, changes, out);
}

void BackupWriter::add(const BackupTrailer& trailer, std::string& out) {
  add_block(trailer_block, pack_fields(trailer, trailer_fields), out);
}

void BackupWriter::add_block(std::uint32_t kind, std::string_view payload, std::string& out) {
  std::string head;
  append_little(kind, head);
  append_little(static_cast<std::uint32_t>(payload.size()), head);
  append_little(crc32c(payload), head);
  chain_ = chained(chain_, head);
  append_little(chain_, head);
  out.append(head).append(payload);
}

std::string_view BackupReader::read(std::string_view& input) {
  while (!input.empty() && !flaw_) {
    if (trailer_) {
      fail(BackupFault::damaged);
      break;
    }
    const std::string_view taken = input.substr(0, wanted() - gathered_.size());
    gathered_ += taken;
    input.remove_prefix(taken.size());
    offset_ += taken.size();
    if (gathered_.size() < wanted()) {
      check_magic();
    } else if (part_ == Part::preamble) {
      check_preamble();
    } else if (part_ == Part::head) {
      check_head();
    } else if (check_payload()) {
      return payload_;
    }
  }
  return {};
}

bool BackupReader::verify(std::string_view input) {
  while (!input.empty() && !flaw_) {
    read(input);
  }
  return !flaw_;
}

bool BackupReader::finish() {
  if (!flaw_ && !trailer_) {
    flaw_ = {BackupFault::cut_short, offset_};
  }
  return !flaw_;
}

std::size_t BackupReader::wanted() const {
  if (part_ == Part::payload) {
    return size_;
  }
  return part_ == Part::preamble ? preamble_size : block_head_size;
}

void BackupReader::check_magic() {
  if (part_ == Part::preamble &&
      !backup_magic.starts_with(std::string_view(gathered_).substr(0, backup_magic.size()))) {
    fail(BackupFault::not_a_backup);
  }
}

void BackupReader::check_preamble() {
  check_magic();
  if (flaw_) {
    return;
  }
  std::string_view rest = std::string_view(gathered_).substr(backup_magic.size());
  const auto version = take_little<std::uint32_t>(rest);
  chain_ = crc32c(std::string_view(gathered_).substr(0, preamble_size - rest.size()));
  if (take_little<std::uint32_t>(rest) != chain_) {
    return fail(BackupFault::damaged);
  }
  if (version > backup_format_version) {
    return fail(BackupFault::newer_version);
  }
  gathered_.clear();
  block_offset_ = offset_;
  part_ = Part::head;
}

void BackupReader::check_head() {
  std::string_view rest = gathered_;
  kind_ = take_little<std::uint32_t>(rest);
  size_ = take_little<std::uint32_t>(rest);
  payload_checksum_ = take_little<std::uint32_t>(rest);
  chain_ = chained(chain_, std::string_view(gathered_).substr(0, block_head_size - rest.size()));
  const bool fits_here =
      header_ ? kind_ == changes_block || kind_ == trailer_block : kind_ == header_block;
  if (take_little<std::uint32_t>(rest) != chain_ || !fits_here || size_ == 0 ||
      size_ > max_backup_block) {
    return fail(BackupFault::damaged);
  }
  gathered_.clear();
  part_ = Part::payload;
}

bool BackupReader::check_payload() {
  payload_.swap(gathered_);
  gathered_.clear();
  bool is_sound = crc32c(payload_) == payload_checksum_;
  if (is_sound && kind_ == header_block) {
    header_ = unpack_fields<BackupHeader>(payload_, header_fields);
    is_sound = header_.has_value();
  } else if (is_sound && kind_ == trailer_block) {
    trailer_ = unpack_fields<BackupTrailer>(payload_, trailer_fields);
    is_sound = trailer_.has_value();
  }
  if (!is_sound) {
    fail(BackupFault::damaged);
    return false;
  }
  block_offset_ = offset_;
  part_ = Part::head;
  return kind_ == changes_block;
}

}  // namespace haricot::protocol
