#include "storage/text/label.hpp"

#include <cstring>

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "protocol/words.hpp"
#include "storage/text/excerpt.hpp"
#include "storage/text/json_field.hpp"

namespace haricot::storage::text {
namespace {

constexpr std::size_t start_of_body = 60;

/// As far as the text is base64, in whole groups of four.
std::string from_base64(std::string_view text) {
  namespace iterators = boost::archive::iterators;
  using Bytes = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  const std::string_view digits = protocol::take_while(text, [](char c) {
    return protocol::is_letter(c) || protocol::is_digit(c) || c == '+' || c == '/';
  });
  return {Bytes(digits.data()), Bytes(digits.data() + digits.size() / 4 * 4)};
}

/// Symfony's default serializer gives `addslashes(serialize($envelope))`, in base64 unless that is
/// UTF-8. The message is the envelope's private member of that name.
std::optional<std::string> class_in_envelope(std::string envelope) {
  constexpr std::string_view member = R"(Envelope\0message\";O:)";
  envelope = envelope.ends_with('}') ? std::move(envelope) : from_base64(envelope);
  const std::size_t at = envelope.find(member);
  if (at == std::string::npos) {
    return std::nullopt;
  }
  std::string_view rest = std::string_view(envelope).substr(at + member.size());
  protocol::take_until(rest, '"');
  const std::string_view slashed = protocol::take_until(rest, '"');
  std::string name;
  // The last character is the slash before the closing quote.
  for (std::size_t i = 0; i + 1 < slashed.size(); i += slashed[i] == '\\' ? 2 : 1) {
    name += slashed[i];
  }
  return name;
}

std::optional<std::string> name_from_framework(std::string_view body, std::size_t& work) {
  static const JsonField display_name("/displayName");
  static const JsonField message_type("/headers/type");
  static const JsonField envelope("/body");
  // Searching for a key is much quicker than parsing a body that lacks it.
  const auto read = [&, start = body.substr(0, longest_json)](const JsonField& field,
                                                              std::string_view key) {
    const bool has_key =
        !start.empty() && memmem(start.data(), start.size(), key.data(), key.size()) != nullptr;
    work += has_key ? 0 : start.size();
    return has_key ? field.in(body, work) : std::nullopt;
  };
  if (std::optional<std::string> name = read(display_name, R"("displayName")");
      name && name != "null") {
    return name;
  }
  if (std::optional<std::string> name = read(message_type, R"("headers")")) {
    return name;
  }
  std::optional<std::string> serialized = read(envelope, R"("body")");
  return serialized ? class_in_envelope(std::move(*serialized)) : std::nullopt;
}

}  // namespace

std::string label_of(std::string_view body) {
  std::size_t work = 0;
  return label_of(body, work);
}

std::string label_of(std::string_view body, std::size_t& work) {
  const std::string name = name_from_framework(body, work).value_or("");
  return std::string(name.empty() ? cut(body, start_of_body) : cut(name, longest_excerpt));
}

}  // namespace haricot::storage::text
