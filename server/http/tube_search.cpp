#include "server/http/tube_search.hpp"

#include "protocol/options.hpp"
#include "protocol/words.hpp"

namespace haricot::server::http {
namespace {

using storage::JobState;
using storage::Tube;

constexpr std::size_t tubes_per_turn = 512;

template <JobState state>
std::int64_t jobs_in(const TubeFacts& facts) {
  return static_cast<std::int64_t>(facts.tube.census.in(state));
}

std::int64_t failures_of(const TubeFacts& facts) {
  return jobs_in<JobState::buried>(facts) + static_cast<std::int64_t>(facts.finished_failures());
}

std::int64_t watchers_of(const TubeFacts& facts) {
  return static_cast<std::int64_t>(facts.tube.watchers.count_entitled());
}

std::int64_t workers_of(const TubeFacts& facts) {
  return static_cast<std::int64_t>(facts.workers());
}

/// It orders as the wait does, but stands still, so that a cursor stays good.
std::int64_t earliness_of(const TubeFacts& facts) {
  const storage::Job* next = facts.tube.first(JobState::ready);
  return next != nullptr ? -next->at().time_since_epoch().count() : INT64_MIN;
}

constexpr std::array<std::pair<std::string_view, std::int64_t (*)(const TubeFacts&)>, 9> figures = {
    {
        {"name", nullptr},
        {"ready", jobs_in<JobState::ready>},
        {"delayed", jobs_in<JobState::delayed>},
        {"reserved", jobs_in<JobState::reserved>},
        {"buried", jobs_in<JobState::buried>},
        {"failures", failures_of},
        {"watchers", watchers_of},
        {"workers", workers_of},
        {"wait", earliness_of},
    }};

bool has_part(std::string_view name, std::string_view part) {
  const auto same = [](char a, char b) { return protocol::to_lower(a) == protocol::to_lower(b); };
  return std::search(name.begin(), name.end(), part.begin(), part.end(), same) != name.end();
}

}  // namespace

bool TubeSearch::Terms::sort_by(std::string_view key) {
  descending = key.starts_with('-');
  key.remove_prefix(descending ? 1 : 0);
  for (const auto& row : figures) {
    if (protocol::is_word(protocol::plain_state(key), row.first)) {
      figure = row.second;
      return true;
    }
  }
  return false;
}

bool TubeSearch::Terms::start_after(std::string_view cursor) {
  if (cursor.empty()) {
    return true;
  }
  const auto bits = protocol::parse_number<std::uint64_t>(protocol::take_until(cursor, ':'));
  after = Place(static_cast<std::int64_t>(bits.value_or(0)), cursor);
  return bits && protocol::is_tube_name(cursor);
}

bool TubeSearch::Precedes::operator()(PlaceView a, PlaceView b) const {
  if (a.first != b.first) {
    return figures_descend ? a.first > b.first : a.first < b.first;
  }
  return names_descend ? a.second > b.second : a.second < b.second;
}

TubeSearch::TubeSearch(Terms terms)
    : terms_(std::move(terms)),
      best_(Precedes{terms_.descending, terms_.descending && terms_.figure == nullptr}) {
  if (terms_.after && terms_.figure == nullptr && !terms_.descending) {
    last_seen_ = terms_.after->second;
  }
}

void TubeSearch::consider(const TubeFacts& facts) {
  const Tube& tube = facts.tube;
  const PlaceView place(terms_.figure != nullptr ? terms_.figure(facts) : 0, tube.name);
  const Precedes precedes = best_.key_comp();
  const bool full = best_.size() > terms_.limit;
  if ((terms_.after && !precedes(*terms_.after, place)) ||
      (full && !precedes(place, *best_.rbegin())) || !has_part(tube.name, terms_.contains)) {
    return;
  }
  best_.emplace(place.first, tube.name);
  if (full) {
    best_.erase(std::prev(best_.end()));
  }
}

bool TubeSearch::run(const storage::Queue& queue) {
  if (done_) {
    return true;
  }
  std::size_t steps = 0;
  const bool at_end =
      terms_.within.visit_after(queue.tubes().with_recent(), last_seen_, [&](const Tube& tube) {
        if (const TubeFacts facts{queue, tube};
            !terms_.needs_attention || !facts.attention().empty()) {
          consider(facts);
        }
        return ++steps < tubes_per_turn;
      });
  // Tubes are visited by name, so in that order no later one can make the page.
  const bool full = best_.size() > terms_.limit;
  done_ = at_end || (full && terms_.figure == nullptr && !terms_.descending);
  if (done_ && full) {
    best_.erase(std::prev(best_.end()));
    const Place& last = *best_.rbegin();
    next_ = std::to_string(static_cast<std::uint64_t>(last.first)) + ":" + last.second;
  }
  return done_;
}

const Tube* TubeSearch::take(const storage::Queue& queue) {
  const Tube* tube = nullptr;
  while (tube == nullptr && !best_.empty()) {
    tube = queue.tubes().with_recent().find(best_.begin()->second);
    best_.erase(best_.begin());
  }
  return tube;
}

}  // namespace haricot::server::http
