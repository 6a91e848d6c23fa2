#include "server/report/trends.hpp"

namespace haricot::server {
namespace {

using Readings = std::array<std::uint64_t, Trends::figure_names.size()>;

constexpr std::int64_t steps_in_a_long_one = Trends::day.step / Trends::hour.step;
/// For each sample, so that its cost does not grow with the tubes.
constexpr int tubes_looked_at = 2048;
/// A series that has been unused for this long gives its place to a tube that has jobs.
constexpr std::chrono::hours unused_for_long{1};

Readings readings_of(const auto& totals, const storage::Census& census) {
  using enum storage::JobState;
  return {totals.puts,        totals.deletes,      totals.failures,  census.in(ready),
          census.in(delayed), census.in(reserved), census.in(buried)};
}

Readings readings_of(const storage::Queue& queue, std::string_view name) {
  if (name.empty()) {
    return readings_of(queue.totals(), queue.census());
  }
  const storage::Tube* tube = queue.tubes().with_recent().find(name);
  if (tube == nullptr) {
    return {};
  }
  return readings_of(queue.tubes().with_recent().earlier_totals(*tube) + tube->totals,
                     tube->census);
}

std::uint32_t held_to_32_bits(std::uint64_t count) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, UINT32_MAX));
}

/// Adds the sample, and then `steps - 1` more in which nothing has happened.
void add_samples(std::vector<Trends::Sample>& samples, const Trends::Span& span,
                 const Trends::Sample& first, std::int64_t steps) {
  Trends::Sample quiet = first;
  std::fill_n(quiet.begin(), Trends::counters, 0);
  const auto added = std::min(static_cast<std::size_t>(steps), span.samples);
  const std::size_t kept = std::min(samples.size(), span.samples - added);
  samples.erase(samples.begin(), samples.end() - static_cast<std::ptrdiff_t>(kept));
  samples.reserve(std::min(span.samples, std::bit_ceil(kept + added)));
  samples.resize(kept + added, quiet);
  if (static_cast<std::size_t>(steps) == added) {
    samples[kept] = first;
  }
}

/// True if it has counted an event.
bool extend(Trends::Series& series, const Readings& readings, std::int64_t steps,
            std::int64_t long_steps) {
  Trends::Sample sample{};
  bool has_events = false;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const bool is_counter = i < Trends::counters;
    // A tube that has been forgotten counts from 0 again.
    const std::uint64_t before =
        is_counter ? std::min(std::exchange(series.totals[i], readings[i]), readings[i]) : 0;
    sample[i] = held_to_32_bits(readings[i] - before);
    series.gathering[i] =
        held_to_32_bits(std::uint64_t{sample[i]} + (is_counter ? series.gathering[i] : 0));
    has_events = has_events || (is_counter && sample[i] > 0);
  }
  add_samples(series.hour, Trends::hour, sample, steps);
  if (long_steps > 0) {
    add_samples(series.day, Trends::day, std::exchange(series.gathering, {}), long_steps);
  }
  return has_events;
}

Trends::Series series_from(const Readings& readings, storage::TimePoint now) {
  Trends::Series series{.last_use = now};
  std::copy_n(readings.begin(), Trends::counters, series.totals.begin());
  return series;
}

}  // namespace

void Trends::begin(storage::TimePoint now) {
  state_ = {.began = now, .series = {{"", {}}}};
  due_ = now + hour.step;
}

void Trends::inherit(State state) {
  if (state_.began != storage::never && state.series.contains("")) {
    state_ = std::move(state);
    due_ = end_of(hour) + hour.step;
    has_all_tubes_ = false;
  }
}

storage::TimePoint Trends::end_of(const Span& span) const {
  return state_.began + state_.steps_taken * hour.step / span.step * span.step;
}

void Trends::sample(storage::TimePoint now, const storage::Queue& queue) noexcept try {
  const std::int64_t before = std::exchange(state_.steps_taken, (now - state_.began) / hour.step);
  const std::int64_t long_steps =
      state_.steps_taken / steps_in_a_long_one - before / steps_in_a_long_one;
  due_ = end_of(hour) + hour.step;
  admit_busy_tubes(now, queue);
  for (auto& [name, series] : state_.series) {
    if (extend(series, readings_of(queue, name), state_.steps_taken - before, long_steps)) {
      series.last_use = now;
    }
  }
} catch (const std::bad_alloc&) {
  // A series without this sample would be out of step for good.
  for (auto& [name, series] : state_.series) {
    series = series_from(readings_of(queue, name), now);
  }
}

void Trends::admit_busy_tubes(storage::TimePoint now, const storage::Queue& queue) {
  const bool is_from_the_start = last_seen_.empty();
  int looks = 0;
  bool has_room = true;
  const bool is_at_end =
      queue.tubes().with_recent().visit_after(last_seen_, [&](const storage::Tube& tube) {
        const Readings readings =
            state_.series.contains(tube.name) ? Readings() : readings_of(queue, tube.name);
        if (std::ranges::max(readings) > 0) {
          has_room =
              make_room(tube.census.jobs > 0 ? now - unused_for_long : storage::TimePoint::min());
          if (has_room) {
            state_.series.emplace(tube.name,
                                  series_from(has_all_tubes_ ? Readings() : readings, now));
          }
        }
        return has_room && ++looks < tubes_looked_at;
      });
  has_all_tubes_ = is_from_the_start && is_at_end && state_.series.size() <= max_tubes;
  if (is_at_end) {
    last_seen_.clear();
  }
}

bool Trends::make_room(storage::TimePoint unused_since) {
  if (state_.series.size() <= max_tubes) {
    return true;
  }
  const auto stalest =
      std::ranges::min_element(std::next(state_.series.begin()), state_.series.end(), {},
                               [](const auto& each) { return each.second.last_use; });
  if (stalest->second.last_use > unused_since) {
    return false;
  }
  state_.series.erase(stalest);
  has_all_tubes_ = false;
  return true;
}

const Trends::Series& Trends::series_of(const storage::Queue& queue, std::string_view tube) {
  auto found = state_.series.find(tube);
  if (found == state_.series.end()) {
    make_room(storage::never);
    const Readings so_far = has_all_tubes_ ? Readings() : readings_of(queue, tube);
    found = state_.series.emplace(tube, series_from(so_far, queue.now())).first;
  }
  found->second.last_use = queue.now();
  return found->second;
}

// All series end at the same time, and some began later.
Trends::Series Trends::sum_over(const storage::Queue& queue, const protocol::TubeSet& tubes) {
  std::string start;
  std::size_t admitted = 0;
  tubes.visit_after(queue.tubes().with_recent(), start, [&](const storage::Tube& tube) {
    series_of(queue, tube.name);
    return ++admitted < max_tubes / 10;
  });
  const auto found = state_.series.find("");
  const Series& whole = found != state_.series.end() ? found->second : Series();
  Series sum{std::vector<Sample>(whole.hour.size()), std::vector<Sample>(whole.day.size())};
  const auto add = [](const std::vector<Sample>& samples, std::vector<Sample>& to) {
    auto total = to.rbegin();
    for (auto each = samples.rbegin(); each != samples.rend() && total != to.rend();
         ++each, ++total) {
      std::ranges::transform(*each, *total, total->begin(), std::plus());
    }
  };
  for (const auto& [name, series] : state_.series) {
    if (!name.empty() && tubes.contains(name)) {
      add(series.hour, sum.hour);
      add(series.day, sum.day);
    }
  }
  return sum;
}

}  // namespace haricot::server
