#include "binlog/format/decoder.hpp"

#include "binlog/format/format_1.hpp"
#include "protocol/options.hpp"
#include "storage/attempt_log.hpp"
#include "storage/job.hpp"

namespace haricot::binlog {
namespace {

using storage::Change;
using storage::JobId;
using storage::JobState;
using storage::Millis;
using storage::TubeSettings;
using Reason = storage::JobRemoved::Reason;

bool begins_record(std::uint64_t key) {
  return static_cast<Wire>(key & 3) == Wire::record;
}

bool is_known_record(std::uint64_t key) {
  return key >= record::job && key <= record::schedule_advance && key != record::damage;
}

/// Reads one record. Most fields are a job's, so it reads them straight into a `JobAdded`, and
/// makes any other change out of that at the end.
class RecordReader {
 public:
  RecordReader(TagReader& in, std::uint64_t type, storage::WallClock clock, Change& change,
               std::forward_list<RareFields>& store)
      : in_(in),
        type_(type),
        clock_(clock),
        change_(change),
        job_(std::get<storage::JobAdded>(change).job),
        store_(store) {
    job_.id = JobId{in.varint(INT64_MAX)};
    job_.ttr = usual_ttr;
    job_.tube = storage::default_tube_name;
    job_.status.priority = usual_priority;
    job_.status.counters.reserves = job_.status.counters.attempts =
        type == record::reservation ? 1 : 0;
  }

  /// False if the field is essential, and it or its value is unknown.
  bool read_field(std::uint64_t key) {
    storage::JobStatus& status = job_.status;
    // clang-format off
    switch (key & ~essential) {
      case field::created: job_.created = past_time(); break;
      case field::ttr: job_.ttr = wait(in_); break;
      case field::tube: job_.tube = in_.bytes(); in_.require(is_printable_name(job_.tube)); break;
      case field::body: job_.body = in_.bytes(); break;
      case field::priority: status.priority = storage::Priority{count()}; break;
      case field::delay: status.delay = wait(in_); break;
      case field::state: return read_known(status.state, JobState::buried);
      case field::failure: read_or(status.failure, storage::Failure::discarded, storage::Failure::failed); break;
      case field::at: status.at = time(); has_at_ = true; break;
      case field::failed_at: status.failed_at = past_time(); break;
      case field::burial: status.burial = in_.varint(INT64_MAX); break;
      case field::holder: status.holder = storage::ClientId{in_.varint(INT64_MAX)}; break;
      case field::reserves: status.counters.reserves = count(); break;
      case field::attempts: status.counters.attempts = count(); break;
      case field::reason: read_or(reason_, Reason::discarded, Reason::deleted); break;
      case field::releases: status.counters.releases = count(); break;
      case field::timeouts: status.counters.timeouts = count(); break;
      case field::buries: status.counters.buries = count(); break;
      case field::kicks: status.counters.kicks = count(); break;
      case field::key: job_.key = in_.bytes(); break;
      case field::error: job_.error = in_.bytes(); break;
      case field::pause: pause_.length = storage::Seconds(count()); break;
      case field::pause_end: pause_.until = time(); break;
      case field::draining: draining_ = in_.varint(1) != 0; break;
      case field::body_number: body_.number = BodyNumber{in_.varint(INT64_MAX)}; break;
      case field::body_size: body_.size = size(); break;
      case field::part_offset: part_offset_ = size(); break;
      case field::part: part_ = in_.bytes(); break;
      case field::restore_stage: return read_known(restore_, storage::RestoreStage::tubes);
      case field::body_is_lost: job_.body_is_lost = in_.varint(1) != 0; break;
      case field::size_on_disk: job_.size_on_disk = size(); break;
      case field::head_checksum: in_.bytes(); has_head_checksum_ = true; break;
      case field::attempt_log: job_.attempts = attempt_log(); break;
      case field::rerun_of: job_.rerun_of = JobId{in_.varint(INT64_MAX)}; break;
      case field::outcome: read_or(finish_.outcome, storage::Outcome::discarded, storage::Outcome::deleted); break;
      case field::finished_at: finish_.at = past_time(); break;
      case field::keep: finish_.keep = storage::Seconds(count()); break;
      case field::rerun_as: rerun_as_ = JobId{in_.varint(INT64_MAX)}; break;
      case field::lane: job_.lane = in_.bytes(); return job_.lane.size() <= protocol::max_lane_size;
      case field::place: status.place = JobId{in_.varint(INT64_MAX)}; break;
      case field::lifted: return read_lifted();
      case field::is_pattern: in_.varint(1); break;
      case field::expires: status.expires = time(); break;
      case field::is_waiting: status.is_waiting = in_.varint(1) != 0; break;
      case field::group: job_.group = in_.bytes(); return protocol::is_key(job_.group);
      case field::wait_for: job_.wait_for = in_.bytes(); return protocol::is_key(job_.wait_for);
      default: return read_rare_field(key);
    }
    // clang-format on
    return true;
  }

