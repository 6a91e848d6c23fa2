#include "client/command/base/input.hpp"

#include <array>
#include <utility>

#include "client/command/base/exit.hpp"
#include "client/command/base/output.hpp"

namespace haricot::command {
namespace {

/// A bulk put sends a batch for each read, so this is as large as the library's window.
constexpr std::size_t input_chunk_size = 256 << 10;

}  // namespace

bool input_is_terminal() {
  return ::isatty(STDIN_FILENO) == 1;
}

bool read_more(std::string& buffer) {
  static const bool is_typed = input_is_terminal();
  if (static bool told = false; is_typed && !std::exchange(told, true)) {
    say("reading from the terminal; Ctrl-D ends the input");
  }
  static std::array<char, input_chunk_size> chunk;
  // Whoever shares stdin may have made it non-blocking.
  client::wait_for(STDIN_FILENO, POLLIN, client::never);
  const ssize_t size = or_fail(::read(STDIN_FILENO, chunk.data(), chunk.size()), "read the input");
  buffer.append(chunk.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::string read_input(std::size_t most) {
  std::string bytes;
  while (bytes.size() <= most && read_more(bytes)) {
  }
  return bytes;
}

}  // namespace haricot::command
