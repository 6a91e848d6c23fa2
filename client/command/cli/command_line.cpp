#include "client/command/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/operate/commands.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/work/commands.hpp"
#include "client/text.hpp"
#include "packaging/help_formatter.hpp"
#include "protocol/tube_settings.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

using Text = const std::string&;
using Store = std::function<void(Text)>;

/// Each running job takes a process, a connection and two pipes of the worker.
constexpr std::uint32_t max_concurrency = 256;

constexpr const char* general_help = R"(Examples:
  haricot put emails ada@example.com
  haricot work emails -- ./send.sh
  haricot failed
  haricot retry --all
  haricot -s old:11300 dump | haricot -s new:11300 load

`haricot COMMAND --help` has more. A TIME is seconds, or such as 500ms, 5m, 48h or 1h30m.

Exit codes: 0 done; 1 not found, refused or declined; 2 bad arguments or input;
3 trouble with a server; 4 needs Haricot; 5 a job may or may not have been put.)";

[[noreturn]] void reject(std::string_view typed, std::string_view expected) {
  throw Failure(Exit::usage, fmt::format("{} is not {}", client::quoted(typed), expected));
}

/// Decimal only: CLI11 would read "010" as octal.
template <class Number>
Number to_number(Text typed, Number least = 0, Number most = std::numeric_limits<Number>::max()) {
  const auto number = protocol::parse_number<Number>(client::trimmed(typed));
  if (!number || *number < least || *number > most) {
    reject(typed, fmt::format("a whole number from {} to {}", least, most));
  }
  return *number;
}

Millis to_time(Text typed) {
  const auto time = protocol::parse_time(typed, protocol::typed_seconds);
  if (!time) {
    reject(typed, "a time such as 90, 0.5, 5m or 48h, up to 4294967295 seconds");
  }
  return *time;
}

std::vector<State> to_states(Text typed, bool with_reserved) {
  const std::string name = client::lowered(client::trimmed(typed));
  if (name == "all") {
    return with_reserved ? std::vector{State::reserved, State::ready, State::delayed, State::buried}
                         : std::vector{State::delayed, State::ready, State::buried};
  }
  const auto state = client::find_state(name);
  if (!state || (state == State::reserved && !with_reserved)) {
    reject(typed,
           fmt::format("ready, delayed, {}failed or all", with_reserved ? "reserved, " : ""));
  }
  return {*state};
}

void add_servers(std::vector<std::string>& servers, std::string_view list) {
  while (!list.empty()) {
    if (const auto address = client::trimmed(protocol::take_until(list, ',')); !address.empty()) {
      servers.emplace_back(address);
    }
  }
}

class Grammar {
 public:
  Grammar() {
    app_.footer(general_help);
    app_.formatter(std::make_shared<packaging::HelpFormatter>(26));
    app_.set_version_flag("--version", "haricot " HARICOT_VERSION, "Show the version");
    app_.require_subcommand(0, 1);
    declare_shared();
    declare_put();
    declare_work();
    declare_looking();
    declare_repairs();
    declare_controls();
    declare_moving();
  }

  std::variant<Invocation, Exit> parse(std::span<const char* const> words) && {
    // What follows `--` is a program for `work` or a body for `put`, and never an option.
    const auto dashes = std::ranges::find(words, std::string_view("--"));
    if (dashes != words.end()) {
      literal_.assign(dashes + 1, words.end());
    }
    std::vector<const char*> options(words.begin(), dashes);
    // CLI11 would drop this word, and `put` would then take stdin for the body.
    if (std::ranges::find(options, std::string_view("++")) != options.end()) {
      throw Failure(Exit::usage, "write -- before a body of ++");
    }
    if (options.size() > 1 && options[1] == std::string_view("help")) {
      options.erase(options.begin() + 1);
      options.push_back("--help");
    }
    try {
      app_.parse(static_cast<int>(options.size()), options.data());
    } catch (const CLI::Success& shown) {
      app_.exit(shown);
      return Exit::success;
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      throw Failure(Exit::usage, fmt::format("{}; see `haricot {}--help`", error.what(),
                                             chosen.empty() ? "" : chosen[0]->get_name() + " "));
    }
    if (given_.run == nullptr) {
      std::fputs(app_.help().c_str(), stderr);
      return Exit::usage;
    }
    if (!literal_.empty()) {
      throw Failure(Exit::usage, client::quoted(literal_.front()) + " was not expected after --");
    }
    if (const char* list = std::getenv("HARICOT_SERVER"); list != nullptr && !has_server_) {
      add_servers(given_.servers, list);
    }
    if (given_.servers.empty() && !has_server_) {
      given_.servers = {"127.0.0.1:11300"};
    }
    return std::move(given_);
  }

