// The handlers for schedules, groups and kept keys.
#include <fmt/format.h>

#include "protocol/cron.hpp"
#include "server/http/json.hpp"
#include "server/http/parameters.hpp"

namespace haricot::server::http::api {
namespace {

/// `slice` gives up to so many items after a cursor, and may give none before the end. The answer
/// is a full page or the last one, as with the API's other lists.
Plan list_in_slices(const Call& call, std::string_view list, auto slice) {
  std::size_t limit = 0;
  if (auto problem = read_page_size(call, limit)) {
    return *problem;
  }
  return Slices([&engine = call.engine, slice, limit, page = json::Page(list),
                 after = std::string(call.request.parameter("after").value_or(""))]() mutable {
    const auto found = slice(after, static_cast<std::uint32_t>(std::min(limit, items_per_turn)));
    for (const auto& item : found.items) {
      page.add(engine, item);
    }
    limit -= found.items.size();
    after = found.next;
    return limit > 0 && !after.empty() ? Slice(Pending::unfinished) : page.finish(after);
  });
}

std::optional<Problem> check_numeric_cursor(const Call& call) {
  const std::string_view cursor = call.request.parameter("after").value_or("");
  if (!cursor.empty() && !protocol::parse_number<std::uint64_t>(cursor)) {
    return bad_value("after", cursor, "the 'next' of a page of this list");
  }
  return std::nullopt;
}

Plan act_on_schedule(const Call& call, Verb verb, Status success) {
  const auto render = [call, success](const Result& result) -> Rendered {
    if (is(result, Status::not_found)) {
      return no_schedule(call);
    }
    return is(result, success) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{{.verb = verb, .name = call.name}, render};
}

std::optional<Problem> check_timing(const Call& call) {
  const std::optional<std::string_view> cron = call.request.parameter("cron");
  if (cron.has_value() == call.request.parameter("every").has_value()) {
    return Problem{fault::bad_request, "a schedule needs either cron or every, and not both"};
  }
  if (!cron) {
    const std::optional<std::string_view> zone = call.request.parameter("tz");
    return zone ? std::optional(bad_value("tz", *zone, "none, unless the schedule has a cron"))
                : std::nullopt;
  }
  const auto parsed = protocol::parse_cron(*cron);
  if (const auto* wrong = std::get_if<protocol::CronFault>(&parsed)) {
    return Problem{.fault = fault::bad_request, .message = wrong->message, .parameter = "cron"};
  }
  return std::nullopt;
}

/// Writes the jobs that hold a group, each once its body is in memory.
class GroupInSlices {
 public:
  GroupInSlices(const Call& call, const storage::GroupProgress& progress,
                const std::vector<const storage::Job*>& holders)
      : engine_(&call.engine), within_(call.own_tubes()), page_(progress) {
    ids_.reserve(holders.size());
    for (const storage::Job* job : holders) {
      ids_.push_back(job->id());
    }
  }

  Slice operator()() {
    const std::size_t end = std::min(written_ + items_per_turn, ids_.size());
    for (; written_ < end; ++written_) {
      storage::Job* job = engine_->queue().find_job(ids_[written_]);
      if (job == nullptr || !within_.contains(job->tube().name)) {
        continue;
      }
      if (job->body_is_on_disk()) {
        engine_->queue().fetch_bodies({&job, 1});
        return Pending::no_body_yet;
      }
      page_.add(*engine_, *job);
    }
    return end < ids_.size() ? Slice(Pending::unfinished) : page_.finish();
  }

 private:
  Engine* engine_;
  protocol::TubeSet within_;
  json::Page page_;
  std::vector<storage::JobId> ids_;
  std::size_t written_ = 0;
};

}  // namespace

// Schedules

Plan list_schedules(const Call& call) {
  return list_in_slices(call, "schedules", [call](const std::string& after, std::uint32_t limit) {
    return page_of(call.engine.queue(), result::ScheduleList{&call.own_tubes(), &after, limit});
  });
}

Plan read_schedule(const Call& call) {
  const storage::Schedule* schedule = call.engine.queue().schedules().find(call.name);
  return schedule != nullptr ? Answer(json::schedule({schedule})) : no_schedule(call);
}

Plan read_schedule_body(const Call& call) {
  const storage::Schedule* schedule = call.engine.queue().schedules().find(call.name);
  return schedule != nullptr ? Answer(attachment("schedule.body", Body::of(schedule->body)))
                             : no_schedule(call);
}

Plan put_schedule(const Call& call) {
  Command command{.verb = Verb::add_schedule, .name = call.name, .body = call.request.content()};
  if (command.body.size() > protocol::max_schedule_body) {
    return Problem{fault::body_too_large,
                   fmt::format("a schedule's body may have {} bytes", protocol::max_schedule_body)};
  }
  auto problem = check_timing(call);
  problem = problem ? problem : read_options(call.request.query, command);
  if (problem) {
    return *problem;
  }
  command.options->tube = call.tube;
  const auto render = [call](const Result& result) -> Rendered {
    // `check_timing` has passed the expression.
    if (std::holds_alternative<result::BadTiming>(result)) {
      return bad_value("tz", call.request.parameter("tz").value_or(""),
                       "a time zone that the server knows, such as Europe/Paris");
    }
    const auto* shown = std::get_if<result::ScheduleShown>(&result);
    return shown != nullptr ? Rendered(json::schedule(*shown)) : std::nullopt;
  };
  return Mutation{std::move(command), render};
}

Plan remove_schedule(const Call& call) {
  return act_on_schedule(call, Verb::remove_schedule, Status::deleted);
}

Plan pause_schedule(const Call& call) {
  return act_on_schedule(call, Verb::pause_schedule, Status::paused);
}

Plan resume_schedule(const Call& call) {
  return act_on_schedule(call, Verb::resume_schedule, Status::resumed);
}

Plan run_schedule(const Call& call) {
  const auto render = [call](const Result& result) {
    return is(result, Status::not_found) ? no_schedule(call) : render_put(result);
  };
  return Mutation{{.verb = Verb::run_schedule, .name = call.name}, render};
}

// Groups

Plan list_groups(const Call& call) {
  if (auto problem = check_numeric_cursor(call)) {
    return *problem;
  }
  return list_in_slices(call, "groups", [call](const std::string& after, std::uint32_t limit) {
    return page_of(call.engine.queue(), result::GroupList{&call.own_tubes(), &after, limit});
  });
}

Plan read_group(const Call& call) {
  std::size_t limit = 0;
  if (auto problem = read_page_size(call, limit)) {
    return *problem;
  }
  const storage::Group* group = call.engine.queue().groups().find(call.name);
  std::size_t looks = storage::Group::max_looks;
  const storage::GroupProgress progress =
      group != nullptr ? group->progress(call.own_tubes(), looks) : storage::GroupProgress();
  if (group == nullptr || progress.empty()) {
    return Problem{fault::not_found, fmt::format("there is no group {}", call.name)};
  }
  const bool may_inspect =
      !call.permit || (call.permit->rights->may & protocol::right::inspect) != 0;
  return Slices(
      GroupInSlices(call, progress, group->holders(call.own_tubes(), may_inspect ? limit : 0)));
}

// Kept keys

Plan list_keys(const Call& call) {
  if (auto problem = check_numeric_cursor(call)) {
    return *problem;
  }
  const protocol::TubeSet within = call.tube == protocol::all_tubes
                                       ? call.own_tubes()
                                       : protocol::TubeSet({std::string(call.tube)});
  return list_in_slices(call, "keys", [call, within](std::string_view after, std::uint32_t limit) {
    const storage::JobId id{protocol::parse_number<std::uint64_t>(after).value_or(0)};
    return page_of(call.engine.queue(), result::KeyList{&within, id, limit});
  });
}

Plan free_key(const Call& call) {
  Command command{.verb = Verb::free_key, .tube = call.tube};
  if (auto problem = read_options(call.request.query, command)) {
    return *problem;
  }
  const auto render = [call, key = command.options->key](const Result& result) -> Rendered {
    if (is(result, Status::not_found)) {
      return Problem{fault::not_found, fmt::format("{} keeps no key {}", call.tube, key)};
    }
    return is(result, Status::deleted) ? Rendered(Response{204}) : std::nullopt;
  };
  return Mutation{std::move(command), render};
}

}  // namespace haricot::server::http::api
