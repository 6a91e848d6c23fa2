#include "tests/simulator/simulation.hpp"

#include "tests/simulator/body_faults.hpp"
#include "tests/simulator/handover.hpp"
#include "tests/simulator/live_bytes.hpp"
#include "tests/simulator/restarts.hpp"

namespace haricot::test {
namespace {

using storage::Millis;
using storage::Seconds;

class Simulation {
 public:
  Simulation(std::uint64_t seed, Coverage& coverage)
      : coverage_(coverage),
        stage_{Dice(seed), History(coverage.sequence)},
        machine_(seed, stage_) {
    stage_.largest_body = dice_.pick<std::size_t>({300, 300, 3000, 3000, 20000, 60000});
    machine_.disk.set_capacity(free_disk_);
  }

  void run() {
    const bool has_sequence = dice_.one_in(2);
    const bool steps_clock = has_sequence && dice_.one_in(3);
    if (steps_clock) {
      stage_.history.leave_out_times();
    }
    const bool begins_in_format_1 = dice_.one_in(4);
    if (begins_in_format_1) {
      restarts_.live_in_format_1([this] { step(); });
      machine_.disk.set_capacity(dice_.one_in(2) ? machine_.disk.used() : free_disk_);
    }
    stage_.repairs = dice_.one_in(2);
    stage_.has_tenants = dice_.one_in(2);
    stage_.steps_clock = steps_clock;
    if (has_sequence) {
      stage_.sequence.emplace(
          dice_, stage_.history.intents,
          RequestMaker::Scope{{"default", "a", "b"}, {"*", "a*"}, stage_.largest_body});
    }
    for (auto lives = (begins_in_format_1 ? 0 : 2) + dice_.below(4); lives > 0; --lives) {
      restarts_.start(true);
      const bool disk_failed = !restarts_.survives([&] { live(); });
      end_handover();
      restarts_.crash(disk_failed);
    }
    restarts_.start(false);
    drain();
    coverage_.acknowledged_puts += stage_.acknowledged_puts;
    coverage_.refused_puts += stage_.refused_puts;
  }

 private:
  Process& process() const { return *machine_.process; }

  void live() {
    stage_.put_share = dice_.pick<std::size_t>({5, 25, 60});
    const bool hands_over = dice_.one_in(2);
    if (hands_over && dice_.one_in(8)) {
      restarts_.note_activity();
      machine_.event([&] { connected(process().actors[0]).lay_in_stock(); });
      machine_.come_to_rest();
    }
    if (dice_.one_in(2)) {
      restarts_.plan_fault(dice_.pick<std::size_t>({30, 300}));
    }
    for (std::uint64_t steps = dice_.one_in(6) ? 0 : dice_.below(400); steps > 0; --steps) {
      restarts_.note_activity();
      step();
      if (hands_over && step_handover() && dice_.one_in(6)) {
        steps = 1 + dice_.below(8);
      }
    }
    end_handover();
    stage_.history.check_changes();
    check_live_bytes(process().log->index(), process().queue);
    if (dice_.one_in(8)) {
      restarts_.stop();
    }
  }

  void step() {
    if (process().queue.bodies().is_on() && dice_.one_in(4)) {
      return body_faults_.step();
    }
    if (stage_.steps_clock && dice_.one_in(40)) {
      return step_clock();
    }
    const std::uint64_t roll = dice_.below(100);
    std::unique_ptr<Actor>& actor = process().actors[dice_.below(process().actors.size())];
    if (roll < 45) {
      machine_.event([&] { connected(actor).send_random_commands(); });
    } else if (roll < 70) {
      machine_.turn_if_due();
    } else if (roll < 92) {
      machine_.step_task();
    } else if (roll < 94) {
      machine_.event([&] { actor.reset(); });
    } else if (roll < 98) {
      machine_.pass_time(
          dice_.pick({Millis(1), Millis(30), Millis(60), Millis(700), Millis(2500)}));
    } else {
      // Another program takes the disk's free space, or gives it up.
      machine_.disk.set_capacity(dice_.one_in(3)
                                     ? free_disk_
                                     : machine_.disk.used() + dice_.pick({0U, 0U, 5000U, 40000U}));
    }
  }

  /// Forward by more than a minute, it makes schedules miss their times.
  void step_clock() {
    const auto length = dice_.pick<Millis>({Millis(30), Millis(700), Seconds(3), Seconds(150)});
    machine_.step_clock(dice_.one_in(2) ? length : -length);
    ++coverage_.clock_steps;
  }

