#include "protocol/request_reader.hpp"

#include <array>
#include <utility>

#include "protocol/backup_file.hpp"
#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Call it only for a line that is not a valid command, so that a real client is never taken for a
/// browser.
bool looks_like_http(std::string_view line) {
  constexpr std::array<std::string_view, 9> methods = {
      "GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PATCH", "CONNECT", "TRACE"};
  const std::string_view first = take_word(line);
  const std::string_view second = take_word(line);
  const bool is_method = std::find(methods.begin(), methods.end(), first) != methods.end();
  return (is_method && second.starts_with('/')) || take_word(line).starts_with("HTTP/") ||
         is_word(first.substr(0, 5), "host:");
}

/// The size of the line end that must follow a block, or 0 if `text` is still too short to hold
/// it. The caller checks that two bytes really are CRLF.
std::size_t line_end_size(std::string_view text, bool bare_lf) {
  if (bare_lf && text.starts_with('\n')) {
    return 1;
  }
  return text.size() >= 2 ? 2 : 0;
}

}  // namespace

Outcome RequestReader::read(std::string_view& input, std::size_t max_job_size, Command& command) {
  awaited_ = 0;
  if (skipping_ != Skip::nothing && !skip(input)) {
    return Outcome::incomplete;
  }
  std::string_view rest = input;
  const CommandRow* row = take_usual_line(rest, command);
  if (row == nullptr) {
    return read_any_line(input, max_job_size, command);
  }
  bare_lf_ = false;
  if (row->has_block) {
    return read_block(input, input.size() - rest.size(), max_job_size, command);
  }
  input = rest;
  return Outcome::command;
}

[[gnu::noinline]] Outcome RequestReader::read_any_line(std::string_view& input,
                                                       std::size_t max_job_size, Command& command) {
  const std::size_t lf = input.substr(0, max_line + 2).find('\n');
  if (lf == npos) {
    return input.size() < max_line + 2 ? Outcome::incomplete : refuse_long_line(input);
  }
  bare_lf_ = lf == 0 || input[lf - 1] != '\r';
  const std::string_view line = input.substr(0, bare_lf_ ? lf : lf - 1);

  std::string_view arguments = line;
  const CommandRow* row = find_command(take_word(arguments));
  const bool fits =
      line.size() <= (row != nullptr && !is_classic(row->verb) ? max_line : max_classic_line);
  if (row != nullptr && fits && parse_arguments(*row, arguments, command)) {
    command.line = line;
    if (row->has_block) {
      return read_block(input, lf + 1, max_job_size, command);
    }
    input.remove_prefix(lf + 1);
    return Outcome::command;
  }

  input.remove_prefix(lf + 1);
  if (looks_like_http(line)) {
    return Outcome::http;
  }
  if (row == nullptr) {
    return fits ? Outcome::unknown_command : Outcome::bad_format;
  }
  if (const auto size = announced_bytes(*row, arguments)) {
    skip_block(*size);
  }
  return Outcome::bad_format;
}

Outcome RequestReader::refuse_long_line(std::string_view& input) {
  std::string_view start = input.substr(0, max_line);
  input.remove_prefix(start.size());
  if (looks_like_http(start)) {
    return Outcome::http;
  }
  // Drop the last word. It may be cut short, and part of a number would skip too few bytes.
  start = start.substr(0, start.find_last_of(" \t"));
  const CommandRow* row = find_command(take_word(start));
  const auto size = row != nullptr ? announced_bytes(*row, start) : std::nullopt;
  to_skip_ = size.value_or(0);
  skipping_ = size ? Skip::line_and_block : Skip::line;
  return Outcome::bad_format;
}

Outcome RequestReader::read_block(std::string_view& input, std::size_t line_size,
                                  std::size_t max_job_size, Command& command) {
  std::size_t error_size = command.options ? command.options->error_bytes : 0;
  if (command.verb == Verb::fail || command.verb == Verb::report) {
    error_size = command.bytes;
  }
  const std::size_t largest =
      command.verb == Verb::restore_write ? max_restore_piece : max_job_size;
  if (command.bytes - error_size > largest ||
      (command.bytes > max_schedule_body && command.verb == Verb::add_schedule)) {
    input.remove_prefix(line_size);
    skip_block(command.bytes - std::exchange(dropped_, 0));
    return Outcome::job_too_big;
  }

  const std::size_t body_size = lifted_ ? 0 : command.bytes - error_size;
  const std::size_t kept_error = std::min(error_size, max_error_size);
  const std::size_t kept_end = line_size + body_size + kept_error;
  const std::size_t block_end = line_size + body_size + error_size - dropped_;
  const std::size_t end_size =
      input.size() > block_end ? line_end_size(input.substr(block_end), bare_lf_) : 0;
  if (end_size == 0) {
    missing_ = static_cast<std::uint32_t>(block_end - std::min(input.size(), block_end));
    awaited_ = static_cast<std::uint32_t>(kept_end + 2);
    body_start_ = static_cast<std::uint16_t>(line_size);
    body_size_ = static_cast<std::uint32_t>(body_size);
    if (input.size() > kept_end && input.size() <= block_end) {
      dropped_ += static_cast<std::uint32_t>(input.size() - kept_end);
      input = input.substr(0, kept_end);
    }
    return Outcome::incomplete;
  }

  const bool ended_well =
      end_size == 1 || (input[block_end] == '\r' && input[block_end + 1] == '\n');
  command.body = input.substr(line_size, body_size);
  command.error = input.substr(line_size + body_size, kept_error);
  input.remove_prefix(block_end + end_size);
  dropped_ = 0;
  lifted_ = false;
  return ended_well ? Outcome::command : Outcome::expected_crlf;
}

void RequestReader::lift_body(std::size_t held) {
  missing_ -= body_size_ - static_cast<std::uint32_t>(held);
  awaited_ -= std::exchange(body_size_, 0);
  lifted_ = true;
}

void RequestReader::abandon(std::size_t held, std::size_t body_missing) {
  missing_ += static_cast<std::uint32_t>(body_missing);
  lifted_ = false;
  skip_block(missing_);
  // If the whole block has arrived, the caller may also hold its CR. Then only the LF is left.
  if (missing_ == 0 && held >= awaited_ - 1) {
    skipping_ = Skip::line;
  }
  dropped_ = 0;
  awaited_ = 0;
}

void RequestReader::skip_block(std::uint64_t size) {
  skipping_ = Skip::block;
  to_skip_ = size;
}

bool RequestReader::skip(std::string_view& input) {
  if (skipping_ != Skip::block) {
    const std::size_t lf = input.find('\n');
    input.remove_prefix(lf == npos ? input.size() : lf + 1);
    if (lf == npos) {
      return false;
    }
    if (std::exchange(skipping_, Skip::block) == Skip::line) {
      skipping_ = Skip::nothing;
      return true;
    }
    bare_lf_ = true;
  }
  const std::size_t skipped = std::min<std::uint64_t>(to_skip_, input.size());
  input.remove_prefix(skipped);
  to_skip_ -= skipped;
  const std::size_t end_size = line_end_size(input, bare_lf_);
  if (end_size == 0) {
    return false;
  }
  input.remove_prefix(end_size);
  skipping_ = Skip::nothing;
  return true;
}

}  // namespace haricot::protocol
