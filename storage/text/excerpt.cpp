#include "storage/text/excerpt.hpp"

namespace haricot::storage::text {

std::string_view cut(std::string_view text, std::size_t size) {
  const auto continues_a_character = [&](std::size_t at) {
    return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0) == 0x80;
  };
  for (int step = 0; step < 3 && size > 0 && continues_a_character(size); ++step) {
    --size;
  }
  return text.substr(0, size);
}

}  // namespace haricot::storage::text
