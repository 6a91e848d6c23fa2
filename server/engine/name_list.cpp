#include "server/engine/name_list.hpp"

#include "protocol/reply.hpp"

namespace haricot::server {
namespace {

constexpr std::size_t list_slice = 32 * 1024;

// A YAML list whose names are never quoted, since clients that parse by line would keep the quotes.
constexpr std::string_view list_start = "---\n";
constexpr std::string_view before_name = "- ";
constexpr std::string_view after_name = "\n";

}  // namespace

NameList::NameList(const storage::Tubes& tubes, const protocol::TubeSet& within) {
  if (!within.is_all()) {
    within.for_each_of(tubes, [&](const storage::Tube& tube) {
      name_bytes_ += some_.emplace_back(tube.serial, tube.name).second.size();
    });
    std::ranges::sort(some_);
    count_ = some_.size();
    return;
  }
  const storage::TubeOrder::Names& names = all_.emplace(tubes.order());
  count_ = names.count();
  name_bytes_ = names.bytes();
}

NameList::NameList(const storage::Client& client)
    : watched_(client.watches->tubes()), count_(watched_.size()) {
  for (const storage::Tube* tube : watched_) {
    name_bytes_ += tube->name.size();
  }
}

std::string_view NameList::next_name() {
  if (all_) {
    return all_->next();
  }
  return some_.empty() ? watched_[written_]->name : some_[written_].second;
}

bool NameList::write(std::string& text) {
  const std::size_t end = text.size() + list_slice;
  if (written_ == 0) {
    const std::uint64_t size =
        list_start.size() + name_bytes_ + count_ * (before_name.size() + after_name.size());
    text.append(protocol::StatusLine(protocol::Status::ok, size).text()).append(list_start);
  }
  for (; written_ < count_ && text.size() < end; ++written_) {
    text.append(before_name).append(next_name()).append(after_name);
  }
  if (written_ == count_) {
    text.append("\r\n");
  }
  return written_ == count_;
}

}  // namespace haricot::server
