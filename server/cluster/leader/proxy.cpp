#include "server/cluster/leader/proxy.hpp"

#include "server/cluster/leader/downstream.hpp"

namespace haricot::server::cluster {
namespace {

storage::Queue& at_time(storage::Queue& queue, TimePoint now) {
  queue.set_time(now);
  return queue;
}

}  // namespace

Term::Term(Replica& state, const Limits& limits, TimePoint now)
    : replica(state),
      journal(state, limits.cluster_max_bytes),
      engine(at_time(state.queue, now), journal, limits) {}

Proxy::Proxy(Downstream& relay, storage::ClientId session) : relay_(relay), session_(session) {}

Engine& Proxy::engine() const {
  return relay_.term().engine;
}

void Proxy::take(const message::Round& round, std::string_view bytes) {
  round_began_ = engine().queue().now();
  wait_has_ended_ = false;
  Term& term = relay_.term();
  const Note* earlier = term.replica.notes.find(session_, round.number);
  ++term.rounds_taken;
  if (earlier == nullptr) {
    note_ = {{.session = session_, .round = round.number}};
    if (term.has_room() && term.queued.empty()) {
      return run(round, bytes);
    }
    keep_round(bytes);
    return term.queued.push_back(*this);
  }
  note_ = *earlier;
  repeat_choices();
  if (const auto progress = std::exchange(note_.sweep, std::nullopt)) {
    resume(round,
           std::make_unique<storage::Sweep>(
               progress->plan, engine().context().marks().adopt(progress->mark), progress->count));
  } else {
    // It is noted again, since the relay may soon confirm the place where it was.
    finish(Outcome::change);
  }
}

void Proxy::keep_round(std::string_view bytes) {
  kept_round_ = bytes;
  hold_up();
}

void Proxy::run_kept_round() {
  hook.unlink();
  const std::string bytes = std::exchange(kept_round_, {});
  message::Round round = *codec::decode<message::Round>(bytes);
  round.may_wait = round.may_wait && !wait_has_ended_;
  run(round, bytes);
}

void Proxy::end_wait() {
  wait_has_ended_ = true;
}

void Proxy::list_as_sweeping() {
  hook.unlink();
  relay_.term().sweeping.push_back(*this);
}

void Proxy::advance_clock() {
  storage::Queue& queue = engine().queue();
  queue.set_time(queue.now() + Duration(1));
}

void Proxy::finish(Outcome outcome) {
  Term& term = relay_.term();
  hook.unlink();
  held_answer_ = codec::encode(note_.answer);
  Note note = std::exchange(note_, {});
  if (outcome == Outcome::local) {
    return release();
  }
  hold_up();
  term.journal.count_answer(held_answer_.size());
  if (outcome == Outcome::change) {
    term.replica.notes.add(std::move(note));
  }
  term.gathered.push_back(*this);
}

void Proxy::release() {
  hook.unlink();
  relay_.send_answer(held_answer_);
  std::string().swap(held_answer_);
  answer_has_left();
}

void Proxy::note_progress() {
  if (const storage::Sweep* under_way = sweep()) {
    Note note = note_;
    note.sweep = {under_way->plan(), under_way->mark(), under_way->count()};
    relay_.term().replica.notes.add(std::move(note));
  }
}

void Proxy::detach() {
  note_progress();
  hook.unlink();
  std::string().swap(kept_round_);
  hold_up();
  abandon_round();
}

}  // namespace haricot::server::cluster
