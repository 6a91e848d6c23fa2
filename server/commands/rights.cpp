#include "server/commands/rights.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

namespace haricot::server {
namespace {

using protocol::Command;
using protocol::Need;
using protocol::RightSet;
using protocol::Verb;
using On = Need::On;

std::string_view tube_option_of(const Command& command) {
  return command.options ? command.options->tube : std::string_view();
}

/// Empty if there is no such job, live or finished.
std::string_view tube_of_job(const storage::Queue& queue, storage::JobId id) {
  if (const storage::Job* job = queue.find_job(id)) {
    return job->tube().name;
  }
  const storage::FinishedJob* finished = queue.history().find(id);
  return finished != nullptr ? finished->tube() : std::string_view();
}

/// Empty if there is no such schedule.
std::string_view tube_of_schedule(const storage::Queue& queue, std::string_view name) {
  const storage::Schedule* schedule = queue.schedules().find(name);
  return schedule != nullptr ? schedule->tube : std::string_view();
}

/// A tube that the command names beside its subject, such as where a job is to go. Empty if none.
std::string_view second_tube_of(const Command& command, On on) {
  if (on == On::job) {
    return command.tube.empty() ? tube_option_of(command) : command.tube;
  }
  return command.options ? command.options->to : std::string_view();
}

/// Holds the rights that one command needs against those of one client.
class Check {
 public:
  Check(const Rights& rights, RightSet needed) : rights_(rights), needed_(needed) {}

  /// Of a tube that need not exist, so that the answer tells nothing.
  std::optional<Denial> name(std::string_view tube) const {
    return has_right() && rights_.tubes.contains(tube) ? std::nullopt : deny(tube, false);
  }
  std::optional<Denial> tube(std::string_view tube) const {
    return rights_.tubes.contains(tube) ? name(tube) : deny(tube, true);
  }
  std::optional<Denial> own_tubes() const {
    return has_right() ? std::nullopt : deny("its tubes", false);
  }

 private:
  bool has_right() const { return (rights_.may & needed_) != 0; }

  std::optional<Denial> deny(std::string_view tube, bool is_hidden) const {
    const std::string lacked = needed_ == protocol::right::any
                                   ? "any right"
                                   : fmt::to_string(fmt::join(names_of(needed_), " or "));
    return Denial{is_hidden, fmt::format("rule {} lacks {} on {}", rights_.rule, lacked, tube)};
  }

