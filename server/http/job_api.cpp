// The handlers for one job, live or finished.
#include <fmt/format.h>

#include "protocol/request_reader.hpp"
#include "server/http/json.hpp"
#include "server/http/parameters.hpp"

namespace haricot::server::http::api {
namespace {

using storage::Job;

Problem wrong_state(const Job& job, std::string_view rule) {
  return {fault::wrong_state,
          fmt::format("job {} is {}: {}", number(job.id()), name_of(job.state()), rule)};
}

/// What a request to change a job says that its sender saw.
struct Sighting {
  std::optional<storage::JobState> state;
  std::optional<storage::Mark> mark;

  std::optional<Problem> read(const Call& call, std::string_view states) {
    if (call.request.parameter("state")) {
      protocol::Choice choice{};
      if (auto problem = read_state(call, states, choice)) {
        return problem;
      }
      state = states_of(choice).front();
    }
    return read_mark(call, mark);
  }

  std::optional<Problem> contradiction_in(const Job& job) const {
    if (state && job.state() != *state) {
      return wrong_state(job, fmt::format("the request is for a {} job", name_of(*state)));
    }
    if (mark && !mark->has_stayed(job)) {
      return wrong_state(job, "it has not stayed in one state since the mark");
    }
    return std::nullopt;
  }
};

/// A change to one job.
struct Act {
  Status success;
  /// Those that `state` may name.
  std::string_view states;
  /// For a job in another state.
  std::string_view rule;
};

constexpr std::string_view unheld_states = "ready delayed buried";

/// The protocol says NOT_FOUND of a job in the wrong state too. HTTP tells the two apart.
Plan act_on_job(const Call& call, Command command, Act act) {
  Sighting seen;
  if (auto problem = seen.read(call, act.states)) {
    return *problem;
  }
  const auto objection = [call, seen] {
    const Job* job = call.engine.queue().find_job(call.id);
    return job != nullptr ? seen.contradiction_in(*job) : std::nullopt;
  };
  const auto render = [call, act](const Result& result) -> Rendered {
    if (const auto* twin = std::get_if<result::Number>(&result)) {
      return Problem{fault::key_taken, fmt::format("job {} has its key in that tube", twin->value)};
    }
    if (!is(result, Status::not_found)) {
      return is(result, act.success) ? Rendered(Response{204}) : std::nullopt;
    }
    const Job* job = call.engine.queue().find_job(call.id);
    if (job == nullptr) {
      return no_job(call);
    }
    const bool lacks_body = job->body_is_lost() && act.success == Status::kicked;
    return wrong_state(*job,
                       lacks_body ? "its body is lost. Give it a new one, or delete it" : act.rule);
  };
  command.id = number(call.id);
  return Mutation{std::move(command), render, objection, &call.request.large_body};
}

/// Answers once the job's body is in memory.
Plan with_body(const Call& call, std::function<Answer(Job&)> answer) {
  return Slices([call, answer = std::move(answer)]() -> Slice {
    Job* job = call.engine.queue().find_job(call.id);
    if (job != nullptr && job->body_is_on_disk()) {
      call.engine.queue().fetch_bodies({&job, 1});
      return Pending::no_body_yet;
    }
    return job != nullptr ? answer(*job) : no_job(call);
  });
}

Response part_of_job(const Call& call, std::string_view part, Body body) {
  return attachment(fmt::format("job-{}.{}", number(call.id), part), std::move(body));
}

Problem no_finished_job(const Call& call) {
  return {fault::not_found, fmt::format("the history has no job {}", number(call.id))};
}

Problem body_not_kept(const Call& call) {
  return {fault::body_lost,
          fmt::format("the history has job {} without its body", number(call.id))};
}

Plan with_finished(const Call& call, const std::function<Answer(storage::FinishedJob&)>& answer) {
  storage::FinishedJob* job = call.engine.queue().history().find(call.id);
  return job != nullptr ? answer(*job) : no_finished_job(call);
}

std::optional<Problem> read_byte_limit(const Call& call, std::size_t& limit) {
  const auto text = call.request.parameter("limit");
  const auto given = text ? protocol::parse_number<std::size_t>(*text) : SIZE_MAX;
  limit = given.value_or(0);
  return given ? std::nullopt
               : std::optional(bad_value("limit", text.value_or(""), "a number of bytes"));
}

Response body_of(const Call& call, const storage::JobImage& job, std::size_t limit) {
  const std::string_view bytes = job.body.substr(0, limit);
  return part_of_job(call, "body",
                     job.shared_body != nullptr ? Body::view(bytes, job.shared_body->bytes)
                                                : Body::of(std::string(bytes)));
}

}  // namespace

Plan put_job(const Call& call) {
  Command command{.verb = Verb::put_with, .body = call.request.content()};
  if (auto problem = read_options(call.request.query, command)) {
    return *problem;
  }
  command.options->tube = call.tube;
  // The protocol says REPLACED only to a put that has asked for it, for the sake of old clients.
  const auto render = [call](Result result) {
    auto* put = std::get_if<result::Number>(&result);
    if (put != nullptr && put->status == Status::exists &&
        !call.request.parameter("on_duplicate") &&
        call.engine.queue().tubes().settings_for(call.tube).on_duplicate ==
            protocol::OnDuplicate::replace) {
      put->status = Status::replaced;
    }
    return render_put(result);
  };
  return Mutation{
      .command = std::move(command), .render = render, .body = &call.request.large_body};
}

Plan read_job(const Call& call) {
  return with_body(call, [call](Job& job) { return json::job(call.engine, {&job}); });
}

Plan read_body(const Call& call) {
  std::size_t limit = 0;
  if (auto problem = read_byte_limit(call, limit)) {
    return *problem;
  }
  return with_body(call, [call, limit](const Job& job) -> Answer {
    if (job.body_is_lost()) {
      return Problem{fault::body_lost, fmt::format("job {}: {}", number(job.id()), job.error())};
    }
    return body_of(call, job.image(), limit);
  });
}

Plan read_error(const Call& call) {
  const Job* job = call.engine.queue().find_job(call.id);
  if (job == nullptr) {
    return no_job(call);
  }
  return part_of_job(call, "error", Body::of(std::string(job->error())));
}

Plan retry_job(const Call& call) {
  return act_on_job(
      call, {.verb = Verb::kick_job},
      {Status::kicked, "buried delayed", "only a buried or delayed job can be retried"});
}

Plan delete_job(const Call& call) {
  bool by_force = false;
  if (auto problem = read_switch(call, "force", by_force)) {
    return *problem;
  }
  return act_on_job(call, {.verb = by_force ? Verb::force_delete : Verb::delete_job},
                    {Status::deleted, by_force ? "ready delayed reserved buried" : unheld_states,
                     "only its worker can delete it"});
}

Plan edit_job(const Call& call) {
  return act_on_job(call, {.verb = Verb::edit_job, .body = call.request.content()},
                    {Status::edited, unheld_states, "it cannot be edited while a worker has it"});
}

Plan move_job(const Call& call) {
  const std::string_view to = call.request.parameter("to").value_or("");
  if (!protocol::is_tube_name(to)) {
    return bad_value("to", to, "a tube's name");
  }
  return act_on_job(call, {.verb = Verb::move_job, .tube = to},
                    {Status::moved, unheld_states, "it cannot be moved while a worker has it"});
}

Plan set_job(const Call& call) {
  Command command{.verb = Verb::set_job};
  if (auto problem = read_options(call.request.query, command)) {
    return *problem;
  }
  return act_on_job(call, std::move(command),
                    {Status::updated, unheld_states, "it cannot be changed while a worker has it"});
}

Plan release_job(const Call& call) {
  return act_on_job(call, {.verb = Verb::force_release},
                    {Status::released, "reserved", "no worker has it"});
}

Plan report_job(const Call& call) {
  Command command{.verb = Verb::report,
                  .id = number(call.id),
                  .error = call.request.content().substr(0, protocol::max_error_size)};
  if (auto problem = read_options(call.request.query, command)) {
    return *problem;
  }
  const auto render = [call](const Result& result) -> Rendered {
    if (is(result, Status::not_found)) {
      return Problem{
          fault::not_found,
          fmt::format("job {} is not held, and no attempt of it has just ended", number(call.id))};
    }
    return is(result, Status::reported) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{std::move(command), render};
}

// The history

Plan read_finished(const Call& call) {
  return with_finished(call, [&](auto& job) { return json::job(call.engine, {.finished = &job}); });
}

Plan read_finished_body(const Call& call) {
  std::size_t limit = 0;
  if (auto problem = read_byte_limit(call, limit)) {
    return *problem;
  }
  return with_finished(call, [&](const auto& job) {
    return job.body_is_lost() ? Answer(body_not_kept(call)) : body_of(call, job.image().job, limit);
  });
}

Plan read_finished_error(const Call& call) {
  return with_finished(call, [&](const auto& job) {
    return part_of_job(call, "error", Body::of(std::string(job.error())));
  });
}

Plan rerun_job(const Call& call) {
  bool only_once = false;
  if (auto problem = read_switch(call, "once", only_once)) {
    return *problem;
  }
  const auto objection = [call, only_once]() -> std::optional<Problem> {
    const storage::FinishedJob* job = call.engine.queue().history().find(call.id);
    if (!only_once || job == nullptr || job->rerun_as() == storage::JobId{}) {
      return std::nullopt;
    }
    return Problem{fault::wrong_state, fmt::format("job {} has been put again, as job {}",
                                                   number(call.id), number(job->rerun_as()))};
  };
  const auto render = [call](const Result& result) {
    if (is(result, Status::not_found)) {
      return Rendered(no_finished_job(call));
    }
    return is(result, Status::internal_error) ? body_not_kept(call) : render_put(result);
  };
  return Mutation{{.verb = Verb::rerun_job, .id = number(call.id)}, render, objection};
}

}  // namespace haricot::server::http::api
