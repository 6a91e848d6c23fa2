#include "server/cluster/leader/session_proxy.hpp"

#include "server/cluster/leader/downstream.hpp"
#include "server/engine/text_reply.hpp"

namespace haricot::server::cluster {
namespace {

using protocol::Status;
using protocol::Verb;

/// A round ends once its replies are this long.
constexpr std::size_t replies_per_round = 256 * 1024;

bool needs_no_commit(Verb verb) {
  return verb == Verb::use || verb == Verb::watch || verb == Verb::ignore ||
         verb == Verb::list_tube_used || verb == Verb::list_tubes_watched || verb == Verb::help ||
         verb == Verb::stats;
}

std::optional<TubeChoice::Kind> choice_made_by(Verb verb, const Result& result) {
  if (verb == Verb::use && std::holds_alternative<result::UsedTube>(result)) {
    return TubeChoice::Kind::use;
  }
  if (verb == Verb::use && is(result, Status::bad_format)) {
    return TubeChoice::Kind::refused_use;
  }
  if ((verb == Verb::watch || verb == Verb::ignore) &&
      std::holds_alternative<result::Number>(result)) {
    return verb == Verb::watch ? TubeChoice::Kind::watch : TubeChoice::Kind::ignore;
  }
  return std::nullopt;
}

const storage::Job* job_shown_by(const Result& result) {
  if (const auto* delivery = std::get_if<result::Delivery>(&result)) {
    return delivery->job;
  }
  const auto* body = std::get_if<result::Body>(&result);
  return body != nullptr ? body->job : nullptr;
}

}  // namespace

SessionProxy::SessionProxy(Downstream& relay, storage::ClientId session)
    : Proxy(relay, session), caller_{engine().queue().connect(*this, session)} {
  lateness_.note_held_up(engine().queue().now());
}

SessionProxy::~SessionProxy() {
  engine().queue().disconnect(caller_.client);
  engine().context().set_permit(caller_, nullptr);
  if (is_counted_) {
    engine().context().connection_closed(caller_);
  }
}

// The session

void SessionProxy::restore(const message::Open& image) {
  address_ = image.address;
  if (!caller_.client.held.empty()) {
    storage::Queue::learn_address(caller_.client);
  }
  if (!std::exchange(is_counted_, true)) {
    engine().context().connection_opened();
  }
  set_permit(image.permit);
  caller_.use_was_refused = image.use_was_refused;
  engine().queue().use(caller_.client,
                       image.used.empty() ? storage::default_tube_name : image.used);
  if (!image.watched.empty()) {
    engine().queue().watch_only(caller_.client, image.watched);
  } else if (caller_.client.watches) {
    engine().queue().watch_only(caller_.client, {&storage::default_tube_name, 1});
  }
  set_roles(image.is_producer, image.is_worker);
  answer_has_left();
}

void SessionProxy::set_permit(const std::optional<PermitImage>& image) {
  const std::optional<Permit> permit = image ? std::optional(image->permit()) : std::nullopt;
  engine().context().set_permit(caller_, permit ? &*permit : nullptr);
  engine().queue().review_rights(caller_.client);
}

void SessionProxy::set_roles(bool is_producer, bool is_worker) {
  if (is_producer) {
    engine().context().note_producer(caller_);
  }
  if (is_worker) {
    engine().context().note_worker(caller_);
  }
}

void SessionProxy::repeat_choices() {
  storage::Queue& queue = engine().queue();
  for (const TubeChoice& choice : note_.answer.choices) {
    if (choice.kind == TubeChoice::Kind::use) {
      queue.use(caller_.client, choice.tube);
      caller_.use_was_refused = false;
    } else if (choice.kind == TubeChoice::Kind::refused_use) {
      caller_.use_was_refused = true;
    } else if (choice.kind == TubeChoice::Kind::watch) {
      queue.watch(caller_.client, choice.tube);
    } else {
      queue.ignore(caller_.client, choice.tube);
    }
  }
  set_roles(note_.answer.is_producer, note_.answer.is_worker);
  hold_up();
}

bool SessionProxy::hang_up() {
  return relay_.hang_up(session_);
}

// Running a round

void SessionProxy::run(const message::Round& round, std::string_view bytes) {
  relay_.serve();
  outcome_ = Outcome::local;
  caller_.input_ended = !round.may_wait;
  caller_.client.note_command(engine().queue().now());
  for (const message::Request& request : round.requests) {
    const Step step = run_one(request, round.waited);
    if (step == Step::stall && note_.answer.done == 0) {
      return keep_round(bytes);
    }
    if (step == Step::suspend) {
      return caller_.sweep ? list_as_sweeping() : void();
    }
    if (step != Step::next || note_.answer.replies.size() >= replies_per_round) {
      break;
    }
  }
  caller_.drop_body();
  finish(outcome_);
}

SessionProxy::Step SessionProxy::run_one(const message::Request& request, Duration waited) {
  std::string_view arguments = request.line;
  const protocol::CommandRow* row = protocol::find_command(protocol::take_word(arguments));
  protocol::Command command{.line = request.line, .body = request.body, .error = request.error};
  // The relay may be of a later release.
  if (row == nullptr || !protocol::parse_arguments(*row, arguments, command)) {
    reply(row == nullptr ? Status::unknown_command : Status::bad_format);
    return Step::next;
  }
  // A list can take many turns, and a change before it must be noted in this one.
  const bool is_list = command.verb == Verb::list_tubes || command.verb == Verb::list_tubes_watched;
  if (is_list && outcome_ == Outcome::change) {
    return Step::end_round;
  }

  const Journal& journal = relay_.term().journal;
  const std::size_t gathered = journal.gathered();
  const Result result = engine().execute(command, *this, caller_);
  advance_clock();
  note_.answer.is_producer = caller_.is_producer;
  note_.answer.is_worker = caller_.is_worker;
  if (must_retry(result)) {
    return Step::stall;
  }
  if (is(result, Pending::waiting)) {
    return wait(command.verb, waited);
  }
  note_outcome(command, result, journal.gathered() != gathered);
  if (is(result, Pending::sweeping)) {
    return Step::suspend;
  }
  reply(result);
  if (outbox_) {
    engine().schedule(*this);
    return Step::suspend;
  }
  return ends_turn(result) || command.verb == Verb::step_down ? Step::end_round : Step::next;
}

// Earlier replies must not wait with a reserve, so it is left to be the next round's first.
SessionProxy::Step SessionProxy::wait(Verb verb, Duration waited) {
  storage::Queue& queue = engine().queue();
  const TimePoint until = caller_.client.wait_until;
  if (note_.answer.done > 0) {
    queue.stop_waiting(caller_.client);
    engine().context().uncount_command(verb);
    return Step::end_round;
  }
  if (until != storage::never && waited > message::ping_interval) {
    queue.stop_waiting(caller_.client);
    queue.wait(caller_.client, until - waited);
  }
  answer_has_left();
  return Step::suspend;
}

void SessionProxy::note_outcome(const protocol::Command& command, const Result& result,
                                bool has_changed) {
  if (const auto kind = choice_made_by(command.verb, result)) {
    note_.answer.choices.push_back({*kind, std::string(command.tube)});
  }
  if (has_changed || is(result, Pending::sweeping) || is(result, Status::stepped_down)) {
    outcome_ = Outcome::change;
  } else if (!needs_no_commit(command.verb)) {
    outcome_ = std::max(outcome_, Outcome::read);
  }
}

void SessionProxy::reply(const Result& result) {
  outbox_ = engine().outboxes().take();
  write_reply(result, engine(), *outbox_);
  advance_clock();
  take_replies();
  if (const storage::Job* job = job_shown_by(result)) {
    // A line end follows the body.
    const std::size_t size = job->body().size();
    note_.bodies.push_back({job->id(), note_.answer.replies.size() - 2 - size, size});
  }
  ++note_.answer.done;
}

void SessionProxy::take_replies() {
  std::array<std::string_view, 3> pieces;
  for (const std::string_view piece : std::span(pieces).first(outbox_->peek(pieces))) {
    note_.answer.replies += piece;
  }
  outbox_->consume(outbox_->size());
  if (outbox_->empty()) {
    engine().outboxes().give_back(std::move(outbox_));
  }
}

void SessionProxy::resume(const message::Round& /*round*/, std::unique_ptr<storage::Sweep> sweep) {
  caller_.sweep = std::move(sweep);
  outcome_ = Outcome::change;
  engine().schedule(*this);
  list_as_sweeping();
}

// A turn may have been arranged for a round that has since ended.
void SessionProxy::proceed() {
  if (has_kept_round() && !hook.is_linked()) {
    run_kept_round();
  } else if (caller_.sweep) {
    if (const Result result = engine().continue_sweep(*this, caller_);
        !is(result, Pending::sweeping)) {
      reply(result);
      finish(outcome_);
    }
  } else if (outbox_) {
    outbox_->add_more();
    take_replies();
    outbox_ ? engine().schedule(*this) : finish(outcome_);
  }
}

void SessionProxy::abandon_round() {
  engine().queue().stop_waiting(caller_.client);
  caller_.sweep.reset();
  caller_.search.reset();
  caller_.drop_body();
  outbox_.reset();
}

// Waits and TTRs

void SessionProxy::end_wait() {
  if (caller_.client.waiting()) {
    engine().queue().stop_waiting(caller_.client);
    wait_ended(storage::WaitEnd::timed_out);
  }
  Proxy::end_wait();
}

void SessionProxy::reserved(const storage::Job& job) noexcept {
  reply(result::Delivery{&job});
  finish(Outcome::change);
}

void SessionProxy::wait_ended(storage::WaitEnd end) noexcept {
  reply(result_of(end));
  finish(Outcome::read);
}

// A command that the client sent in time may be on its way until the relay is heard from again.
bool SessionProxy::is_kept_waiting(TimePoint deadline) {
  return lateness_.is_held_up_since(deadline) || relay_.heard_at() <= deadline;
}

void SessionProxy::answer_has_left() {
  if (const auto since = lateness_.end_wait(engine().queue().now())) {
    engine().queue().give_time_back(caller_.client, *since);
  }
}

}  // namespace haricot::server::cluster