 private:
  /// Declares a command. The options that are declared next belong to it.
  void command(
      const char* name, void (*run)(Context&), const char* summary, const char* examples,
      std::function<void()> finish = [] {}) {
    current_ = app_.add_subcommand(name, summary)->ignore_case()->fallthrough();
    current_->footer(
        fmt::format("Examples:\n{}\n\n`haricot --help` has --server, --json and the "
                    "other shared options.",
                    examples));
    current_->callback([this, run, finish = std::move(finish)] {
      given_.run = run;
      finish();
    });
  }

  /// An option with a value or, for a name without dashes, an argument.
  CLI::Option* value(Text name, const char* type, Text help, Store store) {
    const auto each = [name, store = std::move(store)](const CLI::results_t& values) {
      try {
        std::ranges::for_each(values, store);
      } catch (const Failure& failure) {
        throw Failure(Exit::usage,
                      fmt::format("{}: {}", name.substr(name.find(',') + 1), failure.what()));
      }
      return true;
    };
    return current_->add_option(name, CLI::callback_t(each), help)->type_name(type);
  }

  static CLI::Option* many(CLI::Option* argument) {
    return argument->expected(1, -1)->allow_extra_args();
  }

  void flag(const char* name, bool& field, const char* help) {
    current_->add_flag_callback(name, [&field] { field = true; }, help);
  }

  CLI::Option* time(const char* name, Millis& field, const char* help) {
    return value(name, name[0] == '-' ? "TIME" : "", help,
                 [&field](Text text) { field = to_time(text); });
  }

  CLI::Option* tube(const char* help) {
    return value("TUBE", "", help, [this](Text text) { add_tube(text); });
  }

  void add_tube(Text text) {
    given_.tubes.emplace_back(client::checked_tube(client::trimmed(text)));
  }

  void add_id(Text text) { given_.ids.push_back(JobId{to_number<std::uint64_t>(text, 1)}); }

  CLI::Option* ids(const char* help) {
    return value("ID", "", help, [this](Text text) { add_id(text); })->required();
  }

  void rule(RetryRule& rule, const char* attempts_help, const char* backoff_help) {
    value("--max-attempts", "N", attempts_help,
          [&rule](Text text) { rule.max_attempts = to_number<std::uint32_t>(text); });
    value("--backoff", "B", backoff_help, [&rule](Text text) {
      rule.backoff = backoff_in_seconds(text);
      client::options_of(rule);
    });
    value("--jitter", "PERCENT", "Vary each wait at random by up to this much",
          [&rule](Text text) { rule.jitter = to_number<std::uint32_t>(text, 0, 100); });
  }

  void declare_shared() {
    ClientOptions& options = given_.connection;
    value("-s,--server", "ADDRESS",
          "HOST:PORT, tls:HOST:PORT or unix:PATH; repeatable [HARICOT_SERVER, or 127.0.0.1:11300]",
          [this](Text text) {
            has_server_ = true;
            add_servers(given_.servers, text);
          })
        ->take_all();
    value("--server-timeout", "TIME", "How long to wait for a server [5s to connect, 30s to reply]",
          [&](Text text) { options.connect_timeout = options.reply_timeout = to_time(text); });
    value("--tls-ca", "FILE", "Trust this CA instead of the system's", [&](Text text) {
      options.tls_ca = text;
    })->envname("HARICOT_TLS_CA");
    value("--tls-cert", "FILE", "Show this client certificate", [&](Text text) {
      options.tls_cert = text;
    })->envname("HARICOT_TLS_CERT");
    value("--tls-key", "FILE", "Its key, unless the same file has it", [&](Text text) {
      options.tls_key = text;
    })->envname("HARICOT_TLS_KEY");
    flag("--json", given_.json, "Print a JSON object per line");
  }

