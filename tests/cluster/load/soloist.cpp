#include "tests/cluster/load/soloist.hpp"

#include <utility>

#include <fmt/format.h>

namespace haricot::test {
namespace {

/// A sweep takes so many jobs in a turn.
constexpr std::uint64_t sweep_slice = 512;
constexpr std::size_t own_jobs_remembered = 12;

std::string printable(const Reply& reply) {
  return fmt::format("{} {}", protocol::status_word(reply.line.status),
                     reply.line.status == Status::ok
                         ? std::string(reply.block)
                         : std::to_string(reply.line.number.value_or(0)));
}

}  // namespace

void Soloist::begin() {
  twin_.emplace();
  abandoned_.insert(abandoned_.end(), tubes_.begin(), tubes_.end());
  tubes_.clear();
  jobs_.clear();
  mark_.clear();
  heaped_.reset();
  streams_ = dice_.one_in(3);
}

void Soloist::act() {
  if (tubes_.empty()) {
    move_in();
  } else if (heaped_ || stage_.long_sweep_at == node()) {
    step_long_sweep();
  } else {
    for (auto count = 1 + dice_.below(dice_.pick({1U, 6U, 16U})); count > 0; --count) {
      send_any_command();
    }
  }
}

void Soloist::move_in() {
  tubes_ = {stage_.next_tube, stage_.next_tube + 1};
  stage_.next_tube += 2;
  send_use(tubes_[0]);
  toggle_watch(tubes_[0]);
  toggle_watch(0);
  std::ranges::for_each(abandoned_, [this](Tube tube) { flush_all(tube); });
}

void Soloist::send_any_command() {
  const std::uint64_t roll = dice_.below(100);
  if (roll < 25 || jobs_.empty()) {
    put_one();
  } else if (roll < 37) {
    send_reserve(0s, true);
  } else if (roll < 70) {
    name_a_job();
  } else if (roll < 82) {
    look();
  } else if (roll < 85) {
    send_use(any_tube());
  } else if (roll < 88) {
    toggle_watch(any_tube());
  } else if (roll < 94) {
    sweep(any_tube(), dice_.pick({JobState::buried, JobState::delayed, JobState::ready}), 4);
  } else if (roll < 96) {
    send({Verb::mark}, "mark");
  } else if (roll < 97) {
    flush_all(any_tube());
  } else {
    configure();
  }
}

void Soloist::put_one() {
  Operation put{.ttr = long_time};
  put.key = dice_.one_in(2) ? static_cast<std::uint32_t>(1 + dice_.below(3)) : 0;
  if (dice_.one_in(6)) {
    put.state = JobState::buried;
  } else if (dice_.one_in(6)) {
    put.delay = next_delay();
  }
  send_put(put, any_tube());
}

void Soloist::name_a_job() {
  const Verb verb =
      dice_.pick({Verb::delete_job, Verb::delete_job, Verb::delete_job, Verb::release, Verb::bury,
                  Verb::fail, Verb::return_job, Verb::touch, Verb::reserve_job, Verb::kick_job,
                  Verb::peek, Verb::peek_error, Verb::stats_job});
  send_about(jobs_[dice_.below(jobs_.size())],
             {.verb = verb, .delay = verb == Verb::release && dice_.one_in(3) ? next_delay() : 0s});
}

void Soloist::look() {
  const auto [verb, state] =
      dice_.pick<std::pair<Verb, JobState>>({{Verb::peek_ready, JobState::ready},
                                             {Verb::peek_delayed, JobState::delayed},
                                             {Verb::peek_buried, JobState::buried}});
  if (dice_.one_in(2)) {
    send({.verb = verb, .tubes = {used_}, .state = state},
         fmt::format("peek-{}", state_name(state)));
  } else if (dice_.one_in(4)) {
    send({Verb::list_tubes_watched}, "list-tubes-watched");
  } else {
    send({Verb::stats_tube}, "stats-tube " + tube_name(any_tube()));
  }
}

void Soloist::sweep(Tube tube, JobState state, std::uint64_t most) {
  Operation sweep{.verb = Verb::kick_tube, .tubes = {tube}, .state = state, .is_partial = true};
  const std::uint64_t limit = most - dice_.below(most / 4 + 1);
  std::string options = !mark_.empty() && dice_.one_in(3) ? " mark=" + mark_ : "";
  if (state == JobState::ready || dice_.one_in(3)) {
    sweep.verb = Verb::flush_tube;
  } else if (tube == used_ && dice_.one_in(2)) {
    return send({.verb = Verb::kick, .tubes = {tube}, .is_partial = true},
                fmt::format("kick {}", limit));
  } else if (dice_.one_in(2)) {
    options = fmt::format(" limit={}{}", limit, options);
  }
  sweep.is_partial = !options.empty();
  send(sweep, fmt::format("{} {} {}{}", protocol::row_of(sweep.verb).name, tube_name(tube),
                          state_name(state), options));
}

void Soloist::flush_all(Tube tube) {
  send({Verb::flush_tube, 0, {tube}}, "flush-tube " + tube_name(tube) + " all");
}

void Soloist::configure() {
  const std::string tube = tube_name(any_tube());
  if (dice_.one_in(2)) {
    send({Verb::pause_tube},
         fmt::format("pause-tube {} {}", tube, dice_.one_in(3) ? long_time.count() : 0));
  } else {
    send({Verb::configure_tube},
         fmt::format("configure-tube {} {}={}", tube, dice_.pick({"max-jobs", "max-reserved"}),
                     dice_.pick({"default", "default", "5"})));
  }
}

// The sweep is sent on its own, so that a fault can be timed to fall within it.
void Soloist::step_long_sweep() {
  const std::uint64_t count = sweep_slice * 2 + 100;
  if (!heaped_) {
    heaped_ = dice_.pick({JobState::buried, JobState::buried, JobState::delayed, JobState::ready});
    send({Verb::configure_tube}, "configure-tube " + tube_name(used_) + " max-jobs=default");
    for (std::uint64_t put = 0; put < count; ++put) {
      send_put({.state = heaped_ == JobState::buried ? heaped_ : std::nullopt,
                .delay = heaped_ == JobState::delayed ? next_delay() : 0s,
                .ttr = long_time,
                .size = 12},
               used_);
    }
    mark_.clear();
    send({Verb::mark}, "mark");
  } else if (awaited() == nullptr) {
    stage_.long_sweep_at.reset();
    sweep(used_, *std::exchange(heaped_, std::nullopt), count);
    send({Verb::stats_tube}, "stats-tube " + tube_name(used_));
    flush_all(used_);
  }
}

void Soloist::note(const Operation& operation, const Reply& reply) {
  if (operation.verb == Verb::flush_tube && std::erase(abandoned_, operation.tubes[0]) > 0) {
    return;
  }
  if (const auto expected = twin_->contradict(operation, reply)) {
    throw Violation(
        fmt::format("a lone server answers otherwise:\n  {}\nThe cluster: {}\nAlone: {}",
                    stage_.history.describe(operation), printable(reply),
                    printable(read_reply(*expected).value())));
  }
  if (operation.status == Status::marked) {
    mark_ = reply.line.word;
  } else if (operation.status == Status::inserted || operation.status == Status::reserved) {
    jobs_.push_back(operation.job);
    jobs_.erase(jobs_.begin(), jobs_.begin() + (jobs_.size() > own_jobs_remembered ? 1 : 0));
  }
}

}  // namespace haricot::test
