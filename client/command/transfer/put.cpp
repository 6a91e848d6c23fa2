// `haricot put`.
#include "client/arguments.hpp"
#include "client/command/base/input.hpp"
#include "client/command/base/refusal.hpp"
#include "client/command/transfer/bulk_put.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/connection.hpp"

namespace haricot::command {
namespace {

void print_id(const Context& context, const Client& server, const PutResult& result) {
  const std::uint64_t id = client::number(result.id);
  const bool existed = result.outcome == PutResult::Outcome::exists;
  if (context.given.json) {
    print(to_json({{"server", server.address()}, {"id", id}, {"existed", existed}}));
    return;
  }
  if (existed) {
    say("the tube already has a job with that key, so nothing was added");
  }
  print(std::to_string(id) + '\n');
}

}  // namespace

void put(Context& context) {
  NewJob job = context.given.job;
  job.tube = context.given.tubes.front();
  Client& server = context.servers.for_tube(job.tube);
  const std::uint64_t max_size = client::Connection::of(server).max_job_size();

  if (context.given.lines) {
    BulkPut bulk(context, max_size, [&](Client&, const PutResult& result, std::uint64_t) {
      print_id(context, server, result);
    });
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
  print_id(context, server, result);
}

}  // namespace haricot::command
