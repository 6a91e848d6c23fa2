#include "tests/simulator/sequence/rules.hpp"

#include "tests/simulator/sequence/schedule_rules.hpp"

namespace haricot::test {

void SequenceRules::check(const Event& event) {
  terms_.check(event);
  counts_.check(event);
  keys_.check(event);
  check_schedules(event);
  const auto* added = std::get_if<storage::JobAdded>(&event.change);
  if (added != nullptr && added->job.advance != nullptr) {
    const std::string& options = event.before.schedules().find(added->job.advance->name)->options;
    check_reply(options, event.job != nullptr ? "REPLACED" : "INSERTED", added->job.id);
  }
}

void SequenceRules::check_reply(std::string_view options, std::string_view word,
                                storage::JobId id) const {
  if (word == "INSERTED" || word == "REPLACED") {
    terms_.check_put(id, protocol::parse_options(options, protocol::option::of_job).options,
                     word == "REPLACED");
  }
}

std::string SequenceRules::overdue_in(const storage::Queue& queue, const Moment& moment) const {
  for (const std::string& overdue :
       {TermRules::overdue_in(queue, moment.earliest), counts_.overdue_in(queue),
        keys_.overdue_in(queue, moment.earliest),
        overdue_schedule_in(queue, moment.earliest_date)}) {
    if (!overdue.empty()) {
      return overdue;
    }
  }
  return {};
}

std::string describe(const SequenceCoverage& seen) {
  return fmt::format(
      "{} jobs expired and {} discarded, {} waits ended, {} broken and {} cut short by hand, {} "
      "members counted, {} keys kept and {} taken over, {} scheduled jobs, {} times skipped",
      seen.expiries, seen.discards, seen.waits_ended, seen.waits_broken, seen.starts_by_hand,
      seen.members_counted, seen.keys_kept, seen.keys_taken, seen.scheduled_jobs,
      seen.times_skipped);
}

}  // namespace haricot::test
