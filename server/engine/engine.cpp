#include "server/engine/engine.hpp"

#include <spdlog/spdlog.h>

#include "server/process/memory.hpp"

namespace haricot::server {
namespace {

/// Timer steps. A few run before each read, so that a command never meets an overdue timer unless
/// a great many are due at once.
constexpr std::size_t steps_per_event = 32;
constexpr std::size_t steps_per_turn = 512;

/// So many are written without waiting for the end of the turn. The call is cheap beside them, and
/// their clients can get on while the rest are served.
constexpr std::size_t batches_worth_a_write = 64;

constexpr storage::Millis retry_for_memory{2};

/// A quicker one changes nothing for any TTR.
constexpr storage::Millis stalled_write{100};

Pending reason_to_wait(storage::Sweep::Obstacle obstacle) {
  switch (obstacle) {
    case storage::Sweep::Obstacle::room:
      return Pending::no_room_yet;
    case storage::Sweep::Obstacle::memory:
      return Pending::no_memory_yet;
    case storage::Sweep::Obstacle::body:
      return Pending::no_body_yet;
    default:
      return Pending::unfinished;
  }
}

}  // namespace

Engine::Engine(storage::Queue& queue, Durability& durability, Limits limits)
    : queue_(queue),
      durability_(durability),
      context_(queue, limits, durability.lack_of_room()),
      gate_(durability),
      started_(queue.now()) {
  queue.report_to(durability);
}

void Engine::set_time(storage::TimePoint now, storage::WallClock clock) {
  context_.set_clock(clock);
  durability_.set_clock(clock);
  trends_.sample_if_due(now, queue_);
  if (!stopped_) {
    queue_.advance(now, steps_per_event);
  }
}

void Engine::settle() {
  publish_woken();
  if (gate_.any_awaiting_write() && unwritten_batches() >= batches_worth_a_write) {
    flush();
    release_replies();
    // Storage no longer asks for a turn, and only a turn begins the sync of what was written.
    turn_wanted_ = true;
  }
}

Sequence Engine::unwritten_batches() const {
  const Durability::Progress progress = durability_.progress();
  return progress.appended - progress.written;
}

void Engine::flush() {
  durability_.flush();
  if (!read_clock_ || stopped_) {
    return;
  }
  if (const storage::TimePoint now = read_clock_(); now - queue_.now() > stalled_write) {
    for (Requester& requester : woken_) {
      requester.note_held_up(queue_.now());
    }
    queue_.set_time(now);
  }
}

void Engine::publish_woken() {
  while (!woken_.empty()) {
    Requester& requester = woken_.front();
    woken_.pop_front();
    requester.publish();
  }
}

BlockingTask* Engine::run_turn() {
  // First, or clients that fill every new segment at once would starve compaction.
  durability_.maintain();
  context_.set_lack_of_room(durability_.lack_of_room());
  queue_.advance(queue_.now(), steps_per_turn);
  if (!stopped_) {
    scheduler_.run();
  }
  if (Backups* backups = context_.backups()) {
    backups->expire();
  }

  const bool settings_remain = queue_.has_unstored_settings() &&
                               store_some_settings() == storage::Verdict::done &&
                               queue_.has_unstored_settings();

  // Those who wait for a body go before any put can evict it. Those who wait for room are next, in
  // the order that they asked.
  retry_due_ = storage::never;
  const std::size_t stalled_before = stalled_.size();
  TurnList turn;
  if (has_news_of_bodies()) {
    answers_seen_ = queue_.bodies().answers();
    turn.splice(turn.end(), awaiting_bodies_);
  }
  turn.splice(turn.end(), stalled_);
  turn.splice(turn.end(), runnable_);
  while (!turn.empty()) {
    Requester& requester = turn.front();
    turn.pop_front();
    requester.proceed();
  }
  // A change that came after a stalled requester's try may have made the room that it waits for. So
  // may the refusal of a large body that had room set aside.
  turn_wanted_ = settings_remain || (!stalled_.empty() &&
                                     (unwritten_batches() > 0 || stalled_.size() < stalled_before));
  flush();
  release_replies();
  BlockingTask* task = durability_.next_task();
  // So may a sync, by taking finished segments off the writer's hands.
  turn_wanted_ = turn_wanted_ || (task != nullptr && !stalled_.empty());
  return task;
}

BlockingTask* Engine::next_read() {
  return queue_.bodies().is_on()
             ? durability_.next_read(std::bind_front(&Context::admit_read, &context_))
             : nullptr;
}

void Engine::release_replies() {
  while (const auto release = gate_.release_one()) {
    if (!release->succeeded) {
      release->requester.abandon();
    }
    wake(release->requester);
  }
  publish_woken();
}

storage::TimePoint Engine::next_deadline() const {
  if (turn_wanted_ || !runnable_.empty() || gate_.can_release() || has_news_of_bodies()) {
    return queue_.now();
  }
  const storage::TimePoint due = durability_.next_deadline();
  return due <= queue_.now()
             ? due
             : std::min({due, retry_due_, queue_.next_deadline(), scheduler_.next_deadline()});
}

void Engine::impose_settings(const std::string& tube, const protocol::SettingsPatch& patch) {
  queue_.impose(tube, patch.applied_to(*queue_.tubes().stored(tube).settings));
  turn_wanted_ = true;
}

storage::Verdict Engine::store_some_settings() {
  const storage::Verdict verdict = queue_.store_imposed(steps_per_turn);
  if (verdict == storage::Verdict::no_room) {
    context_.warn(Warning::settings,
                  "--tube: the settings hold, but there is no room to store them until the "
                  "binlog's disk has space");
  }
  return verdict;
}

void Engine::store_imposed_settings() {
  while (queue_.has_unstored_settings()) {
    const storage::Verdict verdict = store_some_settings();
    if (verdict == storage::Verdict::done) {
      continue;
    }
    BlockingTask* task = verdict == storage::Verdict::later ? durability_.next_task() : nullptr;
    if (task == nullptr) {
      return;
    }
    task->run();
    task->finish({});
  }
}

void Engine::stop() {
  stopped_ = true;
  store_imposed_settings();
  durability_.close();
  release_replies();
}

// As at a start, storage does not hear of the jobs that are freed. It may have no room for that.
void Engine::take_over(storage::TimePoint now, storage::TimePoint started) {
  started_ = started;
  scheduler_.go_on_from(started);
  queue_.stop_reporting();
  queue_.take_over(now, storage::TtrAfterTakeOver::what_was_left);
  queue_.report_to(durability_);
}

Result Engine::execute(const protocol::Command& command, Requester& requester, Caller& caller) {
  Result result = server::execute(command, context_, caller);
  arrange_turn(result, requester, caller);
  return result;
}

Result Engine::continue_sweep(Requester& requester, Caller& caller) {
  Result result = server::continue_sweep(context_, caller);
  arrange_turn(result, requester, caller);
  return result;
}

void Engine::arrange_turn(const Result& result, Requester& requester, const Caller& caller) {
  if (!std::holds_alternative<Pending>(result)) {
    return;
  }
  const Pending reason = is(result, Pending::sweeping) ? reason_to_wait(caller.sweep->waits_for())
                                                       : std::get<Pending>(result);
  if (reason == Pending::no_room_yet) {
    stall(requester);
  } else if (reason == Pending::no_memory_yet) {
    stall(requester);
    retry_due_ = queue_.now() + retry_for_memory;
  } else if (reason == Pending::no_body_yet) {
    await_body(requester);
  } else if (reason == Pending::unfinished) {
    schedule(requester);
  }
}

void Engine::wake(Requester& requester) {
  if (!requester.wake_hook_.is_linked()) {
    woken_.push_back(requester);
  }
}

void Engine::schedule(Requester& requester) {
  requester.turn_hook_.unlink();
  runnable_.push_back(requester);
}

void Engine::await_body(Requester& requester) {
  answers_seen_ = awaiting_bodies_.empty() ? queue_.bodies().answers() : answers_seen_;
  requester.turn_hook_.unlink();
  awaiting_bodies_.push_back(requester);
}

void Engine::stall(Requester& requester) {
  requester.turn_hook_.unlink();
  stalled_.push_back(requester);
  if (context_.lack_of_room() != Refusal::cluster_max_bytes &&
      !queue_.has_room(storage::Step::other) && durability_.is_too_full_for(0)) {
    context_.warn(Warning::disk, context_.lack_of_room() == Refusal::max_disk
                                     ? "--max-disk is reached: commands are waiting for room"
                                     : "the binlog's disk is full: commands are waiting for room");
  }
  turn_wanted_ = true;
}

std::optional<Refusal> Engine::obstacle_to_puts() const {
  // A refused put takes no room, so a little is always left. Room for a usual job is what counts.
  const std::size_t size = std::min(context_.limits().max_job_size, Limits().max_job_size);
  if (queue_.suspension().restoring()) {
    return Refusal::restoring;
  }
  if (queue_.draining()) {
    return Refusal::draining;
  }
  // A body is held twice while it arrives.
  if (!context_.has_memory(2 * size)) {
    return Refusal::max_memory;
  }
  if (!regain_ballast()) {
    return Refusal::out_of_memory;
  }
  return durability_.is_too_full_for(size) ? std::optional(context_.lack_of_room()) : std::nullopt;
}

}  // namespace haricot::server
