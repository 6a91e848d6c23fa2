// The one line that stands for an error text, in lists and as the source of its reason.
#pragma once

#include "storage/text/excerpt.hpp"

namespace haricot::storage::text {

/// The first line that is not blank, unless that is the same for unlike errors: Python and Node
/// name the exception further down, and indented JSON is joined. It has no colour codes.
std::string headline_of(std::string_view error, std::size_t size = longest_excerpt);

}  // namespace haricot::storage::text