  void finish() {
    const JobId id = job_.id;
    const storage::JobStatus& status = job_.status;
    in_.require((status.burial != 0) == (status.state == JobState::buried));
    in_.require(status.burial == 0 || status.place == JobId{});
    in_.require(!status.is_waiting || status.state == JobState::delayed);
    in_.require(id != JobId{} || type_ == record::tube || type_ >= record::drain);
    if (type_ == record::job) {
      finish_job();
    } else {
      change_ = other_change(id, status);
    }
  }

  /// For a record of that type, in place of `finish`.
  BodyPart finish_part() {
    in_.require(job_.id != JobId{} && !part_.empty() && part_offset_ + part_.size() <= body_.size);
    return {{BodyNumber{number(job_.id)}, body_.size}, part_offset_, part_};
  }

  bool has_head_checksum() const { return has_head_checksum_; }
  bool has_body_on_disk() const { return type_ == record::job && job_.size_on_disk > 0; }

  bool has_body_in_parts() const { return type_ == record::job && body_.number != BodyNumber{}; }
  BodyInParts body_in_parts() const { return body_; }

 private:
  [[gnu::noinline]] bool read_rare_field(std::uint64_t key) {
    namespace option = protocol::option;
    RareFields& fields = rare();
    storage::ScheduleProgress& progress = fields.advance.progress;
    // clang-format off
    switch (key & ~essential) {
      case field::done: fields.done = in_.varint(); break;
      case field::schedule: fields.advance.name = in_.bytes(); return is_printable_name(fields.advance.name);
      case field::timing: return read_options(fields.timing, option::of_timing);
      case field::job_options: return read_options(fields.job_options, option::of_scheduled_job);
      case field::next_time: progress.next = wall_time(); break;
      case field::last_time: progress.last = wall_time(); break;
      case field::last_job: progress.last_job = JobId{in_.varint(INT64_MAX)}; break;
      case field::runs: progress.runs = in_.varint(); break;
      case field::skipped: progress.skipped = in_.varint(); break;
      case field::refused: progress.refused = in_.varint(); break;
      case field::last_result: read_or(progress.last_result, storage::RunResult::refused, storage::RunResult::none); break;
      case field::last_refusal: progress.last_refusal = static_cast<std::uint8_t>(in_.varint(UINT8_MAX)); break;
      case field::is_paused: progress.is_paused = in_.varint(1) != 0; break;
      default: return read_setting_or_skip(key);
    }
    // clang-format on
    return true;
  }

  /// False if a later release has added one of them.
  bool read_options(std::string_view& text, protocol::OptionSet known) {
    text = in_.bytes();
    return protocol::parse_options(text, known).bad_word.empty();
  }

