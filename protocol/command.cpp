#include "protocol/command.hpp"

#include <limits>

#include <fmt/format.h>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

using enum Field;
constexpr Access local = Access::none;
constexpr Access reads = Access::read;
constexpr Access removes = Access::remove;
constexpr Access reserves = Access::reserve;
constexpr Access changes = Access::change;
constexpr Access adds = Access::add;

constexpr Need anyone;
constexpr Need knows_name{right::any, Need::On::name};
constexpr Need sees_tube{right::any, Need::On::tube};
constexpr Need produces{right::put, Need::On::used_tube};
constexpr Need works{right::work, Need::On::own_tubes};
constexpr Need settles_job{right::work, Need::On::job};
constexpr Need reads_job{right::work | right::inspect, Need::On::job};
constexpr Need inspects_used{right::inspect, Need::On::used_tube};
constexpr Need inspects_tube{right::inspect, Need::On::tube};
constexpr Need inspects_server{right::inspect, Need::On::server};
constexpr Need inspects_own{right::inspect, Need::On::own_tubes};
constexpr Need inspects_schedule{right::inspect, Need::On::schedule};
constexpr Need operates_used{right::operate, Need::On::used_tube};
constexpr Need operates_tube{right::operate, Need::On::tube};
constexpr Need operates_name{right::operate, Need::On::name};
constexpr Need operates_job{right::operate, Need::On::job};
constexpr Need operates_schedule{right::operate, Need::On::schedule};
constexpr Need operates_server{right::operate, Need::On::server};

constexpr OptionSet selects = option::of_selection;
constexpr std::string_view any_jobs = "ready delayed reserved buried all live finished failures";
constexpr std::string_view unheld_jobs = "ready delayed buried all";

