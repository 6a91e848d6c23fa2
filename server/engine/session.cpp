#include "server/engine/session.hpp"

#include "server/engine/engine.hpp"

namespace haricot::server {
namespace {

using protocol::Outcome;
using protocol::Status;

/// What one connection may do before the others get their turn.
constexpr std::size_t commands_per_turn = 256;
constexpr std::size_t output_per_turn = 256 * 1024;

/// Reading stops once this much waits to be run. Until then it goes on, to notice a close.
constexpr std::size_t max_backlog = 64 * 1024;

/// A request of this size is received even past `--max-memory`, so that workers can go on.
constexpr std::size_t largest_fail = protocol::max_line + protocol::max_error_size + 4;

Status status_of(storage::WaitEnd end) {
  if (end == storage::WaitEnd::out_of_memory) {
    return Status::out_of_memory;
  }
  return end == storage::WaitEnd::timed_out ? Status::timed_out : Status::deadline_soon;
}

}  // namespace

Session::Session(Engine& engine, Stream& stream)
    : engine_(engine), stream_(stream), conversation_{engine.queue().connect(*this)} {
  ++engine_.counts.connections;
  ++engine_.counts.total_connections;
}

Session::~Session() {
  engine_.queue().disconnect(conversation_.client);
  --engine_.counts.connections;
  engine_.counts.buffered_bytes -= buffered_;
  engine_.counts.producers -= conversation_.is_producer ? 1 : 0;
  engine_.counts.workers -= conversation_.is_worker ? 1 : 0;
}

bool Session::wants_input() const {
  return !closing_ && !conversation_.input_ended &&
         (starved_ || inbox_.size() - inbox_start_ < max_backlog);
}

void Session::receive(std::string_view bytes) {
  engine_.wake(*this);
  if (inbox_.empty() && can_run()) {
    keep(run(bytes));
    return;
  }
  keep(bytes);
  starved_ = false;
  if (can_run()) {
    run_inbox();
  }
}

void Session::end_input() {
  engine_.wake(*this);
  conversation_.input_ended = true;
  if (is_waiting()) {
    engine_.queue().stop_waiting(conversation_.client);
    wait_ended(storage::WaitEnd::timed_out);
  } else if (can_run()) {
    run_inbox();
  }
}

void Session::wind_up() {
  engine_.wake(*this);
  engine_.queue().stop_waiting(conversation_.client);
  conversation_.sweep.reset();
  closing_ = true;
}

void Session::proceed() {
  engine_.wake(*this);
  if (conversation_.sweep) {
    run_sweep();
  } else if (can_run()) {
    run_inbox();
  }
}

void Session::keep(std::string_view bytes) {
  if (bytes.empty() || closing_) {
    return;
  }
  inbox_.erase(inbox_.begin(), inbox_.begin() + inbox_start_);
  inbox_start_ = 0;
  try {
    // Memory follows the bytes that have come, not those that were announced.
    const std::size_t needed = inbox_.size() + bytes.size();
    if (needed > inbox_.capacity()) {
      const std::size_t room =
          std::max(needed, std::min(2 * inbox_.size(), reader_.awaited_size()));
      if (starved_ && reader_.awaited_size() > largest_fail && !engine_.has_memory(room)) {
        return shed(bytes, at_max_memory);
      }
      inbox_.reserve(room);
    }
    inbox_.insert(inbox_.end(), bytes.begin(), bytes.end());
    count_buffers();
  } catch (const std::bad_alloc&) {
    shed(bytes, "out of memory: a request was refused");
  }
}

void Session::count_buffers() {
  const auto size = static_cast<std::uint32_t>(inbox_.capacity() + (outbox_ ? outbox_->size() : 0));
  engine_.counts.buffered_bytes += size;
  engine_.counts.buffered_bytes -= std::exchange(buffered_, size);
}

// If all that cannot be kept is part of one body, then only that request is lost.
void Session::shed(std::string_view bytes, std::string_view reason) {
  engine_.warn(Warning::memory, reason);
  const std::size_t held = inbox_.size();
  inbox_ = std::vector<char>();
  if (!starved_ || reader_.awaited_size() == 0) {
    closing_ = true;
    return;
  }
  ++engine_.counts.refused_puts;
  add_reply(Dependence::none, [](Outbox& outbox) { outbox.add(Status::out_of_memory); });
  reader_.abandon(held > 0 ? held : bytes.size());
  if (held > 0) {
    starved_ = false;
    keep(bytes);
  }
}

void Session::run_inbox() {
  const std::string_view rest = run({inbox_.data() + inbox_start_, inbox_.size() - inbox_start_});
  if (rest.empty()) {
    inbox_ = std::vector<char>();
    inbox_start_ = 0;
  } else {
    inbox_start_ = static_cast<std::uint32_t>(rest.data() - inbox_.data());
    inbox_.resize(inbox_start_ + rest.size());
  }
}

std::string_view Session::run(std::string_view input) {
  starved_ = false;
  try {
    outbox_ = engine_.outboxes.take();
    std::size_t commands = 0;
    while (run_one(input) && ++commands < commands_per_turn && outbox_->size() < output_per_turn) {
    }
  } catch (const std::bad_alloc&) {
    engine_.warn(Warning::memory, "out of memory: a connection was closed");
    closing_ = true;
  }
  if (outbox_ && outbox_->empty()) {
    engine_.outboxes.give_back(std::move(outbox_));
  }
  starved_ = starved_ || input.empty();
  closing_ = closing_ || (starved_ && conversation_.input_ended && !conversation_.sweep);
  return input;
}

bool Session::run_one(std::string_view& input) {
  if (input.empty()) {
    return false;
  }
  outbox_->make_room();
  const protocol::RequestReader reader_before = reader_;
  const std::string_view input_before = input;
  protocol::Command command;
  const Outcome outcome = reader_.read(input, engine_.limits().max_job_size, command);
  if (outcome == Outcome::incomplete) {
    starved_ = true;
    return false;
  }
  if (outcome != Outcome::command) {
    reject(outcome, command);
    return !closing_;
  }

  const Result result = execute(command, engine_, conversation_, *outbox_);
  dependence_ = std::max(dependence_, result.dependence);
  if (result.next == Next::retry) {
    reader_ = reader_before;
    input = input_before;
    engine_.stall(*this);
  } else if (result.next == Next::sweep) {
    run_sweep();
  }
  closing_ = result.next == Next::close;
  return result.next == Next::proceed;
}

void Session::reject(Outcome outcome, const protocol::Command& command) {
  switch (outcome) {
    case Outcome::http:
      engine_.warn(Warning::http, "closed a connection from " + address() +
                                      " that sent an HTTP request: a web page may be trying to "
                                      "reach this server");
      closing_ = true;
      break;
    case Outcome::job_too_big:
    case Outcome::expected_crlf:
      ++engine_.counts.of(command.verb);
      outbox_->add(outcome == Outcome::job_too_big ? Status::job_too_big : Status::expected_crlf);
      break;
    default:
      outbox_->add(outcome == Outcome::bad_format ? Status::bad_format : Status::unknown_command);
  }
}

void Session::run_sweep() {
  storage::Sweep& sweep = *conversation_.sweep;
  bool done = true;
  try {
    done = sweep.run(engine_.queue(), sweep_steps_per_turn);
  } catch (const std::bad_alloc&) {
    engine_.warn(Warning::memory, "out of memory: a kick or a flush was cut short");
  }
  if (done) {
    const Status status =
        sweep.action() == storage::Sweep::Action::kick ? Status::kicked : Status::flushed;
    add_reply(Dependence::committed, [&](Outbox& outbox) { outbox.add(status, sweep.count()); });
    conversation_.sweep.reset();
  } else if (engine_.queue().has_room()) {
    engine_.schedule(*this);
  } else {
    engine_.stall(*this);
  }
}

void Session::add_reply(Dependence dependence, auto write) noexcept {
  engine_.wake(*this);
  dependence_ = std::max(dependence_, dependence);
  try {
    if (!outbox_) {
      outbox_ = engine_.outboxes.take();
    }
    outbox_->make_room();
    write(*outbox_);
  } catch (const std::bad_alloc&) {
    closing_ = true;
  }
}

void Session::reserved(const storage::Job& job) noexcept {
  add_reply(engine_.gate().of_delivery(job),
            [&](Outbox& outbox) { outbox.add_job(Status::reserved, job); });
}

void Session::wait_ended(storage::WaitEnd end) noexcept {
  add_reply(Dependence::none, [&](Outbox& outbox) { outbox.add(status_of(end)); });
}

void Session::publish() {
  if (outbox_ && outbox_->empty()) {
    outbox_.reset();
  }
  if (outbox_) {
    engine_.gate().check(*this, std::exchange(dependence_, Dependence::none));
  }
  count_buffers();
  stream_.resume();
}

std::size_t Session::output(std::span<std::string_view> pieces) const {
  return outbox_ && !held() && dependence_ == Dependence::none ? outbox_->peek(pieces) : 0;
}

void Session::sent(std::size_t bytes) {
  outbox_->consume(bytes);
  if (outbox_->empty()) {
    engine_.outboxes.give_back(std::move(outbox_));
    if (can_run() && (!starved_ || conversation_.input_ended)) {
      engine_.schedule(*this);
    }
  }
  count_buffers();
}

}  // namespace haricot::server
