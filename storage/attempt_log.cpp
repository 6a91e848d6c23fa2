#include "storage/attempt_log.hpp"

#include <protozero/varint.hpp>
#include <span>
#include <utility>

#include "storage/text/excerpt.hpp"

namespace haricot::storage::attempt_log {
namespace {

/// Over a century. It bounds a time's bytes, and keeps a date from overflowing.
constexpr std::uint64_t longest_millis = longest_wait.count();

std::uint64_t millis_of(Millis time) {
  return static_cast<std::uint64_t>(std::clamp(time, Millis(0), longest_wait).count());
}

/// Writes all but the error's bytes, which follow. Returns the size.
std::size_t pack_head(const Attempt& attempt, std::size_t error_size, char* bytes) {
  const std::string_view worker = attempt.worker.substr(0, max_worker);
  char* end = bytes;
  const auto add = [&](auto... numbers) {
    ((end += protozero::add_varint_to_buffer(end, static_cast<std::uint64_t>(numbers))), ...);
  };
  add(attempt.number, millis_of(attempt.start), millis_of(attempt.length), attempt.ending,
      attempt.report, worker.size(), error_size);
  return static_cast<std::size_t>(end - bytes) + worker.copy(end, worker.size());
}

std::string pack(std::span<const Attempt> attempts) {
  std::string log;
  for (const Attempt& attempt : attempts.last(std::min(attempts.size(), max_attempts))) {
    const std::string_view error = text::cut(attempt.error, max_error);
    std::array<char, max_bare_size> head;
    log.append(head.data(), pack_head(attempt, error.size(), head.data())).append(error);
  }
  log.shrink_to_fit();
  return log;
}

/// A value that a later release has added reads as the general one.
template <class Enum>
Enum known_or(std::uint64_t stored, Enum last_known, Enum general) {
  return stored <= static_cast<std::uint64_t>(last_known) ? static_cast<Enum>(stored) : general;
}

std::optional<Attempt> take(std::string_view& log) try {
  const char* next = log.data();
  const auto number = [&] { return protozero::decode_varint(&next, log.data() + log.size()); };
  const auto time = [&] { return Millis(std::min(number(), longest_millis)); };
  Attempt attempt{static_cast<std::uint32_t>(number()), time(), time(),
                  known_or(number(), Ending::taken, Ending::failed),
                  known_or(number(), Report::retried, Report::failed)};
  const std::uint64_t worker_size = number();
  const std::uint64_t error_size = number();
  log.remove_prefix(static_cast<std::size_t>(next - log.data()));
  if (worker_size > log.size() || error_size > log.size() - worker_size) {
    return std::nullopt;
  }
  attempt.worker = log.substr(0, worker_size);
  attempt.error = log.substr(worker_size, error_size);
  log.remove_prefix(worker_size + error_size);
  return attempt;
} catch (const protozero::exception&) {
  return std::nullopt;
}

void for_each(std::string_view log, auto visit) {
  for (std::optional<Attempt> next; !log.empty() && (next = take(log));) {
    visit(*next);
  }
}

}  // namespace

Single::Single(const Attempt& attempt) : size_(pack_head(attempt, 0, bytes_.data())) {}

std::vector<Attempt> read(std::string_view log) {
  std::vector<Attempt> attempts;
  for_each(log, [&](const Attempt& attempt) { attempts.push_back(attempt); });
  return attempts;
}

std::optional<Attempt> last(std::string_view log) {
  std::optional<Attempt> found;
  for_each(log, [&](const Attempt& attempt) { found = attempt; });
  return found;
}

std::string with(std::string_view log, const Attempt& attempt) {
  std::vector<Attempt> attempts = read(log);
  if (attempts.empty() || attempts.back().ending != Ending::running ||
      attempts.back().number != attempt.number) {
    attempts.push_back(attempt);
    return pack(attempts);
  }
  const Attempt noted = std::exchange(attempts.back(), attempt);
  attempts.back().error = attempt.error.empty() ? noted.error : attempt.error;
  attempts.back().report = attempt.report == Report::none ? noted.report : attempt.report;
  return pack(attempts);
}

std::string with_last_replaced(std::string_view log, const Attempt& attempt) {
  std::vector<Attempt> attempts = read(log);
  attempts.resize(std::max<std::size_t>(attempts.size(), 1));
  attempts.back() = attempt;
  return pack(attempts);
}

}  // namespace haricot::storage::attempt_log
