// Finds a text in a body, also where the body has it escaped. Frameworks escape more than once:
// Symfony adds slashes to what PHP has serialized, and then puts that in JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace haricot::storage::text {

class Needle {
 public:
  /// The text is not empty.
  explicit Needle(std::string_view text);

  /// Adds the bytes that it has passed over to `work`.
  bool occurs_in(std::string_view bytes, std::size_t& work) const;

  /// No escaped form of it is longer.
  std::size_t longest_form() const;

 private:
  std::string text_;
  /// The parts that no encoder escapes, longest first. Most bodies lack one, and need no decoding.
  std::vector<std::string> plain_parts_;
};

}  // namespace haricot::storage::text
