#include "client/command/transfer/dump_format.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/exit.hpp"
#include "client/schedule_words.hpp"
#include "client/text.hpp"
#include "protocol/tube_settings.hpp"
#include "protocol/words.hpp"

namespace haricot::command {
namespace {

using protocol::Millis;

/// Version 1 has the settings up to this one.
constexpr std::uint8_t last_tag_of_version_1 = 4;

bool lifts(const TubeSettings& settings, const protocol::Setting& setting) {
  return std::ranges::count(settings.lifted, static_cast<Setting>(setting.tag)) > 0;
}

/// A dump has `_ms` after the name of every time that counts milliseconds.
template <class Value>
std::string key_of(const protocol::Setting& setting, const std::optional<Value>& /*value*/) {
  return protocol::json_name(setting) + (std::same_as<Value, Millis> ? "_ms" : "");
}

// Writing. What is unset is left out.

void add(Record& record, std::string key, std::uint32_t number) {
  record.push_back({std::move(key), std::uint64_t{number}});
}

void add(Record& record, std::string key, std::uint64_t number) {
  record.push_back({std::move(key), number});
}

void add(Record& record, std::string key, const std::string& text) {
  if (!text.empty()) {
    record.push_back({std::move(key), text});
  }
}

void add(Record& record, std::string key, Millis time) {
  record.push_back({std::move(key), static_cast<std::uint64_t>(time.count())});
}

void add(Record& record, std::string key, std::chrono::seconds time) {
  record.push_back({std::move(key), static_cast<std::uint64_t>(time.count())});
}

void add(Record& record, std::string key, bool is_on) {
  record.push_back({std::move(key), is_on});
}

void add(Record& record, std::string key, OnExpiry action) {
  add(record, std::move(key), std::string(client::name_of(action)));
}

void add(Record& record, std::string key, OnDuplicate action) {
  add(record, std::move(key), std::string(client::name_of(action)));
}

template <class Value>
void add(Record& record, std::string key, const std::optional<Value>& value) {
  if (value) {
    add(record, std::move(key), *value);
  }
}

/// A visitor of the settings table that adds each setting that has a value.
auto add_settings_to(Record& record) {
  return [&record](const protocol::Setting& setting, const auto& value) {
    add(record, key_of(setting, value), value);
  };
}

void add_settings(Record& record, const TubeSettings& settings) {
  protocol::for_each_setting(
      [&](const protocol::Setting& setting, const auto& value) {
        add_settings_to(record)(setting, value);
        if (lifts(settings, setting)) {
          add(record, key_of(setting, value), std::string(protocol::lifted_word));
        }
      },
      settings);
}

Record to_record(DumpStart start) {
  return {{"type", "dump"}, {"version", start.version}};
}

Record to_record(DumpEnd /*end*/) {
  return {{"type", "end"}};
}

Record to_record(const Pattern& pattern) {
  Record record{{"type", "pattern"}, {"pattern", pattern.name}};
  add_settings(record, pattern.settings);
  return record;
}

Record to_record(const DumpedTube& tube) {
  Record record{{"type", "tube"}, {"tube", tube.name}};
  add_settings(record, tube.settings);
  if (tube.pause.count() > 0) {
    add(record, "pause_ms", tube.pause);
  }
  return record;
}

/// The last keys before the body, which the lines of jobs and of schedules both have.
void add_job_options(Record& record, const NewJob& job) {
  add(record, "key", job.key);
  add(record, "lane", job.lane);
  add(record, "group", job.group);
  add(record, "wait_for", job.wait_for);
  protocol::for_each_rule_setting(add_settings_to(record), job.rule);
}

Record to_record(const DumpedJob& dumped) {
  const NewJob& job = dumped.job;
  Record record{{"type", "job"},
                {"id", client::number(dumped.id)},
                {"tube", job.tube},
                {"state", std::string(client::name_of(dumped.state))}};
  add(record, "pri", job.priority);
  add(record, "ttr_ms", job.ttr);
  if (dumped.state == State::delayed) {
    add(record, "delay_ms", job.delay);
  }
  if (job.attempts > 0) {
    add(record, "attempts", job.attempts);
  }
  add(record, "expires_in_ms", job.expires_in);
  add_job_options(record, job);
  if (dumped.lacks_members) {
    add(record, "lacks_members", true);
  }
  add(record, "error", job.error);
  record.push_back({"body", job.body});
  return record;
}

Record to_record(const KeptKey& kept) {
  Record record{{"type", "key"}, {"tube", kept.tube}, {"key", kept.key}};
  add(record, "time_left_ms", kept.time_left);
  return record;
}

Record to_record(const Schedule& schedule) {
  const NewJob& job = schedule.job;
  Record record{{"type", "schedule"}, {"name", schedule.name}, {"tube", job.tube}};
  add(record, "cron", schedule.cron);
  add(record, "tz", schedule.time_zone);
  if (schedule.cron.empty()) {
    add(record, "every_ms", schedule.every);
  }
  add(record, "missed", std::string(client::name_of(schedule.missed)));
  add(record, "overlap", schedule.overlap);
  add(record, "paused", schedule.paused);
  add(record, "pri", job.priority);
  add(record, "ttr_ms", job.ttr);
  if (job.delay.count() > 0) {
    add(record, "delay_ms", job.delay);
  }
  add(record, "ttl_ms", job.ttl);
  add(record, "on_duplicate", job.on_duplicate);
  add_job_options(record, job);
  record.push_back({"body", job.body});
  return record;
}

// Reading

[[noreturn]] void reject(const std::string& message) {
  throw Failure(Exit::usage, message);
}

/// Reads a line's fields by key, and clears each one that it reads. So any field that is left at
/// the end has an unknown or repeated key. A null counts as left out.
class Fields {
 public:
  explicit Fields(Record& record) : record_(record) {}

