// Ends a simulated server's process and starts the next, with kills, disk errors and power cuts. It
// checks what each start brings back.
#pragma once

#include "tests/simulator/coverage.hpp"
#include "tests/simulator/machine.hpp"

namespace haricot::test {

class Restarts {
 public:
  Restarts(Machine& machine, Stage& stage, Coverage& coverage)
      : machine_(machine),
        disk_(machine.disk),
        stage_(stage),
        dice_(stage.dice),
        coverage_(coverage),
        usually_pages_(dice_.one_in(2)) {}

  /// Leaves the files of an older release that was killed or lost power. `step` is what its clients
  /// do.
  void live_in_format_1(const std::function<void()>& step);

  /// Tries until a process runs.
  void start(bool with_faults);
  void plan_fault(std::size_t within);
  /// False if a planned fault has cut it short.
  bool survives(const std::function<void()>& work);
  /// As by SIGTERM. `crash` must follow.
  void stop();
  void crash(bool mid_call);

  /// The process may be about to write what it will not sync.
  void note_activity() { all_synced_ = false; }
  binlog::LogSettings any_settings(bool pages);

 private:
  using Sizes = std::map<std::string, std::uint64_t>;

  void pass_downtime();
  void recover();
  void serve(auto storage, const StoredBody& stored = nullptr);
  Sizes file_sizes();
  void check_files_against(const Sizes& before);

  Machine& machine_;
  SimulatedDisk& disk_;
  Stage& stage_;
  Dice& dice_;
  Coverage& coverage_;
  bool usually_pages_;
  /// What the last process acknowledged up to then survives a power cut.
  storage::TimePoint safe_until_;
  /// Nothing has been written since a start or a clean stop.
  bool all_synced_ = false;
  std::string torn_copy_;
};

}  // namespace haricot::test
