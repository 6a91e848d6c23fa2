#include "binlog/write/stored_bodies.hpp"

#include <utility>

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

StoredBodies::Body& StoredBodies::add(BodyInParts named) {
  highest_number_ = std::max(highest_number_, static_cast<std::uint64_t>(named.number));
  return by_number_[named.number] = {named};
}

StoredBodies::Body& StoredBodies::add_draft(const storage::SharedBody& block) {
  Body& body = add({unused_number(), static_cast<std::uint32_t>(block.size)});
  body.bytes = block.bytes;
  drafts_.emplace(block.bytes, &body);
  return body;
}

void StoredBodies::give_to(Body& body, storage::JobId job) {
  drafts_.erase(std::exchange(body.bytes, {}));
  body.job = job;
  by_job_[job] = &body;
}

void StoredBodies::remove(Body& body) {
  drafts_.erase(body.bytes);
  by_job_.erase(body.job);
  by_number_.erase(BodyNumber{body.number});
}

StoredBodies::Body* StoredBodies::find(BodyNumber number) {
  const auto found = by_number_.find(number);
  return found != by_number_.end() ? &found->second : nullptr;
}

StoredBodies::Body* StoredBodies::find_job(storage::JobId job) const {
  const auto found = by_job_.find(job);
  return found != by_job_.end() ? found->second : nullptr;
}

StoredBodies::Body* StoredBodies::find_draft(const storage::SharedBody& block) const {
  const auto found = drafts_.find(block.bytes);
  return found != drafts_.end() ? found->second : nullptr;
}

void StoredBodies::add_part(const Part& part) {
  part.body->parts.emplace(part.offset, parts_.insert(parts_.end(), part));
}

void StoredBodies::remove_part(const Part& part) {
  parts_.erase(part.body->parts.extract(part.offset).mapped());
}

}  // namespace haricot::binlog
