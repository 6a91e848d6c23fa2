// What people who look at the queue do. None of it changes anything.
#include "server/commands/handlers.hpp"

namespace haricot::server::handlers {
namespace {

Result show(const Request& request, storage::Job* job) {
  return job != nullptr ? request.obstacle_to_body(*job).value_or(result::Body{Status::found, job})
                        : Status::not_found;
}

/// Gives what is wrong with the command, if anything is.
std::optional<Status> begin_search(const Request& request) {
  const std::optional<storage::Mark> mark = request.mark();
  if (!mark) {
    return Status::unknown_mark;
  }
  std::optional<storage::Search> search =
      search_for(request.command, request.queue, request.options().mark ? mark : std::nullopt,
                 request.own_tubes());
  if (!search || request.page_size() == 0) {
    return Status::bad_format;
  }
  request.caller.search =
      std::make_unique<Searches::Running>(Searches::Running{std::move(*search)});
  return std::nullopt;
}

}  // namespace

Result peek(const Request& request) {
  return show(request, request.job());
}

Result peek_first(const Request& request, storage::JobState state) {
  return show(request, request.client.used->first(state));
}

Result peek_error(const Request& request) {
  const storage::Job* job = request.job();
  return job != nullptr && !job->error().empty() ? Result(result::ErrorText{job})
                                                 : Status::not_found;
}

Result stats_job(const Request& request) {
  const storage::Job* job = request.job();
  return job != nullptr ? Result(result::JobStats{job}) : Status::not_found;
}

Result stats_tube(const Request& request) {
  const storage::Tube* tube = request.tube();
  return tube != nullptr ? Result(result::TubeStats{tube}) : Status::not_found;
}

Result list_jobs(const Request& request) {
  if (request.page_size() == 0) {
    return Status::bad_format;
  }
  const storage::Tube* tube = request.tube();
  if (tube == nullptr) {
    return Status::not_found;
  }
  return result::JobList{tube, request.options().after, request.page_size(),
                         states_of(request.command.choice).front()};
}

Result search(const Request& request) {
  using Progress = storage::Scan::Progress;
  std::unique_ptr<Searches::Running>& running = request.caller.search;
  if (const std::optional<Status> fault = running ? std::nullopt : begin_search(request)) {
    return *fault;
  }
  const Progress progress = request.context.searches().run(*running, request.queue);
  if (progress == Progress::at_end) {
    return result::Found{&(request.context.last_answer.search = std::move(running))->search};
  }
  if (const storage::TimePoint now = request.queue.now(); request.caller.input_ended) {
    running->input_ended_at = std::min(running->input_ended_at, now);
    if (now - running->input_ended_at >= search_time_after_input) {
      running.reset();
      return Status::timed_out;
    }
  }
  return progress == Progress::awaits_body ? Pending::no_body_yet : Pending::unfinished;
}

Result show_job(const Request& request) {
  if (storage::Job* job = request.job()) {
    return job->body_is_on_disk() ? request.obstacle_to_body(*job).value() : result::Shown{{job}};
  }
  storage::FinishedJob* finished = request.finished();
  return finished != nullptr ? Result(result::Shown{{.finished = finished}}) : Status::not_found;
}

Result peek_finished(const Request& request) {
  const storage::FinishedJob* finished = request.finished();
  if (finished == nullptr) {
    return Status::not_found;
  }
  return finished->body_is_lost() ? Result(Status::internal_error) : result::FinishedBody{finished};
}

Result list_patterns(const Request& request) {
  const std::string& after = request.options().cursor;
  if (request.page_size() == 0 || !(after.empty() || protocol::is_pattern(after))) {
    return Status::bad_format;
  }
  return result::PatternList{&request.own_tubes(), &after, request.page_size()};
}

Result list_lanes(const Request& request) {
  if (request.page_size() == 0) {
    return Status::bad_format;
  }
  const storage::Tube* tube = request.tube();
  return tube != nullptr ? Result(result::LaneList{tube, request.page_size()}) : Status::not_found;
}

Result show_group(const Request& request) {
  if (request.page_size() == 0) {
    return Status::bad_format;
  }
  const storage::Group* group = request.queue.groups().find(request.command.name);
  std::size_t looks = storage::Group::max_looks;
  if (group == nullptr || group->progress(request.own_tubes(), looks).empty()) {
    return Status::not_found;
  }
  const Permit* permit = request.context.permit_of(request.caller);
  const bool may_inspect =
      permit == nullptr || (permit->rights->may & protocol::right::inspect) != 0;
  return result::GroupShown{group, &request.own_tubes(), may_inspect ? request.page_size() : 0};
}

Result list_groups(const Request& request) {
  const std::string& after = request.options().cursor;
  if (request.page_size() == 0 ||
      !(after.empty() || protocol::parse_number<std::uint64_t>(after))) {
    return Status::bad_format;
  }
  return result::GroupList{&request.own_tubes(), &after, request.page_size()};
}

Result list_keys(const Request& request) {
  if (request.page_size() == 0) {
    return Status::bad_format;
  }
  const std::string tube(request.command.tube);
  protocol::TubeSet& within = request.context.last_answer.tubes;
  within = tube == protocol::all_tubes ? request.own_tubes() : protocol::TubeSet({tube});
  return result::KeyList{&within, storage::JobId{request.options().after}, request.page_size()};
}

Result list_connections(const Request& request) {
  if (request.page_size() == 0) {
    return Status::bad_format;
  }
  return result::Connections{storage::ClientId{request.options().after}, request.page_size(),
                             &request.client};
}

}  // namespace haricot::server::handlers