// clang-format off
constexpr std::array<CommandRow, verb_count> table = {{
    {Verb::put, "put", adds, produces, {pri, delay, ttr, bytes}, "<pri> <delay> <ttr> <bytes>",
     "Add a job to the used tube. Its body goes on the next line"},
    {Verb::peek, "peek", reads, reads_job, {id}, "<id>", "Show a job"},
    {Verb::peek_ready, "peek-ready", reads, inspects_used, {}, "",
     "Show the used tube's next ready job"},
    {Verb::peek_delayed, "peek-delayed", reads, inspects_used, {}, "",
     "Show the used tube's next delayed job"},
    {Verb::peek_buried, "peek-buried", reads, inspects_used, {}, "",
     "Show the used tube's first buried job"},
    {Verb::reserve, "reserve", reserves, works, {}, "",
     "Take a job from a watched tube, waiting for one"},
    {Verb::reserve_with_timeout, "reserve-with-timeout", reserves, works, {count}, "<seconds>",
     "Take a job from a watched tube, waiting at most this long"},
    {Verb::delete_job, "delete", removes, settles_job, {id}, "<id>", "Remove a job for good"},
    {Verb::release, "release", changes, settles_job, {id, pri, delay}, "<id> <pri> <delay>",
     "Give a held job back for another attempt"},
    {Verb::use, "use", local, knows_name, {tube}, "<tube>",
     "Choose the tube for put, kick and the peeks"},
    {Verb::watch, "watch", local, knows_name, {tube}, "<tube>", "Also reserve from this tube"},
    {Verb::ignore, "ignore", local, anyone, {tube}, "<tube>", "Stop reserving from this tube"},
    {Verb::bury, "bury", changes, settles_job, {id, pri}, "<id> <pri>",
     "Set a held job aside until it is kicked"},
    {Verb::kick, "kick", changes, operates_used, {count}, "<count>",
     "Make the used tube's buried jobs ready or, if it has none, its delayed ones"},
    {Verb::touch, "touch", local, settles_job, {id}, "<id>",
     "Start a held job's time to run again"},
    {Verb::stats, "stats", local, anyone, {}, "", "Show the server's figures"},
    {Verb::stats_job, "stats-job", reads, reads_job, {id}, "<id>",
     "Show a job's state and counters"},
    {Verb::stats_tube, "stats-tube", reads, sees_tube, {tube}, "<tube>",
     "Show a tube's figures and settings"},
    {Verb::list_tubes, "list-tubes", local, anyone, {}, "", "List all tubes"},
    {Verb::list_tube_used, "list-tube-used", local, anyone, {}, "", "Name the used tube"},
    {Verb::list_tubes_watched, "list-tubes-watched", local, anyone, {}, "",
     "List the watched tubes"},
    {Verb::pause_tube, "pause-tube", adds, operates_tube, {tube, delay}, "<tube> <seconds>",
     "Hand out none of a tube's jobs for a while; 0 ends a pause"},
    {Verb::reserve_job, "reserve-job", reserves, settles_job, {id}, "<id>",
     "Take this job, whatever its turn"},
    {Verb::kick_job, "kick-job", changes, operates_job, {id}, "<id>",
     "Make a buried or delayed job ready"},
    {Verb::quit, "quit", local, anyone, {}, "", "Close the connection"},
    {Verb::configure_tube, "configure-tube", adds, operates_name, {pattern},
     "<tube>|<prefix>*{settings}",
     "Set a tube's retry rule and limits; the value default clears one, and none lifts what "
     "a pattern sets. "
     "B is none, linear:S, steps:S,S,... or exponential:BASE[:CAP]. "
     "S is seconds, or such as 500ms or 5m",
     option::of_tube},
    {Verb::put_with, "put-with", adds, produces, {bytes},
     "<bytes> [tube=T] [pri=N] [delay=S] [ttr=S] [key=K]{settings} "
     "[lane=K] [ttl=S] [on-duplicate=ignore|replace] [group=G] [wait-for=G] [state=buried] "
     "[attempts=N] [error-bytes=N] [expires-in=S] [key-by=none]",
     "Add a job with options. Its body goes on the next line", option::of_job},
    {Verb::fail, "fail", changes, settles_job, {id, bytes}, "<id> <bytes>{settings}",
     "Retry or bury a held job by its rule. The error text goes on the next line", option::of_rule},
    {Verb::return_job, "return", changes, settles_job, {id}, "<id>",
     "Give a held job back without counting the attempt"},
    {Verb::peek_error, "peek-error", reads, reads_job, {id}, "<id>",
     "Show a job's last error text"},
    {Verb::list_jobs, "list-jobs", reads, inspects_tube, {tube, choice},
     "<tube> ready|delayed|reserved|buried [after=CURSOR] [limit=N]",
     "Show a page of a tube's jobs", option::after | option::limit, "ready delayed reserved buried"},
    {Verb::kick_tube, "kick-tube", changes, operates_tube, {tubes, choice},
     "<tube>|* buried|delayed{filter} [limit=N] [mark=M]",
     "Make a tube's buried or delayed jobs ready", selects & ~option::older_than, "buried delayed"},
    {Verb::flush_tube, "flush-tube", removes, operates_tube, {tubes, choice},
     "<tube>|* ready|delayed|buried|all{filter} [older-than=S] [limit=N] [mark=M]",
     "Delete a tube's jobs, but no reserved ones", selects, unheld_jobs},
    {Verb::drain, "drain", local, operates_server, {choice}, "on|off",
     "Refuse new jobs, or take them again", 0,
     "on off"},
    {Verb::help, "help", local, anyone, {topic}, "[<command>]",
     "List the commands, or explain one"},
    {Verb::mark, "mark", local, anyone, {}, "",
     "Name this moment. With mark=, kick-tube and flush-tube spare all jobs that come or move later"},
    {Verb::stats_cluster, "stats-cluster", local, anyone, {}, "",
     "Show the cluster's leader and nodes"},
    {Verb::stats_etcd, "stats-etcd", local, inspects_server, {}, "",
     "Show the health of etcd's members"},
    {Verb::step_down, "step-down", changes, operates_server, {}, "",
     "Have another node of the cluster lead"},
    {Verb::pause_all, "pause-all", adds, operates_server, {delay}, "<seconds>",
     "Hand out no tube's jobs for a while; 0 ends that pause"},
    {Verb::backup_begin, "backup-begin", reads, operates_server, {}, "",
     "Begin a backup, and name it by an id"},
    {Verb::backup_read, "backup-read", reads, operates_server, {id, offset}, "<id> <offset>",
     "Give the next piece of a backup"},
    {Verb::backup_end, "backup-end", local, operates_server, {id}, "<id>",
     "Forget a backup, whole or not"},
    {Verb::restore_begin, "restore-begin", removes, operates_server, {}, "",
     "Begin to restore a backup, and name that by an id. It discards an unfinished restore"},
    {Verb::restore_write, "restore-write", adds, operates_server, {id, offset, bytes},
     "<id> <offset> <bytes>",
     "Take the next piece of a backup. It goes on the next line"},
    {Verb::restore_end, "restore-end", adds, operates_server, {id}, "<id>",
     "Finish a restore, and serve its jobs"},
    {Verb::restore_abandon, "restore-abandon", removes, operates_server, {}, "",
     "Discard an unfinished restore, and take puts again"},
    {Verb::find_jobs, "find-jobs", reads, inspects_tube, {tubes, choice},
     "<tube>|* ready|delayed|reserved|buried|all|live|finished|failures{filter} [older-than=S] "
     "[mark=M] [after=CURSOR] [limit=N]",
     "Show a page of the jobs that match. In a TEXT, write %20 for a space and %25 for %",
     selects | option::cursor, any_jobs},
    {Verb::count_jobs, "count-jobs", reads, inspects_tube, {tubes, choice},
     "<tube>|* ready|delayed|reserved|buried|all|live|finished|failures{filter} [older-than=S] "
     "[mark=M] [group-by=error|label|cause|tube|outcome|POINTER] [limit=N]",
     "Count the jobs that match, in all or by group", selects | option::group_by, any_jobs},
    {Verb::show_job, "show-job", reads, reads_job, {id}, "<id>",
     "Show a live or finished job's label, error and last attempts"},
    {Verb::peek_finished, "peek-finished", reads, reads_job, {id}, "<id>",
     "Show a finished job's body"},
    {Verb::report, "report", changes, settles_job, {id, bytes},
     "<id> <bytes> [tube=T] [retried=true] [ran=S]",
     "Tell why a job's attempt has failed, and change no state. The text goes on the next line",
     option::tube | option::retried | option::ran},
    {Verb::edit_job, "edit-job", adds, operates_job, {id, bytes}, "<id> <bytes>",
     "Replace the body of a job that is not reserved. The new one goes on the next line"},
    {Verb::move_job, "move-job", changes, operates_job, {id, tube}, "<id> <tube>",
     "Move a job that is not reserved to another tube"},
    {Verb::set_job, "set-job", changes, operates_job, {id}, "<id> pri=N",
     "Change the priority of a job that is not reserved", option::pri, {}, option::pri},
    {Verb::rerun_job, "rerun-job", adds, operates_job, {id}, "<id>",
     "Put a finished job again, under a new id"},
    {Verb::move_jobs, "move-jobs", changes, operates_tube, {tubes, choice},
     "<tube>|* ready|delayed|buried|all to=T{filter} [older-than=S] [limit=N] [mark=M]",
     "Move the jobs that match to another tube", selects | option::to, unheld_jobs, option::to},
    {Verb::set_jobs, "set-jobs", changes, operates_tube, {tubes, choice},
     "<tube>|* ready|delayed|buried|all pri=N{filter} [older-than=S] [limit=N] [mark=M]",
     "Change the priority of the jobs that match", selects | option::pri, unheld_jobs, option::pri},
    {Verb::rerun_jobs, "rerun-jobs", adds, operates_tube, {tubes},
     "<tube>|*{filter} [older-than=S] [limit=N] [mark=M]",
     "Put finished jobs again, each only once. Without outcome=, those that failed", selects},
    {Verb::force_release, "force-release", changes, operates_job, {id}, "<id>",
     "Take a job from its worker and make it ready"},
    {Verb::force_delete, "force-delete", removes, operates_job, {id}, "<id>",
     "Remove a job, also if a worker holds it"},
    {Verb::list_connections, "list-connections", local, inspects_server, {},
     "[after=CURSOR] [limit=N]",
     "Show a page of the connections, with their tubes and jobs", option::after | option::limit},
    {Verb::close_connection, "close-connection", changes, operates_server, {id}, "<id>",
     "Close a connection, and make its jobs ready"},
    {Verb::show_settings, "show-settings", reads, knows_name, {pattern}, "<tube>|<prefix>*",
     "Show the settings that are in effect, and where each comes from"},
    {Verb::list_patterns, "list-patterns", reads, anyone, {}, "[after=CURSOR] [limit=N]",
     "Show a page of the patterns that have settings", option::cursor | option::limit},
    {Verb::list_lanes, "list-lanes", reads, sees_tube, {tube}, "<tube> [limit=N]",
     "Show a tube's largest lanes", option::limit},
    {Verb::add_schedule, "add-schedule", adds, operates_used, {schedule, bytes},
     "<name> <bytes> cron=EXPR|every=S [tube=T] [tz=ZONE] [missed=once|skip] [overlap=true|false] "
     "[paused=true] [pri=N] [delay=S] [ttr=S] [key=K]{settings} [lane=K] [ttl=S] "
     "[on-duplicate=ignore|replace] [group=G] [wait-for=G]",
     "Put a job at set times. Its body goes on the next line. In EXPR, write %20 for a space",
     option::of_scheduled_job | option::of_timing | option::tube | option::paused},
    {Verb::show_schedule, "show-schedule", reads, inspects_schedule, {schedule}, "<name>",
     "Show a schedule, with its last and next times"},
    {Verb::list_schedules, "list-schedules", reads, inspects_own, {}, "[after=CURSOR] [limit=N]",
     "Show a page of the schedules", option::cursor | option::limit},
    {Verb::peek_schedule, "peek-schedule", reads, inspects_schedule, {schedule}, "<name>",
     "Show the body of a schedule's jobs"},
    {Verb::remove_schedule, "remove-schedule", removes, operates_schedule, {schedule},
     "<name> [from=config]", "Remove a schedule. Its jobs stay", option::from},
    {Verb::pause_schedule, "pause-schedule", removes, operates_schedule, {schedule}, "<name>",
     "Have a schedule put no jobs until it is resumed"},
    {Verb::resume_schedule, "resume-schedule", removes, operates_schedule, {schedule}, "<name>",
     "Have a paused schedule go on from its next time"},
    {Verb::run_schedule, "run-schedule", adds, operates_schedule, {schedule}, "<name>",
     "Put a schedule's job now"},
    {Verb::show_group, "show-group", reads, anyone, {group}, "<group> [limit=N]",
     "Show a group's progress, and the jobs that hold it", option::limit},
    {Verb::list_groups, "list-groups", reads, anyone, {}, "[after=CURSOR] [limit=N]",
     "Show a page of the groups", option::cursor | option::limit},
    {Verb::list_keys, "list-keys", reads, inspects_tube, {tubes},
     "<tube>|* [after=CURSOR] [limit=N]", "Show a page of the keys that outlast their jobs",
     option::after | option::limit},
    {Verb::keep_key, "keep-key", adds, operates_name, {tube}, "<tube> key=K ttl=S",
     "Take a key for a while, without a job", option::key | option::ttl, {},
     option::key | option::ttl},
    {Verb::free_key, "free-key", removes, operates_name, {tube}, "<tube> key=K",
     "Free a key that outlasts its job", option::key, {}, option::key},
}};
// clang-format on

