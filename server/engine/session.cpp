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

constexpr std::string_view request_refused = "out of memory: a request was refused";
constexpr std::string_view connection_closed = "out of memory: a connection was closed";

}  // namespace

Session::Session(Engine& engine, Stream& stream)
    : engine_(engine), stream_(stream), caller_{engine.queue().connect(*this)} {
  if (Remote* remote = engine.remote()) {
    try {
      relaying_ = std::make_unique<Relaying>(*this, *remote);
    } catch (const std::bad_alloc&) {
      engine_.queue().disconnect(caller_.client);
      throw;
    }
  }
  engine_.context().connection_opened();
}

Session::~Session() {
  engine_.queue().disconnect(caller_.client);
  engine_.context().connection_closed(caller_);
  engine_.context().resize_buffer(buffered_, 0);
  engine_.context().resize_untouched(untouched_, 0);
}

void Session::set_permit(const Permit* permit) {
  engine_.context().set_permit(caller_, permit);
  engine_.queue().review_rights(caller_.client);
  if (relaying_) {
    relaying_->remote().set_permit(permit);
  }
}

void Session::shut_out() {
  hang_up();
  const Permit nothing = Permit::for_nothing();
  set_permit(&nothing);
}

bool Session::wants_input() const {
  return !closing_ && !caller_.input_ended && (starved_ || inbox_.size() < max_backlog);
}

void Session::receive(std::string_view bytes) {
  engine_.wake(*this);
  lateness_.note_received(bytes.size());
  if (inbox_.empty() && can_run()) {
    keep(run(bytes));
    return;
  }
  if (inbox_.body_missing() > 0) {
    bytes = fill_body(bytes);
    if (bytes.empty()) {
      return;
    }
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
  } else if (storage::Job* job = caller_.client.awaited) {
    storage::Queue::await_body(caller_.client, *job, engine_.queue().now());
  } else if (can_run()) {
    run_inbox();
  }
}

void Session::end_wait() {
  if (relaying_) {
    return relaying_->remote().end_wait();
  }
  engine_.queue().stop_waiting(caller_.client);
  wait_ended(storage::WaitEnd::timed_out);
}

void Session::lost_replies_after(storage::TimePoint time) {
  caller_.client.unreached_after = std::min(caller_.client.unreached_after, time);
  if (relaying_) {
    relaying_->remote().lost_replies_after(caller_.client.unreached_after);
  }
}

void Session::wind_up() {
  engine_.wake(*this);
  engine_.queue().stop_waiting(caller_.client);
  caller_.sweep.reset();
  caller_.search.reset();
  closing_ = true;
  // As after a restart, the jobs that it holds count no attempt.
  lost_replies_after(storage::TimePoint::min());
  if (relaying_ && is_waiting()) {
    relaying_.reset();
  }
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
    engine_.context().warn(Warning::memory, connection_closed);
    outbox_.reset();
    closing_ = true;
  }
}

void Session::keep(std::string_view bytes) {
  if (bytes.empty() || closing_) {
    return;
  }
  const std::size_t capacity = inbox_.capacity_for(bytes.size(), reader_.awaited_size());
  if (capacity > inbox_.capacity() && starved_ && reader_.awaited_size() > largest_fail &&
      !engine_.context().has_memory(capacity)) {
    return shed(bytes, at_max_memory);
  }
  try {
    inbox_.add(bytes, capacity);
    count_buffers();
  } catch (const std::bad_alloc&) {
    shed(bytes, request_refused);
  }
}

void Session::lift_body() {
  if (!engine_.context().has_memory(storage::allocated_size(reader_.body_size()) - inbox_.size() +
                                    reader_.body_start())) {
    return shed({}, at_max_memory);
  }
  try {
    caller_.body = inbox_.lift_body(reader_);
    count_buffers();
    engine_.context().give_back_idle_pages();
  } catch (const std::bad_alloc&) {
    shed({}, request_refused);
  }
}

std::string_view Session::fill_body(std::string_view bytes) {
  if (!engine_.context().has_memory(std::min(bytes.size(), inbox_.body_missing()))) {
    shed(bytes, at_max_memory);
    return {};
  }
  return inbox_.fill_body(caller_.body, bytes);
}

void Session::count_buffers() {
  const std::size_t arrived = caller_.body.size - inbox_.body_missing();
  if (inbox_.body_missing() > 0 || untouched_ > 0) [[unlikely]] {
    const auto untouched = static_cast<std::uint32_t>(
        inbox_.body_missing() > 0 ? storage::allocated_size(caller_.body.size) - arrived : 0);
    engine_.context().resize_untouched(std::exchange(untouched_, untouched), untouched);
  }
  const auto size =
      static_cast<std::uint32_t>(inbox_.capacity() + arrived + (outbox_ ? outbox_->size() : 0));
  engine_.context().resize_buffer(std::exchange(buffered_, size), size);
}

