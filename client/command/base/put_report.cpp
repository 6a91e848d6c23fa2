#include "client/command/base/put_report.hpp"

#include "client/arguments.hpp"
#include "client/command/base/output.hpp"
#include "client/command/base/settings.hpp"

namespace haricot::command {

PutReport::PutReport(const Context& context, Client& server, const NewJob& job)
    : context_(context), server_(server), tube_(job.tube) {
  if (job.on_duplicate) {
    tube_replaces_ = false;
  }
}

void PutReport::print_id(const PutResult& result) {
  const std::uint64_t id = client::number(result.id);
  const bool existed = result.outcome != PutResult::Outcome::inserted;
  const bool replaced =
      result.outcome == PutResult::Outcome::replaced || (existed && tube_replaces());
  if (context_.given.json) {
    Record record{{"server", server_.address()}, {"id", id}, {"existed", existed}};
    if (replaced) {
      record.push_back({"replaced", true});
    }
    return print(to_json(record));
  }
  if (replaced) {
    say("the tube already has a job with that key, which has taken the new body");
  } else if (existed) {
    say("the tube already has a job with that key, or keeps a deleted job's, so nothing was added");
  }
  print(std::to_string(id) + '\n');
}

bool PutReport::tube_replaces() {
  if (!tube_replaces_) {
    try {
      tube_replaces_ = settings_of(server_, tube_).in_effect.on_duplicate == OnDuplicate::replace;
    } catch (const Error&) {
      // It only chooses the words of a put that has succeeded, which must not turn into an error.
      tube_replaces_ = false;
    }
  }
  return *tube_replaces_;
}

}  // namespace haricot::command
