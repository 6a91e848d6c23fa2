#include "server/engine/session.hpp"

#include "server/engine/text_reply.hpp"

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

/// Once this much of a body has come, memory is claimed for all of it, and it is never copied
/// again.
constexpr std::size_t lift_after = 1U << 20;

/// A longer wait for storage does not count toward the TTRs of the client's jobs. Shorter ones do,
/// or a busy client on a slow disk would never lose a job that it has forgotten.
constexpr storage::Millis longest_counted_wait{500};

Result result_of(storage::WaitEnd end) {
  if (end == storage::WaitEnd::out_of_memory) {
    return Refusal::out_of_memory;
  }
  return end == storage::WaitEnd::timed_out ? Status::timed_out : Status::deadline_soon;
}

/// Whether the next command must wait. A sweep or a listing is a turn's share of work by itself.
bool ends_turn(const Result& result) {
  return std::holds_alternative<Pending>(result) || std::holds_alternative<result::Swept>(result) ||
         std::holds_alternative<result::JobList>(result);
}

}  // namespace

Session::Session(Engine& engine, Stream& stream)
    : engine_(engine), stream_(stream), caller_{engine.queue().connect(*this)} {
  engine_.context().connection_opened();
}

Session::~Session() {
  engine_.queue().disconnect(caller_.client);
  engine_.context().connection_closed(caller_);
  engine_.context().resize_buffer(buffered_, 0);
}

bool Session::wants_input() const {
  return !closing_ && !caller_.input_ended &&
         (starved_ || inbox_.size() - inbox_start_ < max_backlog);
}

void Session::receive(std::string_view bytes) {
  engine_.wake(*this);
  received_ += static_cast<std::uint32_t>(bytes.size());
  if (inbox_.empty() && can_run()) {
    keep(run(bytes));
    return;
  }
  if (body_missing_ > 0 && (bytes = fill_body(bytes)).empty()) {
    return;
  }
  keep(bytes);
  starved_ = false;
  // One that waits for room keeps its place in line.
  if (can_run() && !stalled_) {
    run_inbox();
  }
}

void Session::end_input() {
  engine_.wake(*this);
  caller_.input_ended = true;
  if (is_waiting()) {
    end_wait();
  } else if (can_run()) {
    run_inbox();
  }
}

void Session::end_wait() {
  engine_.queue().stop_waiting(caller_.client);
  wait_ended(storage::WaitEnd::timed_out);
}

void Session::lost_replies_after(storage::TimePoint time) {
  caller_.client.unreached_after = time;
}

void Session::wind_up() {
  engine_.wake(*this);
  engine_.queue().stop_waiting(caller_.client);
  caller_.sweep.reset();
  closing_ = true;
}

void Session::proceed() {
  engine_.wake(*this);
  if (caller_.sweep) {
    const Result result = engine_.continue_sweep(*this, caller_);
    if (!is(result, Pending::sweeping)) {
      reply_later(result, Dependence::committed);
    }
  } else if (can_run()) {
    run_inbox();
  } else {
    continue_reply();
  }
}

void Session::continue_reply() {
  try {
    if (outbox_ && outbox_->has_more() && outbox_->size() == 0) {
      outbox_->add_more();
    }
  } catch (const std::bad_alloc&) {
    engine_.context().warn(Warning::memory, "out of memory: a connection was closed");
    outbox_.reset();
    closing_ = true;
  }
}

void Session::lift_body() {
  const std::size_t body_start = inbox_start_ + reader_.body_start();
  const std::size_t held = inbox_.size() - body_start;
  if (held < lift_after || held >= reader_.body_size()) {
    return;
  }
  if (!engine_.context().has_memory(storage::allocated_size(reader_.body_size()) - held)) {
    return shed({}, at_max_memory);
  }
  try {
    std::vector<char> line(inbox_.data() + inbox_start_, inbox_.data() + body_start);
    caller_.body = storage::SharedBody::allocate(reader_.body_size());
    body_missing_ = static_cast<std::uint32_t>(caller_.body.size);
    fill_body({inbox_.data() + body_start, held});
    reader_.lift_body(held);
    inbox_ = std::move(line);
    inbox_start_ = 0;
    count_buffers();
  } catch (const std::bad_alloc&) {
    shed({}, "out of memory: a request was refused");
  }
}

std::string_view Session::fill_body(std::string_view bytes) {
  char* const next = caller_.body.bytes.get() + (caller_.body.size - body_missing_);
  const std::size_t copied = bytes.copy(next, body_missing_);
  body_missing_ -= static_cast<std::uint32_t>(copied);
  return bytes.substr(copied);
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
      if (starved_ && reader_.awaited_size() > largest_fail &&
          !engine_.context().has_memory(room)) {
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
  const auto size = static_cast<std::uint32_t>(inbox_.capacity() + caller_.body.size +
                                               (outbox_ ? outbox_->size() : 0));
  engine_.context().resize_buffer(std::exchange(buffered_, size), size);
}

// If all that cannot be kept is part of one body, then only that request is lost.
void Session::shed(std::string_view bytes, std::string_view reason) {
  engine_.context().warn(Warning::memory, reason);
  const std::size_t held = inbox_.size() - std::exchange(inbox_start_, 0);
  inbox_ = std::vector<char>();
  caller_.body = {};
  if (!starved_ || reader_.awaited_size() == 0) {
    closing_ = true;
    return;
  }
  engine_.context().count_refused_put();
  reply_later(Refusal::out_of_memory, Dependence::none);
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
    if (starved_ && !closing_ && reader_.awaited_size() > lift_after) {
      lift_body();
    }
  }
}

