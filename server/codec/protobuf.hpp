// Plain structs to Protocol Buffers and back, for etcd and for what nodes store and tell each
// other. A struct gives each member its field number:
//
//     static void fields(auto& self, auto field) { field(1, self.name); field(2, self.size); }
//
// A member is an integer, an enum, a time, a text or such a struct, or an optional or a vector of
// one. Zeros and empty texts are left out, and unknown fields are skipped.
#pragma once

#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace haricot::server::codec {

template <class Type>
concept Text = std::is_convertible_v<Type, std::string_view>;
template <class Type>
concept Number = std::is_integral_v<Type> || std::is_enum_v<Type>;
template <class Type>
concept Span = requires(Type span) { span.count(); };
template <class Type>
concept Moment = requires(Type moment) { moment.time_since_epoch(); };
template <class Type>
concept Scalar = Text<Type> || Number<Type> || Span<Type> || Moment<Type>;

template <class Message>
void append(std::string& bytes, const Message& message);

namespace detail {

template <class Type>
void write(std::string& bytes, std::uint32_t tag, const Type& value) {
  if constexpr (Text<Type>) {
    protozero::pbf_writer(bytes).add_bytes(tag, value.data(), value.size());
  } else if constexpr (Number<Type>) {
    protozero::pbf_writer(bytes).add_uint64(tag, static_cast<std::uint64_t>(value));
  } else if constexpr (Span<Type>) {
    write(bytes, tag, value.count());
  } else if constexpr (Moment<Type>) {
    write(bytes, tag, value.time_since_epoch());
  } else {
    // protozero's own nested writer drops an empty message, which in a `oneof` has a meaning.
    std::string nested;
    append(nested, value);
    write(bytes, tag, nested);
  }
}

template <class Type>
void write_member(std::string& bytes, std::uint32_t tag, const Type& value) {
  if constexpr (Scalar<Type>) {
    if (value != Type()) {
      write(bytes, tag, value);
    }
  } else if constexpr (requires { value.has_value(); }) {
    if (value) {
      write(bytes, tag, *value);
    }
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& each : value) {
      write(bytes, tag, each);
    }
  } else {
    write(bytes, tag, value);
  }
}

template <class Message>
void read_fields(protozero::pbf_reader reader, Message& message);

inline void expect(const protozero::pbf_reader& reader, protozero::pbf_wire_type type) {
  if (reader.wire_type() != type) {
    throw protozero::unknown_pbf_wire_type_exception();
  }
}

template <class Type>
void read(protozero::pbf_reader& reader, Type& value) {
  if constexpr (Text<Type>) {
    expect(reader, protozero::pbf_wire_type::length_delimited);
    const protozero::data_view text = reader.get_view();
    value = std::string_view(text.data(), text.size());
  } else if constexpr (Number<Type>) {
    expect(reader, protozero::pbf_wire_type::varint);
    value = static_cast<Type>(reader.get_uint64());
  } else if constexpr (Span<Type>) {
    typename Type::rep count{};
    read(reader, count);
    value = Type(count);
  } else if constexpr (Moment<Type>) {
    typename Type::duration since{};
    read(reader, since);
    value = Type(since);
  } else if constexpr (requires { value.has_value(); }) {
    value = typename Type::value_type();
    read(reader, *value);
  } else if constexpr (requires { value.emplace_back(); }) {
    read(reader, value.emplace_back());
  } else {
    expect(reader, protozero::pbf_wire_type::length_delimited);
    read_fields(reader.get_message(), value);
  }
}

template <class Message>
void read_fields(protozero::pbf_reader reader, Message& message) {
  while (reader.next()) {
    const std::uint32_t tag = reader.tag();
    bool known = false;
    Message::fields(message, [&](std::uint32_t own, auto& member) {
      if (own == tag) {
        known = true;
        read(reader, member);
      }
    });
    if (!known) {
      reader.skip();
    }
  }
}

}  // namespace detail

template <class Message>
void append(std::string& bytes, const Message& message) {
  Message::fields(message, [&](std::uint32_t tag, const auto& member) {
    detail::write_member(bytes, tag, member);
  });
}

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  append(bytes, message);
  return bytes;
}

/// Nothing if the bytes are malformed. Members that are views point into them.
template <class Message>
std::optional<Message> decode(std::string_view bytes) {
  try {
    Message message;
    detail::read_fields(protozero::pbf_reader(bytes.data(), bytes.size()), message);
    return message;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

}  // namespace haricot::server::codec
