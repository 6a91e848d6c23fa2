// `haricot backup` and `haricot restore`.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/transfer/backup_input.hpp"
#include "client/command/transfer/backup_output.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/transfer/interruption.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

/// Each server numbers its own jobs, so those of several cannot share a backup.
Client& only_server(Context& context) {
  if (context.has_several_servers()) {
    throw Failure(Exit::usage,
                  "a backup is of one server or cluster; choose with --server, and write + between "
                  "a cluster's nodes");
  }
  return context.servers.all().front();
}

BackupProgress shown_on(Progress& progress) {
  return [&progress](std::uint64_t done, std::uint64_t expected) {
    progress.show(fmt::format("{} of about {}", format_size(done), format_size(expected)));
  };
}

std::uint64_t unix_time_of(const BackupSummary& summary) {
  const auto time = std::chrono::floor<std::chrono::seconds>(summary.taken_at.time_since_epoch());
  return static_cast<std::uint64_t>(time.count());
}

Record record_of_backup(const Context& context, const BackupSummary& summary) {
  return {{"file", context.given.file},
          {"bytes", summary.size},
          {"taken_at", unix_time_of(summary)},
          {"jobs", summary.jobs()},
          {"ready", summary.ready},
          {"delayed", summary.delayed},
          {"reserved", summary.reserved},
          {"failed", summary.buried},
          {"highest_id", client::number(summary.highest_id)}};
}

Record at_server(const Client& server, Record record) {
  record.insert(record.begin(), {"server", server.address()});
  return record;
}

/// Such as "3 jobs as of 2027-01-01 03:00:00".
std::string contents_of(const BackupSummary& summary) {
  return fmt::format("{} as of {}", count_of(summary.jobs(), "job"),
                     format_time(unix_time_of(summary)));
}

Failure explain_with_input(const Error& error, const BackupInput& input) {
  if (error.kind() != Error::Kind::bad_backup) {
    return explain(error);
  }
  const auto mistake = input.mistaken_for_backup();
  return {Exit::usage, mistake ? fmt::format("{} {}", input.name(), *mistake)
                               : fmt::format("{}: {}", input.name(), error.what())};
}

BackupSummary verify(BackupInput& input) {
  try {
    Progress progress("verified");
    return check_backup(std::bind_front(&BackupInput::read, &input), shown_on(progress));
  } catch (const Error& error) {
    throw explain_with_input(error, input);
  }
}

/// Another restore may have taken this one's place, and ended.
bool may_be_restoring(Client& server) {
  try {
    return server.stats().text("restoring") == "true";
  } catch (const Error&) {
    return true;
  }
}

/// After a failure, this says what went wrong and what that has left on the server.
std::optional<BackupSummary> send_backup(Context& context, Client& server, BackupInput& input) {
  const Interruption interruption;
  bool has_begun = false;
  try {
    Progress progress("restored");
    return server.restore(std::bind_front(&BackupInput::read, &input),
                          [&](std::uint64_t done, std::uint64_t expected) {
                            has_begun = true;
                            shown_on(progress)(done, expected);
                          });
  } catch (const Error& error) {
    context.complain(explain_with_input(error, input));
  } catch (const Failure& failure) {
    context.complain(failure);
  }
  if (has_begun && may_be_restoring(server)) {
    say(fmt::format(
        "{} takes no jobs and hands out none while a restore is unfinished; see `haricot status`, "
        "and run the restore again or `haricot restore --abandon`",
        server.address()));
  }
  return std::nullopt;
}

}  // namespace

void backup(Context& context) {
  Client& server = only_server(context);
  const Interruption interruption;
  BackupOutput output(context.given.file);
  Progress progress("saved");
  const BackupSummary summary =
      server.backup(std::bind_front(&BackupOutput::write, &output), shown_on(progress));
  output.finish();

  const Record record = at_server(server, record_of_backup(context, summary));
  const std::string text = fmt::format("Saved {} to {} ({}).", contents_of(summary), output.name(),
                                       format_size(summary.size));
  if (output.is_stream()) {
    print_to_stderr(context.given.json ? to_json(record) : client::printable(text) + '\n');
  } else {
    context.report(record, text);
  }
}

void restore(Context& context) {
  Client& server = only_server(context);
  BackupInput input(context.given.file);
  if (input.can_rewind()) {
    verify(input);
    input.rewind();
  }
  if (const auto summary = send_backup(context, server, input)) {
    context.report(at_server(server, record_of_backup(context, *summary)),
                   fmt::format("Restored {} to {}.", contents_of(*summary), server.address()));
    // A backup that was taken during `pause --all` brings that pause along.
    std::ranges::for_each(holdups(server, server.stats()), say);
  }
}

void check_restore(Context& context) {
  BackupInput input(context.given.file);
  const BackupSummary summary = verify(input);
  context.report(record_of_backup(context, summary),
                 fmt::format("{} is whole: {} ({}).", input.name(), contents_of(summary),
                             format_size(summary.size)));
}

void abandon_restore(Context& context) {
  Client& server = only_server(context);
  if (!server.abandon_restore()) {
    throw Failure(Exit::failure, server.address() + " has no unfinished restore");
  }
  context.report({{"server", server.address()}, {"restoring", false}},
                 fmt::format("{} has discarded the unfinished restore.", server.address()));
}

}  // namespace haricot::command
