#include "server/http/api.hpp"

#include <fmt/format.h>

#include "server/http/json.hpp"
#include "server/http/tube_search.hpp"
#include "server/report/figures.hpp"

namespace haricot::server::http {

Problem bad_value(std::string_view name, std::string_view value, std::string_view expected) {
  return {fault::bad_request, fmt::format("bad {} '{}': expected {}", name, value, expected)};
}

namespace api {
namespace {

using protocol::Command;
using protocol::Status;
using protocol::Verb;
using storage::Job;
using Rendered = std::optional<Answer>;

/// How many jobs or tubes become JSON in one turn.
constexpr std::size_t items_per_turn = 50;

Problem no_tube(const Call& call) {
  return {fault::not_found, fmt::format("there is no tube {}", call.tube)};
}

Problem no_job(const Call& call) {
  return {fault::not_found, fmt::format("there is no job {}", number(call.id))};
}

Problem unknown_mark() {
  return {fault::unknown_mark,
          "the mark is from before a restart or a restore, or from another server. Nothing was "
          "changed: look at the jobs again"};
}

/// The API also knows the tubes that have lately vanished, as empty ones.
const storage::Tube* known_tube(const Call& call) {
  return call.engine.queue().tubes().with_recent().find(call.tube);
}

/// Reads a command's options from parameters, by the protocol's own rules. A parameter is its
/// option's name with `_` for `-`. `state`, `key` and `mark` are left to the caller.
std::optional<Problem> read_options(std::span<const Parameter> parameters, Command& command) {
  const protocol::OptionSet allowed = protocol::row_of(command.verb).options;
  std::string words;
  protocol::Options options;
  for (const auto& [name, value] : parameters) {
    if (name == "state") {
      continue;
    }
    std::string word = fmt::format(" {}={}", name, value);
    if (std::any_of(word.begin() + 1, word.end(), protocol::is_blank)) {
      return bad_value(name, value, "no spaces");
    }
    std::replace(word.begin(), word.begin() + 1 + std::ssize(name), '_', '-');
    words += word;
    protocol::ParsedOptions parsed = protocol::parse_options(words, allowed);
    if (!parsed.bad_word.empty()) {
      return bad_value(name, value, parsed.expected);
    }
    options = std::move(parsed.options);
  }
  // These two point into `words`.
  options.key = {};
  options.mark.reset();
  command.options = std::make_unique<protocol::Options>(std::move(options));
  return std::nullopt;
}

std::optional<Problem> read_state(const Call& call, std::string_view choices,
                                  protocol::Choice& choice) {
  const std::string_view state = call.request.parameter("state").value_or("");
  if (!protocol::parse_choice(state, choices, choice)) {
    return bad_value("state", state, fmt::format("one of: {}", choices));
  }
  return std::nullopt;
}

/// For a command that takes a tube, a state and options.
std::optional<Problem> read_selection(const Call& call, Command& command) {
  command.tube = call.tube;
  const auto problem = read_state(call, protocol::row_of(command.verb).choices, command.choice);
  return problem ? problem : read_options(call.request.query, command);
}

std::optional<Problem> read_page_size(const Call& call, std::size_t& size) {
  const auto text = call.request.parameter("limit");
  size = text ? protocol::parse_number<std::size_t>(*text).value_or(0) : default_page_size;
  if (size == 0 || size > max_page_size) {
    return bad_value("limit", text.value_or(""), fmt::format("1 to {}", max_page_size));
  }
  return std::nullopt;
}

Plan pause_for(const Call& call, std::uint32_t seconds) {
  const auto render = [call](const Result& result) -> Rendered {
    if (is(result, Status::not_found)) {
      return no_tube(call);
    }
    return is(result, Status::paused) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{{.verb = Verb::pause_tube,
                   .may_make_tube = known_tube(call) != nullptr,
                   .delay = seconds,
                   .tube = call.tube},
                  render};
}

Plan pause_all_for(const Call& /*call*/, std::uint32_t seconds) {
  const auto render = [](const Result& result) {
    return is(result, Status::paused) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{{.verb = Verb::pause_all, .delay = seconds}, render};
}

Plan with_length_of_pause(const Call& call, Plan (*pause)(const Call&, std::uint32_t seconds)) {
  const auto text = call.request.parameter("seconds");
  const storage::Millis time =
      text ? protocol::parse_seconds(*text).value_or(storage::Millis(0)) : protocol::longest_wait;
  if (time == storage::Millis(0)) {
    return bad_value("seconds", text.value_or(""),
                     "a time such as 90, 10s or 5m, above 0 and up to 4294967295 seconds");
  }
  // A pause is kept in whole seconds.
  const storage::Seconds whole = std::chrono::ceil<storage::Seconds>(time);
  return pause(call, static_cast<std::uint32_t>(whole.count()));
}

Plan sweep(const Call& call, Verb verb) {
  Command command{.verb = verb};
  if (auto problem = read_selection(call, command)) {
    return *problem;
  }
  command.options->mark = call.request.parameter("mark");
  const auto render = [call](const Result& result) -> Rendered {
    if (is(result, Status::unknown_mark)) {
      return unknown_mark();
    }
    if (is(result, Status::not_found)) {
      return known_tube(call) != nullptr ? Answer(json::count(0)) : no_tube(call);
    }
    const auto* swept = std::get_if<result::Swept>(&result);
    return swept != nullptr ? Rendered(json::count(swept->value)) : std::nullopt;
  };
  return Mutation{std::move(command), render};
}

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
    const auto word = call.request.parameter("mark");
    if (word && !protocol::is_mark(*word)) {
      return bad_value("mark", *word, "a mark from the server");
    }
    mark = word ? call.engine.context().marks().read(*word) : std::nullopt;
    return word && !mark ? std::optional(unknown_mark()) : std::nullopt;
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

/// The protocol says NOT_FOUND of a job in the wrong state too. HTTP tells the two apart.
Plan act_on_job(const Call& call, Verb verb, Status success, std::string_view states,
                std::string_view rule) {
  Sighting seen;
  if (auto problem = seen.read(call, states)) {
    return *problem;
  }
  const auto objection = [call, seen] {
    const Job* job = call.engine.queue().find_job(call.id);
    return job != nullptr ? seen.contradiction_in(*job) : std::nullopt;
  };
  const auto render = [call, success, rule](const Result& result) -> Rendered {
    if (!is(result, Status::not_found)) {
      return is(result, success) ? Rendered(Response{204}) : std::nullopt;
    }
    const Job* job = call.engine.queue().find_job(call.id);
    if (job == nullptr) {
      return no_job(call);
    }
    return wrong_state(*job,
                       job->body_is_lost() ? "its body is lost, so it can only be deleted" : rule);
  };
  return Mutation{{.verb = verb, .id = number(call.id)}, render, objection};
}

/// Answers once the job's body is in memory.
Plan with_body(const Call& call, std::function<Answer(const Job&)> answer) {
  return Slices([call, answer = std::move(answer)]() -> Slice {
    Job* job = call.engine.queue().find_job(call.id);
    if (job != nullptr && job->body_is_on_disk()) {
      call.engine.queue().fetch_bodies({&job, 1});
      return Pending::no_body_yet;
    }
    return job != nullptr ? answer(*job) : no_job(call);
  });
}

/// Whatever the bytes are, a browser saves them and never shows or runs them.
Response attachment(const Call& call, std::string_view part, Body body) {
  return {200,
          "application/octet-stream",
          std::move(body),
          {{"Content-Disposition",
            fmt::format(R"(attachment; filename="job-{}.{}")", number(call.id), part)}}};
}

}  // namespace

Plan list_routes(const Call& call) {
  return json::routes(route_table(), call.engine.context().cluster() != nullptr);
}

Plan read_server(const Call& call) {
  return json::server(call.engine, call.guard.read_only());
}

Plan pause_all(const Call& call) {
  return with_length_of_pause(call, pause_all_for);
}

Plan resume_all(const Call& call) {
  return pause_all_for(call, 0);
}

// Tubes

Plan list_tubes(const Call& call) {
  TubeSearch::Terms terms;
  const std::string_view sort = call.request.parameter("sort").value_or("name");
  const std::string_view after = call.request.parameter("after").value_or("");
  terms.contains = call.request.parameter("contains").value_or("");
  if (auto problem = read_page_size(call, terms.limit)) {
    return *problem;
  }
  if (!terms.sort_by(sort)) {
    return bad_value("sort", sort, TubeSearch::sort_keys);
  }
  if (!terms.start_after(after)) {
    return bad_value("after", after, "the 'next' of a page of tubes");
  }
  return Slices([&engine = call.engine, search = TubeSearch(std::move(terms)),
                 page = json::Page("tubes")]() mutable -> Slice {
    const storage::Queue& queue = engine.queue();
    if (!search.run(queue)) {
      return Pending::unfinished;
    }
    for (std::size_t i = 0; i < items_per_turn; ++i) {
      const storage::Tube* tube = search.take(queue);
      if (tube == nullptr) {
        return page.finish(search.next());
      }
      page.add(engine, *tube);
    }
    return Pending::unfinished;
  });
}

Plan read_tube(const Call& call) {
  const storage::Tube* tube = known_tube(call);
  return tube != nullptr ? Answer(json::tube(call.engine, *tube)) : no_tube(call);
}

Plan configure_tube(const Call& call) {
  std::vector<Parameter> settings;
  Command command{.verb = Verb::configure_tube, .tube = call.tube};
  auto problem = json::read_settings(call.request.body, settings);
  problem = problem ? problem : read_options(settings, command);
  if (problem) {
    return *problem;
  }
  return Mutation{
      std::move(command), [call](const Result& result) -> Rendered {
        if (!is(result, Status::configured)) {
          return std::nullopt;
        }
        // A tube that has lost its last setting may have gone with it.
        const storage::Tube* tube = call.engine.queue().find_tube(call.tube);
        return json::settings(tube != nullptr ? tube->settings : storage::TubeSettings());
      }};
}

Plan pause_tube(const Call& call) {
  return with_length_of_pause(call, pause_for);
}

Plan resume_tube(const Call& call) {
  return pause_for(call, 0);
}

Plan kick_tube(const Call& call) {
  return sweep(call, Verb::kick_tube);
}

Plan flush_tube(const Call& call) {
  return sweep(call, Verb::flush_tube);
}

// Jobs

// Unlike `list-jobs`, it goes on over as many turns as it takes to fill the page.
Plan list_jobs(const Call& call) {
  Command command{.verb = Verb::list_jobs};
  std::size_t wanted = 0;
  auto problem = read_page_size(call, wanted);
  problem = problem ? problem : read_selection(call, command);
  if (problem) {
    return *problem;
  }
  if (known_tube(call) == nullptr) {
    return no_tube(call);
  }
  return Slices([call, wanted, state = states_of(command.choice).front(),
                 after = command.options->after, page = json::Page("jobs")]() mutable -> Slice {
    storage::Queue& queue = call.engine.queue();
    const storage::Tube* tube = queue.find_tube(call.tube);
    const storage::JobPage found =
        tube != nullptr
            ? storage::list_jobs(queue, *tube, state, after, std::min(wanted, items_per_turn))
            : storage::JobPage();
    for (std::span jobs(found.jobs); !jobs.empty(); jobs = jobs.subspan(1), --wanted) {
      if (jobs.front()->body_is_on_disk()) {
        queue.fetch_bodies(jobs);
        return Pending::no_body_yet;
      }
      page.add(call.engine, *jobs.front());
      after = storage::cursor_at(*jobs.front());
    }
    if (!found.next) {
      return page.finish(std::nullopt);
    }
    after = *found.next;
    return wanted == 0 ? Slice(page.finish(std::to_string(after))) : Pending::unfinished;
  });
}

Plan put_job(const Call& call) {
  Command command{.verb = Verb::put_with, .body = call.request.content()};
  if (auto problem = read_options(call.request.query, command)) {
    return *problem;
  }
  command.options->tube = call.tube;
  command.options->key = call.request.parameter("key").value_or("");
  const auto render = [](const Result& result) -> Rendered {
    const auto* put = std::get_if<result::Number>(&result);
    if (put == nullptr || (put->status != Status::inserted && put->status != Status::exists)) {
      return std::nullopt;
    }
    return json::put(storage::JobId{put->value}, put->status == Status::inserted);
  };
  return Mutation{
      .command = std::move(command), .render = render, .body = &call.request.large_body};
}

Plan read_job(const Call& call) {
  return with_body(call, [call](const Job& job) { return json::job(call.engine, job); });
}

Plan read_body(const Call& call) {
  const auto text = call.request.parameter("limit");
  const auto limit = text ? protocol::parse_number<std::size_t>(*text) : SIZE_MAX;
  if (!limit) {
    return bad_value("limit", text.value_or(""), "a number of bytes");
  }
  return with_body(call, [call, limit](const Job& job) -> Answer {
    if (job.body_is_lost()) {
      return Problem{fault::body_lost, fmt::format("job {}: {}", number(job.id()), job.error())};
    }
    const std::string_view bytes = job.body().substr(0, *limit);
    const storage::SharedBody* shared = job.shared_body();
    return attachment(
        call, "body",
        shared != nullptr ? Body::view(bytes, shared->bytes) : Body::of(std::string(bytes)));
  });
}

Plan read_error(const Call& call) {
  const Job* job = call.engine.queue().find_job(call.id);
  if (job == nullptr) {
    return no_job(call);
  }
  return attachment(call, "error", Body::of(std::string(job->error())));
}

Plan retry_job(const Call& call) {
  return act_on_job(call, Verb::kick_job, Status::kicked, "buried delayed",
                    "only a buried or delayed job can be retried");
}

Plan delete_job(const Call& call) {
  return act_on_job(call, Verb::delete_job, Status::deleted, "ready delayed buried",
                    "only its worker can delete it");
}

}  // namespace api
}  // namespace haricot::server::http
