// One attempt to hand a simulated server over, through the real sender and receiver. It checks that
// the new process has all that the old one had.
#pragma once

#include "tests/binlog/simulated_disk.hpp"
#include "tests/handover/transfer.hpp"
#include "tests/simulator/coverage.hpp"
#include "tests/simulator/process.hpp"

namespace haricot::test {

/// Destroying it gives the attempt up. The old process must outlive it.
class Handover {
 public:
  Handover(Process& old, Dice& dice);

  /// Sends or delivers a little. True once the pause may begin.
  bool advance();
  /// Takes the new process as far as its `ready`. No task may be out.
  void pause(SimulatedDisk& disk, const binlog::OpenOptions& options, storage::TimePoint now,
             Coverage& coverage);
  /// After the pause. The new process has the actors from here on.
  std::unique_ptr<Process> go();

 private:
  void resume_sessions(storage::TimePoint now);
  void check_jobs() const;
  void check_log() const;
  void check_sessions() const;

  Process& old_;
  Dice& dice_;
  handover::StreamStart start_;
  std::unique_ptr<Process> new_;
  std::optional<Transfer> transfer_;

  /// These three are in the same order.
  std::vector<Actor*> actors_;
  std::vector<server::SessionImage> images_;
  std::vector<std::unique_ptr<server::Session>> sessions_;
};

}  // namespace haricot::test
