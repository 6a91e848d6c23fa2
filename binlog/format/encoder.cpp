#include "binlog/format/encoder.hpp"

#include <utility>

#include "binlog/format/segment.hpp"

namespace haricot::binlog {
namespace {

using storage::JobId;
using storage::JobImage;
using storage::JobStatus;
using storage::Millis;
using storage::TimePoint;

/// More than any record has: ten copied texts, every setting and every number.
constexpr std::size_t room_for_a_record = 16 * 1024;

bool is_default(std::string_view tube) {
  constexpr std::string_view name = storage::default_tube_name;
  return tube.size() == name.size() && std::memcmp(tube.data(), name.data(), name.size()) == 0;
}

/// The one description of each record. `Out` is a `TagWriter`, or a `TagCounter` to learn the size.
template <class Out>
class RecordWriter {
 public:
  RecordWriter(Out out, storage::WallClock clock) : out_(out), clock_(clock) {}

  std::size_t size() const { return out_.size(); }

  /// The visitor that writes the settings that are set.
  /// All are essential: a release that dropped a setting it does not know would ignore a limit.
  auto settings() {
    return [this](const protocol::Setting& setting, const auto& value) {
      if (value) {
        out_.varint(field::of(setting, value) | essential);
        setting_value(*value);
      }
    };
  }

  void operator()(const storage::JobAdded& added) {
    begin(record::job, added.job.id);
    status(added.job.status, added.job.created);
    job_without_status_or_body(added.job);
    // Essential, or a release that did not know it would give the job an empty body.
    varint(field::size_on_disk | essential, added.job.size_on_disk);
    varint(field::rerun_of, number(added.job.rerun_of));
    if (added.job.advance != nullptr) [[unlikely]] {
      schedule(added.job.advance->name, added.job.advance->progress);
    }
    // The body comes last, so that a large one is one piece at the record's end.
    text(field::body, added.job.body);
  }

  void operator()(const storage::JobReserved& reserved) {
    begin(record::reservation, reserved.id);
    time(field::at, reserved.until);
    varint(field::holder, number(reserved.holder));
    varint(field::reserves, reserved.reserves, 1);
    varint(field::attempts, reserved.attempts, 1);
  }

  void operator()(const storage::JobTouched& touched) {
    begin(record::touch, touched.id);
    time(field::at, touched.until);
  }

  void operator()(const storage::DelayEnded& ended) { begin(record::delay_end, ended.id); }

  void operator()(const storage::JobChanged& changed) {
    begin(record::status, changed.id);
    status(changed.status, std::nullopt);
  }

  void operator()(const storage::ErrorChanged& changed) {
    begin(record::error, changed.id);
    text(field::error, changed.error);
  }

  void operator()(const storage::JobRemoved& removed) {
    begin(record::removal, removed.id);
    varint(field::reason, static_cast<std::uint64_t>(removed.reason));
    if (removed.finish) {
      finish(*removed.finish);
      text(field::attempt_log, removed.attempt);
    }
  }

  void operator()(const storage::JobMoved& moved) {
    begin(record::move, moved.id);
    tube_name(moved.tube);
  }

  // A release that does not know these three loses nothing but what they tell of the past.

  void operator()(const storage::AttemptsChanged& changed) {
    begin_optional(record::attempts, changed.id);
    text(field::attempt_log, changed.attempts);
  }

  void operator()(const storage::JobArchived& archived) {
    const JobImage& job = archived.finished.job;
    begin_optional(record::finished, job.id);
    status(job.status, job.created);
    job_without_status_or_body(job);
    finish(archived.finished.finish);
    varint(field::rerun_as, number(archived.finished.rerun_as));
    varint(field::body_size, job.size_on_disk);
    text(field::body, job.body);
  }

  void operator()(storage::HistoryCleared /*cleared*/) {
    begin_optional(record::history_cleared, JobId{});
  }

