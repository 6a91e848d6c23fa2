// Cuts a client's byte stream into commands, however it arrives and whatever is wrong with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "protocol/command.hpp"

namespace haricot::protocol {

/// Line lengths, without the line end.
inline constexpr std::size_t max_classic_line = 222;
inline constexpr std::size_t max_line = 1024;

/// The rest of a longer error text is read and dropped.
inline constexpr std::size_t max_error_size = 16 * 1024;

enum class Outcome : std::uint8_t {
  command,
  incomplete,
  unknown_command,
  bad_format,
  expected_crlf,
  job_too_big,
  /// A web page or an HTTP client is talking to this port. Nothing more may be read.
  http,
};

/// The reader stores no bytes. The caller keeps what is left of `input` after an incomplete read,
/// and passes it again with the new bytes added. To be able to read a request again, copy the
/// reader first.
class RequestReader {
 public:
  /// The values are part of a handover.
  enum class Skip : std::uint8_t { nothing, line, line_and_block, block };

  /// All that another reader needs to go on with the same input, with any lifted body put back.
  struct Progress {
    Skip skipping = Skip::nothing;
    std::uint64_t to_skip = 0;
    std::uint32_t dropped = 0;
    bool bare_lf = false;
  };

  RequestReader() = default;
  explicit RequestReader(const Progress& progress)
      : to_skip_(progress.to_skip),
        dropped_(progress.dropped),
        skipping_(progress.skipping),
        bare_lf_(progress.bare_lf) {}
  Progress progress() const { return {skipping_, to_skip_, dropped_, bare_lf_}; }

  /// Takes at most one request off `input`. `command` must be fresh; its verb is also set for
  /// `expected_crlf` and `job_too_big`. An incomplete read may trim both ends of `input`.
  Outcome read(std::string_view& input, std::size_t max_job_size, Command& command);

  /// After an incomplete read: how long the input must grow to hold the awaited block, or 0 if
  /// no block is awaited.
  std::size_t awaited_size() const { return awaited_; }

  /// Where the awaited block's body begins in the input, and its size.
  std::size_t body_start() const { return body_start_; }
  std::size_t body_size() const { return body_size_; }

  /// The caller takes the awaited body out of the input: the `held` bytes of it that it has, and
  /// the rest as they come. The command then has an empty one.
  void lift_body(std::size_t held);
  bool body_is_lifted() const { return lifted_; }

  /// Gives up the request whose block is awaited. The caller drops the `held` bytes of it that it
  /// has, and the reader skips the rest, with what is missing of a lifted body.
  void abandon(std::size_t held, std::size_t body_missing = 0);

 private:
  /// False if `input` ran out first.
  bool skip(std::string_view& input);
  Outcome read_any_line(std::string_view& input, std::size_t max_job_size, Command& command);
  Outcome refuse_long_line(std::string_view& input);
  Outcome read_block(std::string_view& input, std::size_t line_size, std::size_t max_job_size,
                     Command& command);
  void skip_block(std::uint64_t size);

  std::uint64_t to_skip_ = 0;
  /// Bytes of the awaited block that were trimmed off the input.
  std::uint32_t dropped_ = 0;
  std::uint32_t awaited_ = 0;
  /// Bytes of the awaited block that have yet to arrive, without its line end.
  std::uint32_t missing_ = 0;
  std::uint32_t body_size_ = 0;
  std::uint16_t body_start_ = 0;
  bool lifted_ = false;
  Skip skipping_ = Skip::nothing;
  /// Whether the last line ended in a bare LF. If so, its block may end in one too.
  bool bare_lf_ = false;
};

}  // namespace haricot::protocol
