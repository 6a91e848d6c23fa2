#include "storage/tube_order.hpp"

namespace haricot::storage {
namespace {

constexpr std::size_t longest_name = 200;

}  // namespace

void TubeOrder::add(Tube& tube) {
  tube.serial = ++serials_;
  tubes_.push_back(tube);
  ++count_;
  name_bytes_ += tube.name.size();
}

void TubeOrder::remove(Tube& tube) noexcept {
  ++departures_;
  for (Names& names : open_) {
    if (names.next_ == tubes_.iterator_to(tube)) {
      ++names.next_;
    }
    try {
      if (names.has_yet_to_read(tube.serial)) {
        Departed& departed =
            departed_.try_emplace(tube.serial, tube.name, departures_).first->second;
        ++departed.readers;
      }
    } catch (const std::bad_alloc&) {
      names.lost_a_name_ = true;
    }
  }
  tube.order_hook.unlink();
  --count_;
  name_bytes_ -= tube.name.size();
}

TubeOrder::Names::Names(const TubeOrder& order)
    : order_(order),
      next_(order.tubes_.begin()),
      count_(order.count_),
      bytes_(order.name_bytes_),
      last_(order.serials_),
      departures_before_(order.departures_) {
  // So that taking a name allocates nothing, also in the destructor.
  taken_.reserve(longest_name);
  order.open_.push_back(*this);
}

TubeOrder::Names::~Names() {
  while (take_departed(last_ + 1)) {
  }
}

std::string_view TubeOrder::Names::next() {
  if (lost_a_name_) {
    throw std::bad_alloc();
  }
  const bool tube_is_left = next_ != order_.tubes_.end() && next_->serial <= last_;
  if (take_departed(tube_is_left ? next_->serial : last_ + 1)) {
    return taken_;
  }
  if (!tube_is_left) {
    return {};
  }
  read_ = next_->serial;
  return (next_++)->name;
}

bool TubeOrder::Names::take_departed(std::uint64_t end) {
  auto& departed = order_.departed_;
  for (auto entry = departed.upper_bound(read_); entry != departed.end() && entry->first < end;
       ++entry) {
    if (entry->second.number > departures_before_) {
      read_ = entry->first;
      taken_ = entry->second.name;
      if (--entry->second.readers == 0) {
        departed.erase(entry);
      }
      return true;
    }
  }
  return false;
}

}  // namespace haricot::storage