  void operator()(const storage::TubeChanged& tube) {
    begin(record::tube, JobId{});
    tube_name(tube.name);
    pause(tube.pause);
    protocol::for_each_setting(settings(), *tube.settings);
    varint(field::lifted | essential, tube.settings->lifted.to_ullong());
    // Or a release that knows no patterns would take one for a tube, and ignore its limits.
    varint(field::is_pattern | essential, protocol::is_pattern(tube.name) && !tube.plain() ? 1 : 0);
  }

  void operator()(const storage::KeyKept& kept) {
    begin(record::kept_key, kept.id);
    tube_name(kept.tube);
    text(field::key, kept.key);
    time(field::at, kept.until);
  }

  void operator()(const storage::KeyFreed& freed) { begin(record::freed_key, freed.id); }

  void operator()(const storage::GroupChanged& group) {
    begin_optional(record::group, JobId{});
    text(field::group, group.name);
    varint(field::done, group.done);
    tube_name(group.done > 0 ? group.scope : "");
  }

  void operator()(const storage::ScheduleChanged& changed) {
    begin(record::schedule, JobId{});
    schedule(changed.name, changed.progress);
    tube_name(changed.tube);
    text(field::timing, changed.timing);
    text(field::job_options, changed.options);
    text(field::body, changed.body);
  }

  void operator()(const storage::ScheduleAdvanced& advance) {
    begin(record::schedule_advance, JobId{});
    schedule(advance.name, advance.progress);
  }

  void operator()(const storage::DrainChanged& drain) {
    begin(record::drain, JobId{});
    varint(field::draining, drain.draining ? 1 : 0);
  }

  /// A release that does not know the record must not serve part of a restore. A pause is not
  /// reason enough to keep it from opening the log, as it must when an upgrade is rolled back.
  void operator()(const storage::SuspensionChanged& changed) {
    const storage::Suspension& suspension = changed.suspension;
    out_.varint(record::suspension | (suspension.restoring() ? essential : 0));
    out_.varint(0);
    pause(suspension.pause);
    varint(field::restore_stage, static_cast<std::uint64_t>(suspension.restore));
  }

  void operator()(const storage::IdsIssued& issued) { begin(record::ids_issued, issued.highest); }

  void operator()(const BodyPart& part) {
    out_.varint(record::body_part | essential);
    out_.varint(static_cast<std::uint64_t>(part.body.number));
    varint(field::body_size, part.body.size);
    varint(field::part_offset, part.offset);
    text(field::part, part.bytes);
  }

  /// Essential, or a release that did not know them would give the job an empty body.
  void body_reference(BodyInParts body) {
    varint(field::body_number | essential, static_cast<std::uint64_t>(body.number));
    varint(field::body_size | essential, body.size);
  }

  void begin(std::uint64_t key, JobId id) {
    out_.varint(key | essential);
    out_.varint(number(id));
  }

  void head_checksum_and(std::uint32_t sum, std::uint64_t key, std::string_view bytes) {
    FieldWriter<sizeof sum> stored;
    stored.add(sum);
    text(field::head_checksum, stored.bytes());
    text(key, bytes);
  }

  /// All of a body's field but its bytes.
  void body_size(std::size_t size) { varint(field::body, size); }

  void job_without_status_or_body(const JobImage& job) {
    time(field::created, job.created);
    wait(field::ttr, job.ttr, usual_ttr);
    tube_name(job.tube);
    text(field::key, job.key);
    text(field::lane, job.lane);
    text(field::group | essential, job.group);
    text(field::wait_for | essential, job.wait_for);
    if (job.rule != nullptr) {
      protocol::for_each_rule_setting(settings(), *job.rule);
    }
    text(field::error, job.error);
    text(field::attempt_log, job.attempts);
    varint(field::body_is_lost | essential, job.body_is_lost ? 1 : 0);
  }

