#include "client/command/json.hpp"

#include <openssl/evp.h>

#include <array>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "client/command/exit.hpp"
#include "client/text.hpp"

namespace haricot::command {
namespace {

namespace json = boost::json;

constexpr std::string_view base64_suffix = "_base64";
/// Escapes can make text six times as long, which past this size would be too long a line to load.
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
  // OpenSSL decodes padding as zeros, wherever it stands.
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

void fill(Field& field, std::string_view key, const json::value& value) {
  if (value.is_string() && key.ends_with(base64_suffix)) {
    field.value = from_base64(key, value.get_string());
    key.remove_suffix(base64_suffix.size());
  } else if (value.is_string()) {
    field.value.emplace<std::string>(value.get_string().data(), value.get_string().size());
  } else if (value.is_bool()) {
    field.value = value.get_bool();
  } else if (value.is_null()) {
    field.value = std::monostate();
  } else {
    // Some tools write 5 as 5.0, which is still whole.
    boost::system::error_code inexact;
    field.value = value.to_number<std::uint64_t>(inexact);
    if (inexact) {
      field.value = value.to_number<double>();
    }
  }
  // Most lines have the keys of the one before.
  if (field.key != key) {
    field.key = key;
  }
}

}  // namespace

std::string to_json(const Record& record) {
  json::object object;
  for (const Field& field : record) {
    std::visit([&](const auto& value) { add(object, field.key, value); }, field.value);
  }
  return escape_controls(json::serialize(object)) + '\n';
}

struct JsonReader::Parser {
  Parser() : json({}, flat()) {}

  static json::parse_options flat() {
    json::parse_options options;
    options.max_depth = 1;
    return options;
  }

  std::array<unsigned char, 16 << 10> scratch;
  json::parser json;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::~JsonReader() = default;

Record& JsonReader::read(std::string_view line) {
  json::monotonic_resource memory(parser_->scratch.data(), parser_->scratch.size());
  boost::system::error_code error;
  parser_->json.reset(&memory);
  parser_->json.write(line, error);
  const json::value value = error ? json::value() : parser_->json.release();
  // The parser must not outlive the memory that it points to.
  parser_->json.reset();
  if (error == json::error::too_deep) {
    throw Failure(Exit::usage, "a value is an object or a list; write a JSON body as a string");
  }
  if (!value.is_object()) {
    throw Failure(Exit::usage,
                  fmt::format("{} is not a JSON object on one line{}", client::quoted(line),
                              error ? " (" + error.message() + ")" : ""));
  }
  record_.resize(value.get_object().size());
  for (auto field = record_.begin(); const auto& member : value.get_object()) {
    fill(*field++, member.key(), member.value());
  }
  return record_;
}

}  // namespace haricot::command