// If all that cannot be kept is part of one body, then only that request is lost.
void Session::shed(std::string_view bytes, std::string_view reason) {
  engine_.context().warn(Warning::memory, reason);
  const std::size_t held = inbox_.size();
  const std::size_t body_missing = inbox_.body_missing();
  inbox_.clear();
  caller_.drop_body();
  if (reason == at_max_memory) {
    engine_.context().give_back_idle_pages();
  }
  if (!starved_ || reader_.awaited_size() == 0) {
    closing_ = true;
    return;
  }
  engine_.context().count_refused_put();
  reply_later(Refusal::out_of_memory, Dependence::none);
  reader_.abandon(held > 0 ? held : bytes.size(), body_missing);
  if (held > 0) {
    starved_ = false;
    keep(bytes);
  }
}

void Session::run_inbox() {
  inbox_.keep_only(run(inbox_.bytes()));
  if (starved_ && !closing_ && inbox_.can_lift_body(reader_)) {
    lift_body();
  }
}

std::string_view Session::run(std::string_view input) {
  starved_ = stalled_ = false;
  if (!input.empty()) {
    caller_.client.note_command(engine_.queue().now());
  }
  try {
    outbox_ = engine_.outboxes().take();
    std::size_t commands = 0;
    while (run_one(input) && ++commands < commands_per_turn && outbox_->size() < output_per_turn) {
    }
    if (has_unanswered()) {
      relaying_->remote().send(!caller_.input_ended);
    }
  } catch (const std::bad_alloc&) {
    engine_.context().warn(Warning::memory, connection_closed);
    closing_ = true;
  }
  if (outbox_ && outbox_->empty()) {
    engine_.outboxes().give_back(std::move(outbox_));
  }
  starved_ = starved_ || input.empty();
  closing_ = closing_ || (starved_ && caller_.input_ended && !caller_.sweep &&
                          caller_.client.awaited == nullptr && !has_unanswered());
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
  if (outcome == Outcome::command && reader_before.body_is_lifted()) {
    command.body = caller_.body.view();
  }
  const auto put_back = [&] {
    reader_ = reader_before;
    input = input_before;
    return false;
  };
  if (relaying_ && Relaying::is_for_leader(outcome, command.verb)) {
    return relay(command) || put_back();
  }
  // Whatever this node answers by itself waits for the leader's answers to all before it.
  if (has_unanswered()) {
    return put_back();
  }
  if (outcome == Outcome::incomplete) {
    starved_ = true;
    return false;
  }
  if (outcome != Outcome::command) {
    caller_.drop_body();
    reject(outcome, command);
    return !closing_;
  }

  const Result result = engine_.execute(command, *this, caller_);
  if (must_retry(result)) {
    stalled_ = true;
    return put_back();
  }
  if (const auto* delivery = std::get_if<result::Delivery>(&result)) {
    dependence_ = std::max(dependence_, engine_.gate().of_delivery(*delivery->job));
  } else if (!std::holds_alternative<Pending>(result) &&
             protocol::row_of(command.verb).access != protocol::Access::none) {
    dependence_ = Dependence::committed;
  }
  reply(result);
  closing_ = is(result, Pending::quitting);
  return !ends_turn(result) && !outbox_->has_more();
}

bool Session::relay(const protocol::Command& command) {
  if (!relaying_->remote().add(command)) {
    return false;
  }
  caller_.drop_body();
  return true;
}

void Session::take_replies(std::string replies) {
  engine_.wake(*this);
  if (!outbox_) {
    outbox_ = engine_.outboxes().take();
  }
  outbox_->add_replies(std::move(replies));
}

void Session::cut_off() {
  engine_.wake(*this);
  closing_ = true;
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

bool Session::hang_up() {
  is_hung_up_ = true;
  engine_.wake(*this);
  return true;
}

bool Session::is_kept_waiting(storage::TimePoint deadline) {
  if (lateness_.is_held_up_since(deadline)) {
    return true;
  }
  const std::size_t unread = stream_.unread();
  const std::int64_t owed = lateness_.bytes_owed(deadline, engine_.queue().now(), unread);
  const bool is_owed_a_turn =
      starved_ ? owed > 0 && unread > 0 : owed + static_cast<std::int64_t>(inbox_.size()) > 0;
  const bool needs_socket = starved_ || (outbox_ && !held());
  return !closing_ && is_owed_a_turn && (!needs_socket || lateness_.waits_for_socket());
}

void Session::time_the_wait() {
  const storage::TimePoint now = engine_.queue().now();
  try {
    if (held() || ((stalled_ || caller_.client.awaited != nullptr) && !outbox_)) {
      lateness_.note_held_up(now);
    } else if (const auto since = lateness_.end_wait(now)) {
      engine_.queue().give_time_back(caller_.client, *since);
    }
  } catch (const std::bad_alloc&) {
    engine_.context().warn(Warning::memory, "out of memory: a TTR was not extended");
  }
}

void Session::publish() {
  if (is_hung_up_) [[unlikely]] {
    is_hung_up_ = false;
    abandon();
  }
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

void Session::sent(std::size_t bytes) {
  outbox_->consume(bytes);
  if (outbox_->empty()) {
    engine_.outboxes().give_back(std::move(outbox_));
    if (can_run() && (!starved_ || caller_.input_ended || has_unanswered())) {
      engine_.schedule(*this);
    }
  } else if (outbox_->size() == 0) {
    closing_ ? continue_reply() : engine_.schedule(*this);
  }
  count_buffers();
}

}  // namespace haricot::server
