#include "client/command/mend/leftovers.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/output.hpp"

namespace haricot::command {
namespace {

std::string cause_of_stop(const std::string& word) {
  if (word == "max-jobs" || word == "max-bytes") {
    return "a tube is at its " + word;
  }
  if (word == "max-memory") {
    return "it is out of memory";
  }
  if (word == "max-tubes") {
    return "the server is at its --max-tubes";
  }
  if (word == "disk-full") {
    return "its disk is full";
  }
  return word == "draining" ? "it is draining, and takes no new jobs" : word;
}

}  // namespace

std::uint64_t Leftovers::note(const Client& server, const BulkResult& result) {
  note_conflicts(server, result);
  if (result.no_body > 0) {
    no_body_ += result.no_body;
    context_.complain(Exit::failure,
                      fmt::format("the history of {} has no body for {}, which cannot be put again",
                                  server.address(), count_of(result.no_body, "job")));
  }
  if (!result.stopped.empty()) {
    stopped_ = result.stopped;
    context_.complain(Exit::failure,
                      fmt::format("{} stopped after {}, because {}; run this again for the rest",
                                  server.address(), count_of(result.count, "job"),
                                  cause_of_stop(result.stopped)));
  }
  return result.count;
}

void Leftovers::note_conflicts(const Client& server, const BulkResult& result) {
  const std::string of_server = context_.has_several_servers() ? " of " + server.address() : "";
  for (const KeyConflict& job : result.conflicts) {
    const std::uint64_t id = client::number(job.id);
    conflicts_.push_back({{"server", server.address()}, {"id", id}, {"key", job.key}});
    context_.complain(Exit::failure, fmt::format("job {}{} {}: its key '{}' is taken in {}", id,
                                                 of_server, fate_, job.key, place_));
  }
  if (result.key_taken > result.conflicts.size()) {
    context_.complain(
        Exit::failure,
        fmt::format("the same goes for {}{}",
                    count_of(result.key_taken - result.conflicts.size(), "more job"), of_server));
  }
  key_taken_ += result.key_taken;
}

Record Leftovers::after(Record fields) const {
  fields.push_back(stopped_.empty() ? Field{"stopped", {}} : Field{"stopped", stopped_});
  fields.insert(fields.end(),
                {{"no_body", no_body_}, {"key_taken", key_taken_}, {"conflicts", conflicts_}});
  return fields;
}

}  // namespace haricot::command
