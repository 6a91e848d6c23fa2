// How a simulator says that a promise is broken.
#pragma once

#include <stdexcept>
#include <string>

namespace haricot::test {

class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, const std::string& what) {
  if (!holds) {
    throw Violation(what);
  }
}

}  // namespace haricot::test