  const Rights& rights_;
  RightSet needed_;
};

std::optional<Denial> check_used_tube(const Command& command, const Check& check,
                                      std::string_view used) {
  const std::string_view named = command.tube.empty() ? tube_option_of(command) : command.tube;
  if (named.empty() && used.empty()) {
    return Denial{false, "its last use was refused"};
  }
  const bool is_peek = protocol::row_of(command.verb).access == protocol::Access::read;
  return is_peek ? check.tube(used) : check.name(named.empty() ? used : named);
}

/// Unless its key is kept, only the sender can tell which tube the job was in. Any denial is that
/// of a hidden job.
std::optional<Denial> check_report_on_gone_job(const Command& command, const Check& check,
                                               const storage::Queue& queue) {
  const storage::KeptKey* kept = queue.kept_keys().find(storage::JobId{command.id});
  const std::string_view tube = kept != nullptr ? kept->name().first : tube_option_of(command);
  const std::optional<Denial> denial = check.name(tube.empty() ? protocol::all_tubes : tube);
  return denial ? std::optional(Denial{true, denial->reason}) : std::nullopt;
}

std::optional<Denial> check_subject(const Command& command, const Check& check,
                                    std::string_view used, const storage::Queue& queue) {
  switch (protocol::row_of(command.verb).need.on) {
    case On::nothing:
      return std::nullopt;
    case On::own_tubes:
      return check.own_tubes();
    case On::used_tube:
      return check_used_tube(command, check, used);
    case On::tube:
      return command.tube == protocol::all_tubes ? check.own_tubes() : check.tube(command.tube);
    case On::name:
      return check.name(command.tube);
    case On::schedule: {
      const std::string_view tube = tube_of_schedule(queue, command.name);
      return tube.empty() ? std::nullopt : check.tube(tube);
    }
    case On::job:
      break;
    case On::server:
      return check.name(protocol::all_tubes);
  }
  if (const std::string_view tube = tube_of_job(queue, storage::JobId{command.id}); !tube.empty()) {
    return check.tube(tube);
  }
  return command.verb == Verb::report ? check_report_on_gone_job(command, check, queue)
                                      : std::nullopt;
}

/// A `reserve` is not refused for what the worker watches, but its operator needs to know.
void warn_if_in_vain(const Command& command, Context& context, const Caller& caller) {
  const Permit* permit = context.permit_of(caller);
  if (permit == nullptr ||
      (command.verb != Verb::reserve && command.verb != Verb::reserve_with_timeout)) {
    return;
  }
  const storage::Watches* watches = caller.client.watches.get();
  if (watches != nullptr ? !watches->has_any_source()
                         : !context.may_work_on(caller, storage::default_tube_name)) {
    context.warn_of_denial(
        permit->rights->rule,
        fmt::format("{} can get no job: rule {} lacks work on every tube that it watches",
                    permit->holder, permit->rights->rule));
  }
}

}  // namespace

std::optional<Denial> check_rights(const Command& command, const Permit& permit,
                                   std::string_view used, Context& context) {
  const protocol::CommandRow& row = protocol::row_of(command.verb);
  const Check check(*permit.rights, row.need.rights);
  // First, since it does not depend on whether the subject exists.
  const std::string_view second = second_tube_of(command, row.need.on);
  std::optional<Denial> denial = second.empty() ? std::nullopt : check.name(second);
  denial = denial ? denial : check_subject(command, check, used, context.queue());
  if (const std::string_view tube = tube_of_schedule(context.queue(), command.name);
      !denial && command.verb == Verb::add_schedule && !tube.empty() && check.name(tube)) {
    denial = Denial{false, "a schedule of another tube has that name"};
  }
  if (denial) {
    context.warn_of_denial(permit.rights->rule, fmt::format("refused {} from {}: {}", row.name,
                                                            permit.holder, denial->reason));
  }
  return denial;
}

// A refused `use` outlasts the rules, or the puts that follow it would go to another tube.
std::optional<protocol::Status> refusal_by_rights(const Command& command, Context& context,
                                                  Caller& caller) {
  static const Permit unlimited = PermitImage{"", protocol::right::any, {"*"}, "a client"}.permit();
  const Permit* permit = context.permit_of(caller);
  const storage::Tube* used = caller.use_was_refused ? nullptr : caller.client.used;
  const std::optional<Denial> denial =
      check_rights(command, permit != nullptr ? *permit : unlimited,
                   used != nullptr ? used->name : std::string_view(), context);
  if (!denial) {
    warn_if_in_vain(command, context, caller);
    return std::nullopt;
  }
  caller.use_was_refused = caller.use_was_refused || command.verb == Verb::use;
  if (denial->is_hidden) {
    return protocol::Status::not_found;
  }
  return is_classic(command.verb) ? protocol::Status::bad_format : protocol::Status::forbidden;
}

bool is_operators_change(const Command& command, const Permit& permit,
                         const storage::Queue& queue) {
  if ((permit.rights->may & protocol::right::operate) == 0) {
    return false;
  }
  if (command.verb == Verb::delete_job) {
    const storage::Job* job = queue.find_job(storage::JobId{command.id});
    return job != nullptr && job->holder() == nullptr;
  }
  const bool is_piece = command.verb == Verb::backup_read || command.verb == Verb::restore_write;
  return protocol::row_of(command.verb).need.rights == protocol::right::operate && !is_piece;
}

void log_change(const Command& command, const Permit& permit, const Result& result) {
  using enum protocol::Status;
  const auto* status = std::get_if<protocol::Status>(&result);
  const bool has_failed =
      status != nullptr
          ? std::ranges::count(std::array{not_found, exists, unknown_mark, not_clustered,
                                          no_successor, internal_error},
                               *status) > 0
          : is_any_of<Refusal, protocol::BackupFault, result::BadTiming>(result);
  if (!has_failed && !must_retry(result)) {
    spdlog::info("{} under rule {}: {:?}", permit.holder, permit.rights->rule, command.line);
  }
}

}  // namespace haricot::server
