// What people who look at the queue do. None of it changes anything.
#include "server/commands/handlers.hpp"

namespace haricot::server::handlers {
namespace {

Result show(const Request& request, storage::Job* job) {
  return job != nullptr ? request.obstacle_to_body(*job).value_or(result::Body{Status::found, job})
                        : Status::not_found;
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
  const std::uint64_t limit = request.options().limit.value_or(default_page_size);
  if (limit == 0 || limit > max_page_size) {
    return Status::bad_format;
  }
  const storage::Tube* tube = request.tube();
  if (tube == nullptr) {
    return Status::not_found;
  }
  return result::JobList{tube, request.options().after, static_cast<std::uint32_t>(limit),
                         states_of(request.command.choice).front()};
}

}  // namespace haricot::server::handlers
