// JSON objects, one to a line. Only flat ones are read. A string that is not UTF-8 is written in
// base64, under its key with `_base64` added, and read back as the same bytes under the plain key.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace haricot::command {

struct Field;
using Record = std::vector<Field>;

struct Field {
  std::string key;
  /// A list of strings is for names, which are ASCII.
  std::variant<std::monostate, bool, std::uint64_t, double, std::string, std::vector<std::uint64_t>,
               std::vector<std::string>, std::vector<Record>, Record>
      value;
};

/// Replaces the field that has this key, or else adds it.
void set_field(Record& record, Field field);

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
