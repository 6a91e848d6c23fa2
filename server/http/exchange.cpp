#include "server/http/exchange.hpp"

namespace haricot::server::http {

Problem problem_of(Refusal refusal) {
  switch (refusal) {
    case Refusal::draining:
      return {fault::draining, "the server is draining, and takes no new jobs"};
    case Refusal::restoring:
      return {fault::draining,
              "a restore is unfinished. No job is delivered until it is whole or abandoned"};
    case Refusal::disk_full:
      return {fault::disk_full, "the binlog's disk is full. Delete jobs or free some space"};
    case Refusal::max_disk:
      return {fault::disk_full, "--max-disk is reached. Delete jobs, or raise it"};
    case Refusal::cluster_max_bytes:
      return {fault::disk_full, "--cluster-max-bytes is reached. Delete jobs"};
    case Refusal::max_memory:
    case Refusal::out_of_memory:
      return {fault::out_of_memory, "memory is used up. Delete jobs or raise --max-memory"};
    case Refusal::max_tubes:
      return {fault::over_limit, "--max-tubes is reached"};
    case Refusal::max_jobs:
      return {fault::over_limit, "the tube has its max_jobs"};
    case Refusal::max_bytes:
      return {fault::over_limit, "the tube would pass its max_bytes"};
    case Refusal::max_patterns:
      return {fault::over_limit, "too many patterns have settings"};
    case Refusal::max_schedules:
      return {fault::over_limit, "too many schedules exist"};
    case Refusal::max_configured_tubes:
      break;
  }
  return {fault::over_limit, "too many tubes have settings"};
}

Problem lack_of_memory() {
  return {fault::out_of_memory, "out of memory"};
}

Exchange::Exchange(Engine& engine, Plan plan, Dependence dependence, Deliver deliver)
    : engine_(engine),
      plan_(std::move(plan)),
      dependence_(dependence),
      deliver_(std::move(deliver)) {
  if (auto* mutation = std::get_if<Mutation>(&plan_)) {
    caller_.body = mutation->body != nullptr ? *mutation->body : storage::SharedBody();
    mutation->command.line = mutation->line;
    engine_.context().set_permit(caller_, mutation->permit.get());
  }
}

void Exchange::proceed() {
  if (answer_) {
    return;
  }
  try {
    answer_ = advance();
  } catch (const std::bad_alloc&) {
    answer_ = lack_of_memory();
  }
  if (answer_) {
    engine_.wake(*this);
  }
}

bool Exchange::wind_up() {
  if (answer_ || leader_call_) {
    return false;
  }
  if (!std::holds_alternative<Mutation>(plan_)) {
    proceed();
    if (!awaits_body_) {
      return !answer_;
    }
  }
  const std::string outcome =
      caller_.sweep ? "this was cut short after " + std::to_string(caller_.sweep->count()) + " jobs"
                    : "nothing was changed";
  answer_ = Problem{fault::stopping, "the server is stopping, and " + outcome};
  engine_.wake(*this);
  return false;
}

std::optional<Answer> Exchange::advance() {
  if (const Mutation* mutation = std::get_if<Mutation>(&plan_)) {
    return advance(*mutation);
  }
  if (const Slices* slices = std::get_if<Slices>(&plan_)) {
    return advance(*slices);
  }
  if (Forwarding* forwarding = std::get_if<Forwarding>(&plan_)) {
    leader_call_.emplace(engine_, *this, std::move(forwarding->request));
    return std::nullopt;
  }
  return std::get<Answer>(std::move(plan_));
}

std::optional<Answer> Exchange::advance(const Slices& slices) {
  Slice slice = slices();
  const Pending* pending = std::get_if<Pending>(&slice);
  awaits_body_ = pending != nullptr && *pending == Pending::no_body_yet;
  if (pending == nullptr) {
    return std::get<Answer>(std::move(slice));
  }
  awaits_body_ ? engine_.await_body(*this) : engine_.schedule(*this);
  return std::nullopt;
}

std::optional<Answer> Exchange::advance(const Mutation& mutation) {
  if (std::optional<Problem> problem = caller_.sweep ? std::nullopt : mutation.objection()) {
    return *problem;
  }
  const Result result = caller_.sweep ? engine_.continue_sweep(*this, caller_)
                                      : engine_.execute(mutation.command, *this, caller_);
  if (must_retry(result) || is(result, Pending::sweeping)) {
    return std::nullopt;
  }
  if (const Refusal* refusal = std::get_if<Refusal>(&result)) {
    return problem_of(*refusal);
  }
  // The route's own right has been checked, but a parameter may ask for more.
  if (is(result, protocol::Status::forbidden)) {
    return Problem{fault::forbidden, "rule " + mutation.permit->rights->rule +
                                         " does not allow that with these parameters"};
  }
  if (std::optional<Answer> answer = mutation.render(result)) {
    return answer;
  }
  return Problem{fault::internal_error, "the command had a result that this route does not know"};
}

std::optional<Answer> Exchange::conclude(LeaderCall& call) {
  try {
    return std::get<Forwarding>(plan_).conclude(call.take_response());
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

void Exchange::publish() {
  if (leader_call_) {
    answer_ = conclude(*leader_call_);
    leader_call_.reset();
  }
  engine_.gate().check(*this, std::exchange(dependence_, Dependence::none));
  if (!held()) {
    std::exchange(deliver_, nullptr)(std::move(answer_));
  }
}

}  // namespace haricot::server::http
