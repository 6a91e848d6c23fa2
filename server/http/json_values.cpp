#include "server/http/json_values.hpp"

#include <ctime>

#include <boost/json/serialize.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "storage/overloaded.hpp"

namespace haricot::server::http::json {
namespace {

std::int64_t millis(storage::Duration time) {
  return std::max(time, storage::Duration(0)) / storage::Millis(1);
}

/// RFC 3339, in UTC.
value date(figure::Date time) {
  const std::int64_t wall = millis(storage::Duration(time.wall));
  const std::time_t seconds = wall / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return as_text(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900,
                             parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
                             parts.tm_sec, wall % 1000));
}

/// In seconds, as a request has it.
value value_of_setting(protocol::Millis time) {
  const std::int64_t count = time.count();
  return count % 1000 == 0 ? value(count / 1000) : value(static_cast<double>(count) / 1000);
}

value value_of_setting(const auto& member) {
  return value_of(figure::of_setting(member));
}

/// A visitor for the table of settings.
auto add_settings_to(object& fields, protocol::SettingSet lifted = {}) {
  return [&fields, lifted](const protocol::Setting& setting, const auto& member) {
    if (lifted[setting.tag]) {
      fields[json_name(setting)] = protocol::lifted_word;
    } else if (member || setting.always_reported) {
      fields[json_name(setting)] = member ? value_of_setting(*member) : value();
    }
  };
}

}  // namespace

value as_text(std::string_view bytes, std::size_t limit) {
  namespace utf = boost::locale::utf;
  std::string text;
  for (std::size_t at = 0; at < std::min(bytes.size(), limit);) {
    const char* const first = bytes.data() + at;
    const char* next = first;
    const utf::code_point code = utf::utf_traits<char>::decode(next, bytes.data() + bytes.size());
    const bool valid = code != utf::illegal && code != utf::incomplete;
    text += valid ? std::string_view(first, next) : "\xef\xbf\xbd";
    at += valid ? static_cast<std::size_t>(next - first) : 1;
  }
  return value(boost::json::string_view(text));
}

value text_or_null(std::string_view bytes) {
  return bytes.empty() ? value() : as_text(bytes);
}

value value_of(const figure::Value& figure) {
  return std::visit(storage::Overloaded{
                        [](std::uint64_t number) { return value(number); },
                        [](storage::Duration time) { return value(millis(time)); },
                        [](figure::Date time) { return date(time); },
                        [](const figure::Text& text) { return text_or_null(text.text); },
                        [](figure::Switch it) { return value(it.is_on); },
                        [](const auto& /*nothing to show*/) { return value(); },
                    },
                    figure);
}

object describe(const storage::RetryRule& rule) {
  object fields;
  protocol::for_each_rule_setting(add_settings_to(fields), rule);
  return fields;
}

object describe(const storage::TubeSettings& settings) {
  object fields;
  protocol::for_each_setting(add_settings_to(fields, settings.lifted), settings);
  return fields;
}

Response respond(std::string text, unsigned status) {
  return {status, "application/json", Body::of(std::move(text += '\n'))};
}

Response respond(const object& fields, unsigned status) {
  return respond(serialize(fields), status);
}

void append_item(std::string& list, const object& item) {
  list += list.ends_with('[') ? "" : ",";
  list += serialize(item);
}

}  // namespace haricot::server::http::json