  /// `created` is given if the record has it too.
  void status(const JobStatus& status, std::optional<TimePoint> created) {
    varint(field::state, static_cast<std::uint64_t>(status.state));
    varint(field::priority, number(status.priority), number(usual_priority));
    wait(field::delay, status.delay, Millis(0));
    if (!created || status.at != status.usual_at(*created)) {
      time(field::at, status.at);
    }
    if (status.failure != storage::Failure::none) {
      varint(field::failure, static_cast<std::uint64_t>(status.failure));
      time(field::failed_at, status.failed_at);
    }
    varint(field::burial, status.burial);
    varint(field::holder, number(status.holder));
    varint(field::place, number(status.place));
    varint(field::is_waiting | essential, status.is_waiting ? 1 : 0);
    if (status.has_expiry()) {
      time(field::expires | essential, status.expires);
    }
    varint(field::reserves, status.counters.reserves);
    varint(field::attempts, status.counters.attempts);
    varint(field::releases, status.counters.releases);
    varint(field::timeouts, status.counters.timeouts);
    varint(field::buries, status.counters.buries);
    varint(field::kicks, status.counters.kicks);
  }

 private:
  void begin_optional(std::uint64_t key, JobId id) {
    out_.varint(key);
    out_.varint(number(id));
  }

  void schedule(std::string_view name, const storage::ScheduleProgress& progress) {
    text(field::schedule | essential, name);
    wait(field::next_time, progress.next.time_since_epoch(), Millis(0));
    wait(field::last_time, progress.last.time_since_epoch(), Millis(0));
    varint(field::last_job, number(progress.last_job));
    varint(field::runs, progress.runs);
    varint(field::skipped, progress.skipped);
    varint(field::refused, progress.refused);
    varint(field::last_result, static_cast<std::uint64_t>(progress.last_result));
    varint(field::last_refusal, progress.last_refusal);
    varint(field::is_paused, progress.is_paused ? 1 : 0);
  }

  void finish(const storage::Finish& given) {
    varint(field::outcome, static_cast<std::uint64_t>(given.outcome));
    time(field::finished_at, given.at);
    varint(field::keep, static_cast<std::uint64_t>(given.keep.count()));
  }

  void varint(std::uint64_t key, std::uint64_t value, std::uint64_t left_out = 0) {
    if (value != left_out) {
      out_.varint(key);
      out_.varint(value);
    }
  }

  void wait(std::uint64_t key, Millis value, Millis left_out) {
    varint(key, static_cast<std::uint64_t>(value.count()),
           static_cast<std::uint64_t>(left_out.count()));
  }

  void time(std::uint64_t key, TimePoint value) {
    out_.varint(key);
    out_.fixed64(clock_.to_wall(value));
  }

  void text(std::uint64_t key, std::string_view value) {
    if (!value.empty()) {
      out_.varint(key);
      out_.varint(value.size());
      out_.raw(value);
    }
  }

  void pause(const storage::Pause& given) {
    if (given.active()) {
      varint(field::pause, static_cast<std::uint64_t>(given.length.count()));
      time(field::pause_end, given.until);
    }
  }

  void tube_name(std::string_view name) { text(field::tube, is_default(name) ? "" : name); }

  void setting_value(std::uint32_t count) { out_.varint(count); }
  void setting_value(std::uint64_t size) { out_.varint(size); }
  void setting_value(bool is_on) { out_.varint(is_on ? 1 : 0); }
  void setting_value(storage::Seconds time) {
    out_.varint(static_cast<std::uint64_t>(time.count()));
  }

  void setting_value(Millis time) { out_.varint(static_cast<std::uint64_t>(time.count())); }
  void setting_value(protocol::OnExpiry choice) { out_.varint(static_cast<std::uint64_t>(choice)); }
  void setting_value(protocol::OnDuplicate choice) {
    out_.varint(static_cast<std::uint64_t>(choice));
  }

  void setting_value(const protocol::JsonPointer& pointer) { setting_text(pointer.text); }
  void setting_value(const protocol::KeySource& source) { setting_text(source.text); }
  void setting_text(std::string_view value) {
    out_.varint(value.size());
    out_.raw(value);
  }

  void setting_value(const storage::Backoff& backoff) {
    number_and_waits(static_cast<std::uint64_t>(backoff.kind), backoff.waits);
  }
  void setting_value(protocol::Rate rate) { number_and_waits(rate.count, {&rate.period, 1}); }

