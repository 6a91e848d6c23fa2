#include "tests/simulator/actor.hpp"

#include <fmt/format.h>

#include "protocol/words.hpp"
#include "server/engine/session_image.hpp"
#include "tests/simulator/sequence_replies.hpp"

namespace haricot::test {
namespace {

using storage::Counters;
using storage::JobId;
using Change = History::Change;

bool is_put(const Change& change) {
  return change.kind == History::Kind::put;
}
bool is_deletion(const Change& change) {
  return change.kind == History::Kind::deletion;
}

}  // namespace

Actor::Actor(server::Engine& engine, Stage& stage)
    : queue_(&engine.queue()),
      stage_(stage),
      dice_(stage.dice),
      session_(std::make_unique<server::Session>(engine, static_cast<Stream&>(*this))) {
  ask("watch a");
  ask("watch b");
  if (stage_.repairs && dice_.one_in(3)) {
    ask(fmt::format("configure-tube {} history=100000", any_tube()));
  }
}

void Actor::send_random_commands() {
  if (!unanswered_.empty() && requests_.empty()) {
    return;
  }
  if (stage_.sequence && unanswered_.empty() && dice_.one_in(16)) {
    return probe_key();
  }
  for (std::size_t count = dice_.one_in(3) ? 1 + dice_.below(12) : 1; count > 0; --count) {
    ask_anything();
  }
  send();
}

void Actor::ask_anything() {
  const std::uint64_t roll = dice_.below(20);
  if (dice_.below(100) < stage_.put_share) {
    stage_.sequence && !dice_.one_in(3)
        ? ask(stage_.sequence->put())
        : ask_to_put(dice_.below(dice_.one_in(8) ? stage_.largest_body : 200));
  } else if (stage_.sequence && dice_.one_in(4)) {
    ask_about_sequence();
  } else if (roll < 10 && !held_.empty()) {
    ask_about_held_job();
  } else if (roll < 15) {
    ask_to_reserve(dice_.one_in(8) ? "reserve-with-timeout 1" : "reserve-with-timeout 0");
  } else if (roll < 17 && stage_.repairs) {
    ask_to_repair();
  } else if (roll == 17 && stage_.has_tenants && dice_.one_in(2)) {
    ask_to_share_out();
  } else if (roll < 19) {
    ask_about_any_job();
  } else {
    ask_about_tube();
  }
}

void Actor::catch_up() {
  if (has_unread_) {
    resume();
  }
  if (!requests_.empty()) {
    send();
  }
}

std::unique_ptr<server::Session> Actor::resumed(server::Engine& engine,
                                                server::SessionImage image) {
  return std::make_unique<server::Session>(engine, static_cast<Stream&>(*this), std::move(image));
}

void Actor::move_to(storage::Queue& queue, std::unique_ptr<server::Session> session) {
  queue_ = &queue;
  session_ = std::move(session);
}

void Actor::finish_off(JobId id) {
  ask_to_reserve(id);
  ask_to_delete(id);
  send();
}

void Actor::put(std::size_t size) {
  ask(fmt::format("put-with {} tube=last\r\n{}", size, std::string(size, 'x')),
      [](std::string_view word, auto) { require(word == "INSERTED", "puts did not resume"); });
  send();
}

void Actor::send(const SequenceRequest& request) {
  ask(request);
  send();
}

void Actor::lay_in_stock() {
  for (int count = 0; count < 600; ++count) {
    ask("put-with 0 tube=stock key-by=none state=buried\r\n");
  }
  send();
}

void Actor::sweep_stock() {
  if (unanswered_.empty()) {
    ask(dice_.pick({"kick-tube stock buried", "flush-tube stock all"}));
    send();
  }
}

// The put is sent alone, so if it is counted as a duplicate at once, it has met the queue as that
// is now. With the key of a job that the actor holds, it is a retry.
void Actor::probe_key() {
  const storage::Job* held = held_.empty() ? nullptr : queue_->find_job(held_.back());
  const bool retries = held != nullptr && !held->key().empty();
  const std::string tube = retries ? held->tube().name : stage_.sequence->any_tube();
  const std::string key = retries ? std::string(held->key()) : stage_.sequence->any_key();
  const bool may_swallow = KeyRules::may_swallow(*queue_, tube, key, session_->image().id);
  const std::uint64_t duplicates = queue_->totals().duplicates;
  send({protocol::Verb::put_with, "", fmt::format(" tube={} key={} on-duplicate=ignore", tube, key),
        "probe"});
  require(may_swallow || queue_->totals().duplicates == duplicates,
          retries ? "a retry is swallowed" : "a put is swallowed under a key that is free");
}

void Actor::ask_about_sequence() {
  if (!dice_.one_in(100)) {
    return ask(stage_.sequence->any());
  }
  for (const SequenceRequest& request : stage_.sequence->crowd()) {
    ask(request);
  }
}

void Actor::ask_to_put(std::size_t size) {
  std::string body = std::to_string(++stage_.serial);
  if (stage_.has_tenants && dice_.one_in(2)) {
    body = fmt::format("[{},{}]", dice_.below(4), body);
  }
  body.resize(size, dice_.pick({'x', '\0'}));
  std::string line = fmt::format("put {} ", dice_.below(3));
  line += fmt::format("{} 2 {}", dice_.pick({0, 0, 0, 1, 3000}), size);
  if (dice_.one_in(2)) {
    line = fmt::format("put-with {} ttr=1.5 tube={}", size, any_tube());
    line += dice_.pick({"", "", " delay=0.25", " state=buried attempts=2"});
    line += dice_.one_in(3) ? fmt::format(" key=k{}", dice_.below(8)) : "";
    line += dice_.one_in(4) ? any_rule() : "";
    if (stage_.has_tenants && dice_.one_in(3)) {
      line += " lane=" + std::string(dice_.pick({1U, 2U, 200U}), 'l');
    }
  }
  ask(line + "\r\n" + body, [this](std::string_view word, std::uint64_t id) {
    if (word == "OUT_OF_MEMORY") {
      ++stage_.refused_puts;
      return;
    }
    require(word == "INSERTED" || word == "EXISTS", "a put got " + std::string(word));
    ++stage_.acknowledged_puts;
    stage_.history.acknowledge(name_of(JobId{id}), is_put);
  });
}

void Actor::ask_to_reserve(JobId id) {
  ask_to_reserve(fmt::format("reserve-job {}", number(id)), declare(Intent::start, id));
}

void Actor::ask_to_reserve(const std::string& request, Intents::Hold intent) {
  const std::size_t since = stage_.history.size();
  const auto on_reply = [this, since](std::string_view word, std::uint64_t number) {
    if (word == "RESERVED") {
      const JobId id{number};
      held_.push_back(id);
      stage_.history.acknowledge_delivery(name_of(id), since);
    }
  };
  ask(request, on_reply, std::move(intent));
}

void Actor::ask_to_delete(JobId id) {
  ask(fmt::format("delete {}", number(id)), [this, id](std::string_view word, auto) {
    if (word == "DELETED") {
      stage_.history.acknowledge(name_of(id), is_deletion);
    }
  });
}

void Actor::ask_about_held_job() {
  const JobId id = held_.back();
  held_.pop_back();
  const std::uint64_t roll = dice_.below(10);
  if (roll < 4) {
    ask_to_delete(id);
  } else if (roll < 6) {
    ask(fmt::format("release {} 1 {}", number(id), dice_.pick({0, 0, 1, 600})),
        on_count(id, "RELEASED", &Counters::releases));
  } else if (roll == 6) {
    ask(fmt::format("bury {} 2", number(id)), on_count(id, "BURIED", &Counters::buries));
  } else if (roll == 7) {
    ask(fmt::format("{} {}", dice_.pick({"return", "touch"}), number(id)));
  } else {
    const std::string text = std::to_string(++stage_.serial) + std::string(dice_.below(900), 'e');
    ask(fmt::format("fail {} {}{}\r\n{}", number(id), text.size(), any_rule(), text),
        [this, id, text](std::string_view word, auto) {
          if (word != "NOT_FOUND") {
            stage_.history.acknowledge(name_of(id),
                                       [&](const Change& change) { return change.label == text; });
          }
        });
  }
}

void Actor::ask_about_any_job() {
  const JobId id = any_id();
  const std::uint64_t roll = dice_.below(4);
  if (roll == 0) {
    ask_to_delete(id);
  } else if (roll == 1) {
    ask_to_reserve(id);
  } else if (roll == 2) {
    ask(fmt::format("kick-job {}", number(id)), on_count(id, "KICKED", &Counters::kicks),
        declare(Intent::start, id));
  } else {
    const bool was_put = id <= queue_->highest_id();
    ask(fmt::format("peek {}", number(id)), [this, id, was_put](std::string_view word, auto) {
      if (word != "NOT_FOUND" || was_put) {
        stage_.history.acknowledge(name_of(id), word != "NOT_FOUND" ? is_put : is_deletion);
      }
    });
  }
}

void Actor::ask_to_repair() {
  const JobId id = held_.empty() || dice_.one_in(2) ? any_id() : held_.back();
  const std::uint64_t recent =
      number(queue_->highest_id()) - std::min(number(queue_->highest_id()), dice_.below(20));
  const std::uint64_t roll = dice_.below(10);
  const std::string text =
      std::to_string(++stage_.serial) + "r" +
      std::string(dice_.below(dice_.one_in(4) ? stage_.largest_body - 16 : 100), 'r');
  const auto on_change = [this, id](std::string_view success, std::string fact) {
    return [this, id, success, fact = std::move(fact)](std::string_view word, auto) {
      if (word == success) {
        stage_.history.acknowledge(name_of(id), [&](const Change& change) {
          return change.portrait.at(0).find(fact) != std::string::npos;
        });
      }
    };
  };
  if (roll < 2) {
    ask(fmt::format("edit-job {} {}\r\n{}", number(id), text.size(), text),
        on_change("EDITED", "body=" + show(text)));
  } else if (roll == 2) {
    ask(fmt::format("set-job {} pri={}", number(id), stage_.serial),
        on_change("UPDATED", fmt::format("pri={} ", stage_.serial)));
  } else if (roll == 3) {
    ask(fmt::format("move-job {} {}", number(id), any_tube()));
  } else if (roll < 6) {
    const JobId failed = dice_.pick({id, JobId{recent}});
    ask(fmt::format("report {} {}\r\n{}", number(failed), text.size(), text), {},
        declare(Intent::report, failed));
  } else if (roll == 6) {
    ask(fmt::format("{} {}", dice_.pick({"force-release", "force-delete", "show-job"}),
                    number(id)));
  } else if (roll == 7) {
    ask(fmt::format("{} {}", dice_.pick({"rerun-job", "peek-finished"}), recent));
  } else if (roll == 8) {
    ask(fmt::format("configure-tube {} history={}", any_tube(), dice_.pick({2, 100'000, 100'000})));
  } else {
    ask(dice_.pick({"find-jobs * live contains=1 limit=3", "count-jobs a all group-by=label",
                    "move-jobs a all to=b contains=2", "set-jobs * buried pri=1",
                    "rerun-jobs * outcome=done limit=4", "flush-tube * all contains=33"}));
  }
}

void Actor::ask_to_share_out() {
  const std::string name = dice_.one_in(2) ? any_tube() : dice_.pick({"*", "a*", "un*"});
  const char* const settings =
      dice_.pick({"ordered=true", "ordered=true lane-by=/0", "lane-by=/0 lane-max-reserved=1",
                  "weight=3", "rate=20/s burst=3", "ordered=none weight=none rate=none",
                  "ordered=default weight=default rate=default burst=default",
                  "ordered=default lane-by=default lane-max-reserved=default"});
  ask(fmt::format("configure-tube {} {}", name, settings));
  ask(dice_.pick({"list-lanes a", "list-patterns", "show-settings a", "list-jobs a ready"}));
}

void Actor::ask_about_tube() {
  const std::string tube = any_tube();
  const auto on_label = [this, tube](std::string_view success, std::string label) {
    return [this, tube, success, label = std::move(label)](std::string_view word, auto) {
      if (word == success) {
        stage_.history.acknowledge("tube " + tube, [&](const Change& change) {
          return change.label.find(label) != std::string::npos;
        });
      }
    };
  };
  const std::uint32_t unique = ++stage_.serial;
  const std::uint64_t roll = dice_.below(8);
  if (roll < 2) {
    ask(fmt::format("configure-tube {} max-jobs={}{}", tube, 100'000 + unique, any_rule()),
        on_label("CONFIGURED", fmt::format("max-jobs={};", 100'000 + unique)));
  } else if (roll == 2) {
    ask(
        fmt::format("configure-tube {} max-jobs=default max-attempts=default backoff=default "
                    "jitter=default max-reserved={}",
                    tube, dice_.pick({"default", "3"})));
  } else if (roll == 3) {
    const std::uint32_t seconds = dice_.pick({0U, 1U, 10 + unique});
    ask(fmt::format("pause-tube {} {}", tube, seconds),
        seconds > 0 ? on_label("PAUSED", fmt::format("pause={};", seconds)) : Reaction());
  } else if (roll == 4) {
    ask(fmt::format("pause-all {}", dice_.pick({0, 0, 1})));
  } else if (roll == 5) {
    ask(fmt::format("flush-tube {} {}", tube, dice_.pick({"all", "buried", "ready older-than=1"})));
  } else {
    ask(fmt::format("kick-tube {} {}", tube, dice_.pick({"buried", "delayed limit=3"})));
  }
}

Reaction Actor::on_count(JobId id, std::string_view success, std::uint32_t Counters::* counter) {
  const storage::Job* job = queue_->find_job(id);
  const std::uint32_t before = job != nullptr ? job->counters().*counter : 0;
  return [this, id, success, counter, before](std::string_view word, auto) {
    if (word == success) {
      stage_.history.acknowledge(
          name_of(id), [&](const Change& change) { return change.counters.*counter > before; });
    }
  };
}

Intents::Hold Actor::declare(Intent intent, JobId id) {
  return stage_.history.intents.declare(intent, number(id));
}

JobId Actor::any_id() {
  const JobId id{dice_.below(number(queue_->highest_id()) + 2)};
  const storage::Job* job = queue_->find_job_from(id);
  return job != nullptr && !dice_.one_in(4) ? job->id() : id;
}

std::string Actor::any_tube() {
  return dice_.pick({"default", "a", "b", "unwatched"});
}

std::string Actor::any_rule() {
  return dice_.pick({"", " max-attempts=2", " backoff=steps:0.01,1,500 jitter=20",
                     " max-attempts=0 backoff=exponential:0.5:4", " backoff=linear:1"});
}

void Actor::ask(const std::string& request, Reaction reaction, Intents::Hold intent) {
  requests_ += request + "\r\n";
  unanswered_.push_back(
      {request.substr(0, request.find('\r')), std::move(reaction), std::move(intent)});
}

void Actor::ask(const SequenceRequest& request) {
  ask(request.text(), reaction_to(request, *queue_, stage_), request.intent);
}

void Actor::send() {
  const bool keeps_some = stage_.is_slow && dice_.one_in(3);
  const std::size_t size = keeps_some ? 1 + dice_.below(requests_.size()) : requests_.size();
  const std::string bytes = requests_.substr(0, size);
  requests_.erase(0, size);
  session_->receive(bytes);
}

void Actor::resume() {
  std::array<std::string_view, 1> piece;
  for (has_unread_ = false; !has_unread_ && session_->output(piece) > 0;) {
    has_unread_ = stage_.is_slow && dice_.one_in(3);
    const std::size_t size = has_unread_ ? dice_.below(piece[0].size()) : piece[0].size();
    replies_ += piece[0].substr(0, size);
    session_->sent(size);
  }
  while (take_reply()) {
  }
}

bool Actor::take_reply() {
  const std::size_t line_end = replies_.find("\r\n");
  if (line_end == std::string::npos) {
    return false;
  }
  std::string_view line(replies_.data(), line_end);
  const std::string word(protocol::take_word(line));
  const auto first = protocol::parse_number<std::uint64_t>(protocol::take_word(line));
  const auto body_size =
      word == "OK" ? first : protocol::parse_number<std::size_t>(protocol::take_word(line));
  const std::size_t size = line_end + 2 + (body_size ? *body_size + 2 : 0);
  if (replies_.size() < size) {
    return false;
  }
  if (body_size && word != "OK") {
    stage_.history.check_body(JobId{first.value()}, replies_.substr(line_end + 2, *body_size));
  }
  replies_.erase(0, size);
  require(!unanswered_.empty(), "an unexpected " + word);
  require(word != "BAD_FORMAT", "'" + unanswered() + "' is malformed");
  const Reaction reaction = std::move(unanswered_.front().reaction);
  unanswered_.pop_front();
  if (reaction) {
    reaction(word, first.value_or(0));
  }
  return true;
}

}  // namespace haricot::test
