// The bodies that the log has in parts, and where each part is live. A body is known by its job or,
// while it is a draft and has none, by its block in memory, which this does not keep alive.
#pragma once

#include <list>
#include <map>

#include "binlog/format/body_part.hpp"
#include "binlog/read/piece_reader.hpp"

namespace haricot::binlog {

class StoredBodies {
 public:
  struct Body;

  /// As its newest record holds it.
  struct Part : Piece {
    Body* body = nullptr;
    std::uint32_t record_size = 0;
    bool has_head_checksum = false;
  };

  struct Body : BodyInParts {
    /// Whether the parts cover it.
    bool is_whole() const;

    /// Of a draft.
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

  /// The number must be new.
  Body& add(BodyInParts named);
  Body& add_draft(const storage::SharedBody& block);
  /// That job must have no other.
  void give_to(Body& body, storage::JobId job);
  /// It must have no parts left.
  void remove(Body& body);

  /// These give null if there is none.
  Body* find(BodyNumber number);
  Body* of_job(storage::JobId job) const { return by_job_.empty() ? nullptr : find_job(job); }
  Body* draft_in(const storage::SharedBody* block) const {
    return block != nullptr && !drafts_.empty() ? find_draft(*block) : nullptr;
  }
  const Part* oldest_part() const { return parts_.empty() ? nullptr : &parts_.front(); }
  const std::list<Part>& parts() const { return parts_; }

  /// Its body must have none at that offset.
  void add_part(const Part& part);
  void remove_part(const Part& part);

  std::map<BodyNumber, Body>& all() { return by_number_; }

 private:
  Body* find_job(storage::JobId job) const;
  Body* find_draft(const storage::SharedBody& block) const;

  std::map<BodyNumber, Body> by_number_;
  std::map<storage::JobId, Body*> by_job_;
  std::map<std::weak_ptr<char[]>, Body*, std::owner_less<>> drafts_;
  /// Oldest first.
  std::list<Part> parts_;
  std::uint64_t highest_number_ = 0;
};

}  // namespace haricot::binlog