  void number_and_waits(std::uint64_t first, std::span<const Millis> waits) {
    const auto write = [&](auto& out) {
      out.varint(first);
      for (const Millis each : waits) {
        out.varint(static_cast<std::uint64_t>(each.count()));
      }
    };
    TagCounter counter;
    write(counter);
    out_.varint(counter.size());
    write(out_);
  }

  Out out_;
  storage::WallClock clock_;
};

}  // namespace

TagWriter Encoder::writer() {
  if (buffer_.size() < size_ + room_for_a_record) {
    buffer_.resize(size_ + room_for_a_record);
  }
  return {buffer_.data(), size_, long_texts_};
}

void Encoder::add(const JobImage& job, BodyNumber body, storage::WallClock clock) {
  RecordWriter record(writer(), clock);
  record(storage::JobAdded{job.without_body()});
  record.body_reference({body, static_cast<std::uint32_t>(job.body_size())});
  size_ = record.size();
}

void Encoder::add(const BodyPart& part) {
  RecordWriter record(writer(), {});
  record(part);
  size_ = record.size();
}

void Encoder::add_with_head_checksum(const JobImage& job, storage::WallClock clock) {
  add(storage::JobAdded{job.without_body()}, clock);
  end_with_checksum_and(field::body, job.body);
}

void Encoder::add_with_head_checksum(BodyPart part) {
  const std::string_view bytes = std::exchange(part.bytes, {});
  add(part);
  end_with_checksum_and(field::part, bytes);
}

void Encoder::end_with_checksum_and(std::uint64_t key, std::string_view bytes) {
  std::uint32_t sum = 0;
  for (const std::string_view piece : pieces()) {
    sum = checksum(piece, sum);
  }
  RecordWriter record(writer(), {});
  record.head_checksum_and(sum, key, bytes);
  size_ = record.size();
}

std::uint64_t stored_size(const BodyPart& part) {
  RecordWriter writer(TagCounter(), {});
  writer(part);
  return frame_header_size + writer.size();
}

// Every job passes through these. Flattened, they keep the writer in registers, and most keys
// become constants.

[[gnu::flatten]] void Encoder::add(const storage::Change& change, storage::WallClock clock) {
  RecordWriter record(writer(), clock);
  storage::visit_inline(record, change);
  size_ = record.size();
}

[[gnu::flatten]] std::uint64_t size_without_status(const JobImage& job) {
  RecordWriter writer(TagCounter(), {});
  writer.begin(record::job, job.id);
  writer.job_without_status_or_body(job);
  writer.body_size(job.body_size());
  return frame_header_size + writer.size() + job.body_size();
}

[[gnu::flatten]] std::uint32_t size_of_status(const JobStatus& status, TimePoint created) {
  RecordWriter writer(TagCounter(), {});
  writer.status(status, created);
  return static_cast<std::uint32_t>(writer.size());
}

std::uint64_t stored_size(const storage::Change& change) {
  RecordWriter writer(TagCounter(), {});
  storage::visit_inline(writer, change);
  return frame_header_size + writer.size();
}

// A group's scope changes with no record, as jobs of other tubes join it.
[[gnu::noinline]] std::uint64_t size_of_named(const storage::Change& change) {
  if (const auto* group = std::get_if<storage::GroupChanged>(&change)) {
    return stored_size(storage::GroupChanged{group->name, group->done}) + max_scope_size;
  }
  const auto* schedule = std::get_if<storage::ScheduleChanged>(&change);
  if (schedule == nullptr) {
    return stored_size(change);
  }
  storage::ScheduleChanged bare = *schedule;
  bare.progress = {};
  return stored_size(bare) + max_progress_size;
}

std::span<const std::string_view> Encoder::pieces() {
  whole_ = {buffer_.data(), size_};
  if (long_texts_.empty()) {
    return {&whole_, 1};
  }
  pieces_.clear();
  std::size_t done = 0;
  for (const LongText& text : long_texts_) {
    pieces_.push_back(whole_.substr(done, text.offset - done));
    pieces_.push_back(text.bytes);
    done = text.offset;
  }
  pieces_.push_back(whole_.substr(done));
  return pieces_;
}

}  // namespace haricot::binlog
