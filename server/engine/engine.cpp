#include "server/engine/engine.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {
namespace {

/// Timer steps. A few run before each read, so that a command never meets an overdue timer unless
/// a great many are due at once.
constexpr std::size_t steps_per_event = 32;
constexpr std::size_t steps_per_turn = 512;

/// So many are written without waiting for the end of the turn. The call is cheap beside them, and
/// their clients can get on while the rest are served.
constexpr std::size_t records_worth_a_write = 64;

}  // namespace

Engine::Engine(storage::Queue& queue, binlog::Log* log, Limits limits, std::uint32_t segment_size)
    : queue_(queue),
      log_(log),
      limits_(limits),
      segment_size_(log != nullptr ? log->settings().segment_size : segment_size),
      started_(queue.now()),
      gate_(log) {}

void Engine::set_time(storage::TimePoint now) {
  if (log_ != nullptr) {
    log_->set_clock(clock);
  }
  if (!stopped_) {
    queue_.advance(now, steps_per_event);
  }
}

void Engine::settle() {
  publish_woken();
  if (gate_.any_awaiting_write() && log_->unwritten_records() >= records_worth_a_write) {
    log_->flush();
    release_replies();
  }
}

void Engine::publish_woken() {
  while (!woken_.empty()) {
    Requester& requester = woken_.front();
    woken_.pop_front();
    requester.publish();
  }
}

std::optional<binlog::DiskTask> Engine::run_turn(storage::TimePoint now) {
  set_time(now);
  // First, or clients that fill every new segment at once would starve it.
  if (log_ != nullptr) {
    log_->compact();
  }
  queue_.advance(now, steps_per_turn);

  TurnList turn;
  turn.splice(turn.end(), stalled_);
  turn.splice(turn.end(), runnable_);
  while (!turn.empty()) {
    Requester& requester = turn.front();
    turn.pop_front();
    requester.proceed();
  }
  turn_wanted_ = false;
  if (log_ == nullptr) {
    settle();
    return std::nullopt;
  }
  log_->flush();
  release_replies();
  return log_->next_task();
}

void Engine::release_replies() {
  while (CommitGate::Waiter* waiter = gate_.release_one()) {
    wake(static_cast<Requester&>(*waiter));
  }
  publish_woken();
}

storage::TimePoint Engine::next_deadline() const {
  const bool unwritten =
      log_ != nullptr && (log_->written() < log_->end() || gate_.any_awaiting_write());
  if (turn_wanted_ || unwritten || !runnable_.empty()) {
    return queue_.now();
  }
  return std::min(queue_.next_deadline(), log_ != nullptr ? log_->next_deadline() : storage::never);
}

void Engine::stop() {
  stopped_ = true;
  if (log_ != nullptr) {
    log_->close();
  }
  release_replies();
}

void Engine::warn(Warning kind, std::string_view message) {
  throttles_[static_cast<std::size_t>(kind)].warn(queue_.now(), message);
}

void Engine::set_draining(bool draining) {
  if (std::exchange(draining_, draining) != draining) {
    spdlog::info(draining ? "draining: puts are refused" : "accepting puts again");
  }
}

void Engine::wake(Requester& requester) {
  if (!requester.wake_hook.is_linked()) {
    woken_.push_back(requester);
  }
}

void Engine::schedule(Requester& requester) {
  requester.turn_hook.unlink();
  runnable_.push_back(requester);
}

void Engine::stall(Requester& requester) {
  requester.turn_hook.unlink();
  stalled_.push_back(requester);
  turn_wanted_ = true;
}

}  // namespace haricot::server