std::string_view Session::run(std::string_view input) {
  starved_ = stalled_ = false;
  try {
    outbox_ = engine_.outboxes().take();
    std::size_t commands = 0;
    while (run_one(input) && ++commands < commands_per_turn && outbox_->size() < output_per_turn) {
    }
  } catch (const std::bad_alloc&) {
    engine_.context().warn(Warning::memory, "out of memory: a connection was closed");
    closing_ = true;
  }
  if (outbox_ && outbox_->empty()) {
    engine_.outboxes().give_back(std::move(outbox_));
  }
  starved_ = starved_ || input.empty();
  closing_ = closing_ || (starved_ && caller_.input_ended && !caller_.sweep);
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
  const Outcome outcome = reader_.read(input, engine_.context().limits().max_job_size, command);
  if (outcome == Outcome::incomplete) {
    starved_ = true;
    return false;
  }
  if (outcome != Outcome::command) {
    caller_.body = {};
    reject(outcome, command);
    return !closing_;
  }

  if (reader_before.body_is_lifted()) {
    command.body = caller_.body.view();
  }
  const Result result = engine_.execute(command, *this, caller_);
  if (must_retry(result)) {
    stalled_ = true;
    reader_ = reader_before;
    input = input_before;
  } else if (const auto* delivery = std::get_if<result::Delivery>(&result)) {
    dependence_ = std::max(dependence_, engine_.gate().of_delivery(*delivery->job));
  } else if (!std::holds_alternative<Pending>(result) &&
             protocol::row_of(command.verb).access != protocol::Access::none) {
    dependence_ = Dependence::committed;
  }
  reply(result);
  closing_ = is(result, Pending::quitting);
  return !ends_turn(result) && !outbox_->has_more();
}

void Session::reply(const Result& result) {
  try {
    write_reply(result, engine_, *outbox_);
  } catch (const std::bad_alloc&) {
    write_reply(refuse(engine_.context(), Refusal::out_of_memory), engine_, *outbox_);
  }
}

void Session::reject(Outcome outcome, const protocol::Command& command) {
  switch (outcome) {
    case Outcome::http:
      engine_.context().warn(Warning::http,
                             "closed a connection from " + address() +
                                 " that sent an HTTP request: a web page may be trying to "
                                 "reach this server");
      closing_ = true;
      break;
    case Outcome::job_too_big:
    case Outcome::expected_crlf:
      engine_.context().count_command(command.verb);
      outbox_->add(outcome == Outcome::job_too_big ? Status::job_too_big : Status::expected_crlf);
      break;
    default:
      outbox_->add(outcome == Outcome::bad_format ? Status::bad_format : Status::unknown_command);
  }
}

void Session::reply_later(const Result& result, Dependence dependence) noexcept {
  engine_.wake(*this);
  dependence_ = std::max(dependence_, dependence);
  try {
    if (!outbox_) {
      outbox_ = engine_.outboxes().take();
    }
    outbox_->make_room();
    write_reply(result, engine_, *outbox_);
  } catch (const std::exception&) {
    closing_ = true;
  }
}

void Session::reserved(const storage::Job& job) noexcept {
  reply_later(result::Delivery{&job}, engine_.gate().of_delivery(job));
}

void Session::wait_ended(storage::WaitEnd end) noexcept {
  reply_later(result_of(end), Dependence::none);
}

void Session::abandon() {
  wind_up();
  outbox_.reset();
  dependence_ = Dependence::none;
}

// What had arrived when the timeout was first noticed is owed a turn, and nothing later. So a
// client cannot put off its timeout by sending more and more.
bool Session::is_kept_waiting(storage::TimePoint deadline) {
  if (kept_since_ <= deadline) {
    return true;
  }
  if (counted_at_ < deadline) {
    counted_at_ = engine_.queue().now();
    arrived_in_time_ = received_ + static_cast<std::uint32_t>(stream_.unread());
  }
  const auto unread = static_cast<std::int32_t>(arrived_in_time_ - received_);
  const bool held_up_by_itself = closing_ || (outbox_ && !held());
  if (held_up_by_itself || unread + std::ssize(inbox_) - inbox_start_ <= 0) {
    return false;
  }
  return !starved_ || (unread > 0 && stream_.unread() > 0);
}

void Session::time_the_wait() {
  const storage::TimePoint now = engine_.queue().now();
  if (held() || (stalled_ && !outbox_)) {
    kept_since_ = std::min(kept_since_, now);
    return;
  }
  const storage::TimePoint since = std::exchange(kept_since_, storage::never);
  try {
    if (since < now - longest_counted_wait) {
      engine_.queue().give_time_back(caller_.client, since);
    }
  } catch (const std::bad_alloc&) {
    engine_.context().warn(Warning::memory, "out of memory: a TTR was not extended");
  }
}

void Session::publish() {
  // A stop has no more turns.
  if (closing_) {
    continue_reply();
  }
  if (outbox_ && outbox_->empty()) {
    outbox_.reset();
  }
  if (outbox_) {
    engine_.gate().check(*this, std::exchange(dependence_, Dependence::none));
  }
  time_the_wait();
  count_buffers();
  stream_.resume();
}

std::size_t Session::output(std::span<std::string_view> pieces) const {
  return outbox_ && !held() && dependence_ == Dependence::none ? outbox_->peek(pieces) : 0;
}

void Session::sent(std::size_t bytes) {
  outbox_->consume(bytes);
  if (outbox_->empty()) {
    engine_.outboxes().give_back(std::move(outbox_));
    if (can_run() && (!starved_ || caller_.input_ended)) {
      engine_.schedule(*this);
    }
  } else if (outbox_->size() == 0) {
    closing_ ? continue_reply() : engine_.schedule(*this);
  }
  count_buffers();
}

}  // namespace haricot::server
