// The bodies that the log has in parts, and the segment that each part is live in. A body is known
// by its block in memory, which this does not keep alive.
#pragma once

#include <list>
#include <map>

#include "binlog/format/body_part.hpp"

namespace haricot::binlog {

class StoredBodies {
 public:
  struct Body;

  struct Part {
    Body* body;
    std::uint32_t offset;
    std::uint32_t size;
    /// Where its newest record starts, and that record's size.
    std::uint32_t segment;
    std::uint32_t record_size;
  };

  struct Body : BodyInParts {
    /// Whether the parts cover it.
    bool is_whole() const;

    std::weak_ptr<char[]> bytes;
    /// 0 until a job's record names it.
    storage::JobId job{};
    /// By offset.
    std::map<std::uint32_t, std::list<Part>::iterator> parts;
  };

  BodyNumber unused_number() const { return BodyNumber{highest_number_ + 1}; }
  void skip_numbers_below(BodyNumber unused) {
    highest_number_ = static_cast<std::uint64_t>(unused) - 1;
  }

  /// Neither the number nor the block may be known.
  Body& add(BodyNumber number, const storage::SharedBody& block);
  /// It must have no parts left.
  void remove(Body& body);

  /// These give null if there is none.
  Body* find(BodyNumber number);
  Body* find(const storage::SharedBody* block) const {
    return block != nullptr && !by_block_.empty() ? find_block(*block) : nullptr;
  }
  const Part* oldest_part() const { return parts_.empty() ? nullptr : &parts_.front(); }
  const std::list<Part>& parts() const { return parts_; }

  /// Its body must have none at that offset.
  void add_part(const Part& part);
  void remove_part(const Part& part);

  std::map<BodyNumber, Body>& all() { return by_number_; }

 private:
  Body* find_block(const storage::SharedBody& block) const;

  std::map<BodyNumber, Body> by_number_;
  std::map<std::weak_ptr<char[]>, Body*, std::owner_less<>> by_block_;
  /// Oldest first.
  std::list<Part> parts_;
  std::uint64_t highest_number_ = 0;
};

}  // namespace haricot::binlog