  void finish_job() {
    if (job_.body_is_lost || job_.size_on_disk > 0) [[unlikely]] {
      in_.require(job_.body.empty() && body_.number == BodyNumber{});
      in_.require(job_.body_is_lost
                      ? job_.status.state == JobState::buried && job_.size_on_disk == 0
                      : job_.size_on_disk > storage::Job::largest_unpaged_body);
    }
    if (rare_ != nullptr) [[unlikely]] {
      job_.rule = rule();
      job_.advance = rare_->advance.name.empty() ? nullptr : &rare_->advance;
    }
    if (!has_at_) {
      job_.status.at = job_.status.usual_at(job_.created);
    }
  }

  Change other_change(JobId id, const storage::JobStatus& status) {
    switch (type_) {
      case record::status:
        return storage::JobChanged{id, status};
      case record::reservation:
        return storage::JobReserved{id, status.holder, status.at, status.counters.reserves,
                                    status.counters.attempts};
      case record::removal:
        return finish_.keep > storage::Seconds(0)
                   ? storage::JobRemoved{id, reason_, finish_, job_.attempts}
                   : storage::JobRemoved{id, reason_};
      case record::attempts:
        return storage::AttemptsChanged{id, job_.attempts};
      case record::move:
        return storage::JobMoved{id, job_.tube};
      case record::finished:
        return storage::JobArchived{finished_job()};
      case record::history_cleared:
        return storage::HistoryCleared{};
      case record::tube:
        return storage::TubeChanged{job_.tube, &settings(), pause_};
      case record::error:
        return storage::ErrorChanged{id, job_.error};
      case record::touch:
        return storage::JobTouched{id, status.at};
      case record::delay_end:
        return storage::DelayEnded{id};
      case record::drain:
        return storage::DrainChanged{draining_};
      case record::kept_key:
        in_.require(id != JobId{} && !job_.key.empty());
        return storage::KeyKept{id, job_.tube, job_.key, status.at};
      case record::freed_key:
        return storage::KeyFreed{id};
      case record::group:
        in_.require(!job_.group.empty());
        return storage::GroupChanged{job_.group, rare().done, job_.tube};
      case record::schedule:
        return schedule();
      case record::schedule_advance:
        return rare().advance;
      case record::suspension:
        return storage::SuspensionChanged{{pause_, restore_}};
      default:
        return storage::IdsIssued{id};
    }
  }

  storage::ScheduleChanged schedule() {
    const RareFields& fields = rare();
    in_.require(!fields.advance.name.empty());
    return {fields.advance.name, job_.tube, fields.timing,
            fields.job_options,  job_.body, fields.advance.progress};
  }

  storage::FinishedImage finished_job() {
    in_.require(job_.id != JobId{} && (!job_.body_is_lost || job_.body.empty()));
    storage::FinishedImage finished{job_, finish_, rerun_as_};
    finished.job.rule = rule();
    finished.job.size_on_disk = job_.body_is_lost ? body_.size : 0;
    return finished;
  }

  const storage::RetryRule* rule() const {
    return rare_ != nullptr && !rare_->settings.rule.empty() ? &rare_->settings.rule : nullptr;
  }

  /// One that a later release has let grow longer is left out.
  std::string_view attempt_log() {
    const std::string_view log = in_.bytes();
    return log.size() <= storage::attempt_log::max_size ? log : std::string_view();
  }

  std::uint32_t count() { return static_cast<std::uint32_t>(in_.varint(UINT32_MAX)); }
  std::uint32_t size() { return static_cast<std::uint32_t>(in_.varint(max_body_size)); }
  storage::TimePoint time() { return clock_.from_wall(in_.fixed64()); }
  /// Held to the year 2125, so that adding a wait cannot overflow.
  storage::TimePoint past_time() {
    return clock_.from_wall(std::min<std::int64_t>(in_.fixed64(), 4'900'000'000'000'000'000));
  }
  storage::WallTime wall_time() {
    return storage::WallTime(Millis(in_.varint(storage::last_date.time_since_epoch().count())));
  }
  static Millis wait(TagReader& in) {
    return Millis(in.varint(static_cast<std::uint64_t>(storage::longest_wait.count())));
  }

