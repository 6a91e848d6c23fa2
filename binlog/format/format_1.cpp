#include "binlog/format/format_1.hpp"

#include "binlog/format/schema.hpp"

namespace haricot::binlog::format_1 {
namespace {

using storage::Backoff;
using storage::JobId;
using storage::JobImage;
using storage::JobStatus;
using storage::Millis;
using storage::RetryRule;
using storage::WallClock;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

constexpr std::size_t status_size = 62;

enum class Type : u8 { job = 1, status, reservation, deletion, tube };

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
    status.failed_at =
        status.failure != storage::Failure::none ? status.failed_at : storage::TimePoint();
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

storage::JobAdded take_job(FieldReader& fields, WallClock clock, RetryRule& rule) {
  JobImage job;
  job.id = take_id(fields);
  job.created = clock.from_wall(fields.take<i64>());
  job.ttr = take_wait(fields);
  take_status(fields, clock, job.status);
  const u8 tube_size = fields.take<u8>();
  const u8 key_size = fields.take<u8>();
  const u16 error_size = fields.take<u16>();
  if (fields.take<u8>() != 0) {
    rule = take_rule(fields);
    job.rule = rule.empty() ? nullptr : &rule;
  }
  job.tube = fields.take_bytes(tube_size);
  job.key = fields.take_bytes(key_size);
  job.error = fields.take_bytes(error_size);
  job.body = fields.take_rest();
  fields.require(is_printable_name(job.tube));
  return storage::JobAdded(job);
}

storage::TubeChanged take_tube(FieldReader& fields, WallClock clock,
                               storage::TubeSettings& settings) {
  storage::Pause pause;
  pause.length = storage::Seconds(fields.take<u32>());
  pause.until = clock.from_wall(fields.take<i64>());
  settings.max_jobs = take_optional(fields);
  settings.max_reserved = take_optional(fields);
  settings.rule = take_rule(fields);
  const std::string_view name = fields.take_rest();
  fields.require(is_printable_name(name));
  return {name, &settings, pause};
}

storage::Change take_record(FieldReader& fields, WallClock clock, storage::TubeSettings& settings) {
  const auto type = static_cast<Type>(fields.take<u8>());
  if (type == Type::job) {
    return take_job(fields, clock, settings.rule);
  }
  if (type == Type::tube) {
    return take_tube(fields, clock, settings);
  }
  const JobId id = take_id(fields);
  if (type == Type::reservation) {
    return storage::JobReserved{.id = id, .reserves = 0};
  }
  if (type == Type::deletion) {
    return storage::JobRemoved{id, storage::JobRemoved::Reason::deleted};
  }
  storage::JobChanged changed{id};
  take_status(fields, clock, changed.status);
  return changed;
}

}  // namespace

bool is_record(std::string_view payload) {
  const auto type = static_cast<Type>(FieldReader(payload).take<u8>());
  return type >= Type::job && type <= Type::tube;
}

std::optional<storage::Change> decode(std::string_view payload, WallClock clock,
                                      storage::TubeSettings& settings) {
  FieldReader fields(payload);
  const storage::Change change = take_record(fields, clock, settings);
  return fields.take_rest().empty() && fields.ok() ? std::optional(change) : std::nullopt;
}

}  // namespace haricot::binlog::format_1
