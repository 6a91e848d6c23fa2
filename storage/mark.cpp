#include "storage/mark.hpp"

#include <charconv>
#include <random>

#include <fmt/format.h>

namespace haricot::storage {
namespace {

std::uint64_t bits_of(TimePoint time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

/// 0 if the next part of the word is no number.
std::uint64_t take_hex(std::string_view& word) {
  const std::string_view digits = protocol::take_until(word, '-');
  std::uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

TimePoint take_time(std::string_view& word) {
  return TimePoint(Duration(static_cast<std::int64_t>(take_hex(word))));
}

}  // namespace

Mark Mark::of(const Queue& queue) {
  return {queue.highest_id(), queue.last_stamp(), queue.now(), queue.tubes().timers().next_due()};
}

bool Mark::was_last_moved_before(const Job& job) const {
  const JobStatus status = job.status();
  if (status.state == JobState::buried) {
    return status.burial <= last_stamp && status.at <= time;
  }
  // Unless it has been kicked or returned, its time is the end of its last delay.
  const bool follows_delay = status.at == status.usual_at(job.created());
  return status.at - (follows_delay ? status.delay : Millis(0)) <= time;
}

Marks::Marks(Queue& queue) : queue_(queue) {
  std::random_device random;
  origin_ = fmt::format("{:08x}{:08x}", random(), random());
}

void Marks::inherit(std::string origin) {
  origin_ = std::move(origin);
  since_ = queue_.now();
}

Mark Marks::adopt(Mark mark) const {
  mark.is_inherited = mark.time < since_;
  return mark;
}

std::string Marks::issue() const {
  std::string word = word_for(Mark::of(queue_));
  queue_.set_time(queue_.now() + Duration(1));
  return word;
}

std::string Marks::word_for(const Mark& mark) const {
  const std::string values =
      fmt::format("{:x}-{:x}-{:x}-{:x}", number(mark.last_id), mark.last_stamp, bits_of(mark.time),
                  bits_of(mark.next_timer));
  return fmt::format("{}-{:x}", values, std::hash<std::string>()(origin_ + values));
}

std::optional<Mark> Marks::read(std::string_view word) const {
  std::string_view rest = word;
  const Mark mark{JobId{take_hex(rest)}, take_hex(rest), take_time(rest), take_time(rest)};
  return word == word_for(mark) && mark.time >= revoked_before_ ? std::optional(adopt(mark))
                                                                : std::nullopt;
}

}  // namespace haricot::storage
