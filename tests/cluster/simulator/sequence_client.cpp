#include "tests/cluster/simulator/sequence_client.hpp"

namespace haricot::test {

using protocol::Status;
using protocol::Verb;

SequenceClient::SequenceClient(SimulatedCluster& cluster, SimulatedNode& node, LogWitness& witness,
                               RequestMaker& maker, Dice& dice)
    : cluster_(cluster), node_(node), witness_(witness), maker_(maker), dice_(dice) {
  take_turn();
}

void SequenceClient::take_turn() {
  if (link_) {
    take_replies();
  }
  if (link_ && (link_->ended || (is_winding_down_ && unanswered_.empty()))) {
    std::ranges::move(std::exchange(unanswered_, {}), std::back_inserter(in_doubt_));
    link_.reset();
  } else if (!is_winding_down_ && unanswered_.empty()) {
    link_ ? act() : connect();
  }
  if (!is_done()) {
    cluster_.timeline.after(between(dice_, 1ms, 800ms), [this] { take_turn(); });
  }
}

void SequenceClient::take_replies() {
  while (const auto reply = read_reply(link_->input)) {
    require(!unanswered_.empty(), "a reply answers nothing");
    check(unanswered_.front(), *reply);
    unanswered_.pop_front();
    link_->input.erase(0, reply->size);
  }
}

void SequenceClient::check(const SequenceRequest& request, const Reply& reply) {
  const Status status = reply.line.status;
  const std::string_view word = protocol::status_word(status);
  const std::string line = request.text().substr(0, request.text().find('\r'));
  cluster_.timeline.trace(node_.host,
                          fmt::format("{} -> {} {}", line, word, reply.line.number.value_or(0)));
  require(status != Status::bad_format && status != Status::out_of_memory &&
              status != Status::internal_error,
          fmt::format("'{}' gets {}", line, word));
  if (request.verb == Verb::put_with) {
    last_put_ = reply.line.number.value();
    witness_.rules().check_reply(request.options, word, storage::JobId{last_put_});
  } else if (status == Status::reserved) {
    held_.push_back(reply.line.number.value());
  } else if (request.verb == Verb::delete_job && status == Status::deleted) {
    require(witness_.queue().find_job(storage::JobId{std::stoull(request.name)}) == nullptr,
            fmt::format("'{}' is answered, and not committed", line));
  }
}

void SequenceClient::connect() {
  link_ = cluster_.dial(node_, std::make_shared<SocketOwner>());
  held_.clear();
  for (const std::string& tube : maker_.tubes()) {
    send({Verb::watch, tube});
  }
  send({Verb::ignore, "default"});
}

void SequenceClient::act() {
  if (dice_.one_in(150)) {
    std::ranges::for_each(maker_.crowd(), [this](const SequenceRequest& put) { send(put); });
  }
  for (auto count = 1 + dice_.below(6); count > 0; --count) {
    const std::uint64_t roll = dice_.below(20);
    if (roll < 7 && !held_.empty()) {
      settle_a_job();
    } else if (roll < 9) {
      send({Verb::reserve_with_timeout, dice_.one_in(8) ? "1" : "0"});
    } else if (roll < 11 && last_put_ != 0) {
      meddle();
    } else {
      send(maker_.any());
    }
  }
}

void SequenceClient::settle_a_job() {
  const std::uint64_t job = held_.back();
  held_.pop_back();
  if (dice_.one_in(8)) {
    send_about(job, {Verb::report, "", "", "no", witness_.intents.declare(Intent::report, job)});
  }
  send_about(job, dice_.one_in(4) ? dice_.pick<SequenceRequest>(
                                        {{Verb::bury, "", " 1"}, {Verb::release, "", " 1 0"}})
                                  : SequenceRequest{Verb::delete_job});
}

void SequenceClient::meddle() {
  const std::uint64_t roll = dice_.below(8);
  if (roll < 3) {
    send_about(last_put_, {.verb = dice_.pick({Verb::kick_job, Verb::reserve_job}),
                           .intent = witness_.intents.declare(Intent::start, last_put_)});
  } else if (roll < 5) {
    send_about(last_put_, {Verb::delete_job});
  } else if (roll < 7) {
    send({Verb::kick_tube, maker_.any_tube(), dice_.pick({" buried", " delayed"})});
  } else {
    send({Verb::flush_tube, maker_.any_tube(), dice_.pick({" all", " buried", " ready"})});
  }
}

void SequenceClient::send(SequenceRequest request) {
  link_->send(request.text() + "\r\n");
  unanswered_.push_back(std::move(request));
}

void SequenceClient::send_about(std::uint64_t job, SequenceRequest request) {
  request.name = std::to_string(job);
  send(std::move(request));
}

}  // namespace haricot::test
