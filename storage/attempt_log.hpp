// A job's last attempts, packed into one text, so that the queue and its journal treat them as they
// do an error text. The bytes are stored: docs/log-format.md describes them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "storage/time.hpp"

namespace haricot::storage {

// The values of these two are stored.

/// How an attempt ended. `taken` is by an operator.
enum class Ending : std::uint8_t {
  running,
  done,
  failed,
  retried,
  released,
  timeout,
  disconnect,
  buried,
  taken,
};

/// What `report` has said of an attempt. `retried` is a failure whose job has been put again.
enum class Report : std::uint8_t { none, failed, retried };

/// It owns nothing that it points to.
struct Attempt {
  /// The job's `reserves` at the time.
  std::uint32_t number = 0;
  /// After the job's put, so that no clock is needed to store it.
  Millis start{0};
  Millis length{0};
  Ending ending = Ending::running;
  Report report = Report::none;
  std::string_view worker;
  std::string_view error;
};

namespace attempt_log {

inline constexpr std::size_t max_attempts = 5;
/// Longer texts are cut.
inline constexpr std::size_t max_worker = 112;
inline constexpr std::size_t max_error = 1024;
/// Of one attempt without its error, and of a whole log.
inline constexpr std::size_t max_bare_size = 32 + max_worker;
inline constexpr std::size_t max_size = max_attempts * (max_bare_size + max_error);

/// A log of one attempt, without its error. It allocates nothing.
class Single {
 public:
  explicit Single(const Attempt& attempt);
  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, max_bare_size> bytes_;
  std::size_t size_;
};

/// Oldest first. They end where the bytes make no sense.
std::vector<Attempt> read(std::string_view log);
std::optional<Attempt> last(std::string_view log);

/// An attempt that was noted while it ran is replaced, and passes on what was reported of it.
std::string with(std::string_view log, const Attempt& attempt);
std::string with_last_replaced(std::string_view log, const Attempt& attempt);

}  // namespace attempt_log
}  // namespace haricot::storage