static_assert([] {
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (static_cast<std::size_t>(table[i].verb) != i) {
      return false;
    }
  }
  return true;
}());

/// By the length of a name: the first row that could have it, or the table's end.
constexpr auto first_of_size = [] {
  std::array<const CommandRow*, 32> rows{};
  rows.fill(table.end());
  for (const CommandRow& row : table) {
    rows.at(row.name.size()) = std::min(rows.at(row.name.size()), &row);
  }
  return rows;
}();

/// Indexed by `Choice`.
constexpr auto choice_names = std::to_array<std::string_view>(
    {"ready", "delayed", "reserved", "buried", "all", "on", "off", "live", "finished", "failures"});

/// `take_word` and `parse_number` in one pass, since most of a request line is numbers.
template <class Number>
bool take_number(std::string_view& text, Number& field) {
  const char* const end = text.data() + text.size();
  const char* first = text.data();
  while (first != end && is_blank(*first)) {
    ++first;
  }
  const auto result = std::from_chars(first, end, field);
  text = {result.ptr, end};
  return result.ec == std::errc() && (result.ptr == end || is_blank(*result.ptr));
}

bool take_field(const CommandRow& row, Field field, std::string_view& text, Command& command) {
  switch (field) {
    case id:
      return take_number(text, command.id);
    case pri:
      return take_number(text, command.pri);
    case delay:
      return take_number(text, command.delay);
    case ttr:
      return take_number(text, command.ttr);
    case bytes:
      return take_number(text, command.bytes) && command.bytes <= UINT32_MAX;
    case count:
      return take_number(text, command.count);
    case offset:
      return take_number(text, command.offset);
    case tube:
    case tubes:
      command.tube = take_word(text);
      return is_tube_name(command.tube) || (field == tubes && command.tube == all_tubes);
    case pattern:
      command.tube = take_word(text);
      return is_tube_or_pattern(command.tube);
    case choice:
      return parse_choice(take_word(text), row.choices, command.choice);
    case topic:
      command.name = take_word(text);
      return true;
    case schedule:
    case group:
      command.name = take_word(text);
      return field == schedule ? is_tube_name(command.name) : is_key(command.name);
    case none:
      break;
  }
  return false;
}

