// What happens to bodies under `--max-disk`: evictions, reads that fail, and damaged records.
#pragma once

#include "tests/simulator/coverage.hpp"
#include "tests/simulator/machine.hpp"

namespace haricot::test {

class BodyFaults {
 public:
  BodyFaults(Machine& machine, Dice& dice, Coverage& coverage)
      : machine_(machine), dice_(dice), coverage_(coverage), loses_bodies_(dice.one_in(2)) {}

  /// For a process whose bodies are on disk.
  void step();

 private:
  void damage_a_record();

  Machine& machine_;
  Dice& dice_;
  Coverage& coverage_;
  /// Whether the disk may give a reason to.
  bool loses_bodies_;
};

}  // namespace haricot::test
