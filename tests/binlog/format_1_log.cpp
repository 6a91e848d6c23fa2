#include "tests/binlog/format_1_log.hpp"

#include "binlog/format/checkpoint.hpp"
#include "binlog/write/writer.hpp"

namespace haricot::test {
namespace {

using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

void add(std::string& record, auto... fields) {
  binlog::FieldWriter<64> writer;
  writer.add(fields...);
  record += writer.bytes();
}

void add_optional(std::string& record, std::optional<uint32_t> value) {
  add(record, static_cast<uint8_t>(value.has_value()), value.value_or(0));
}

void add_rule(std::string& record, const storage::RetryRule& rule) {
  const storage::Backoff backoff = rule.backoff.value_or(storage::Backoff());
  add_optional(record, rule.max_attempts);
  add_optional(record, rule.jitter);
  add(record, static_cast<uint8_t>(rule.backoff.has_value()), static_cast<uint8_t>(backoff.kind),
      static_cast<uint8_t>(backoff.waits.size()));
  for (const storage::Millis wait : backoff.waits) {
    add(record, int64_t{wait.count()});
  }
}

}  // namespace

void Format1Log::append(storage::Journal::Batch batch) {
  const storage::Change& change = batch.back().change;
  const storage::JobId id = subject_of(change);
  const auto* changed = std::get_if<storage::JobChanged>(&change);
  if (const auto* error = std::get_if<storage::ErrorChanged>(&batch.front().change)) {
    storage::JobImage job = batch.front().job->image();
    job.error = error->error;
    job.status = changed->status;
    add_job(job);
  } else if (changed != nullptr) {
    add(records_.emplace_back(), uint8_t{2}, number(id));
    add_status(records_.back(), changed->status);
  } else if (const auto* added = std::get_if<storage::JobAdded>(&change)) {
    add_job(added->job);
  } else if (const auto* tube = std::get_if<storage::TubeChanged>(&change)) {
    add_tube(*tube);
  } else if (std::holds_alternative<storage::JobReserved>(change)) {
    add(records_.emplace_back(), uint8_t{3}, number(id));
  } else if (std::holds_alternative<storage::JobRemoved>(change)) {
    add(records_.emplace_back(), uint8_t{4}, number(id));
    note_live(std::to_string(number(id)), 0);
  }
}

void Format1Log::add_job(const storage::JobImage& job) {
  std::string& record = records_.emplace_back();
  add(record, uint8_t{1}, number(job.id), clock_.to_wall(job.created), int64_t{job.ttr.count()});
  add_status(record, job.status);
  add(record, static_cast<uint8_t>(job.tube.size()), static_cast<uint8_t>(job.key.size()),
      static_cast<uint16_t>(job.error.size()), static_cast<uint8_t>(job.rule != nullptr));
  if (job.rule != nullptr) {
    add_rule(record, *job.rule);
  }
  record.append(job.tube).append(job.key).append(job.error).append(job.body);
  note_live(std::to_string(number(job.id)), binlog::frame_header_size + record.size());
  highest_id_ = std::max(highest_id_, job.id);
}

void Format1Log::add_tube(const storage::TubeChanged& tube) {
  std::string& record = records_.emplace_back();
  add(record, uint8_t{5}, static_cast<uint32_t>(tube.pause.length.count()),
      clock_.to_wall(tube.pause.until));
  add_optional(record, tube.settings->max_jobs);
  add_optional(record, tube.settings->max_reserved);
  add_rule(record, tube.settings->rule);
  record += tube.name;
  note_live("tube " + std::string(tube.name),
            tube.plain() ? 0 : binlog::frame_header_size + record.size());
}

void Format1Log::add_status(std::string& record, const storage::JobStatus& status) const {
  const storage::Counters& counts = status.counters;
  add(record, static_cast<uint8_t>(status.state), static_cast<uint8_t>(status.failure),
      number(status.priority), int64_t{status.delay.count()}, clock_.to_wall(status.at),
      clock_.to_wall(status.failed_at), status.burial, counts.reserves, counts.timeouts,
      counts.releases, counts.buries, counts.kicks, counts.attempts);
}

void Format1Log::note_live(const std::string& name, std::uint64_t size) {
  live_ += size - std::exchange(live_sizes_[name], size);
  most_live_ = std::max(most_live_, live_);
  largest_ = std::max(largest_, size);
}

bool Format1Log::write(SimulatedDisk& disk, uint32_t segment_size,
                       std::optional<std::uint64_t> tear) {
  binlog::Checkpoint checkpoint{.salt = binlog::Salt{1}, .highest_id = highest_id_, .version = 1};
  SimulatedDisk scratch;
  binlog::Writer writer(scratch, checkpoint.salt, checkpoint.synced, {});
  const auto add_spare = [&] {
    scratch.plant(binlog::segment_name(writer.next_number()), std::string(segment_size, '\0'));
    writer.add_spare(segment_size);
  };
  for (std::size_t i = 0; i < records_.size(); ++i) {
    while (writer.free() < binlog::frame_header_size + records_[i].size()) {
      add_spare();
    }
    writer.append(std::array{std::string_view(records_[i])}, highest_id_);
    checkpoint.synced = i < synced_ ? writer.end() : checkpoint.synced;
  }
  writer.flush();

  // That release's two rules for a full disk.
  const auto needed = [&] {
    return std::min(most_live_, segment_size + largest_) + 32 * writer.count() + 1024;
  };
  while (writer.free() < needed() ||
         writer.capacity() < most_live_ + segment_size + needed() + segment_size / 8) {
    add_spare();
  }

  binlog::CheckpointFile::create(scratch, checkpoint);
  std::map<std::string, std::string> files = scratch.contents();
  const binlog::Position end = writer.end();
  for (uint32_t number = 1; number <= end.segment && end.offset > 0; ++number) {
    set_version(files.at(binlog::segment_name(number)), 0, binlog::segment_header_size, 1);
  }
  const bool tears = tear && checkpoint.synced < end;
  if (tears) {
    const uint32_t from = checkpoint.synced.segment == end.segment ? checkpoint.synced.offset : 0;
    files.at(binlog::segment_name(end.segment)).at(from + *tear % (end.offset - from)) ^= 1;
  }
  for (const auto& file : files) {
    disk.plant(file.first, file.second);
  }
  return tears;
}

void set_version(std::string& file, std::size_t offset, std::size_t header_size, uint32_t version) {
  std::string header = file.substr(offset, 8);
  add(header, version);
  header += file.substr(offset + 12, header_size - 16);
  add(header, binlog::checksum(header));
  file.replace(offset, header_size, header);
}

}  // namespace haricot::test
