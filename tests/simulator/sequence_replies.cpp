#include "tests/simulator/sequence_replies.hpp"

namespace haricot::test {
namespace {

using protocol::Verb;
using Shows = std::function<bool(const History::Change&)>;

Shows of_kind(History::Kind kind) {
  return [kind](const History::Change& change) { return change.kind == kind; };
}

Shows with_fact(std::string fact) {
  return [fact = std::move(fact)](const History::Change& change) {
    return change.portrait.at(0).find(fact) != std::string::npos;
  };
}

/// If the reply is `success`, it acknowledges such a change after the request.
Reaction on_success(History& history, std::string_view success, std::string name, Shows shows) {
  return [&history, success, name = std::move(name), shows = std::move(shows),
          since = history.size()](std::string_view word, std::uint64_t /*number*/) {
    if (word == success) {
      history.acknowledge(name, shows, since);
    }
  };
}

Reaction on_put(const SequenceRequest& put, Stage& stage) {
  return [&stage, options = put.options, has_body = with_fact("body=" + show(*put.body)),
          since = stage.history.size()](std::string_view word, std::uint64_t number) {
    if (word == "OUT_OF_MEMORY") {
      ++stage.refused_puts;
      return;
    }
    require(word == "INSERTED" || word == "EXISTS" || word == "REPLACED",
            "a put got " + std::string(word));
    ++stage.acknowledged_puts;
    const storage::JobId id{number};
    stage.history.rules().check_reply(options, word, id);
    stage.history.acknowledge(name_of(id), of_kind(History::Kind::put));
    if (word == "REPLACED") {
      stage.history.acknowledge(name_of(id), has_body, since);
    }
  };
}

/// `name` gives the name of what is made from the id in the reply.
Reaction on_inserted(History& history, std::string (*name)(storage::JobId)) {
  return [&history, name](std::string_view word, std::uint64_t id) {
    if (word == "INSERTED") {
      history.acknowledge(name(storage::JobId{id}), of_kind(History::Kind::put));
    }
  };
}

// A pause of what is paused changes nothing, and so promises no later change.
Reaction on_pause(const SequenceRequest& request, const storage::Queue& queue, History& history) {
  const bool pauses = request.verb == Verb::pause_schedule;
  const storage::Schedule* schedule = queue.schedules().find(request.name);
  if (schedule == nullptr || schedule->progress.is_paused == pauses) {
    return {};
  }
  return on_success(history, pauses ? "PAUSED" : "RESUMED", name_of_schedule(request.name),
                    with_fact(fmt::format("paused={}", pauses)));
}

Reaction on_free_key(const SequenceRequest& request, const storage::Queue& queue,
                     History& history) {
  const std::string_view key = std::string_view(request.options).substr(sizeof " key=" - 1);
  const storage::KeptKey* kept = queue.kept_keys().find(request.name, key);
  return kept != nullptr ? on_success(history, "DELETED", name_of_kept_key(kept->id),
                                      of_kind(History::Kind::deletion))
                         : Reaction();
}

}  // namespace

Reaction reaction_to(const SequenceRequest& request, const storage::Queue& queue, Stage& stage) {
  History& history = stage.history;
  switch (request.verb) {
    case Verb::put_with:
      return on_put(request, stage);
    case Verb::add_schedule:
      return on_success(history, "OK", name_of_schedule(request.name),
                        with_fact("body=" + show(*request.body)));
    case Verb::remove_schedule:
      return on_success(history, "DELETED", name_of_schedule(request.name),
                        of_kind(History::Kind::deletion));
    case Verb::pause_schedule:
    case Verb::resume_schedule:
      return on_pause(request, queue, history);
    case Verb::run_schedule:
      return on_inserted(history, name_of);
    case Verb::keep_key:
      return on_inserted(history, name_of_kept_key);
    case Verb::free_key:
      return on_free_key(request, queue, history);
    default:
      return {};
  }
}

}  // namespace haricot::test
