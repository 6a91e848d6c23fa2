#include "storage/text/json_field.hpp"

#include <span>

#include <boost/json/basic_parser_impl.hpp>

#include "protocol/words.hpp"

namespace haricot::storage::text {
namespace {

using Path = std::span<const std::string>;

/// Parsing a byte of JSON takes up to this many times as long as searching it.
constexpr std::size_t cost_of_parsing = 8;

/// A handler for Boost.JSON's parser. It follows a path for as far as the text has containers, and
/// takes the scalar that it meets there.
class PathFollower {
 public:
  using Error = boost::system::error_code;
  using Piece = boost::json::string_view;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  explicit PathFollower(Path path) : rest(path) {}

  bool on_object_begin(Error& error) { return open(false, error); }
  bool on_array_begin(Error& error) { return open(true, error); }
  bool on_object_end(std::size_t /*size*/, Error& error) { return close(error); }
  bool on_array_end(std::size_t /*size*/, Error& error) { return close(error); }

  bool on_key_part(Piece piece, std::size_t /*size*/, Error& /*error*/) {
    key_ += skipped_depth_ == 0 ? piece : Piece();
    return true;
  }
  bool on_key(Piece piece, std::size_t size, Error& error) {
    on_key_part(piece, size, error);
    is_wanted_ = skipped_depth_ == 0 && key_ == *step_;
    key_.clear();
    return true;
  }

  bool on_string_part(Piece piece, std::size_t /*size*/, Error& /*error*/) { return gather(piece); }
  bool on_number_part(Piece piece, Error& /*error*/) { return gather(piece); }
  bool on_string(Piece piece, std::size_t /*size*/, Error& error) { return take(piece, error); }
  bool on_int64(std::int64_t /*value*/, Piece piece, Error& error) { return take(piece, error); }
  bool on_uint64(std::uint64_t /*value*/, Piece piece, Error& error) { return take(piece, error); }
  bool on_double(double /*value*/, Piece piece, Error& error) { return take(piece, error); }
  bool on_bool(bool value, Error& error) { return take(value ? "true" : "false", error); }
  bool on_null(Error& error) { return take("null", error); }

  static bool on_document_begin(Error& /*error*/) { return true; }
  static bool on_document_end(Error& /*error*/) { return true; }
  static bool on_comment_part(Piece /*piece*/, Error& /*error*/) { return true; }
  static bool on_comment(Piece /*piece*/, Error& /*error*/) { return true; }

  /// The steps that it has not taken.
  Path rest;
  std::string scalar;
  bool has_scalar = false;

 private:
  static bool stop(Error& error) {
    error = boost::json::error::extra_data;
    return false;
  }

  bool open(bool is_array, Error& error) {
    if (!is_wanted_) {
      ++skipped_depth_;
      return true;
    }
    if (rest.empty()) {
      return stop(error);
    }
    step_ = &rest.front();
    rest = rest.subspan(1);
    elements_ahead_ = is_array ? protocol::parse_number<std::size_t>(*step_) : std::nullopt;
    is_wanted_ = elements_ahead_ == 0;
    return true;
  }

  bool close(Error& error) { return skipped_depth_-- == 0 ? stop(error) : pass_value(); }

  bool gather(Piece piece) {
    scalar += is_wanted_ ? piece : Piece();
    return true;
  }

  bool take(Piece piece, Error& error) {
    gather(piece);
    has_scalar = is_wanted_;
    return is_wanted_ ? stop(error) : pass_value();
  }

  bool pass_value() {
    if (skipped_depth_ == 0 && elements_ahead_) {
      is_wanted_ = --*elements_ahead_ == 0;
    }
    return true;
  }

  /// What is sought in the innermost container of the path.
  const std::string* step_ = nullptr;
  std::optional<std::size_t> elements_ahead_;
  std::string key_;
  /// Of the open containers that are off the path.
  std::size_t skipped_depth_ = 0;
  /// Whether the next value is on the path.
  bool is_wanted_ = true;
};

/// The scalar at which the path ends or is held up. The steps that were taken are dropped from it.
std::optional<std::string> follow(Path& path, std::string_view json, std::size_t& work) {
  json = protocol::without_byte_order_mark(json).substr(0, longest_json);
  protocol::take_while(json,
                       [](char c) { return protocol::is_blank(c) || c == '\n' || c == '\r'; });
  if (!json.starts_with('{') && !json.starts_with('[')) {
    return std::nullopt;
  }
  boost::json::parse_options options;
  options.max_depth = deepest_json;
  options.allow_invalid_utf8 = true;
  boost::json::basic_parser<PathFollower> parser(options, path);
  boost::system::error_code stopped;
  work += cost_of_parsing * parser.write_some(true, json.data(), json.size(), stopped);
  PathFollower& follower = parser.handler();
  path = follower.rest;
  return follower.has_scalar ? std::optional(std::move(follower.scalar)) : std::nullopt;
}

}  // namespace

JsonField::JsonField(std::string_view pointer) {
  for (std::size_t at = 0; at < pointer.size(); ++at) {
    if (pointer[at] == '/') {
      path_.emplace_back();
    } else if (pointer[at] == '~') {
      path_.back() += pointer[++at] == '0' ? '~' : '/';
    } else {
      path_.back() += pointer[at];
    }
  }
}

std::optional<std::string> JsonField::in(std::string_view body, std::size_t& work) const {
  Path rest = path_;
  std::optional<std::string> value = follow(rest, body, work);
  while (value && !rest.empty()) {
    value = follow(rest, *value, work);
  }
  return value;
}

}  // namespace haricot::storage::text