  /// False, and `value` is left alone, if a later release has added the value that is stored.
  template <class Enum>
  bool read_known(Enum& value, Enum last_known, TagReader* from = nullptr) {
    const std::uint64_t stored = (from != nullptr ? *from : in_).varint();
    const bool known = stored <= static_cast<std::uint64_t>(last_known);
    value = known ? static_cast<Enum>(stored) : value;
    return known;
  }

  /// For what is only ever shown to people, so that a general word can stand in for a newer one.
  template <class Enum>
  void read_or(Enum& value, Enum last_known, Enum if_unknown) {
    value = if_unknown;
    read_known(value, last_known);
  }

  bool read_setting_or_skip(std::uint64_t key) {
    std::optional<bool> understood;
    protocol::for_each_setting(
        [&](const protocol::Setting& setting, auto& value) {
          if (field::of(setting, value) == (key & ~essential)) {
            understood = read_setting(setting, value);
          }
        },
        settings());
    if (!understood) {
      in_.skip(key);
    }
    return understood.value_or((key & essential) == 0);
  }

  // A value that these do not take is one that a later release allows.

  bool read_setting(const protocol::Setting& setting, std::optional<std::uint32_t>& value) {
    const std::uint64_t stored = in_.varint();
    value = static_cast<std::uint32_t>(stored);
    return stored >= setting.least && stored <= setting.most;
  }

  bool read_setting(const protocol::Setting& /*setting*/, std::optional<std::uint64_t>& value) {
    value = in_.varint();
    return *value <= INT64_MAX;
  }

  bool read_setting(const protocol::Setting& /*setting*/, std::optional<protocol::Rate>& value) {
    TagReader parts(in_.bytes());
    value = {static_cast<std::uint32_t>(parts.varint(UINT32_MAX)), wait(parts)};
    in_.require(parts.ok());
    return parts.at_end() && value->well_formed();
  }

  bool read_setting(const protocol::Setting& /*setting*/,
                    std::optional<protocol::JsonPointer>& value) {
    value = protocol::JsonPointer{std::string(in_.bytes())};
    return protocol::is_json_pointer(value->text);
  }

  bool read_setting(const protocol::Setting& /*setting*/,
                    std::optional<protocol::KeySource>& value) {
    value = protocol::KeySource{std::string(in_.bytes())};
    return value->well_formed();
  }

  bool read_setting(const protocol::Setting& /*setting*/, std::optional<Millis>& value) {
    value = wait(in_);
    return true;
  }

  bool read_setting(const protocol::Setting& /*setting*/,
                    std::optional<protocol::OnExpiry>& value) {
    return read_known(value.emplace(), protocol::OnExpiry::bury);
  }

  bool read_setting(const protocol::Setting& /*setting*/,
                    std::optional<protocol::OnDuplicate>& value) {
    return read_known(value.emplace(), protocol::OnDuplicate::replace);
  }

  bool read_lifted() {
    protocol::SettingSet unknown = settings().lifted = in_.varint();
    protocol::for_each_setting([&](const protocol::Setting& each) { unknown.reset(each.tag); });
    return unknown.none();
  }

  bool read_setting(const protocol::Setting& /*setting*/, std::optional<bool>& value) {
    return read_known(value.emplace(), true);
  }

  bool read_setting(const protocol::Setting& setting, std::optional<storage::Seconds>& value) {
    const std::uint64_t stored = in_.varint();
    value = storage::Seconds(static_cast<std::uint32_t>(stored));
    return stored <= setting.most;
  }

