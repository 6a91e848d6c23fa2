// The command table, and a command line as a plain value.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "protocol/options.hpp"
#include "protocol/rights.hpp"

namespace haricot::protocol {

/// In the order of the `cmd-*` keys of `stats`. Those before `reserve_job` have a key in
/// beanstalkd.
enum class Verb : std::uint8_t {
  put,
  peek,
  peek_ready,
  peek_delayed,
  peek_buried,
  reserve,
  reserve_with_timeout,
  delete_job,
  release,
  use,
  watch,
  ignore,
  bury,
  kick,
  touch,
  stats,
  stats_job,
  stats_tube,
  list_tubes,
  list_tube_used,
  list_tubes_watched,
  pause_tube,
  reserve_job,
  kick_job,
  quit,
  configure_tube,
  put_with,
  fail,
  return_job,
  peek_error,
  list_jobs,
  kick_tube,
  flush_tube,
  drain,
  help,
  mark,
  stats_cluster,
  stats_etcd,
  step_down,
  pause_all,
  backup_begin,
  backup_read,
  backup_end,
  restore_begin,
  restore_write,
  restore_end,
  restore_abandon,
  find_jobs,
  count_jobs,
  show_job,
  peek_finished,
  report,
  edit_job,
  move_job,
  set_job,
  rerun_job,
  move_jobs,
  set_jobs,
  rerun_jobs,
  force_release,
  force_delete,
  list_connections,
  close_connection,
  show_settings,
  list_patterns,
  list_lanes,
  add_schedule,
  show_schedule,
  list_schedules,
  peek_schedule,
  remove_schedule,
  pause_schedule,
  resume_schedule,
  run_schedule,
  show_group,
  list_groups,
  list_keys,
  keep_key,
  free_key,
};

inline constexpr std::size_t verb_count = static_cast<std::size_t>(Verb::free_key) + 1;

constexpr bool is_classic(Verb verb) {
  return verb <= Verb::quit;
}

/// It may scan for long, and so ends when the client closes its sending side.
constexpr bool is_search(Verb verb) {
  return verb == Verb::find_jobs || verb == Verb::count_jobs;
}

/// The kinds of positional argument. Each fills the member of `Command` of the same name.
enum class Field : std::uint8_t {
  none,
  id,
  pri,
  delay,
  ttr,
  bytes,
  count,
  offset,
  tube,
  /// A tube or `all_tubes`. It fills `tube`.
  tubes,
  /// A tube or a pattern. It fills `tube`.
  pattern,
  choice,
  /// These fill `name`. The first takes any word, or none.
  topic,
  schedule,
  group,
};

/// The fixed words that a command may take as an argument.
enum class Choice : std::uint8_t {
  ready,
  delayed,
  reserved,
  buried,
  all,
  on,
  off,
  live,
  finished,
  failures
};

/// What a command has to do with stored state.
enum class Access : std::uint8_t {
  /// Its reply says nothing about a job, so it need not wait for the binlog.
  none,
  /// Its reply must not show what a crash could take back.
  read,

  // The rest also change what is stored. The first three wait until the log has room for that.

  remove,
  reserve,
  /// Any other change to a job.
  change,
  /// It brings new data. It asks for that much room itself, and may be refused.
  add,
};

struct CommandRow {
  Verb verb;
  std::string_view name;
  Access access;
  Need need;
  std::array<Field, 4> fields;
  /// `{settings}` stands for the settings that its `options` allow, and `{filter}` for a filter.
  std::string_view arguments;
  std::string_view summary;
  OptionSet options = 0;
  /// The words that its `choice` field takes, as a list with spaces.
  std::string_view choices = {};
  /// Those of `options` that must be given.
  OptionSet required = 0;
  /// Whether a block of bytes follows its line. It follows from `fields`.
  bool has_block = std::ranges::count(fields, Field::bytes) > 0;
};

/// Indexed by `Verb`.
std::span<const CommandRow, verb_count> command_table();

const CommandRow& row_of(Verb verb);

/// Null for a name that is no command.
const CommandRow* find_command(std::string_view name);

/// The command's name and its arguments.
std::string usage_of(const CommandRow& row);

/// The views point into the bytes that were parsed.
struct Command {
  Verb verb = Verb::help;
  Choice choice = Choice::all;
  /// For `pause-tube` over HTTP, which also knows tubes that have lately vanished.
  bool may_make_tube = false;
  std::uint32_t pri = 0;
  std::uint32_t delay = 0;
  std::uint32_t ttr = 0;
  std::uint32_t count = 0;
  std::uint64_t id = 0;
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;
  std::string_view tube;
  std::string_view name;
  /// The request's first line, without its end.
  std::string_view line;
  std::string_view body;
  std::string_view error;
  /// Present for every command whose row has options. They are large, so the rest carry none.
  std::unique_ptr<Options> options;
};

/// False unless `word` is one of `allowed`, a row's `choices`. `failed` stands for `buried`.
bool parse_choice(std::string_view word, std::string_view allowed, Choice& field);

/// Fills `command` from what follows the verb. False if that does not fit the row.
bool parse_arguments(const CommandRow& row, std::string_view text, Command& command);

/// A shortcut for the commands that a job passes through, as clients write them: in lower case,
/// with single spaces and CRLF. It reads such a line off the front of `input` in one pass, and
/// gives its row. For anything else it gives null, and may have overwritten numbers in `command`,
/// which `parse_arguments` sets again.
const CommandRow* take_usual_line(std::string_view& input, Command& command);

/// The length of the block that follows this line, if it has one and the length can be read,
/// whatever else is wrong with the line.
std::optional<std::uint64_t> announced_bytes(const CommandRow& row, std::string_view text);

}  // namespace haricot::protocol
