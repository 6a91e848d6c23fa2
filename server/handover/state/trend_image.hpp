// One series of `Trends`, on its way to the new process.
#pragma once

#include "server/report/trends.hpp"

namespace haricot::server::handover {

struct TrendImage {
  static TrendImage of(const Trends::State& state, const std::string& name);
  /// It ignores a series whose samples are of another size than this release's.
  void add_to(Trends::State& state) const;

  std::string name;
  storage::TimePoint began;
  std::int64_t steps_taken = 0;
  std::uint32_t sample_size = 0;
  /// Samples as they are in memory, since both processes are on one machine.
  std::string hour;
  std::string day;
  std::string gathering;
  std::vector<std::uint64_t> totals;
  storage::TimePoint last_use;

  static void fields(auto& self, auto field) {
    field(1, self.name);
    field(2, self.began);
    field(3, self.steps_taken);
    field(4, self.sample_size);
    field(5, self.hour);
    field(6, self.day);
    field(7, self.gathering);
    field(8, self.totals);
    field(9, self.last_use);
  }
};

}  // namespace haricot::server::handover
