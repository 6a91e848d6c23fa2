// `haricot put`.
#include <fmt/format.h>

#include "client/command/base/input.hpp"
#include "client/command/base/listings.hpp"
#include "client/command/base/put_report.hpp"
#include "client/command/base/refusal.hpp"
#include "client/command/transfer/bulk_put.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/connection.hpp"

namespace haricot::command {
namespace {

/// A server knows only its own groups, so the job would start before the members elsewhere end.
void require_group_on(Context& context, const Client& home, const NewJob& job) {
  for (Client& server : context.servers.all()) {
    if (&server == &home || !has_schedules(server)) {
      continue;
    }
    const std::optional<ShownGroup> shown = server.show_group(job.wait_for, 1);
    if (shown && figure(shown->group, "members") > 0) {
      throw Failure(
          Exit::failure,
          fmt::format("the group {} has jobs on {}, and a job of the tube {} on {} cannot wait for "
                      "them; put the group and what waits for it into tubes of one server",
                      job.wait_for, server.address(), job.tube, home.address()));
    }
  }
}

}  // namespace

void put(Context& context) {
  NewJob job = context.given.job;
  job.tube = context.given.tubes.front();
  Client& server = context.servers.for_tube(job.tube);
  const std::uint64_t max_size = client::Connection::of(server).max_job_size();
  if (!job.wait_for.empty()) {
    require_group_on(context, server, job);
  }
  PutReport report(context, server, job);

  if (context.given.lines) {
    BulkPut bulk(context, max_size,
                 [&](Client&, const PutResult& result, std::uint64_t) { report.print_id(result); });
    bulk.run([&](std::string_view line) {
      NewJob next = job;
      next.body = line;
      bulk.add(server, std::move(next));
    });
    return;
  }

  job.body = context.given.body ? *context.given.body : read_input(max_size);
  const PutResult result =
      job.body.size() > max_size ? PutResult{PutResult::Outcome::too_big} : server.put(job);
  if (result.outcome == PutResult::Outcome::unknown) {
    throw Failure(Exit::unknown, result.reason +
                                     ". The job may or may not have been put; a put "
                                     "with --key is safe to repeat");
  }
  if (!result.stored()) {
    throw refusal(server, result);
  }
  report.print_id(result);
}

}  // namespace haricot::command