/// A space, and a number that fits `field`. It reads at most 19 digits, which cannot overflow.
template <class Number>
bool take_usual_number(const char*& next, const char* end, Number& field) {
  constexpr int most_digits = std::numeric_limits<std::uint64_t>::digits10;
  if (next == end || *next != ' ') {
    return false;
  }
  const char* const first = ++next;
  const char* const last = first + std::min<std::ptrdiff_t>(end - first, most_digits);
  std::uint64_t number = 0;
  for (; next != last && is_digit(*next); ++next) {
    number = number * 10 + static_cast<std::uint64_t>(*next - '0');
  }
  field = static_cast<Number>(number);
  return next != first && field == number;
}

/// `fields` are those of the verb's row.
template <Verb verb>
const CommandRow* take_usual(std::string_view& input, Command& command, auto&... fields) {
  constexpr const CommandRow& row = table[static_cast<std::size_t>(verb)];
  static_assert(row.options == 0 &&
                std::ranges::count(row.fields, none) + sizeof...(fields) == row.fields.size());
  if (!input.starts_with(row.name)) {
    return nullptr;
  }
  const char* next = input.data() + row.name.size();
  const char* const end = input.data() + input.size();
  if (!(take_usual_number(next, end, fields) && ...) || end - next < 2 || next[0] != '\r' ||
      next[1] != '\n' || (row.has_block && command.bytes > UINT32_MAX)) {
    return nullptr;
  }
  command.verb = verb;
  command.line = {input.data(), next};
  input = {next + 2, end};
  return &row;
}

