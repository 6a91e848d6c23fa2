#include "binlog/format/record.hpp"

#include "binlog/format/segment.hpp"

namespace haricot::binlog {
namespace {

using storage::Backoff;
using storage::JobId;
using storage::JobImage;
using storage::JobStatus;
using storage::Millis;
using storage::RetryRule;
using storage::TubeImage;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

constexpr std::size_t status_size = 62;
constexpr std::size_t job_fields_size = 92;
constexpr std::size_t tube_fields_size = 23;
constexpr std::size_t rule_fields_size = 13;

std::size_t size_of(const RetryRule& rule) {
  return rule_fields_size + (rule.backoff ? 8 * rule.backoff->waits.size() : 0);
}

template <std::size_t capacity>
void add_optional(FieldWriter<capacity>& fields, std::optional<u32> value) {
  fields.add(static_cast<u8>(value.has_value()), value.value_or(0));
}

std::optional<u32> take_optional(FieldReader& fields) {
  const bool present = fields.take<u8>() != 0;
  const u32 value = fields.take<u32>();
  return present ? std::optional(value) : std::nullopt;
}

template <class Enum>
Enum take_enum(FieldReader& fields, Enum last) {
  const u8 value = fields.take<u8>();
  fields.require(value <= static_cast<u8>(last));
  return static_cast<Enum>(value);
}

Millis take_wait(FieldReader& fields) {
  const Millis wait(fields.take<i64>());
  fields.require(wait >= Millis(0) && wait <= storage::longest_wait);
  return wait;
}

JobId take_id(FieldReader& fields) {
  const u64 id = fields.take<u64>();
  fields.require(id > 0 && id <= INT64_MAX);
  return JobId{id};
}

void take_status(FieldReader& record, WallClock clock, JobStatus& status) {
  record.take_group<status_size>([&](FieldReader& fields) {
    status.state = take_enum(fields, storage::JobState::buried);
    status.failure = take_enum(fields, storage::Failure::buried);
    status.priority = storage::Priority{fields.take<u32>()};
    status.delay = take_wait(fields);
    status.at = clock.from_wall(fields.take<i64>());
    status.failed_at = clock.from_wall(fields.take<i64>());
    status.burial = fields.take<u64>();
    status.counters = {fields.take<u32>(), fields.take<u32>(), fields.take<u32>(),
                       fields.take<u32>(), fields.take<u32>(), fields.take<u32>()};
    fields.require((status.burial != 0) == (status.state == storage::JobState::buried));
  });
}

RetryRule take_rule(FieldReader& fields) {
  RetryRule rule;
  rule.max_attempts = take_optional(fields);
  rule.jitter = take_optional(fields);
  const bool has_backoff = fields.take<u8>() != 0;
  Backoff backoff{take_enum(fields, Backoff::Kind::exponential)};
  backoff.waits.resize(fields.take<u8>());
  for (Millis& wait : backoff.waits) {
    wait = take_wait(fields);
  }
  fields.require(backoff.well_formed() && rule.jitter.value_or(0) <= 100);
  if (has_backoff) {
    rule.backoff = std::move(backoff);
  }
  return rule;
}

void take_job(FieldReader& fields, WallClock clock, Record& record) {
  JobImage& job = record.job;
  job.id = take_id(fields);
  job.created = clock.from_wall(fields.take<i64>());
  job.ttr = take_wait(fields);
  take_status(fields, clock, job.status);
  const u8 tube_size = fields.take<u8>();
  const u8 key_size = fields.take<u8>();
  const u16 error_size = fields.take<u16>();
  job.rule = nullptr;
  if (fields.take<u8>() != 0) {
    record.rule = take_rule(fields);
    job.rule = record.rule.empty() ? nullptr : &record.rule;
  }
  job.tube = fields.take_bytes(tube_size);
  job.key = fields.take_bytes(key_size);
  job.error = fields.take_bytes(error_size);
  job.body = fields.take_rest();
  fields.require(is_printable_name(job.tube));
}

void take_tube(FieldReader& fields, WallClock clock, TubeImage& tube) {
  tube.pause.length = storage::Seconds(fields.take<u32>());
  tube.pause.until = clock.from_wall(fields.take<i64>());
  tube.settings.max_jobs = take_optional(fields);
  tube.settings.max_reserved = take_optional(fields);
  tube.settings.rule = take_rule(fields);
  tube.name = fields.take_rest();
  fields.require(is_printable_name(tube.name));
}

}  // namespace

EncodedRecord::EncodedRecord(const JobImage& job, WallClock clock) {
  fields_.add(static_cast<u8>(RecordType::job), number(job.id), clock.to_wall(job.created),
              i64{job.ttr.count()});
  add(job.status, clock);
  fields_.add(static_cast<u8>(job.tube.size()), static_cast<u8>(job.key.size()),
              static_cast<u16>(job.error.size()), static_cast<u8>(job.rule != nullptr));
  if (job.rule != nullptr) {
    add(*job.rule);
  }
  finish({job.tube, job.key, job.error, job.body});
}

EncodedRecord::EncodedRecord(JobId id, const JobStatus& status, WallClock clock) {
  fields_.add(static_cast<u8>(RecordType::status), number(id));
  add(status, clock);
  finish({});
}

EncodedRecord::EncodedRecord(RecordType type, JobId id) {
  fields_.add(static_cast<u8>(type), number(id));
  finish({});
}

EncodedRecord::EncodedRecord(const TubeImage& tube, WallClock clock) {
  fields_.add(static_cast<u8>(RecordType::tube), static_cast<u32>(tube.pause.length.count()),
              clock.to_wall(tube.pause.until));
  add_optional(fields_, tube.settings.max_jobs);
  add_optional(fields_, tube.settings.max_reserved);
  add(tube.settings.rule);
  finish({tube.name});
}

void EncodedRecord::add(const JobStatus& status, WallClock clock) {
  const storage::Counters& counters = status.counters;
  fields_.add(static_cast<u8>(status.state), static_cast<u8>(status.failure),
              number(status.priority), i64{status.delay.count()}, clock.to_wall(status.at),
              clock.to_wall(status.failed_at), status.burial, counters.reserves, counters.timeouts,
              counters.releases, counters.buries, counters.kicks, counters.attempts);
}

void EncodedRecord::add(const RetryRule& rule) {
  static const Backoff unset;
  const Backoff& backoff = rule.backoff ? *rule.backoff : unset;
  add_optional(fields_, rule.max_attempts);
  add_optional(fields_, rule.jitter);
  fields_.add(static_cast<u8>(rule.backoff.has_value()), static_cast<u8>(backoff.kind),
              static_cast<u8>(backoff.waits.size()));
  for (const Millis wait : backoff.waits) {
    fields_.add(i64{wait.count()});
  }
}

void EncodedRecord::finish(std::initializer_list<std::string_view> texts) {
  pieces_[piece_count_++] = fields_.bytes();
  for (const std::string_view text : texts) {
    if (!text.empty()) {
      pieces_[piece_count_++] = text;
    }
  }
}

std::uint64_t stored_size(const JobImage& job) {
  return frame_header_size + job_fields_size + (job.rule != nullptr ? size_of(*job.rule) : 0) +
         job.tube.size() + job.key.size() + job.error.size() + job.body.size();
}

std::uint64_t stored_size(const TubeImage& tube) {
  return frame_header_size + tube_fields_size + size_of(tube.settings.rule) + tube.name.size();
}

bool decode(std::string_view payload, WallClock clock, Record& record) {
  FieldReader fields(payload);
  record.type = static_cast<RecordType>(fields.take<u8>());
  switch (record.type) {
    case RecordType::job:
      take_job(fields, clock, record);
      break;
    case RecordType::status:
      record.job.id = take_id(fields);
      take_status(fields, clock, record.job.status);
      break;
    case RecordType::reservation:
    case RecordType::deletion:
      record.job.id = take_id(fields);
      break;
    case RecordType::tube:
      take_tube(fields, clock, record.tube);
      break;
    default:
      return false;
  }
  return fields.take_rest().empty() && fields.ok();
}

bool is_printable_name(std::string_view name) {
  return !name.empty() && name.size() <= 200 &&
         std::all_of(name.begin(), name.end(), [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace haricot::binlog
