#include "tests/cluster/load/client.hpp"

#include <utility>

#include <fmt/format.h>

namespace haricot::test {
namespace {

constexpr std::size_t most_streamed = 24;
/// Room for a block's index.
constexpr std::size_t smallest_block = 10;

JobFigures read_figures(std::string_view yaml) {
  const auto number = [&](std::string_view key) {
    return protocol::parse_number<std::uint32_t>(yaml_value(yaml, key).value()).value();
  };
  JobFigures figures{JobState::ready,    number("pri"),      number("reserves"), number("attempts"),
                     number("timeouts"), number("releases"), number("buries"),   number("kicks")};
  for (const JobState state : {JobState::delayed, JobState::reserved, JobState::buried}) {
    figures.state = yaml_value(yaml, "state") == state_name(state) ? state : figures.state;
  }
  return figures;
}

/// The put whose block this is, byte for byte.
std::optional<std::size_t> origin_of(std::string_view block, const History& history) {
  const auto index = protocol::parse_number<std::size_t>(block.substr(0, block.find(' ')));
  const bool is_put = index && *index < history.operations.size() &&  //
                      history.operations[*index].is_put();
  return is_put && history.operations[*index].block() == block ? index : std::nullopt;
}

}  // namespace

Time Client::step(Time now, const Dial& dial) {
  now_ = now;
  if (link_) {
    take_replies();
  }
  if (link_ && link_->ended) {
    end_connection(true);
  } else if (link_ && is_winding_down_ && pending_.empty()) {
    end_connection(false);
  }
  const bool may_send = pending_.empty() ||  //
                        (streams_ && is_accepted_ && pending_.size() < most_streamed);
  if (is_winding_down_ || !may_send) {
    return forever;
  }
  if (now >= rests_until_) {
    link_ ? act() : connect(dial);
    link_->send(std::exchange(output_, ""));
    rests_until_ = now + between(dice_, 1us, stage_.pace);
    if (std::exchange(wants_to_hang_up_, false)) {
      end_connection(false);
    }
  }
  return rests_until_;
}

// Its first request changes nothing, so a node that is down leaves nothing in doubt.
void Client::connect(const Dial& dial) {
  link_ = dial();
  connection_ = stage_.history.connections.size();
  stage_.history.connections.push_back({node_, now_});
  is_accepted_ = false;
  used_ = 0;
  watched_ = {0};
  begin();
  send({Verb::list_tube_used, 0, {used_}}, "list-tube-used");
}

void Client::end_connection(bool was_lost) {
  ClientConnection& connection = stage_.history.connections[connection_];
  connection.closed = now_;
  connection.was_lost = was_lost;
  link_.reset();
  pending_.clear();
  rests_until_ = now_ + between(dice_, 50ms, 500ms);
}

void Client::take_replies() {
  std::size_t taken = 0;
  while (const auto reply = read_reply(std::string_view(link_->input).substr(taken))) {
    if (pending_.empty()) {
      throw Violation(fmt::format("connection {} got a {} that answers nothing", connection_,
                                  protocol::status_word(reply->line.status)));
    }
    Operation& operation = *pending_.front();
    pending_.pop_front();
    record(operation, *reply);
    note(operation, *reply);
    is_accepted_ = true;
    taken += reply->size;
  }
  link_->input.erase(0, taken);
}

void Client::record(Operation& operation, const Reply& reply) {
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) {
      throw Violation(fmt::format("{}:\n  {}", what, stage_.history.describe(operation)));
    }
  };
  const Status status = operation.status = reply.line.status;
  operation.replied = now_;
  const bool has_job = status == Status::reserved || status == Status::found;
  if (has_job || status == Status::inserted || status == Status::exists) {
    require(operation.job == 0 || operation.job == reply.line.number, "the wrong job came");
    operation.job = reply.line.number.value();
  }
  if (has_job && operation.verb != Verb::peek_error) {
    operation.body_of = origin_of(reply.block, stage_.history);
    require(operation.body_of.has_value(), "a body came that nobody has put");
  } else if (operation.verb == Verb::stats_job && status == Status::ok) {
    operation.figures = read_figures(reply.block);
    operation.tubes = {
        protocol::parse_number<Tube>(yaml_value(reply.block, "tube")->substr(1)).value_or(0)};
  } else if (operation.verb == Verb::use || operation.verb == Verb::list_tube_used) {
    require(reply.line.word == tube_name(operation.tubes[0]), "the wrong tube is used");
  } else if (operation.verb == Verb::watch || operation.verb == Verb::ignore) {
    require(reply.line.number == operation.tubes.size(), "the wrong tubes are watched");
  }
}

void Client::send(Operation operation, std::string line) {
  operation.index = stage_.history.operations.size();
  operation.connection = connection_;
  operation.sent = now_;
  operation.line = std::move(line);
  output_.append(operation.line).append("\r\n");
  if (operation.size > 0) {
    output_.append(operation.block()).append("\r\n");
  }
  pending_.push_back(&stage_.history.operations.emplace_back(std::move(operation)));
}

void Client::send_about(std::uint64_t job, Operation operation) {
  operation.job = job;
  std::string line = fmt::format("{} {}", protocol::row_of(operation.verb).name, job);
  if (operation.verb == Verb::release || operation.verb == Verb::bury) {
    operation.priority = random_priority();
    line += fmt::format(" {}", operation.priority);
  }
  if (operation.verb == Verb::release) {
    line += fmt::format(" {}", operation.delay.count());
  } else if (operation.verb == Verb::fail) {
    operation.size = smallest_block + dice_.below(100);
    line += fmt::format(" {}", operation.size);
  }
  send(std::move(operation), std::move(line));
}

void Client::send_put(Operation put, Tube tube) {
  put.tubes = {tube};
  put.size = put.size > 0 ? put.size : random_size();
  put.priority = random_priority();
  const bool is_classic = tube == used_ && put.key == 0 && !put.state;
  put.verb = is_classic ? Verb::put : Verb::put_with;
  std::string line =
      is_classic
          ? fmt::format("put {} {} {} {}", put.priority, put.delay.count(), put.ttr.count(),
                        put.size)
          : fmt::format("put-with {} pri={} ttr={}{}{}{}", put.size, put.priority, put.ttr.count(),
                        put.state ? " state=buried" : fmt::format(" delay={}", put.delay.count()),
                        tube != used_ ? " tube=" + tube_name(tube) : "",
                        put.key != 0 ? fmt::format(" key=k{}", put.key) : "");
  send(std::move(put), std::move(line));
}

void Client::send_use(Tube tube) {
  used_ = tube;
  send({Verb::use, 0, {tube}}, "use " + tube_name(tube));
}

void Client::toggle_watch(Tube tube) {
  if (std::ranges::count(watched_, tube) == 0) {
    watched_.push_back(tube);
    send({Verb::watch, 0, watched_}, "watch " + tube_name(tube));
  } else if (watched_.size() > 1) {
    std::erase(watched_, tube);
    send({Verb::ignore, 0, watched_}, "ignore " + tube_name(tube));
  }
}

void Client::send_reserve(Time wait, bool is_partial) {
  send({.verb = wait == forever ? Verb::reserve : Verb::reserve_with_timeout,
        .tubes = watched_,
        .wait = wait,
        .is_partial = is_partial},
       wait == forever ? "reserve" : fmt::format("reserve-with-timeout {}", wait / 1s));
}

std::size_t Client::random_size() {
  const std::size_t most = dice_.one_in(30) ? stage_.largest_body : 200;
  return smallest_block + dice_.below(most - smallest_block + 1);
}

}  // namespace haricot::test
