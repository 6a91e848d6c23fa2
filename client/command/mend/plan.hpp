// A change to many jobs, in steps on several servers. Its jobs are counted first, the user is
// asked, and then it changes no job that came after the count.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

using Limit = std::optional<std::uint64_t>;

/// The words for a change, as in "Move 3 failed jobs from emails to parked?".
struct Wording {
  /// In lower case.
  std::string verb;
  std::string participle;
  /// Stands before the tube.
  std::string preposition = "from";
  /// Follows the tube.
  std::string rest{};
};

class Plan {
 public:
  /// Some jobs of one server, and the way to change them.
  struct Step {
    Client* server;
    /// Nothing if they were not counted.
    std::optional<std::uint64_t> count;
    /// Is given what is left of --limit, and returns how many jobs it changed.
    std::function<std::uint64_t(Limit)> run;
  };
  using Change = std::function<std::uint64_t(Client&, const JobSelection&, Limit)>;

  explicit Plan(Context& context) : context_(context) {}

  void add(Step step) { steps_.push_back(std::move(step)); }
  /// A step on each server, for the jobs that the command line selects.
  void add_selected(std::string_view feature, const Change& change);

  /// Throws a `Failure` unless the user agrees, or has given --yes.
  void confirm(const Wording& wording) const;
  /// Returns how many jobs it changed. A server that fails gets none of its further steps.
  std::uint64_t run();
  /// After `run`. False if errors are all that there is to tell, as when the only server is down.
  bool has_result() const { return has_changed_ || context_.exit() == Exit::success; }

 private:
  Context& context_;
  std::vector<Step> steps_;
  bool has_changed_ = false;
};

/// "3 failed jobs", by the command line's --state.
std::string count_in_states(const Invocation& given, std::uint64_t count);

}  // namespace haricot::command
