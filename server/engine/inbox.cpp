#include "server/engine/inbox.hpp"

namespace haricot::server {
namespace {

/// Copying this much takes under a millisecond, and a client cannot claim address space without
/// sending it.
constexpr std::size_t lift_after = 1U << 20;

}  // namespace

std::size_t Inbox::capacity_for(std::size_t more, std::size_t awaited) const {
  const std::size_t needed = size() + more;
  return needed <= capacity() ? capacity() : std::max(needed, std::min(2 * size(), awaited));
}

void Inbox::add(std::string_view more, std::size_t capacity) {
  bytes_.erase(bytes_.begin(), bytes_.begin() + start_);
  start_ = 0;
  bytes_.reserve(capacity);
  bytes_.insert(bytes_.end(), more.begin(), more.end());
}

void Inbox::keep_only(std::string_view part) {
  if (part.empty()) {
    return clear();
  }
  start_ = static_cast<std::uint32_t>(part.data() - bytes_.data());
  bytes_.resize(start_ + part.size());
}

void Inbox::clear() {
  bytes_ = std::vector<char>();
  start_ = body_missing_ = 0;
}

bool Inbox::can_lift_body(const protocol::RequestReader& reader) const {
  return reader.awaited_size() > 0 && size() >= reader.body_start() + lift_after &&
         size() < reader.body_start() + reader.body_size();
}

storage::SharedBody Inbox::lift_body(protocol::RequestReader& reader) {
  const std::string_view line = bytes().substr(0, reader.body_start());
  const std::string_view held = bytes().substr(line.size());
  std::vector<char> only_line(line.begin(), line.end());
  storage::SharedBody body = storage::SharedBody::allocate(reader.body_size());
  body_missing_ = static_cast<std::uint32_t>(body.size);
  fill_body(body, held);
  reader.lift_body(held.size());
  bytes_ = std::move(only_line);
  start_ = 0;
  return body;
}

std::string_view Inbox::fill_body(const storage::SharedBody& body, std::string_view more) {
  const std::size_t copied =
      more.copy(body.bytes.get() + (body.size - body_missing_), body_missing_);
  body_missing_ -= static_cast<std::uint32_t>(copied);
  return more.substr(copied);
}

std::string Inbox::with_body(const protocol::RequestReader& reader,
                             const storage::SharedBody& body) const {
  std::string input(bytes());
  if (reader.body_is_lifted() && !empty()) {
    input.insert(reader.body_start(), body.view().substr(0, body.size - body_missing_));
  }
  return input;
}

}  // namespace haricot::server
