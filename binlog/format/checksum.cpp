#include "binlog/format/checksum.hpp"

#include <cstring>

#include <isa-l/crc.h>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace haricot::binlog {
namespace {

#ifdef __x86_64__

/// ISA-L is made for long runs of bytes. On a usual record it takes several times as long as the
/// processor's own instruction, which was a fifth of all that a job cost.
constexpr std::size_t shortest_for_library = 384;

template <class Word>
Word take_from(const char*& next) {
  Word word;
  std::memcpy(&word, next, sizeof word);
  next += sizeof word;
  return word;
}

[[gnu::target("sse4.2")]] std::uint32_t crc_by_instruction(std::string_view bytes,
                                                           std::uint32_t crc) {
  const char* next = bytes.data();
  std::uint64_t wide = crc;
  for (std::size_t words = bytes.size() / 8; words > 0; --words) {
    wide = _mm_crc32_u64(wide, take_from<std::uint64_t>(next));
  }
  crc = static_cast<std::uint32_t>(wide);
  crc = (bytes.size() & 4) != 0 ? _mm_crc32_u32(crc, take_from<std::uint32_t>(next)) : crc;
  crc = (bytes.size() & 2) != 0 ? _mm_crc32_u16(crc, take_from<std::uint16_t>(next)) : crc;
  return (bytes.size() & 1) != 0 ? _mm_crc32_u8(crc, take_from<std::uint8_t>(next)) : crc;
}

#endif

}  // namespace

// Both ways leave the two inversions to their caller.
std::uint32_t checksum(std::string_view bytes, std::uint32_t so_far) {
#ifdef __x86_64__
  if (bytes.size() < shortest_for_library && __builtin_cpu_supports("sse4.2")) {
    return ~crc_by_instruction(bytes, ~so_far);
  }
#endif
  // It only reads through this pointer.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~so_far);
}

}  // namespace haricot::binlog