bool go_together(Verb verb, OptionSet named) {
  if (verb != Verb::add_schedule) {
    return (named & option::ttl) == 0 || (named & option::expires_in) == 0;
  }
  return (named & option::every) != 0 ? (named & (option::cron | option::tz)) == 0
                                      : (named & option::cron) != 0;
}

}  // namespace

std::span<const CommandRow, verb_count> command_table() {
  return table;
}

const CommandRow& row_of(Verb verb) {
  return table[static_cast<std::size_t>(verb)];
}

const CommandRow* find_command(std::string_view name) {
  for (const CommandRow* row = first_of_size[std::min(name.size(), first_of_size.size() - 1)];
       row != table.end(); ++row) {
    if (is_word(name, row->name)) {
      return row;
    }
  }
  return nullptr;
}

std::string usage_of(const CommandRow& row) {
  std::string settings;
  const auto add = [&](const Setting& setting) {
    settings += fmt::format(" [{}={}]", setting.name, setting.placeholder);
  };
  (row.options & option::of_tube) != 0 ? for_each_setting(add) : for_each_rule_setting(add);
  constexpr std::string_view filter =
      " [contains=TEXT] [error=TEXT] [where=POINTER=VALUE] [label=TEXT] [reason=TEXT] [cause=C] "
      "[outcome=O] [rerun=true|false]";
  const std::string arguments = fmt::format(
      fmt::runtime(row.arguments), fmt::arg("settings", settings), fmt::arg("filter", filter));
  return fmt::format("{}{}{}", row.name, arguments.empty() ? "" : " ", arguments);
}

bool parse_choice(std::string_view word, std::string_view allowed, Choice& field) {
  word = plain_state(word);
  for (auto name = take_word(allowed); !name.empty(); name = take_word(allowed)) {
    if (is_word(word, name)) {
      field = static_cast<Choice>(std::find(choice_names.begin(), choice_names.end(), name) -
                                  choice_names.begin());
      return true;
    }
  }
  return false;
}

bool parse_arguments(const CommandRow& row, std::string_view text, Command& command) {
  command.verb = row.verb;
  for (const Field field : row.fields) {
    if (field == none) {
      break;
    }
    if (!take_field(row, field, text, command)) {
      return false;
    }
  }
  if (row.options == 0) {
    return take_word(text).empty();
  }
  ParsedOptions parsed = parse_options(text, row.options);
  command.options = std::make_unique<Options>(std::move(parsed.options));
  return parsed.bad_word.empty() && command.options->error_bytes <= command.bytes &&
         (command.options->named & row.required) == row.required &&
         go_together(row.verb, command.options->named);
}

[[gnu::flatten]] const CommandRow* take_usual_line(std::string_view& input, Command& command) {
  constexpr std::size_t after_reserve = std::string_view("reserve").size();
  if (input.size() <= after_reserve) {
    return nullptr;
  }
  if (input.front() == 'p') {
    return take_usual<Verb::put>(input, command, command.pri, command.delay, command.ttr,
                                 command.bytes);
  }
  if (input.front() == 'd') {
    return take_usual<Verb::delete_job>(input, command, command.id);
  }
  return input[after_reserve] == '-'
             ? take_usual<Verb::reserve_with_timeout>(input, command, command.count)
             : take_usual<Verb::reserve>(input, command);
}

std::optional<std::uint64_t> announced_bytes(const CommandRow& row, std::string_view text) {
  for (const Field field : row.fields) {
    const std::string_view word = take_word(text);
    if (field == bytes) {
      return parse_number<std::uint32_t>(word);
    }
  }
  return std::nullopt;
}

}  // namespace haricot::protocol