  bool read_setting(const protocol::Setting& /*setting*/, std::optional<storage::Backoff>& value) {
    TagReader parts(in_.bytes());
    storage::Backoff& backoff = value.emplace();
    if (!read_known(backoff.kind, storage::Backoff::Kind::exponential, &parts)) {
      return false;
    }
    while (!parts.at_end() && backoff.waits.size() <= protocol::max_backoff_steps) {
      backoff.waits.push_back(wait(parts));
    }
    in_.require(parts.ok());
    return parts.ok() && backoff.well_formed();
  }

  RareFields& rare() {
    rare_ = rare_ != nullptr ? rare_ : &store_.emplace_front();
    return *rare_;
  }
  TubeSettings& settings() { return rare().settings; }

  TagReader& in_;
  std::uint64_t type_;
  storage::WallClock clock_;
  Change& change_;
  storage::JobImage& job_;
  std::forward_list<RareFields>& store_;

  /// Made when first needed.
  RareFields* rare_ = nullptr;
  storage::Pause pause_;
  BodyInParts body_;
  std::uint32_t part_offset_ = 0;
  std::string_view part_;
  storage::Finish finish_;
  JobId rerun_as_{};
  Reason reason_ = Reason::done;
  storage::RestoreStage restore_ = storage::RestoreStage::none;
  bool draining_ = false;
  bool has_at_ = false;
  bool has_head_checksum_ = false;
};

/// The key of the next item, or at the end one that begins a record.
std::uint64_t next_key(TagReader& in, bool& more) {
  more = !in.at_end();
  return more ? in.varint() : key_of(0, Wire::record);
}

// These two go on to the next record, and leave its key in `key`.

/// False at a field that cannot be read or skipped.
bool read_fields(TagReader& in, RecordReader& reader, std::uint64_t& key, bool& more) {
  for (key = next_key(in, more); !begins_record(key); key = next_key(in, more)) {
    if (!reader.read_field(key)) {
      return false;
    }
  }
  return true;
}

void skip_record(TagReader& in, std::uint64_t& key, bool& more) {
  do {
    in.skip(key);
    key = next_key(in, more);
  } while (!begins_record(key));
}

}  // namespace

Decoding Decoder::decode(std::string_view payload, storage::WallClock clock) {
  changes_.clear();
  rare_.clear();
  part_.reset();
  body_.reset();
  has_head_checksum_ = false;
  Decoding result = Decoding::malformed;
  if (!format_1::is_record(payload)) {
    result = decode_records(payload, clock);
  } else if (auto change = format_1::decode(payload, clock, rare_.emplace_front().settings)) {
    changes_.push_back(*change);
    result = Decoding::ok;
  }
  if (result != Decoding::ok) {
    changes_.clear();
    part_.reset();
    body_.reset();
  }
  return result;
}

Decoding Decoder::decode_records(std::string_view payload, storage::WallClock clock) {
  TagReader in(payload);
  bool more = false;
  std::uint64_t key = next_key(in, more);
  in.require(more && begins_record(key));
  while (more && in.ok()) {
    const std::uint64_t type = key & ~essential;
    if (!is_known_record(type)) {
      if ((key & essential) != 0) {
        return Decoding::too_new;
      }
      skip_record(in, key, more);
      continue;
    }
    RecordReader reader(in, type, clock, changes_.emplace_back(), rare_);
    if (!read_fields(in, reader, key, more)) {
      return in.ok() ? Decoding::too_new : Decoding::malformed;
    }
    has_head_checksum_ = reader.has_head_checksum();
    in.require(allows_bodies_on_disk_ || !reader.has_body_on_disk());
    if (type == record::body_part) {
      part_ = reader.finish_part();
    } else {
      reader.finish();
    }
    if (reader.has_body_in_parts()) [[unlikely]] {
      body_ = reader.body_in_parts();
    }
  }
  in.require(changes_.size() == 1 || (!part_ && !body_));
  if (part_) {
    changes_.clear();
  }
  return in.ok() ? Decoding::ok : Decoding::malformed;
}

}  // namespace haricot::binlog
