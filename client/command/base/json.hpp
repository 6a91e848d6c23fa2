// Flat JSON objects, one to a line. A string that is not UTF-8 is written in base64, under its key
// with `_base64` added, and read back as the same bytes under the plain key.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace haricot::command {

struct Field {
  std::string key;
  std::variant<std::monostate, bool, std::uint64_t, double, std::string> value;
};

using Record = std::vector<Field>;

/// With its line end, and no raw control character.
std::string to_json(const Record& record);

class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  /// Valid until the next call. Throws a `Failure` that says what is wrong.
  Record& read(std::string_view line);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace haricot::command
