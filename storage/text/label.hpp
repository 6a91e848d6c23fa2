// What a person would call a job, from its body.
#pragma once

#include <string>
#include <string_view>

namespace haricot::storage::text {

/// Laravel's `displayName`, or the class of a Symfony message, or else the start of the body.
std::string label_of(std::string_view body);
/// Adds to `work` as `Needle` does.
std::string label_of(std::string_view body, std::size_t& work);

}  // namespace haricot::storage::text
