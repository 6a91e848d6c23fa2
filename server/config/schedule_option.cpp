#include "server/config/schedule_option.hpp"

#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "protocol/cron.hpp"
#include "protocol/request_reader.hpp"
#include "protocol/words.hpp"
#include "server/calendar/calendar.hpp"
#include "server/process/exit.hpp"

namespace haricot::server {
namespace {

constexpr auto schedule_keys = std::to_array<std::string_view>(
    {"name",    "body",   "tube",     "cron",         "tz",           "every",   "missed",
     "overlap", "paused", "pri",      "delay",        "ttr",          "ttl",     "key",
     "lane",    "group",  "wait-for", "on-duplicate", "max-attempts", "backoff", "jitter"});

/// A number may be spelled as in TOML, such as `1_000`. A name stays as it is spelled.
std::string typed_text(std::string_view key, const ConfigValue& value) {
  const bool is_name =
      key == "tube" || key == "key" || key == "lane" || key == "group" || key == "wait-for";
  return value.integer && !is_name ? std::to_string(*value.integer)
                                   : std::string(protocol::trim(value.text, protocol::white_space));
}

class ScheduleReader {
 public:
  explicit ScheduleReader(const ConfigTable& table) : table_(table) {}

  ScheduleOption read() {
    read_name();
    std::string words;
    for (const ConfigEntry& entry : table_.entries) {
      const std::string key = note_key(entry);
      if (key != "name" && key != "body") {
        words += ' ' + word_for(key, entry);
      }
    }
    words += given_.contains("tube") ? "" : " tube=default";
    check_timing();
    const std::string body = read_body();
    std::string line = fmt::format("add-schedule {} {}{} from=config", name_, body.size(), words);
    if (line.size() > protocol::max_line) {
      refuse(table_.line, fmt::format("as a command its keys take {} bytes, and the limit is {}",
                                      line.size(), protocol::max_line));
    }
    return {name_, std::move(line), body, table_.line.message(about(""))};
  }

 private:
  std::string about(std::string_view text) const {
    return fmt::format("schedule {}: {}", name_, text);
  }
  [[noreturn]] void refuse(const ConfigLine& line, std::string_view cause) const {
    line.refuse(about(cause));
  }
  [[noreturn]] void refuse(const ConfigEntry& entry, std::string_view cause) const {
    refuse(entry.line, fmt::format("{}: {}", entry.key, cause));
  }

  void read_name() {
    const auto entry = std::ranges::find_if(
        table_.entries, [](const ConfigEntry& each) { return plain_key(each.key) == "name"; });
    if (entry == table_.entries.end()) {
      table_.line.refuse("the schedule has no 'name'");
    }
    name_ = entry->is_list ? "" : protocol::trim(entry->values[0].text, protocol::white_space);
    if (!protocol::is_tube_name(name_)) {
      entry->line.refuse(
          fmt::format("{}: '{}' is no schedule's name: use up to 200 letters, digits and -+/;.$_()",
                      entry->key, name_));
    }
  }

  std::string note_key(const ConfigEntry& entry) {
    std::string key = plain_key(entry.key);
    if (std::ranges::count(schedule_keys, key) == 0) {
      refuse(entry, fmt::format("a schedule has only {}. A flag must come before the first "
                                "[[schedule]]",
                                fmt::join(schedule_keys, ", ")));
    }
    if (entry.is_list || !given_.emplace(key, &entry).second) {
      refuse(entry, "give it once, with one value");
    }
    return key;
  }

  /// The entry as an option of `add-schedule`.
  std::string word_for(const std::string& key, const ConfigEntry& entry) const {
    const ConfigValue& value = entry.values[0];
    std::string text = typed_text(key, value);
    if (key == "cron") {
      const auto parsed = protocol::parse_cron(text);
      if (const auto* fault = std::get_if<protocol::CronFault>(&parsed)) {
        refuse(entry, fault->message);
      }
      text = protocol::percent_encoded(std::get<protocol::Cron>(parsed).text);
    } else if (key == "lane") {
      text = protocol::percent_encoded(text);
    } else if (key == "tz" && !calendar::find_zone(text)) {
      refuse(entry, fmt::format("there is no time zone '{}'. Give a name such as Europe/Paris; "
                                "any but UTC needs the package tzdata",
                                text));
    } else if (text.find_first_of(protocol::white_space) != std::string::npos) {
      refuse(entry, fmt::format("bad value '{}'. It cannot have blanks", text));
    }
    std::string word = key + '=' + text;
    const auto allowed = protocol::row_of(protocol::Verb::add_schedule).options;
    if (const auto parsed = protocol::parse_options(word, allowed); !parsed.bad_word.empty()) {
      refuse(entry, fmt::format("bad value '{}'. Expected {}", value.text, parsed.expected));
    }
    return word;
  }

  void check_timing() const {
    if (given_.contains("cron") == given_.contains("every")) {
      refuse(table_.line, "give either 'cron' or 'every'");
    }
    if (given_.contains("tz") && given_.contains("every")) {
      refuse(*given_.at("tz"), "a zone goes only with 'cron'");
    }
  }

  std::string read_body() const {
    if (!given_.contains("body")) {
      refuse(table_.line, "it has no 'body'. For an empty one, write body = \"\"");
    }
    const ConfigEntry& entry = *given_.at("body");
    const std::string& body = entry.values[0].text;
    if (body.size() > protocol::max_schedule_body) {
      refuse(entry, fmt::format("it has {} bytes, and the limit is {}", body.size(),
                                protocol::max_schedule_body));
    }
    return body;
  }

  const ConfigTable& table_;
  std::string name_;
  std::map<std::string, const ConfigEntry*> given_;
};

}  // namespace

std::vector<ScheduleOption> read_schedules(const std::vector<ConfigTable>& tables) {
  std::vector<ScheduleOption> schedules;
  std::set<std::string> names;
  for (const ConfigTable& table : tables) {
    if (const std::string& name = schedules.emplace_back(ScheduleReader(table).read()).name;
        !names.insert(name).second) {
      table.line.refuse(fmt::format("two schedules are named '{}'", name));
    }
  }
  return schedules;
}

void check_schedule_bodies(const std::vector<ScheduleOption>& schedules, std::size_t max_job_size) {
  for (const ScheduleOption& schedule : schedules) {
    if (schedule.body.size() > max_job_size) {
      throw BadUsage(fmt::format("{}body: it has {} bytes, and --max-job-size is {}",
                                 schedule.origin, schedule.body.size(), max_job_size));
    }
  }
}

}  // namespace haricot::server
