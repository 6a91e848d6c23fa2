// Reads stdin.
#pragma once

#include <string>

namespace haricot::command {

bool input_is_terminal();

/// Appends what is there, after waiting for some. False at the end of the input.
bool read_more(std::string& buffer);

/// Stops early once it has more than `most` bytes.
std::string read_input(std::size_t most);

}  // namespace haricot::command
