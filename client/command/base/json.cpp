#include "client/command/base/json.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <cmath>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "client/command/base/exit.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

namespace json = boost::json;

constexpr std::string_view base64_suffix = "_base64";
/// Longer text is written in base64. JSON escapes can make text six times as long, and the line
/// must stay within what `load` reads.
constexpr std::size_t max_text_size = 128 << 20;

std::string code_with(int (*coder)(unsigned char*, const unsigned char*, int),
                      std::string_view from, std::size_t room) {
  std::string to(room, '\0');
  const int size =
      coder(reinterpret_cast<unsigned char*>(to.data()),
            reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
  to.resize(static_cast<std::size_t>(std::max(size, 0)));
  return to;
}

std::string to_base64(std::string_view bytes) {
  return code_with(EVP_EncodeBlock, bytes, bytes.size() / 3 * 4 + 5);
}

std::string from_base64(std::string_view key, std::string_view text) {
  std::string bytes = code_with(EVP_DecodeBlock, text, text.size() / 4 * 3 + 3);
  // OpenSSL decodes `=` as zero bits, even in the middle of the text. So the padding is cut off
  // here, and the text is checked by encoding the result again.
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  bytes.resize(bytes.size() - std::min(padding, bytes.size()));
  if (to_base64(bytes) != text) {
    throw Failure(Exit::usage, fmt::format("{} is not padded base64", client::quoted(key)));
  }
  return bytes;
}

/// JSON lets DEL and the controls beyond ASCII stand raw, and a terminal would obey them.
std::string escape_controls(std::string_view text) {
  std::string safe;
  safe.reserve(text.size() + 1);
  while (!text.empty()) {
    const char* start = text.data();
    const char32_t character = client::take_character(text).value_or(0);
    if (client::is_control(character)) {
      safe += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(character));
    } else {
      safe.append(start, text.data());
    }
  }
  return safe;
}

void add(json::object& object, const std::string& key, std::monostate /*null*/) {
  object[key] = nullptr;
}

void add(json::object& object, const std::string& key, const std::string& text) {
  if (text.size() <= max_text_size && client::is_utf8(text)) {
    object[key] = text;
  } else {
    object[key + std::string(base64_suffix)] = to_base64(text);
  }
}

void add(json::object& object, const std::string& key, const auto& plain) {
  object[key] = plain;
}

template <class Plain>
void add(json::object& object, const std::string& key, const std::vector<Plain>& list) {
  object[key] = json::array(list.begin(), list.end());
}

json::object to_object(const Record& record);

void add(json::object& object, const std::string& key, const Record& inner) {
  object[key] = to_object(inner);
}

void add(json::object& object, const std::string& key, const std::vector<Record>& list) {
  json::array& array = object[key].emplace_array();
  for (const Record& record : list) {
    array.push_back(to_object(record));
  }
}

json::object to_object(const Record& record) {
  json::object object;
  for (const Field& field : record) {
    std::visit([&](const auto& value) { add(object, field.key, value); }, field.value);
  }
  return object;
}

}  // namespace

/// Fills a record as the parser reads. A `json::value` in between would slow `load` by a fifth,
/// and keep only the last of a repeated key.
struct RecordBuilder {
  using Code = boost::system::error_code;
  using Text = json::string_view;
  static constexpr std::size_t max_object_size = 64, max_array_size = 0;
  static constexpr std::size_t max_key_size = SIZE_MAX, max_string_size = SIZE_MAX;

  bool on_document_begin(Code&) {
    record.clear();
    text.clear();
    return true;
  }
  bool on_key(Text rest, std::size_t, Code&) {
    record.emplace_back().key = take_text(rest);
    return true;
  }
  bool on_string(Text rest, std::size_t, Code& code) {
    std::string value = take_text(rest);
    if (!record.empty() && record.back().key.ends_with(base64_suffix)) {
      std::string& key = record.back().key;
      value = from_base64(key, value);
      key.resize(key.size() - base64_suffix.size());
    }
    return set(std::move(value), code);
  }
  bool on_double(double number, Text, Code& code) {
    // Some tools write 5 as 5.0, which is still whole.
    const bool whole = number >= 0 && number < 0x1p64 && number == std::floor(number);
    return whole ? set(static_cast<std::uint64_t>(number), code) : set(number, code);
  }
  bool on_int64(std::int64_t number, Text, Code& code) {
    return number < 0 ? set(static_cast<double>(number), code)
                      : set(static_cast<std::uint64_t>(number), code);
  }
  bool on_uint64(std::uint64_t number, Text, Code& code) { return set(number, code); }
  bool on_bool(bool value, Code& code) { return set(value, code); }
  bool on_null(Code& code) { return set(std::monostate(), code); }
  bool on_array_begin(Code& code) { return set(std::monostate(), code); }
  bool on_key_part(Text part, std::size_t, Code&) { return keep(part); }
  bool on_string_part(Text part, std::size_t, Code&) { return keep(part); }
  static bool on_document_end(Code&) { return true; }
  static bool on_object_begin(Code&) { return true; }
  static bool on_object_end(std::size_t, Code&) { return true; }
  static bool on_array_end(std::size_t, Code&) { return true; }
  static bool on_number_part(Text, Code&) { return true; }
  static bool on_comment_part(Text, Code&) { return true; }
  static bool on_comment(Text, Code&) { return true; }

  bool keep(std::string_view part) {
    text += part;
    return true;
  }
  std::string take_text(std::string_view rest) {
    return text.empty() ? std::string(rest) : std::exchange(text, {}) + std::string(rest);
  }
  bool set(auto value, Code& code) {
    if (record.empty()) {
      code = json::error::syntax;
      return false;
    }
    record.back().value = std::move(value);
    return true;
  }

  Record record;
  /// The parts so far of a key or a string that has escapes.
  std::string text;
};

void set_field(Record& record, Field field) {
  const auto old = std::ranges::find(record, field.key, &Field::key);
  (old != record.end() ? *old : record.emplace_back()) = std::move(field);
}

std::string to_json(const Record& record) {
  return escape_controls(json::serialize(to_object(record))) + '\n';
}

struct JsonReader::Parser : json::basic_parser<RecordBuilder> {
  Parser() : basic_parser(flat()) {}

  static json::parse_options flat() {
    json::parse_options options;
    options.max_depth = 1;
    return options;
  }
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::~JsonReader() = default;

Record& JsonReader::read(std::string_view line) {
  boost::system::error_code error;
  parser_->reset();
  if (parser_->write_some(false, line.data(), line.size(), error) < line.size() && !error) {
    error = json::error::extra_data;
  }
  if (error == json::error::too_deep) {
    throw Failure(Exit::usage, "a value is an object or a list; write a JSON body as a string");
  }
  if (error) {
    throw Failure(Exit::usage, fmt::format("{} is not a JSON object on one line ({})",
                                           client::quoted(line), error.message()));
  }
  return parser_->handler().record;
}

}  // namespace haricot::command
