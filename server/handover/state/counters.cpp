#include "server/handover/state/counters.hpp"

#include <bit>

namespace haricot::server::handover {
namespace {

using storage::Histogram;

void for_each_event(auto& server, auto& queue, auto& bodies, auto visit) {
  visit("connections", server.total_connections);
  visit("refused-connections", server.refused_connections);
  visit("refused-puts", server.refused_puts);
  visit("refused-tubes", server.refused_tubes);
  visit("handovers", server.handovers);
  visit("failed-handovers", server.failed_handovers);
  visit("puts", queue.puts);
  visit("deletes", queue.deletes);
  visit("failures", queue.failures);
  visit("timeouts", queue.timeouts);
  visit("exhausted", queue.exhausted);
  visit("lost-bodies", queue.lost_bodies);
  visit("expired", queue.expired);
  visit("discarded", queue.discarded);
  visit("duplicates", queue.duplicates);
  visit("schedule-runs", server.schedule_runs);
  visit("schedule-skips", server.schedule_skips);
  visit("schedule-refusals", server.schedule_refusals);
  visit("body-reads", bodies.reads);
}

void for_each_command(auto& server, auto visit) {
  for (const protocol::CommandRow& row : protocol::command_table()) {
    visit(row.name, server.commands[static_cast<std::size_t>(row.verb)]);
  }
}

auto adding_to(std::vector<NamedCount>& counts) {
  return [&](std::string_view name, std::uint64_t count) {
    counts.push_back({std::string(name), count});
  };
}

auto taking_from(const std::vector<NamedCount>& counts) {
  return [&](std::string_view name, std::uint64_t& count) {
    const auto found = std::ranges::find(counts, name, &NamedCount::name);
    count = found != counts.end() ? found->count : 0;
  };
}

HistogramImage image_of(const Histogram& histogram) {
  HistogramImage image{.total_seconds = std::bit_cast<std::uint64_t>(histogram.total_seconds())};
  for (std::size_t i = 0; i < Histogram::bounds.size(); ++i) {
    image.buckets.push_back(histogram.in_bucket(i));
  }
  return image;
}

Histogram histogram_of(const HistogramImage& image) {
  Histogram histogram;
  for (std::size_t i = 0; i < image.buckets.size(); ++i) {
    histogram.add_to_bucket(i, image.buckets[i]);
  }
  histogram.add_to_total(std::bit_cast<double>(image.total_seconds));
  return histogram;
}

}  // namespace

Counters counters_of(const Context& context, BinlogDurability* binlog) {
  const storage::QueueTotals& totals = context.queue().totals();
  const storage::BodyCache::Totals& bodies = context.queue().bodies().totals();
  Counters counters{.wait_times = image_of(totals.wait_times),
                    .run_times = image_of(totals.run_times),
                    .body_waits = image_of(bodies.waits)};
  for_each_command(context.counts(), adding_to(counters.commands));
  for_each_event(context.counts(), totals, bodies, adding_to(counters.events));
  if (binlog != nullptr) {
    counters.sync_times = image_of(binlog->sync_times());
  }
  return counters;
}

void inherit_counters(const Ending& ending, Context& context, BinlogDurability* binlog) {
  const Counters& counters = ending.counters;
  ServerCounts counts;
  storage::QueueTotals totals{.wait_times = histogram_of(counters.wait_times),
                              .run_times = histogram_of(counters.run_times)};
  for_each_command(counts, taking_from(counters.commands));
  storage::BodyCache::Totals& bodies = context.queue().bodies().totals();
  bodies.waits = histogram_of(counters.body_waits);
  for_each_event(counts, totals, bodies, taking_from(counters.events));
  ++counts.handovers;
  context.inherit(counts, ending.marks_origin);
  context.queue().inherit(totals);
  if (binlog != nullptr) {
    binlog->sync_times() = histogram_of(counters.sync_times);
  }
}

}  // namespace haricot::server::handover
