// A body that is too large to write in one turn is stored as parts, each a record of its own. Its
// job's record then names the body by a number.
#pragma once

#include <cstdint>
#include <string_view>

#include "storage/job_image.hpp"

namespace haricot::binlog {

/// No two bodies in a log have the same. 0 is none.
enum class BodyNumber : std::uint64_t {};

inline constexpr std::uint32_t max_body_size = 1U << 30;

struct BodyInParts {
  BodyNumber number{};
  std::uint32_t size = 0;
};

struct BodyPart {
  BodyInParts body;
  std::uint32_t offset = 0;
  std::string_view bytes;
};

}  // namespace haricot::binlog
