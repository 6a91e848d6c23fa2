// `haricot edit`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/input.hpp"
#include "client/command/base/job_lookup.hpp"
#include "client/command/base/output.hpp"
#include "client/command/base/refusal.hpp"
#include "client/command/mend/commands.hpp"
#include "client/command/mend/draft.hpp"
#include "client/command/mend/obstacles.hpp"
#include "client/connection.hpp"

namespace haricot::command {
namespace {

/// Nothing if the body is lost.
std::optional<std::string> present_body(Client& server, JobId id) {
  try {
    if (std::optional<Job> job = server.peek(id)) {
      return std::move(job->body);
    }
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::body_lost) {
      throw;
    }
    return std::nullopt;
  }
  throw Failure(Exit::failure, fmt::format("there is no job {} any more", client::number(id)));
}

void replace_body(Client& server, JobId id, std::string_view body) {
  const bool fits = body.size() <= client::Connection::of(server).max_job_size();
  const EditResult result = fits ? server.edit_job(id, body) : EditResult::too_big;
  if (result == EditResult::too_big) {
    throw refusal(server, {PutResult::Outcome::too_big});
  }
  if (result == EditResult::not_found) {
    throw obstacle_of(server, id, held_by_worker(id));
  }
}

/// An empty body is more often a failed pipeline, or a way to leave the editor, than a wish.
void refuse_if_empty(std::string_view body, JobId id) {
  if (body.empty()) {
    throw Failure(Exit::usage, fmt::format("the new body is empty, so nothing was changed; if you "
                                           "mean that, write `haricot edit {} ''`",
                                           client::number(id)));
  }
}

/// The editor may have been open for long. A server that has restarted without a binlog may even
/// have given the id to another job.
void replace_if_unchanged(Client& server, JobId id, const std::optional<std::string>& original,
                          std::string_view body) {
  client::Connection::of(server).drop_if_lost();
  if (present_body(server, id) != original) {
    throw Failure(Exit::failure,
                  fmt::format("job {} has got another body meanwhile, which was left as it is",
                              client::number(id)));
  }
  replace_body(server, id, body);
}

/// Returns the size of the new body, or nothing if the user changed nothing.
std::optional<std::size_t> edit_by_hand(Client& server, JobId id) {
  const std::optional<std::string> original = present_body(server, id);
  if (!original) {
    say("the body is lost, so the editor starts with an empty file");
  }
  const std::string shown = original.value_or("");
  const Draft draft(id, shown);
  const std::string trouble = draft.run_editor();
  const std::string saved = draft.read();
  const std::string_view body = without_editor_marks(saved, shown);
  const bool has_new_text = body != shown && !body.empty();
  if (!has_new_text) {
    draft.discard();
  }
  try {
    if (!trouble.empty()) {
      throw Failure(Exit::failure, trouble + ", so nothing was changed");
    }
    if (body == shown) {
      return std::nullopt;
    }
    refuse_if_empty(body, id);
    replace_if_unchanged(server, id, original, body);
  } catch (const std::exception&) {
    if (has_new_text) {
      say(fmt::format("your text is kept; send it with `haricot edit {} < {}`", client::number(id),
                      draft.path()));
    }
    throw;
  }
  draft.discard();
  return body.size();
}

std::optional<std::size_t> edit_as_given(const Invocation& given, Client& server, JobId id) {
  if (given.body) {
    replace_body(server, id, *given.body);
    return given.body->size();
  }
  if (input_is_terminal()) {
    return edit_by_hand(server, id);
  }
  client::Connection& connection = client::Connection::of(server);
  const std::string body = read_input(connection.max_job_size());
  refuse_if_empty(body, id);
  connection.drop_if_lost();
  replace_body(server, id, body);
  return body.size();
}

}  // namespace

void edit(Context& context) {
  const JobId id = context.given.ids.front();
  const std::uint64_t number = client::number(id);
  const std::optional<FoundJob> job = find_live_job(context, id);
  if (!job) {
    return;
  }
  // Both of these are known before the user has typed anything.
  require_newer_server(job->server, "editing a job");
  if (job->stats.text("state") == "reserved") {
    throw obstacle_of(job->server, id, held_by_worker(id));
  }
  const std::optional<std::size_t> size = edit_as_given(context.given, job->server, id);
  context.report({{"server", job->server.address()}, {"id", number}, {"edited", size.has_value()}},
                 size ? fmt::format("Job {} has a new body of {}.", number, count_of(*size, "byte"))
                      : fmt::format("Job {} is unchanged.", number));
}

}  // namespace haricot::command
