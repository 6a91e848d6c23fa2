#include "client/command/cli/command_line.hpp"

#include "client/arguments.hpp"
#include "client/command/cli/grammar.hpp"
#include "client/command/cli/job_commands.hpp"
#include "client/command/cli/put_commands.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/work/commands.hpp"
#include "protocol/tube_settings.hpp"

namespace haricot::command {
namespace {

/// Each running job takes a process, a connection and two pipes of the worker.
constexpr std::uint32_t max_concurrency = 256;

void declare_work(Grammar& grammar) {
  WorkOptions& options = grammar.given.work;
  grammar.command("work", work, "Run a program for each job: work TUBE... -- COMMAND...",
                  "  haricot work emails -- ./send.sh\n"
                  "  haricot work images video --concurrency 4 --timeout 10m -- php convert.php\n\n"
                  "The program gets the body on stdin, and HARICOT_JOB_ID, HARICOT_TUBE and\n"
                  "HARICOT_ATTEMPT. Exit 0 deletes the job; anything else fails the attempt.\n"
                  "SIGTERM or SIGINT finishes the running jobs, and a second one gives them back.\n"
                  "SIGUSR2 pauses, and SIGCONT resumes.",
                  [&] {
                    options.program = std::exchange(grammar.literal, {});
                    if (options.program.empty()) {
                      throw Failure(
                          Exit::usage,
                          "name a program after --, as in `haricot work emails -- ./send.sh`");
                    }
                  });
  many(grammar.tube("The tubes to take jobs from"))->required();
  grammar.value("--concurrency", "N", "Run up to N jobs at once [1]", [&](Text text) {
    options.concurrency = to_number<std::uint32_t>(text, 1, max_concurrency);
  });
  grammar.time("--timeout", options.timeout,
               "Send SIGTERM after this long, and fail; 0 is never [60]");
  grammar.time("--kill-after", options.kill_after, "Send SIGKILL this long after SIGTERM [5]");
  grammar.value("--max-jobs", "N", "Stop after N attempts",
                [&](Text text) { options.max_jobs = to_number<std::uint32_t>(text, 1); });
  grammar.flag("--stop-when-empty", options.stop_when_empty,
               "Stop when nothing is ready or running");
  grammar.rule(options.rule, "Where job and tube set no limit [3]",
               "Where they set no backoff [exponential:2:60]");
}

void declare_looking(Grammar& grammar) {
  grammar.command("status", status, "Count each tube's jobs and workers",
                  "  haricot status\n  haricot status emails --watch");
  grammar.tube("Only this tube");
  grammar.flag("--watch", grammar.given.watch, "Refresh every second");

  declare_job_lists(grammar);

  grammar.command("workers", workers, "List the workers with their tubes and jobs, or close one",
                  "  haricot workers\n  haricot workers --all --json\n  haricot workers --close 17",
                  [&] { grammar.given.run = grammar.given.closing ? close_worker : workers; });
  grammar.flag("--all", grammar.given.all, "Also producers and other connections");
  grammar.value(
      "--close", "ID", "Close this connection, which makes its jobs ready",
      [&](Text text) { grammar.given.closing = ConnectionId{to_number<std::uint64_t>(text)}; });

  grammar.command("stats", stats, "Show all of a server's figures, or a tube's",
                  "  haricot stats\n  haricot stats emails --json");
  grammar.tube("Show this tube's instead");
}

void finish_pause(Grammar& grammar, const std::vector<std::string>& words) {
  Invocation& given = grammar.given;
  if (!given.all && words.size() == 2) {
    grammar.add_tube(words.front());
  } else if (!given.all || words.size() > 1) {
    throw Failure(Exit::usage, "write `haricot pause TUBE TIME` or `haricot pause --all [TIME]`");
  }
  try {
    given.pause = words.empty() ? until_resumed : to_time(words.back());
  } catch (const Failure& failure) {
    throw Failure(Exit::usage, fmt::format("TIME: {}", failure.what()));
  }
}

void declare_pauses(Grammar& grammar) {
  // With --all, which may come last, the first argument is the time.
  const auto words = std::make_shared<std::vector<std::string>>();
  const auto add_word = [words](Text text) { words->push_back(text); };
  grammar.command("pause", pause, "Hand out none of a tube's jobs for a while, or none at all",
                  "  haricot pause emails 10m\n  haricot pause --all\n  haricot pause --all 15m",
                  [&grammar, words] { finish_pause(grammar, *words); });
  grammar.value("TUBE", "", "The tube; with --all, none", add_word);
  grammar.value("TIME", "", "For how long; with --all, by default until resumed", add_word);
  grammar.flag("--all", grammar.given.all, "Every tube of every server, later tubes too");

  grammar.command("resume", pause, "End a tube's pause, or the pause of all tubes",
                  "  haricot resume emails\n  haricot resume --all", [&] {
                    if (grammar.given.all != grammar.given.tubes.empty()) {
                      throw Failure(Exit::usage,
                                    "write `haricot resume TUBE` or `haricot resume --all`");
                    }
                  });
  grammar.tube("The tube");
  grammar.flag("--all", grammar.given.all, "End `pause --all`; tubes keep pauses of their own");
}

void declare_settings(Grammar& grammar) {
  const auto settings = std::make_shared<std::string>();
  const auto add_setting = [settings](Text text) { *settings += ' ' + to_setting(text); };
  grammar.command("configure", configure, "Show or change the settings of a tube, or of a pattern",
                  "  haricot configure emails\n"
                  "  haricot configure emails max-attempts=5 backoff=steps:10s,1m,5m jitter=10\n"
                  "  haricot configure emails max-jobs=100000 max-reserved=default\n"
                  "  haricot configure emails history=24h reset-on-kick=true\n"
                  "  haricot configure 'tenant-*' weight=1 rate=10/s max-bytes=64M\n"
                  "  haricot configure tenant-7 rate=none\n"
                  "  haricot configure orders lane-by=/tenant_id ordered=true\n"
                  "  haricot configure codes ttl=5m on-expiry=bury keep-failed=7d\n"
                  "  haricot configure orders key-by=/uuid key-ttl=1h on-duplicate=replace",
                  [&grammar, settings] {
                    grammar.given.settings = client::parse_settings(*settings, grammar.given.unset);
                  });
  grammar
      .value("TUBE", "", "The tube, or a pattern such as 'tenant-*', which goes to every server",
             [&](Text text) {
               grammar.given.tubes.emplace_back(
                   client::checked_tube_or_pattern(client::trimmed(text)));
             })
      ->required();
  many(grammar.value(
      "OPTION", "",
      fmt::format(
          "NAME=VALUE for {}; the value `default` clears one, and `none` lifts what a pattern sets",
          protocol::list_setting_names()),
      add_setting));
  // Each setting is also a flag, as the rule is for `put`. The empty group hides it from --help.
  protocol::for_each_setting([&](const protocol::Setting& setting) {
    grammar
        .value(fmt::format("--{}", setting.name), "", "",
               [add_setting, name = setting.name](Text text) {
                 add_setting(fmt::format("{}={}", name, text));
               })
        ->group("");
  });

  grammar.command("patterns", patterns, "List the patterns that have settings",
                  "  haricot patterns\n  haricot patterns --json");
}

void declare_keys(Grammar& grammar) {
  Invocation& given = grammar.given;
  grammar.command("keys", list_keys,
                  "List the keys that key-ttl keeps for deleted jobs, or free one",
                  "  haricot keys\n  haricot keys orders --free order-7", [&] {
                    if (given.key.empty()) {
                      return;
                    }
                    if (given.tubes.empty() || given.limit) {
                      throw Failure(Exit::usage, "write `haricot keys TUBE --free KEY`");
                    }
                    given.run = free_key;
                  });
  grammar.tube("Only this tube");
  grammar.value("--free", "KEY", "Let a put with this key add a job again",
                [&](Text text) { given.key = client::checked_key(text); });
  grammar.value("--limit", "N", "At most this many keys",
                [&](Text text) { given.limit = to_number<std::uint64_t>(text, 1); });
}

void declare_controls(Grammar& grammar) {
  declare_settings(grammar);
  declare_keys(grammar);
  declare_pauses(grammar);

  grammar.command("drain", drain, "Refuse new jobs, or take them again", "  haricot drain on");
  grammar
      .value("MODE", "", "on or off",
             [&](Text text) {
               const std::string mode = to_word(text);
               if (mode != "on" && mode != "off") {
                 reject(text, "on or off");
               }
               grammar.given.drain = mode == "on";
             })
      ->required();
}

void declare_moving(Grammar& grammar) {
  grammar.command("dump", dump, "Write settings, jobs and schedules to stdout, changing nothing",
                  "  haricot dump > jobs.jsonl\n  haricot dump emails | gzip > emails.jsonl.gz\n"
                  "  haricot -s old:11300 dump --patterns | haricot -s new:11300 load");
  many(grammar.tube("Only these tubes, with their own settings"));
  grammar.flag("--patterns", grammar.given.patterns,
               "All patterns, and no tubes but the named ones");

  grammar.command("load", load, "Add the settings, jobs and schedules of a dump on stdin",
                  "  haricot load < jobs.jsonl\n"
                  "  haricot -s old:11300 dump | haricot -s a:11300 -s b:11300 load");
}

void finish_file(Grammar& grammar, std::string_view command) {
  std::string& file = grammar.given.file;
  if (file.empty() && grammar.literal.size() == 1) {
    file = std::exchange(grammar.literal, {}).front();
  }
  if (file.empty()) {
    throw Failure(Exit::usage, fmt::format("FILE is required; see `haricot {} --help`", command));
  }
}

void finish_restore(Grammar& grammar, bool check, bool abandon) {
  if (!abandon) {
    finish_file(grammar, "restore");
    grammar.given.run = check ? check_restore : restore;
  } else if (check || !grammar.given.file.empty()) {
    throw Failure(Exit::usage, "--abandon takes no FILE or --check");
  } else {
    grammar.given.run = abandon_restore;
  }
}

void declare_backups(Grammar& grammar) {
  const auto set_file = [&](Text text) { grammar.given.file = text; };
  grammar.command("backup", backup, "Save the whole queue, with its ids, while it serves",
                  "  haricot backup queue.backup\n  haricot backup - | gzip > queue.backup.gz",
                  [&] { finish_file(grammar, "backup"); });
  grammar.value("FILE", "", "Replaced only by a whole backup; - is stdout", set_file);

  struct Flags {
    bool check = false;
    bool abandon = false;
  };
  const auto flags = std::make_shared<Flags>();
  grammar.command("restore", restore, "Fill a server that has no jobs from a backup",
                  "  haricot restore queue.backup\n"
                  "  haricot restore --check queue.backup\n"
                  "  haricot -s old:11300 backup - | haricot -s q1+q2+q3 restore -",
                  [&grammar, flags] { finish_restore(grammar, flags->check, flags->abandon); });
  grammar.value("FILE", "", "The backup; - is stdin", set_file);
  grammar.flag("--check", flags->check, "Only verify the file, with no server");
  grammar.flag("--abandon", flags->abandon, "Discard an unfinished restore, and take puts again");
}

void declare_cluster(Grammar& grammar) {
  grammar.command(
      "cluster", cluster, "Show a cluster's nodes and its etcd, or move the lead",
      "  haricot cluster\n  haricot -s q1+q2+q3 cluster --json\n  haricot cluster step-down");
  grammar.value("ACTION", "", "step-down has another node lead, and names it", [&](Text text) {
    if (to_word(text) != "step-down") {
      reject(text, "step-down");
    }
    grammar.given.step_down = true;
  });
}

}  // namespace

std::variant<Invocation, Exit> parse_command_line(std::span<const char* const> words) {
  Grammar grammar;
  declare_put(grammar);
  declare_work(grammar);
  declare_looking(grammar);
  declare_repairs(grammar);
  declare_schedules(grammar);
  declare_controls(grammar);
  declare_moving(grammar);
  declare_backups(grammar);
  declare_cluster(grammar);
  return std::move(grammar).parse(words);
}

}  // namespace haricot::command
