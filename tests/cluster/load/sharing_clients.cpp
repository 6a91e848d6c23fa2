#include "tests/cluster/load/sharing_clients.hpp"

namespace haricot::test {
namespace {

constexpr std::size_t jobs_remembered = 40;
/// Above this many jobs producers mostly look on, so that the queue's size stays level.
constexpr std::int64_t ample_backlog = 30;

Tube any_shared_tube(Dice& dice) {
  return static_cast<Tube>(dice.below(shared_tubes));
}

/// Keeps the stage's knowledge of the shared tubes up to date.
void share(Stage& stage, const Operation& operation) {
  if (operation.status == Status::inserted || operation.status == Status::reserved) {
    stage.recent_jobs.push_back(operation.job);
    if (stage.recent_jobs.size() > jobs_remembered) {
      stage.recent_jobs.pop_front();
    }
  }
  if (operation.status == Status::inserted) {
    ++stage.backlog;
  } else if (operation.status == Status::deleted) {
    --stage.backlog;
  } else if (operation.status == Status::timed_out && operation.tubes.size() == shared_tubes) {
    // The count drifts with each request in doubt.
    stage.backlog = 0;
  }
}

}  // namespace

void Producer::begin() {
  depth_ = dice_.pick<std::size_t>({1, 1, 4, 12});
  streams_ = dice_.one_in(3);
}

void Producer::act() {
  for (auto count = 1 + dice_.below(depth_); count > 0; --count) {
    if (dice_.one_in(8)) {
      send_use(any_shared_tube(dice_));
    }
    if (stage_.backlog > ample_backlog && !dice_.one_in(20)) {
      return send({.verb = Verb::peek_ready, .tubes = {used_}, .state = JobState::ready},
                  "peek-ready");
    }
    send_put({.delay = dice_.one_in(8) ? 1s : 0s,
              .ttr = dice_.one_in(5) ? dice_.pick({1s, 2s}) : long_time,
              .key = dice_.one_in(4) ? static_cast<std::uint32_t>(1 + dice_.below(3)) : 0},
             dice_.one_in(4) ? any_shared_tube(dice_) : used_);
  }
}

void Producer::note(const Operation& operation, const Reply& /*reply*/) {
  share(stage_, operation);
}

void Consumer::begin() {
  depth_ = dice_.pick<std::size_t>({1, 3, 8});
  streams_ = dice_.one_in(4);
  held_.clear();
}

void Consumer::act() {
  for (auto count = 1 + dice_.below(depth_); count > 0; --count) {
    if (const Tube tube = any_shared_tube(dice_);
        dice_.one_in(std::ranges::count(watched_, tube) > 0 ? 30 : 3)) {
      toggle_watch(tube);
    } else if (held_.size() > dice_.below(4)) {
      work_on_a_job();
    } else {
      send_reserve(dice_.pick<Time>({0s, 0s, 0s, 1s, 4s, forever}));
    }
  }
  if (dice_.one_in(200)) {
    hang_up();
  }
}

void Consumer::work_on_a_job() {
  const std::uint64_t job = held_[dice_.below(held_.size())];
  const Verb verb = dice_.one_in(2) ? Verb::delete_job
                                    : dice_.pick({Verb::touch, Verb::touch, Verb::release,
                                                  Verb::bury, Verb::fail, Verb::return_job});
  if (dice_.one_in(2)) {
    send_about(job, {Verb::stats_job});
  }
  send_about(job, {.verb = verb, .delay = verb == Verb::release && dice_.one_in(3) ? 1s : 0s});
  if (verb != Verb::touch) {
    std::erase(held_, job);
  }
}

void Consumer::note(const Operation& operation, const Reply& /*reply*/) {
  share(stage_, operation);
  if (operation.status == Status::reserved) {
    held_.push_back(operation.job);
  }
}

void Operator::act() {
  if (dice_.one_in(6) || stage_.recent_jobs.empty()) {
    const Tube tube = any_shared_tube(dice_);
    return send({.verb = Verb::kick_tube, .tubes = {tube}, .state = JobState::buried},
                "kick-tube " + tube_name(tube) + " buried");
  }
  // Some of these are only for a holder, which it mostly is not.
  const Verb verb = dice_.one_in(4) ? dice_.pick({Verb::kick_job, Verb::reserve_job, Verb::touch,
                                                  Verb::delete_job, Verb::bury})
                                    : dice_.pick({Verb::stats_job, Verb::stats_job, Verb::peek});
  const std::size_t age = dice_.below(1 + dice_.below(stage_.recent_jobs.size()));
  const std::uint64_t job = stage_.recent_jobs[stage_.recent_jobs.size() - 1 - age];
  send_about(job, {verb});
  if (verb == Verb::reserve_job) {
    send_about(job, {Verb::release});
  }
}

void Operator::note(const Operation& operation, const Reply& /*reply*/) {
  share(stage_, operation);
}

}  // namespace haricot::test
