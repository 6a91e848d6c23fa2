// The reply to `list-tubes` or `list-tubes-watched`. It can have a million names, so it is made a
// slice at a time, as the client reads.
#pragma once

#include "protocol/tube_set.hpp"
#include "storage/queue.hpp"

namespace haricot::server {

class NameList {
 public:
  explicit NameList(const storage::Tubes& tubes, const protocol::TubeSet& within = {});
  /// The client must run no command until the list is done.
  explicit NameList(const storage::Client& client);

  /// Adds the next slice to `text`. True if that was the last.
  bool write(std::string& text);

 private:
  std::string_view next_name();

  /// It has one of these three. The second is for a client that may not see all, in their order.
  std::optional<storage::TubeOrder::Names> all_;
  std::vector<std::pair<std::uint64_t, std::string>> some_;
  std::vector<const storage::Tube*> watched_;
  std::size_t count_ = 0;
  std::uint64_t name_bytes_ = 0;
  std::size_t written_ = 0;
};

}  // namespace haricot::server