  std::optional<std::string> text(std::string_view key) {
    return take<std::string>(key, "a string");
  }

  std::string required_text(std::string_view key) {
    auto found = text(key);
    if (!found) {
      reject(fmt::format("it has no '{}'", key));
    }
    return std::move(*found);
  }

  std::optional<std::uint64_t> number(std::string_view key, std::uint64_t most) {
    const auto found = take<std::uint64_t>(key, "a whole number, 0 or more");
    if (found > most) {
      reject(fmt::format("'{}' is over its limit of {}", key, most));
    }
    return found;
  }

  std::optional<std::uint32_t> count(std::string_view key) { return number(key, UINT32_MAX); }

  Millis time(std::string_view key, Millis usual) {
    std::optional<Millis> found;
    read(key, found);
    return found.value_or(usual);
  }

  bool flag(std::string_view key, bool usual) {
    std::optional<bool> found;
    read(key, found);
    return found.value_or(usual);
  }

  std::string tube() { return std::string(client::checked_tube(required_text("tube"))); }

  RetryRule rule() {
    RetryRule rule;
    protocol::for_each_rule_setting(
        [this](const auto& row, auto& value) { read(key_of(row, value), value); }, rule);
    return rule;
  }

  TubeSettings settings() {
    TubeSettings settings;
    protocol::for_each_setting(
        [&](const protocol::Setting& row, auto& value) {
          if (take_lifted(key_of(row, value))) {
            settings.lifted.push_back(static_cast<Setting>(row.tag));
          } else {
            read(key_of(row, value), value);
          }
        },
        settings);
    // This checks the values, and gives each the one spelling that `load` compares.
    std::vector<Setting> unset;
    return client::parse_settings(client::options_of(settings, {}), unset);
  }

  // Each of these leaves `value` empty if the line has no such key.

  void read(std::string_view key, std::optional<std::uint32_t>& value) { value = count(key); }

  void read(std::string_view key, std::optional<std::uint64_t>& value) {
    value = number(key, UINT64_MAX);
  }

  void read(std::string_view key, std::optional<std::string>& value) { value = text(key); }

  void read(std::string_view key, std::optional<std::chrono::seconds>& value) {
    const auto seconds = count(key);
    value = seconds ? std::optional(std::chrono::seconds(*seconds)) : std::nullopt;
  }

  void read(std::string_view key, std::optional<Millis>& value) {
    const auto millis = number(key, protocol::longest_wait.count());
    value = millis ? std::optional(Millis(*millis)) : std::nullopt;
  }

  void read(std::string_view key, std::optional<bool>& value) {
    value = take<bool>(key, "true or false");
  }

  void read(std::string_view key, std::optional<OnExpiry>& value) {
    value = choice(key, client::find_on_expiry, "delete or bury");
  }

  void read(std::string_view key, std::optional<OnDuplicate>& value) {
    value = choice(key, client::find_on_duplicate, "ignore or replace");
  }

  template <class Enum>
  std::optional<Enum> choice(std::string_view key, std::optional<Enum> (*find)(std::string_view),
                             std::string_view expected) {
    const std::optional<std::string> word = text(key);
    const std::optional<Enum> found = word ? find(client::trimmed(*word)) : std::nullopt;
    if (word && !found) {
      reject(fmt::format("'{}' must be {}", key, expected));
    }
    return found;
  }

  void require_no_more() const {
    for (const Field& field : record_) {
      if (!std::holds_alternative<std::monostate>(field.value)) {
        reject(fmt::format("the key {} is unknown or repeated", client::quoted(field.key)));
      }
    }
  }

 private:
  bool take_lifted(std::string_view key) {
    const auto field = std::ranges::find(record_, key, &Field::key);
    const auto* word = field != record_.end() ? std::get_if<std::string>(&field->value) : nullptr;
    if (word == nullptr || !protocol::is_word(client::trimmed(*word), protocol::lifted_word)) {
      return false;
    }
    field->value = std::monostate();
    return true;
  }

  template <class Value>
  std::optional<Value> take(std::string_view key, std::string_view expected) {
    for (Field& field : record_) {
      if (!std::holds_alternative<std::monostate>(field.value) && field.key == key) {
        Value* value = std::get_if<Value>(&field.value);
        if (value == nullptr) {
          reject(fmt::format("'{}' must be {}", key, expected));
        }
        std::optional<Value> taken = std::move(*value);
        field.value = std::monostate();
        return taken;
      }
    }
    return std::nullopt;
  }

