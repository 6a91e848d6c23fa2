#include "server/http/exchange.hpp"

#include "server/process/memory.hpp"

namespace haricot::server::http {
namespace {

using protocol::Status;

Problem draining() {
  return {fault::draining, "the server is draining, and takes no new jobs"};
}

Problem problem_of(Warning refusal) {
  switch (refusal) {
    case Warning::disk:
      return {fault::disk_full, "the binlog's disk is full. Delete jobs or free some space"};
    case Warning::memory:
      return {fault::out_of_memory, "memory is used up. Delete jobs or raise --max-memory"};
    case Warning::tubes:
      return {fault::over_limit, "--max-tubes is reached"};
    default:
      return {fault::over_limit, "the tube has its max_jobs, or too many tubes have settings"};
  }
}

Reply reply_in(const Outbox& outbox) {
  std::string_view line;
  outbox.peek({&line, 1});
  line = protocol::take_until(line, '\r');
  const std::string_view word = protocol::take_word(line);
  return {word, protocol::parse_number<std::uint64_t>(protocol::take_word(line)).value_or(0)};
}

}  // namespace

std::optional<Problem> obstacle_to_puts(const Engine& engine) {
  if (engine.draining()) {
    return draining();
  }
  // A refused put takes no room, so a little is always left. Budget for a usual job is what counts.
  const std::size_t size = std::min(engine.limits().max_job_size, Limits().max_job_size);
  // A body is held twice while it arrives.
  if (!engine.has_memory(2 * size) || !regain_ballast()) {
    return problem_of(Warning::memory);
  }
  if (engine.log() != nullptr && engine.log()->is_too_full_for(size)) {
    return problem_of(Warning::disk);
  }
  return std::nullopt;
}

Exchange::Exchange(Engine& engine, Plan plan, Dependence dependence,
                   std::function<void(Answer)> deliver)
    : engine_(engine),
      plan_(std::move(plan)),
      dependence_(dependence),
      deliver_(std::move(deliver)) {}

void Exchange::proceed() {
  try {
    answer_ = advance();
  } catch (const std::bad_alloc&) {
    // Short enough to need no allocation.
    answer_ = Problem{fault::out_of_memory, "out of memory"};
  }
  if (answer_) {
    engine_.wake(*this);
  }
}

std::optional<Answer> Exchange::advance() {
  if (const Order* order = std::get_if<Order>(&plan_)) {
    return advance(*order);
  }
  if (const Slices* slices = std::get_if<Slices>(&plan_)) {
    std::optional<Answer> answer = (*slices)();
    if (!answer) {
      engine_.schedule(*this);
    }
    return answer;
  }
  return std::get<Answer>(std::move(plan_));
}

std::optional<Answer> Exchange::advance(const Order& order) {
  if (!conversation_.sweep) {
    Outbox outbox;
    outbox.make_room();
    const Next next = execute(order.command, engine_, conversation_, outbox).next;
    if (next == Next::retry) {
      engine_.stall(*this);
      return std::nullopt;
    }
    if (next != Next::sweep) {
      const Reply reply = reply_in(outbox);
      if (reply.is(Status::out_of_memory)) {
        return problem_of(conversation_.refusal);
      }
      return reply.is(Status::draining) ? draining() : order.conclude(reply);
    }
  }
  if (conversation_.sweep->run(engine_.queue(), sweep_steps_per_turn)) {
    return order.conclude({.number = conversation_.sweep->count()});
  }
  if (engine_.queue().has_room()) {
    engine_.schedule(*this);
  } else {
    engine_.stall(*this);
  }
  return std::nullopt;
}

void Exchange::publish() {
  engine_.gate().check(*this, std::exchange(dependence_, Dependence::none));
  if (answer_ && !held()) {
    std::exchange(deliver_, nullptr)(std::move(*answer_));
  }
}

}  // namespace haricot::server::http
