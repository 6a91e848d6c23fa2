#include "client/command/cli/job_commands.hpp"

#include "client/arguments.hpp"
#include "client/command/inspect/commands.hpp"
#include "client/command/mend/commands.hpp"
#include "client/selection.hpp"
#include "protocol/filter.hpp"

namespace haricot::command {
namespace {

using Words = std::vector<std::string>;

/// As typed: blanks and letter case count in a search.
std::string to_condition(std::string_view name, Text typed) {
  protocol::Filter filter;
  if (const std::string_view expected = protocol::set_filter(name, typed, filter);
      !expected.empty()) {
    reject(typed, expected);
  }
  return typed;
}

void declare_filter(Grammar& grammar, const char* limit_help = "At most this many jobs") {
  Invocation& given = grammar.given;
  grammar.value("--contains", "TEXT", "Only jobs with this in the body",
                [&](Text text) { given.filter.contains = to_condition("contains", text); });
  grammar.value("--error", "TEXT", "Only jobs with this in the error",
                [&](Text text) { given.filter.error = to_condition("error", text); });
  grammar
      .value("--where", "POINTER=VALUE", "Only JSON bodies with this value; repeatable",
             [&](Text text) {
               given.filter.where.push_back(to_condition("where", text));
               client::options_of(given.filter);
             })
      ->take_all();
  grammar.value("--reason", "TEXT", "Only this group of `failed --group-by error`",
                [&](Text text) { given.filter.reason = to_condition("reason", text); });
  grammar.value("--limit", "N", limit_help,
                [&](Text text) { given.limit = to_number<std::uint64_t>(text, 1); });
}

void declare_label(Grammar& grammar) {
  grammar.flag("--label", grammar.given.label, "Show each job's label, as on a terminal");
}

std::string to_grouping(Text typed) {
  std::string word = to_word(typed);
  if (word == "error" || word == "label" || word == "cause" || word == "tube") {
    return word;
  }
  if (!protocol::is_json_pointer(typed)) {
    reject(typed, "error, label, cause, tube, or a JSON Pointer such as /customer/id");
  }
  return typed;
}

void declare_jobs(Grammar& grammar) {
  grammar.command("jobs", jobs, "List or search a tube's jobs",
                  "  haricot jobs emails --state delayed\n"
                  "  haricot jobs emails --contains ada@example.com\n"
                  "  haricot jobs emails --where /customer/id=7 --limit 10",
                  [&] {
                    if (grammar.given.states.empty()) {
                      grammar.given.states = to_states("all", true);
                    }
                  });
  grammar.tube("The tube to list")->required();
  grammar.value("--state", "STATE", "ready, delayed, reserved, failed or all [all]",
                [&](Text text) { grammar.given.states = to_states(text, true); });
  declare_filter(grammar);
  declare_label(grammar);
}

void declare_failed(Grammar& grammar) {
  Invocation& given = grammar.given;
  grammar.command("failed", failed, "List or count the jobs that failed for good, and why",
                  "  haricot failed\n"
                  "  haricot failed --history --group-by error\n"
                  "  haricot failed emails --error 'timed out' --json",
                  [&] { given.run = given.group_by.empty() ? failed : group_failures; });
  grammar.tube("Only this tube");
  grammar.flag("--history", given.history, "Also those that failed and were deleted");
  grammar.value("--group-by", "GROUPING",
                "Count them by error, label, cause, tube or a JSON Pointer",
                [&](Text text) { given.group_by = to_grouping(text); });
  declare_filter(grammar, "At most this many jobs, or groups");
  declare_label(grammar);
}

void declare_history(Grammar& grammar) {
  Invocation& given = grammar.given;
  grammar.command("history", history, "List finished jobs, newest first",
                  "  haricot history --limit 20\n"
                  "  haricot history emails --outcome done --contains ada@example.com",
                  [&] { given.history = true; });
  grammar.tube("Only this tube");
  constexpr const char* outcomes = "done, failed, deleted, flushed, retried, expired or discarded";
  grammar.value("--outcome", "OUTCOME", outcomes, [&](Text text) {
    given.filter.outcome = client::find_outcome(to_word(text));
    if (!given.filter.outcome) {
      reject(text, outcomes);
    }
  });
  declare_filter(grammar);
  declare_label(grammar);
}

void declare_group(Grammar& grammar) {
  Invocation& given = grammar.given;
  grammar.command(
      "group", show_group, "Show a group's progress and what holds it, or list the groups",
      "  haricot group launch\n  haricot group --json", [&] {
        if (given.group.empty() && grammar.literal.size() == 1) {
          given.group = client::checked_group(std::exchange(grammar.literal, {}).front());
        }
        if (given.group.empty() && given.limit) {
          throw Failure(Exit::usage, "--limit is for the jobs of one group; name it");
        }
        given.run = given.group.empty() ? list_groups : show_group;
      });
  grammar.value("GROUP", "", "The group; without it, a line for each",
                [&](Text text) { given.group = client::checked_group(client::trimmed(text)); });
  grammar.value("--limit", "N", "Show up to N of the jobs that hold it [10]", [&](Text text) {
    given.limit = to_number<std::uint64_t>(text, 1, client::max_page_size);
  });
}

bool has_filter(const Invocation& given) {
  return given.filter != JobFilter{} || given.limit.has_value();
}

/// Declares arguments whose meaning depends on options that may come after them.
CLI::Option* collect(Grammar& grammar, const char* name, const char* help,
                     const std::shared_ptr<Words>& words) {
  return many(grammar.value(name, "", help, [words](Text text) { words->push_back(text); }));
}

void finish_retry(Grammar& grammar, const Words& words) {
  Invocation& given = grammar.given;
  if (given.all ? words.size() > 1 : words.empty()) {
    throw Failure(Exit::usage, "write `haricot retry ID...` or `haricot retry --all [TUBE]`");
  }
  if (given.all && given.again) {
    throw Failure(Exit::usage,
                  "--again takes ids; for many, write `haricot retry --all --history`");
  }
  if (!given.all && (given.history || has_filter(given))) {
    throw Failure(Exit::usage,
                  "--history and filters need --all; for a finished job's id, add --again");
  }
  for (const std::string& word : words) {
    given.all ? grammar.add_tube(word) : grammar.add_id(word);
  }
  if (!given.all) {
    given.run = given.again ? rerun_by_id : retry_by_id;
  }
}

void declare_retry(Grammar& grammar) {
  const auto words = std::make_shared<Words>();
  grammar.command("retry", retry_all, "Make failed jobs ready, or put finished ones again",
                  "  haricot retry 42 43\n"
                  "  haricot retry --all emails\n"
                  "  haricot retry 42 --again\n"
                  "  haricot retry --all --history --contains ada@example.com",
                  [&grammar, words] { finish_retry(grammar, *words); });
  collect(grammar, "ID", "The jobs, also delayed or waiting ones; or, with --all, a tube", words);
  grammar.flag("--again", grammar.given.again, "Put finished jobs again, under new ids");
  grammar.flag("--all", grammar.given.all, "Every failed job");
  grammar.flag("--history", grammar.given.history,
               "With --all, also put those again that failed and were deleted");
  declare_filter(grammar);
}

void declare_taking(Grammar& grammar) {
  grammar.command("delete", delete_jobs, "Delete jobs",
                  "  haricot delete 42 43\n  haricot delete 42 --force");
  many(grammar.ids("The jobs"));
  grammar.flag("--force", grammar.given.force, "Also if a worker holds them");

  grammar.command("release", release, "Take jobs from their workers, and make them ready",
                  "  haricot release 42 --force", [&] {
                    if (!grammar.given.force) {
                      throw Failure(Exit::usage,
                                    "the job's worker may still be running it, so it could run "
                                    "twice; add --force to take it all the same");
                    }
                  });
  many(grammar.ids("The jobs"));
  grammar.flag("--force", grammar.given.force, "Needed, since the worker is not stopped");
}

void declare_bulk_options(Grammar& grammar) {
  grammar.value("--state", "STATE", "ready, delayed, failed or all [failed]",
                [&](Text text) { grammar.given.states = to_states(text, false); });
  grammar.time("--older-than", grammar.given.older_than,
               "Only jobs that failed, or else were put, this long ago");
  declare_filter(grammar);
  grammar.flag("-y,--yes", grammar.given.yes, "Do not ask; needed without a terminal");
}

void default_to_failed(Invocation& given) {
  if (given.states.empty()) {
    given.states = {State::buried};
  }
}

void declare_flush(Grammar& grammar) {
  grammar.command("flush", flush, "Delete failed jobs, or those in another state",
                  "  haricot flush --older-than 48h\n"
                  "  haricot flush emails --state ready --yes\n"
                  "  haricot flush emails --error 'No such user'",
                  [&] { default_to_failed(grammar.given); });
  grammar.tube("Only this tube");
  declare_bulk_options(grammar);
}

/// Numbers are ids. A tube that is named by a number needs an option that only a tube can have.
void finish_tube_or_ids(Grammar& grammar, const Words& words, void (*by_id)(Context&)) {
  Invocation& given = grammar.given;
  const bool selects = !given.states.empty() || has_filter(given) || given.older_than.count() > 0;
  const auto is_id = [](Text word) {
    return protocol::parse_number<std::uint64_t>(client::trimmed(word)).has_value();
  };
  if (!selects && std::ranges::all_of(words, is_id)) {
    std::ranges::for_each(words, [&](Text word) { grammar.add_id(word); });
    given.run = by_id;
    return;
  }
  if (words.size() > 1) {
    throw Failure(Exit::usage, "name one tube, or only ids; --state and filters are for a tube");
  }
  grammar.add_tube(words.front());
  default_to_failed(given);
}

void declare_move(Grammar& grammar) {
  Invocation& given = grammar.given;
  const auto words = std::make_shared<Words>();
  grammar.command("move", move_in_bulk, "Move jobs to another tube",
                  "  haricot move 42 43 --to parked\n"
                  "  haricot move emails --to parked --state ready --where /customer/id=7",
                  [&grammar, &given, words] {
                    finish_tube_or_ids(grammar, *words, move_by_id);
                    if (given.tubes == std::vector{given.target}) {
                      throw Failure(Exit::usage, "--to names the tube that the jobs are in");
                    }
                  });
  collect(grammar, "TUBE", "A tube, or the ids of jobs", words)->required();
  grammar
      .value("--to", "TUBE", "The tube to move them to",
             [&](Text text) { given.target = client::checked_tube(client::trimmed(text)); })
      ->required();
  declare_bulk_options(grammar);
}

void declare_set(Grammar& grammar) {
  const auto words = std::make_shared<Words>();
  grammar.command("set", set_in_bulk, "Change the priority of jobs",
                  "  haricot set 42 --pri 0\n"
                  "  haricot set emails --pri 5000 --state ready --contains newsletter",
                  [&grammar, words] { finish_tube_or_ids(grammar, *words, set_by_id); });
  collect(grammar, "TUBE", "A tube, or the ids of jobs", words)->required();
  grammar
      .value("--pri", "N", "Lower goes first",
             [&](Text text) { grammar.given.job.priority = to_number<std::uint32_t>(text); })
      ->required();
  declare_bulk_options(grammar);
}

void declare_edit(Grammar& grammar) {
  grammar.command("edit", edit, "Replace a job's body",
                  "  haricot edit 42\n"
                  "  haricot show 42 --body | sed s/exmaple/example/ | haricot edit 42",
                  [&] { grammar.take_literal_body(); });
  grammar.ids("The job");
  grammar.value("BODY", "", "The new body; without it, stdin or, on a terminal, $EDITOR",
                [&](Text text) { grammar.given.body = text; });
}

void declare_report(Grammar& grammar) {
  ReportOptions& options = grammar.given.report;
  grammar.command("report", report, "Record why a job's attempt has failed",
                  "  haricot report 42 'Connection refused'\n"
                  "  haricot report 42 --tube emails < trace.txt",
                  [&] { grammar.take_literal_body(); });
  grammar.ids("A job that is held, or was until a minute ago");
  grammar.value("TEXT", "", "The error; without it, stdin",
                [&](Text text) { grammar.given.body = text; });
  grammar.value("--tube", "TUBE", "The job's tube, for a job that is already deleted",
                [&](Text text) { options.tube = client::checked_tube(client::trimmed(text)); });
  grammar.time("--ran", options.ran, "How long ago the attempt began; a later one is not blamed");
  grammar.flag("--retried", options.retried, "The job has been put again as a new one");
}

}  // namespace

void declare_job_lists(Grammar& grammar) {
  declare_jobs(grammar);

  grammar.command("show", show, "Show a live or finished job with its body, error and attempts",
                  "  haricot show 42\n  haricot show 42 --body | ./send.sh");
  grammar.ids("The job");
  grammar.flag("--body", grammar.given.raw_body,
               "Print only the body; byte for byte, except to a terminal");

  declare_failed(grammar);
  declare_history(grammar);
  declare_group(grammar);
}

void declare_repairs(Grammar& grammar) {
  declare_retry(grammar);
  declare_taking(grammar);
  declare_flush(grammar);
  declare_move(grammar);
  declare_set(grammar);
  declare_edit(grammar);
  declare_report(grammar);
}

}  // namespace haricot::command