  void declare_put() {
    NewJob& job = given_.job;
    command("put", put, "Add a job, or one for each line, and print the ids",
            "  haricot put emails ada@example.com --delay 5m\n"
            "  haricot put images --key photo-7 < photo.jpg\n"
            "  haricot put emails --lines < addresses.txt",
            [this] { finish_put(); });
    tube("The tube to put into")->required();
    value("BODY", "", "The body; without it, stdin", [this](Text text) { given_.body = text; });
    flag("--lines", given_.lines, "Make a job of each line that is not blank");
    value("--pri", "N", "Lower goes first [1024]",
          [&](Text text) { job.priority = to_number<std::uint32_t>(text); });
    time("--delay", job.delay, "Wait this long before it is ready [0]");
    time("--ttr", job.ttr, "Take it back from a worker that is silent this long [60]");
    value("--key", "KEY", "Add nothing while the tube has a job with this key", [&](Text text) {
      if (text.empty()) {
        reject(text, "a key");
      }
      job.key = text;
    });
    rule(job.rule, "Fail for good after N attempts; 0 is no limit",
         "none, linear:TIME, steps:TIME,TIME,... or exponential:BASE[:CAP]");
  }

  void finish_put() {
    if (!given_.body && literal_.size() == 1) {
      given_.body = std::exchange(literal_, {}).front();
    }
    if (given_.lines && (given_.body || !given_.job.key.empty())) {
      throw Failure(Exit::usage,
                    "--lines makes many jobs from stdin, so it takes no BODY or --key");
    }
    client::check(given_.job);
  }

  void declare_work() {
    WorkOptions& options = given_.work;
    command("work", work, "Run a program for each job: work TUBE... -- COMMAND...",
            "  haricot work emails -- ./send.sh\n"
            "  haricot work images video --concurrency 4 --timeout 10m -- php convert.php\n\n"
            "The program gets the body on stdin, and HARICOT_JOB_ID, HARICOT_TUBE and\n"
            "HARICOT_ATTEMPT. Exit 0 deletes the job; anything else fails the attempt.\n"
            "SIGTERM or SIGINT finishes the running jobs, and a second one gives them back.\n"
            "SIGUSR2 pauses, and SIGCONT resumes.",
            [&] {
              options.program = std::exchange(literal_, {});
              if (options.program.empty()) {
                throw Failure(Exit::usage,
                              "name a program after --, as in `haricot work emails -- ./send.sh`");
              }
            });
    many(tube("The tubes to take jobs from"))->required();
    value("--concurrency", "N", "Run up to N jobs at once [1]", [&](Text text) {
      options.concurrency = to_number<std::uint32_t>(text, 1, max_concurrency);
    });
    time("--timeout", options.timeout, "Send SIGTERM after this long, and fail; 0 is never [60]");
    time("--kill-after", options.kill_after, "Send SIGKILL this long after SIGTERM [5]");
    value("--max-jobs", "N", "Stop after N attempts",
          [&](Text text) { options.max_jobs = to_number<std::uint32_t>(text, 1); });
    flag("--stop-when-empty", options.stop_when_empty, "Stop when nothing is ready or running");
    rule(options.rule, "Where job and tube set no limit [3]",
         "Where they set no backoff [exponential:2:60]");
  }

  void declare_looking() {
    command("status", status, "Count each tube's jobs and workers",
            "  haricot status\n  haricot status emails --watch");
    tube("Only this tube");
    flag("--watch", given_.watch, "Refresh every second");

    command("jobs", jobs, "List a tube's jobs", "  haricot jobs emails --state delayed", [this] {
      if (given_.states.empty()) {
        given_.states = to_states("all", true);
      }
    });
    tube("The tube to list")->required();
    value("--state", "STATE", "ready, delayed, reserved, failed or all [all]",
          [this](Text text) { given_.states = to_states(text, true); });

    command("show", show, "Show a job with its body and its error",
            "  haricot show 42\n  haricot show 42 --body | ./send.sh");
    ids("The job");
    flag("--body", given_.raw_body, "Print only the body; byte for byte, except to a terminal");

    command("failed", failed, "List the jobs that failed for good, and why",
            "  haricot failed\n  haricot failed emails --json");
    tube("Only this tube");

    command("stats", stats, "Show all of a server's figures, or a tube's",
            "  haricot stats\n  haricot stats emails --json");
    tube("Show this tube's instead");
  }

