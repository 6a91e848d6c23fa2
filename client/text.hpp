// Tidies what people type, and makes any bytes safe to show to them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace haricot::client {

std::string_view trimmed(std::string_view text);

/// Takes one UTF-8 character off the front of `text`. If the bytes there are not UTF-8, it takes
/// one byte and returns nothing.
std::optional<char32_t> take_character(std::string_view& text);
bool is_utf8(std::string_view text);

/// Whether a terminal or a log viewer would act on it rather than draw it.
bool is_control(char32_t character);

/// Writes control characters, except those in `kept`, and bytes that are not UTF-8 as escapes.
std::string printable(std::string_view text, std::string_view kept = {});

/// Printable, and cut short with "..." after `most` characters.
std::string excerpt(std::string_view text, std::size_t most);

/// An excerpt in quotes, for a message.
std::string quoted(std::string_view text);

}  // namespace haricot::client
