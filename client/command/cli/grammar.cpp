#include "client/command/cli/grammar.hpp"

#include "client/arguments.hpp"
#include "packaging/help_formatter.hpp"

namespace haricot::command {
namespace {

constexpr const char* general_help = R"(Examples:
  haricot put emails ada@example.com
  haricot work emails -- ./send.sh
  haricot failed
  haricot failed --history --group-by error
  haricot retry --all
  haricot schedule add nightly reports build --cron '30 2 * * mon-fri'
  haricot backup queue.backup
  haricot -s q1:11300+q2:11300+q3:11300 cluster
  haricot -s old:11300 dump | haricot -s new:11300 load

`haricot COMMAND --help` has more. A TIME is seconds, or such as 500ms, 5m, 48h or 1h30m.

Exit codes: 0 done; 1 not found, refused or declined; 2 bad arguments or input;
3 trouble with a server, or no leader; 4 needs Haricot; 5 a job may or may not have been put.)";

void add_servers(std::vector<std::string>& servers, std::string_view list) {
  while (!list.empty()) {
    if (const auto address = client::trimmed(protocol::take_until(list, ',')); !address.empty()) {
      servers.emplace_back(address);
    }
  }
}

}  // namespace

Grammar::Grammar() {
  app_.footer(general_help);
  app_.formatter(std::make_shared<packaging::HelpFormatter>(26));
  app_.set_version_flag("--version", "haricot " HARICOT_VERSION, "Show the version");
  app_.require_subcommand(0, 1);
  declare_shared();
}

std::variant<Invocation, Exit> Grammar::parse(std::span<const char* const> words) && {
  // What follows `--` is a program for `work`, a body, an error or a file, and never an option.
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  if (dashes != words.end()) {
    literal.assign(dashes + 1, words.end());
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
    throw Failure(Exit::usage, fmt::format("{}; see `{} --help`", error.what(), chosen_command()));
  }
  if (given.run == nullptr) {
    std::fputs(app_.help().c_str(), stderr);
    return Exit::usage;
  }
  if (!literal.empty()) {
    throw Failure(Exit::usage, client::quoted(literal.front()) + " was not expected after --");
  }
  if (const char* list = std::getenv("HARICOT_SERVER"); list != nullptr && !has_server_) {
    add_servers(given.servers, list);
  }
  if (given.servers.empty() && !has_server_) {
    given.servers = {"127.0.0.1:11300"};
  }
  return std::move(given);
}

void Grammar::command(const char* name, void (*run)(Context&), const char* summary,
                      const char* examples, std::function<void()> finish) {
  open(app_, name, summary, examples);
  on_chosen(run, std::move(finish));
}

void Grammar::command_with_actions(const char* name, const char* summary, const char* examples) {
  open(app_, name, summary, examples);
  with_actions_ = current_;
  with_actions_->require_subcommand(0, 1);
  with_actions_->callback([name, command = with_actions_] {
    if (command->get_subcommands().empty()) {
      throw Failure(Exit::usage,
                    fmt::format("say what to do; `haricot {} --help` lists the subcommands", name));
    }
  });
}

void Grammar::action(const char* name, void (*run)(Context&), const char* summary,
                     const char* examples, std::function<void()> finish) {
  open(*with_actions_, name, summary, examples);
  on_chosen(run, std::move(finish));
}

std::string Grammar::chosen_command() const {
  std::string words = app_.get_name();
  for (auto chosen = app_.get_subcommands(); !chosen.empty();
       chosen = chosen.front()->get_subcommands()) {
    words.append(" ").append(chosen.front()->get_name());
  }
  return words;
}

void Grammar::open(CLI::App& parent, const char* name, const char* summary, const char* examples) {
  current_ = parent.add_subcommand(name, summary)->ignore_case()->fallthrough();
  current_->footer(
      fmt::format("Examples:\n{}\n\n`haricot --help` has --server, --json and the "
                  "other shared options.",
                  examples));
}

void Grammar::on_chosen(void (*run)(Context&), std::function<void()> finish) {
  current_->callback([this, run, finish = std::move(finish)] {
    given.run = run;
    finish();
  });
}

CLI::Option* Grammar::value(Text name, const char* type, Text help, Store store) {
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

void Grammar::flag(const char* name, bool& field, const char* help, bool given_value) {
  current_->add_flag_callback(name, [&field, given_value] { field = given_value; }, help);
}

CLI::Option* Grammar::time(const char* name, Millis& field, const char* help) {
  return value(name, name[0] == '-' ? "TIME" : "", help,
               [&field](Text text) { field = to_time(text); });
}

CLI::Option* Grammar::tube(const char* help) {
  return value("TUBE", "", help, [this](Text text) { add_tube(text); });
}

void Grammar::add_tube(Text text) {
  given.tubes.emplace_back(client::checked_tube(client::trimmed(text)));
}

void Grammar::add_id(Text text) {
  given.ids.push_back(JobId{to_number<std::uint64_t>(text, 1)});
}

void Grammar::take_literal_body() {
  if (!given.body && literal.size() == 1) {
    given.body = std::exchange(literal, {}).front();
  }
}

CLI::Option* Grammar::ids(const char* help) {
  return value("ID", "", help, [this](Text text) { add_id(text); })->required();
}

void Grammar::rule(RetryRule& rule, const char* attempts_help, const char* backoff_help) {
  value("--max-attempts", "N", attempts_help,
        [&rule](Text text) { rule.max_attempts = to_number<std::uint32_t>(text); });
  value("--backoff", "B", backoff_help, [&rule](Text text) {
    rule.backoff = backoff_in_seconds(text);
    client::options_of(rule);
  });
  value("--jitter", "PERCENT", "Vary each wait at random by up to this much",
        [&rule](Text text) { rule.jitter = to_number<std::uint32_t>(text, 0, 100); });
}

void Grammar::declare_shared() {
  ClientOptions& options = given.connection;
  value("-s,--server", "ADDRESS",
        "HOST:PORT, tls:HOST:PORT or unix:PATH, with + between a cluster's nodes; repeatable "
        "[HARICOT_SERVER, or 127.0.0.1:11300]",
        [this](Text text) {
          has_server_ = true;
          add_servers(given.servers, text);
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
  flag("--json", given.json, "Print a JSON object per line");
}

}  // namespace haricot::command
