// What is said of the server, to a client that may see all its tubes or only some.
#include "server/report/figures.hpp"

namespace haricot::server {
namespace {

TubeSums sums_over_all(const storage::Queue& queue) {
  const storage::QueueTotals& all = queue.totals();
  return {queue.tubes().size(),
          queue.census(),
          {.puts = all.puts,
           .deletes = all.deletes,
           .failures = all.failures,
           .exhausted = all.exhausted,
           .expired = all.expired,
           .duplicates = all.duplicates},
          queue.history().size(),
          queue.history().failures()};
}

TubeSums sums_over(const protocol::TubeSet& within, const storage::Queue& queue) {
  TubeSums sums;
  const storage::RecentTubes& known = queue.tubes().with_recent();
  within.for_each_of(known, [&](const storage::Tube& tube) {
    sums.count += !storage::RecentTubes::is_stand_in(tube) ? 1 : 0;
    sums.census += tube.census;
    sums.totals = sums.totals + known.earlier_totals(tube) + tube.totals;
  });
  const auto& histories = queue.history().tubes();
  for (const std::string& entry : within.entries()) {
    for (auto tube = histories.lower_bound(protocol::stem_of(entry));
         tube != histories.end() && protocol::matches(entry, tube->first); ++tube) {
      sums.finished += tube->second->jobs.size();
      sums.finished_failures += tube->second->failures;
    }
  }
  return sums;
}

}  // namespace

ServerFacts::ServerFacts(const ReportSource& from, const protocol::TubeSet& within)
    : source(from),
      context(from.context()),
      queue(from.queue()),
      counts(context.counts()),
      storage(from.storage_figures()),
      sees_all_tubes(within.is_all()),
      tubes(sees_all_tubes ? sums_over_all(queue) : sums_over(within, queue)) {}

}  // namespace haricot::server
