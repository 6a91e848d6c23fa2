// Checks that each job is delivered once, with the body that was put under its id, at a cost of
// one byte for each job in the server.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace haricot::bench {

// Bodies are known by their number, 0 to 126. A job's RESERVED may be read before its INSERTED,
// from another connection, so whichever comes first opens an entry and the other cancels it.
class Verifier {
 public:
  void inserted(std::uint64_t id, std::size_t body) {
    enter(id, static_cast<int>(body) + 1);
    ++waiting_;
  }

  void delivered(std::uint64_t id, std::size_t body) {
    enter(id, -static_cast<int>(body) - 1);
    --waiting_;
  }

  // Call it when no reply is under way.
  void audit() const {
    if (open_entries_ != waiting_) {
      throw std::runtime_error("the server delivered a job twice, or one that was never put");
    }
  }

 private:
  void enter(std::uint64_t id, int amount) {
    std::int8_t& entry = entries_[id % capacity];
    if (entry == 0) {
      entry = static_cast<std::int8_t>(amount);
      ++open_entries_;
    } else if (entry == -amount) {
      entry = 0;
      --open_entries_;
    } else {
      throw std::runtime_error("job " + std::to_string(id) + " came twice, or with another's body");
    }
  }

  // Jobs leave in the order of their ids, so this bounds the backlog and not the ids.
  static constexpr std::size_t capacity = 1 << 24;

  std::vector<std::int8_t> entries_ = std::vector<std::int8_t>(capacity);
  std::int64_t open_entries_ = 0;
  std::int64_t waiting_ = 0;
};

}  // namespace haricot::bench