  Record& record_;
};

Pattern read_pattern(Fields& fields) {
  std::string name = fields.required_text("pattern");
  if (!protocol::is_pattern(client::checked_tube_or_pattern(name))) {
    reject(client::quoted(name) + " is no pattern, since it does not end in *");
  }
  return {std::move(name), fields.settings()};
}

/// The keys that the lines of jobs and of schedules both have.
NewJob read_job_options(Fields& fields) {
  NewJob job;
  job.tube = fields.tube();
  job.priority = fields.count("pri").value_or(job.priority);
  job.ttr = fields.time("ttr_ms", job.ttr);
  job.delay = fields.time("delay_ms", job.delay);
  job.body = fields.required_text("body");
  job.key = fields.text("key").value_or("");
  job.lane = fields.text("lane").value_or("");
  job.group = fields.text("group").value_or("");
  job.wait_for = fields.text("wait_for").value_or("");
  job.rule = fields.rule();
  return job;
}

DumpedJob read_job(Fields& fields) {
  DumpedJob dumped{JobId{fields.number("id", UINT64_MAX).value_or(0)}};
  const std::string name = fields.text("state").value_or("ready");
  const std::optional<State> state = client::find_state(client::trimmed(name));
  if (!state) {
    reject(client::quoted(name) + " is not ready, delayed, reserved or buried");
  }
  dumped.state = *state;
  dumped.job = read_job_options(fields);
  NewJob& job = dumped.job;
  job.buried = state == State::buried;
  job.attempts = fields.count("attempts").value_or(0);
  job.error = fields.text("error").value_or("");
  fields.read("expires_in_ms", job.expires_in);
  dumped.lacks_members = !job.wait_for.empty() && fields.flag("lacks_members", false);
  client::check(job);
  return dumped;
}

KeptKey read_kept_key(Fields& fields) {
  KeptKey kept{fields.tube(), std::string(client::checked_key(fields.required_text("key"))),
               fields.time("time_left_ms", {})};
  if (kept.time_left.count() == 0) {
    reject("it needs a 'time_left_ms' of 1 or more");
  }
  return kept;
}

Schedule read_schedule(Fields& fields) {
  Schedule schedule{.name = fields.required_text("name"),
                    .job = read_job_options(fields),
                    .cron = fields.text("cron").value_or(""),
                    .time_zone = fields.text("tz").value_or(""),
                    .every = fields.time("every_ms", {}),
                    .missed = fields.choice("missed", client::find_missed, "once or skip")
                                  .value_or(Schedule::Missed::once),
                    .overlap = fields.flag("overlap", true),
                    .paused = fields.flag("paused", false)};
  fields.read("ttl_ms", schedule.job.ttl);
  fields.read("on_duplicate", schedule.job.on_duplicate);
  // This checks the values.
  client::add_schedule_line(schedule);
  return schedule;
}

DumpLine read_fields(Fields& fields) {
  const std::string type = protocol::lowered(client::trimmed(fields.required_text("type")));
  if (type == "job") {
    return read_job(fields);
  }
  if (type == "tube") {
    return DumpedTube{fields.tube(), fields.settings(), fields.time("pause_ms", {})};
  }
  if (type == "pattern") {
    return read_pattern(fields);
  }
  if (type == "key") {
    return read_kept_key(fields);
  }
  if (type == "schedule") {
    return read_schedule(fields);
  }
  if (type == "end") {
    return DumpEnd{};
  }
  if (type != "dump") {
    reject(fmt::format("the type {} is not dump, pattern, tube, job, key, schedule or end",
                       client::quoted(type)));
  }
  const std::uint64_t version = fields.number("version", UINT64_MAX).value_or(0);
  if (version < 1 || version > newest_dump_version) {
    reject("this haricot reads only dumps of version 1 and 2; use a newer one");
  }
  return DumpStart{version};
}

}  // namespace

std::string newer_keys_in(const TubeSettings& settings) {
  std::string keys;
  protocol::for_each_setting(
      [&](const protocol::Setting& setting, const auto& value) {
        const bool is_lifted = lifts(settings, setting);
        if (is_lifted || (value && setting.tag > last_tag_of_version_1)) {
          keys += fmt::format("{}{}{}", keys.empty() ? "" : " and ", key_of(setting, value),
                              is_lifted ? R"( of "none")" : "");
        }
      },
      settings);
  return keys;
}

std::string_view newer_keys_in(const NewJob& job) {
  if (!job.group.empty() || !job.wait_for.empty()) {
    return "a group";
  }
  if (job.expires_in) {
    return "an expiry";
  }
  return job.lane.empty() ? "" : "a lane";
}

std::string write_dump_line(const DumpLine& line) {
  return to_json(std::visit([](const auto& each) { return to_record(each); }, line));
}

DumpLine read_dump_line(Record& record) {
  Fields fields(record);
  DumpLine line = read_fields(fields);
  fields.require_no_more();
  return line;
}

}  // namespace haricot::command
