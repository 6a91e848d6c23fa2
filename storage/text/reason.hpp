// What errors have in common when they differ only in numbers, ids or addresses.
#pragma once

#include <string>
#include <string_view>

namespace haricot::storage::text {

/// The error's headline, with `#` for each such part.
std::string reason_in(std::string_view error);

}  // namespace haricot::storage::text
