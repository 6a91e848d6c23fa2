// Reads the command line: the grammar and the help of every command.
#pragma once

#include <span>
#include <variant>

#include "client/command/base/exit.hpp"
#include "client/command/base/invocation.hpp"

namespace haricot::command {

/// Returns an exit code if it has printed the help or the version, and nothing is left to run.
/// Throws a `Failure` or an `Error` for a bad argument.
std::variant<Invocation, Exit> parse_command_line(std::span<const char* const> words);

}  // namespace haricot::command
