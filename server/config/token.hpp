// A bearer token for HTTP. Only digests are compared, so that the time taken does not even tell the
// token's length.
#pragma once

#include <array>
#include <string>

namespace haricot::server {

class Token {
 public:
  /// `what` names the flag or key that gave the path. Throws `BadUsage` if the file is of no use.
  static Token read(const std::string& path, std::string_view what);
  /// From the value of an `Authorization` header. Any other kind gives one that no file has.
  static Token presented_in(std::string_view authorization);

  bool operator==(const Token& other) const;

 private:
  explicit Token(std::string_view text);

  std::array<unsigned char, 32> digest_{};
};

}  // namespace haricot::server
