// From texts, figures and settings to JSON, for the files that write the API's answers.
#pragma once

#include <boost/json/value.hpp>

#include "server/http/message.hpp"
#include "server/report/figures.hpp"

namespace haricot::server::http::json {

using boost::json::object;
using boost::json::value;

/// In bytes, of a body or an error text.
inline constexpr std::size_t preview_size = 200;

/// The characters that begin within `limit` bytes, with U+FFFD for each byte that is not UTF-8.
value as_text(std::string_view bytes, std::size_t limit = SIZE_MAX);
value text_or_null(std::string_view bytes);
value value_of(const figure::Value& figure);

object describe(const storage::RetryRule& rule);
object describe(const storage::TubeSettings& settings);

boost::json::array array_of(const auto& items) {
  return boost::json::array(items.begin(), items.end());
}

template <class Subject>
object describe(std::span<const Figure<Subject>> table, const Subject& subject) {
  object fields(table.size());
  for (const Figure<Subject>& row : table) {
    std::string_view inner = row.json;
    const std::string_view key = protocol::take_until(inner, '.');
    if (!inner.empty()) {
      fields.emplace(key, object()).first->value().as_object()[inner] = value_of(row.read(subject));
    } else if (!key.empty()) {
      fields[key] = value_of(row.read(subject));
    }
  }
  return fields;
}

template <class Subject>
boost::json::array describe_each(std::span<const Figure<Subject>> table,
                                 const std::vector<Subject>& subjects) {
  boost::json::array list;
  for (const Subject& subject : subjects) {
    list.emplace_back(describe(table, subject));
  }
  return list;
}

Response respond(std::string text, unsigned status = 200);
Response respond(const object& fields, unsigned status = 200);
/// To the text of an array that is open.
void append_item(std::string& list, const object& item);

}  // namespace haricot::server::http::json
