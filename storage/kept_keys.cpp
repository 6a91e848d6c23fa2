#include "storage/kept_keys.hpp"

namespace haricot::storage {
namespace {

std::uint64_t footprint_of(const KeptKey& key) {
  constexpr std::size_t map_node = 40;
  constexpr std::size_t timer = 12;
  return allocated_size(map_node + sizeof(KeptKey)) + timer + allocated_size(key.text.size() + 1);
}

}  // namespace

KeptKeys::Prepared KeptKeys::prepare(const KeyKept& kept) {
  timers_.make_room_for(size() + 1);
  Prepared prepared;
  KeptKey& key = prepared[kept.id];
  key.id = kept.id;
  key.text.reserve(kept.tube.size() + kept.key.size());
  key.text.append(kept.tube).append(kept.key);
  key.tube_size = kept.tube.size();
  key.due = kept.until;
  return prepared;
}

KeptKey& KeptKeys::add(Prepared prepared) {
  if (KeptKey* old = find(prepared.begin()->first)) {
    remove(*old);
  }
  KeptKey& key = by_id_.insert(by_id_.end(), prepared.extract(prepared.begin()))->second;
  by_name_.insert(key);
  timers_.set(key, std::exchange(key.due, never));
  footprint_ += footprint_of(key);
  return key;
}

void KeptKeys::remove(KeptKey& key) {
  const JobId id = key.id;
  footprint_ -= footprint_of(key);
  timers_.set(key, never);
  by_name_.erase(by_name_.iterator_to(key));
  by_id_.erase(id);
  timers_.shrink_toward(size() + 1);
}

KeptKey* KeptKeys::find(JobId id) const {
  KeptKey* key = find_from(id);
  return key != nullptr && key->id == id ? key : nullptr;
}

KeptKey* KeptKeys::find_from(JobId id) const {
  const auto found = by_id_.lower_bound(id);
  return found != by_id_.end() ? &found->second : nullptr;
}

KeptKey* KeptKeys::find(std::string_view tube, std::string_view key) const {
  const auto found = by_name_.find({tube, key});
  return found != by_name_.end() ? &*found : nullptr;
}

}  // namespace haricot::storage
