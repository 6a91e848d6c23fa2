// The JSON of schedules, groups and kept keys.
#include <boost/json/serialize.hpp>

#include "server/http/json.hpp"
#include "server/http/json_values.hpp"

namespace haricot::server::http::json {
namespace {

/// From the words of `put-with` to the parameters that would give them.
object describe_options(std::string_view words) {
  object fields;
  while (!words.empty()) {
    std::string_view text = protocol::take_word(words);
    const std::string name = canonical_name(protocol::take_until(text, '='));
    fields[name] = as_text(name == "lane" ? protocol::percent_decoded(text).value_or("") : text);
  }
  return fields;
}

object describe_schedule(const ScheduleFacts& facts) {
  object fields = describe(schedule_figures(), facts);
  fields["options"] = describe_options(facts.schedule.options);
  fields["body_preview"] = as_text(facts.schedule.body, preview_size);
  return fields;
}

}  // namespace

Response schedule(result::ScheduleShown shown) {
  using Change = result::ScheduleShown::Change;
  const ScheduleFacts facts(*shown.schedule);
  object fields = describe_schedule(facts);
  fields["next_times"] = describe_each(schedule_time_figures(), facts.next_times());
  if (shown.change != Change::none) {
    fields["change"] = name_of(shown.change);
  }
  return respond(fields, shown.change == Change::added ? 201 : 200);
}

Page::Page(const storage::GroupProgress& group)
    : text_(serialize(describe(progress_figures(), group))) {
  text_.pop_back();
  text_ += R"(,"jobs":[)";
}

void Page::add(const Engine& /*engine*/, const ScheduleFacts& schedule) {
  append_item(text_, describe_schedule(schedule));
}

void Page::add(const Engine& /*engine*/, const storage::GroupProgress& group) {
  append_item(text_, describe(progress_figures(), group));
}

void Page::add(const Engine& engine, const storage::KeyKept& key) {
  append_item(text_, describe(kept_key_figures(), {engine, key}));
}

Response Page::finish() {
  return respond(std::move(text_ += "]}"));
}

}  // namespace haricot::server::http::json
