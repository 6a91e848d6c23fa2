// The table of haricotd's flags. The keys of the config file and the variables follow from it.
#pragma once

#include <functional>

#include "server/config/options.hpp"

namespace CLI {
class App;
class Error;
class Option;
}  // namespace CLI

namespace haricot::server {

/// Each flag that `app` then parses sets its part of `options`, and is noted in `options.given`.
void declare_flags(CLI::App& app, Options& options);

/// Whether the flag is also a key of the config file, under its long name.
bool is_key(const CLI::Option& flag);

enum class Takes : std::uint8_t { nothing, number, mode, text, list };

Takes what_it_takes(const CLI::Option& flag);

/// Acts as if `--KEY VALUE` had been typed. A flag that takes nothing gets `true` or `false`.
/// Throws `CLI::ParseError`.
using SetKey = std::function<void(const std::string& key, const std::string& value)>;

/// The text of an error from `SetKey` without the flag in front, which nobody has typed.
std::string_view cause_of(const CLI::Error& error, const std::string& key);

}  // namespace haricot::server