  /// True if that has brought a new process.
  bool step_handover() {
    if (!handover_ && dice_.one_in(10)) {
      machine_.event([&] { handover_.emplace(*machine_.process, dice_); });
      machine_.is_handing_over = true;
      stage_.is_slow = dice_.one_in(2);
    }
    if (!handover_ || !handover_->advance() || !dice_.one_in(3)) {
      return false;
    }
    for (const auto& actor : process().actors) {
      if (actor && process().queue.find_tube("stock") != nullptr) {
        machine_.event([&] { actor->sweep_stock(); });
      }
    }
    machine_.finish_task();
    const binlog::LogSettings settings =
        dice_.one_in(4) ? restarts_.any_settings(process().queue.bodies().is_on())
                        : process().log->settings();
    machine_.catch_up_with_queue();
    handover_->pause(machine_.disk, {settings, machine_.clock}, machine_.now, coverage_);
    const bool succeeds = !dice_.one_in(5);
    ++(succeeds ? coverage_.handovers : coverage_.handovers_given_up);
    if (succeeds) {
      std::unique_ptr<Process> successor = handover_->go();
      handover_.reset();
      machine_.process = std::move(successor);
      machine_.allow_files_of(settings);
      stage_.history.follow(process().queue, *process().durability);
    }
    end_handover();
    machine_.turn();
    for (const auto& actor : process().actors) {
      machine_.event([&] { actor ? actor->catch_up() : void(); });
    }
    return succeeds;
  }

  void end_handover() {
    handover_.reset();
    machine_.is_handing_over = false;
    stage_.is_slow = false;
  }

  Actor& connected(std::unique_ptr<Actor>& actor) {
    if (!actor) {
      actor = std::make_unique<Actor>(*process().engine, stage_);
    }
    return *actor;
  }

  void remove_schedules(Actor& actor) {
    for (const auto& all = process().queue.schedules().all(); !all.empty();) {
      const std::string name = all.begin()->first;
      machine_.event([&] { actor.send({protocol::Verb::remove_schedule, name}); });
      machine_.come_to_rest();
      require(!all.contains(name), "a schedule cannot be removed");
    }
  }

  void free_keys(Actor& actor) {
    while (const storage::KeptKey* kept = process().queue.kept_keys().find_from({})) {
      const storage::JobId id = kept->id;
      const std::string tube(kept->name().first);
      const SequenceRequest request{protocol::Verb::free_key, tube,
                                    " key=" + std::string(kept->name().second), std::nullopt,
                                    stage_.history.intents.declare(Intent::free_key, tube)};
      machine_.event([&] { actor.send(request); });
      machine_.come_to_rest();
      require(process().queue.kept_keys().find(id) == nullptr, "a key cannot be freed");
    }
  }

  /// However full the disk, the queue can be emptied. Then, given room, puts resume.
  void drain() {
    machine_.disk.set_capacity(machine_.disk.used());
    restarts_.note_activity();
    Actor& actor = connected(process().actors[0]);
    remove_schedules(actor);
    while (const storage::Job* job = process().queue.find_job_from({})) {
      const storage::JobId id = job->id();
      machine_.event([&] { actor.finish_off(id); });
      machine_.come_to_rest();
      require(process().queue.find_job(id) == nullptr, "a job cannot be deleted");
    }
    // Otherwise the last start shows that they are still kept.
    if (dice_.one_in(2)) {
      free_keys(actor);
    }
    machine_.disk.set_capacity(ample_space);
    machine_.pass_time(Seconds(1));
    machine_.event([&] { actor.put(stage_.largest_body); });
    machine_.come_to_rest();
    restarts_.crash(false);
    restarts_.start(false);
  }

  Coverage& coverage_;
  Stage stage_;
  Dice& dice_ = stage_.dice;
  Machine machine_;
  Restarts restarts_{machine_, stage_, coverage_};
  BodyFaults body_faults_{machine_, dice_, coverage_};
  /// What the disk holds while no other program takes from it.
  std::uint64_t free_disk_ = dice_.pick({ample_space, vast_space});
  std::optional<Handover> handover_;
};

}  // namespace

void simulate(std::uint64_t seed, Coverage& coverage) {
  Simulation(seed, coverage).run();
}

}  // namespace haricot::test
