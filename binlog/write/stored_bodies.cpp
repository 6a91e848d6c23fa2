#include "binlog/write/stored_bodies.hpp"

namespace haricot::binlog {

bool StoredBodies::Body::is_whole() const {
  std::uint32_t end = 0;
  for (const auto& [offset, part] : parts) {
    if (offset != end) {
      return false;
    }
    end += part->size;
  }
  return end == size;
}

StoredBodies::Body& StoredBodies::add(BodyNumber number, const storage::SharedBody& block) {
  Body& body = by_number_[number] = {{number, static_cast<std::uint32_t>(block.size)}, block.bytes};
  by_block_.emplace(block.bytes, &body);
  highest_number_ = std::max(highest_number_, static_cast<std::uint64_t>(number));
  return body;
}

void StoredBodies::remove(Body& body) {
  by_block_.erase(body.bytes);
  by_number_.erase(BodyNumber{body.number});
}

StoredBodies::Body* StoredBodies::find(BodyNumber number) {
  const auto found = by_number_.find(number);
  return found != by_number_.end() ? &found->second : nullptr;
}

StoredBodies::Body* StoredBodies::find_block(const storage::SharedBody& block) const {
  const auto found = by_block_.find(block.bytes);
  return found != by_block_.end() ? found->second : nullptr;
}

void StoredBodies::add_part(const Part& part) {
  part.body->parts.emplace(part.offset, parts_.insert(parts_.end(), part));
}

void StoredBodies::remove_part(const Part& part) {
  parts_.erase(part.body->parts.extract(part.offset).mapped());
}

}  // namespace haricot::binlog
