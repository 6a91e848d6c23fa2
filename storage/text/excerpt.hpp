// Short parts of bodies and error texts, for lists.
#pragma once

#include <string>
#include <string_view>

namespace haricot::storage::text {

/// In bytes, of a label, a reason and an error's headline.
inline constexpr std::size_t longest_excerpt = 200;

/// At most `size` bytes. It does not end in the middle of a character of UTF-8.
std::string_view cut(std::string_view text, std::size_t size);

}  // namespace haricot::storage::text