  void declare_repairs() {
    command("retry", retry, "Make failed jobs ready again",
            "  haricot retry 42 43\n  haricot retry --all emails", [this] { finish_retry(); });
    many(value("ID", "", "The jobs or, with --all, a tube",
               [this](Text text) { words_.push_back(text); }));
    flag("--all", given_.all, "Every failed job");

    command("delete", delete_jobs, "Delete jobs", "  haricot delete 42 43");
    many(ids("The jobs"));

    command("flush", flush, "Delete failed jobs, or those in another state",
            "  haricot flush --older-than 48h\n  haricot flush emails --state ready --yes", [this] {
              if (given_.states.empty()) {
                given_.states = {State::buried};
              }
            });
    tube("Only this tube");
    value("--state", "STATE", "ready, delayed, failed or all [failed]",
          [this](Text text) { given_.states = to_states(text, false); });
    time("--older-than", given_.older_than,
         "Only jobs that failed, or else were put, this long ago");
    flag("-y,--yes", given_.yes, "Do not ask; needed without a terminal");
  }

  void finish_retry() {
    if (given_.all ? words_.size() > 1 : words_.empty()) {
      throw Failure(Exit::usage, "write `haricot retry ID...` or `haricot retry --all [TUBE]`");
    }
    for (const std::string& word : words_) {
      given_.all ? add_tube(word) : add_id(word);
    }
  }

  void declare_controls() {
    command("configure", configure, "Show or change a tube's retry rule and limits",
            "  haricot configure emails\n"
            "  haricot configure emails max-attempts=5 backoff=steps:10s,1m,5m jitter=10\n"
            "  haricot configure emails max-jobs=100000 max-reserved=default",
            [this] { given_.settings = client::parse_settings(settings_, given_.unset); });
    tube("The tube")->required();
    many(value("OPTION", "",
               fmt::format("NAME=VALUE for {}; the value `default` clears one",
                           protocol::list_setting_names()),
               [this](Text text) { add_setting(text); }));
    // Each setting is also a flag, as the rule is for `put`. The empty group hides it from --help.
    protocol::for_each_setting([this](const protocol::Setting& setting) {
      value(fmt::format("--{}", setting.name), "", "", [this, name = setting.name](Text text) {
        add_setting(fmt::format("{}={}", name, text));
      })->group("");
    });

    command("pause", pause, "Hand out none of a tube's jobs for a while",
            "  haricot pause emails 10m");
    tube("The tube")->required();
    time("TIME", given_.pause, "For how long")->required();

    command("resume", pause, "End a tube's pause", "  haricot resume emails");
    tube("The tube")->required();

    command("drain", drain, "Refuse new jobs, or take them again", "  haricot drain on");
    value("MODE", "", "on or off", [this](Text text) {
      const std::string mode = client::lowered(client::trimmed(text));
      if (mode != "on" && mode != "off") {
        reject(text, "on or off");
      }
      given_.drain = mode == "on";
    })->required();
  }

  void add_setting(std::string_view word) {
    std::string option(client::trimmed(word));
    const protocol::TubeSettings types;
    protocol::for_each_setting(
        [&]<class Value>(const protocol::Setting& setting, const std::optional<Value>& /*type*/) {
          const std::string key = fmt::format("{}=", setting.name);
          if (std::same_as<Value, protocol::Backoff> &&
              protocol::is_word(word.substr(0, key.size()), key)) {
            option = key + backoff_in_seconds(word.substr(key.size()));
          }
        },
        types);
    settings_ += ' ' + option;
  }

  void declare_moving() {
    command("dump", dump, "Write settings and jobs to stdout, changing nothing",
            "  haricot dump > jobs.jsonl\n  haricot dump emails | gzip > emails.jsonl.gz");
    many(tube("Only these tubes"));

    command("load", load, "Add the settings and jobs of a dump on stdin",
            "  haricot load < jobs.jsonl\n"
            "  haricot -s old:11300 dump | haricot -s a:11300 -s b:11300 load");
  }

  CLI::App app_{"Puts, works, inspects, retries and moves the jobs of Haricot or beanstalkd.",
                "haricot"};
  CLI::App* current_ = &app_;
  Invocation given_;
  bool has_server_ = false;
  std::vector<std::string> literal_;
  /// `retry`'s arguments, whose meaning depends on a flag that may come after them.
  std::vector<std::string> words_;
  std::string settings_;
};

}  // namespace

std::variant<Invocation, Exit> parse_command_line(std::span<const char* const> words) {
  return Grammar().parse(words);
}

}  // namespace haricot::command
