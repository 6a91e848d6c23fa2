#include "server/handover/state/trend_image.hpp"

#include <span>

namespace haricot::server::handover {
namespace {

std::string bytes_of(std::span<const Trends::Sample> samples) {
  return {reinterpret_cast<const char*>(samples.data()), samples.size_bytes()};
}

std::vector<Trends::Sample> samples_in(std::string_view bytes) {
  std::vector<Trends::Sample> samples(bytes.size() / sizeof(Trends::Sample));
  bytes.copy(reinterpret_cast<char*>(samples.data()), std::span(samples).size_bytes());
  return samples;
}

}  // namespace

TrendImage TrendImage::of(const Trends::State& state, const std::string& name) {
  const Trends::Series& series = state.series.at(name);
  return {name,
          state.began,
          state.steps_taken,
          sizeof(Trends::Sample),
          bytes_of(series.hour),
          bytes_of(series.day),
          bytes_of({&series.gathering, 1}),
          {series.totals.begin(), series.totals.end()},
          series.last_use};
}

void TrendImage::add_to(Trends::State& state) const {
  if (sample_size != sizeof(Trends::Sample) || gathering.size() != sample_size ||
      totals.size() != Trends::counters) {
    return;
  }
  state.began = began;
  state.steps_taken = steps_taken;
  Trends::Series& series = state.series[name];
  series = {samples_in(hour), samples_in(day), samples_in(gathering).front(), {}, last_use};
  std::ranges::copy(totals, series.totals.begin());
}

}  // namespace haricot::server::handover
