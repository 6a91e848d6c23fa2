// What the commands are declared with, over CLI11, and the options that all of them share.
#pragma once

#include <functional>
#include <span>
#include <variant>

#include <CLI/CLI.hpp>

#include "client/command/cli/typed_values.hpp"

namespace haricot::command {

class Grammar {
 public:
  using Store = std::function<void(Text)>;

  Grammar();

  /// See `parse_command_line`.
  std::variant<Invocation, Exit> parse(std::span<const char* const> words) &&;

  /// Declares a command. The options that are declared next belong to it. `finish` is called once
  /// all of them are read.
  void command(
      const char* name, void (*run)(Context&), const char* summary, const char* examples,
      std::function<void()> finish = [] {});

  /// Declares a command that only has actions, such as `schedule`. Those are declared next.
  void command_with_actions(const char* name, const char* summary, const char* examples);
  /// As `command`, for an action of the last command that has actions.
  void action(
      const char* name, void (*run)(Context&), const char* summary, const char* examples,
      std::function<void()> finish = [] {});

  /// An option with a value or, for a name without dashes, an argument.
  CLI::Option* value(Text name, const char* type, Text help, Store store);
  void flag(const char* name, bool& field, const char* help, bool given_value = true);
  CLI::Option* time(const char* name, Millis& field, const char* help);
  CLI::Option* tube(const char* help);
  CLI::Option* ids(const char* help);
  void rule(RetryRule& rule, const char* attempts_help, const char* backoff_help);

  void add_tube(Text text);
  void add_id(Text text);
  /// Takes one word after `--` for the body, unless there is one already.
  void take_literal_body();

  Invocation given;
  /// What follows `--`. It is an error unless the command takes it.
  std::vector<std::string> literal;

 private:
  void declare_shared();
  void open(CLI::App& parent, const char* name, const char* summary, const char* examples);
  void on_chosen(void (*run)(Context&), std::function<void()> finish);
  /// Such as "haricot schedule add", as far as the words have been read.
  std::string chosen_command() const;

  CLI::App app_{"Puts, works, inspects, retries and moves the jobs of Haricot or beanstalkd.",
                "haricot"};
  CLI::App* current_ = &app_;
  CLI::App* with_actions_ = nullptr;
  bool has_server_ = false;
};

/// Lets an argument be given any number of times.
inline CLI::Option* many(CLI::Option* argument) {
  return argument->expected(1, -1)->allow_extra_args();
}

}  // namespace haricot::command
