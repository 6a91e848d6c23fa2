#include "server/commands/throttle.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {

void Throttle::warn(storage::TimePoint now, std::string_view message) {
  if (now < quiet_until_) {
    ++unlogged_;
    return;
  }
  if (unlogged_ == 0) {
    spdlog::warn("{}", message);
  } else {
    spdlog::warn("{} (and {} times since the last such line)", message, unlogged_);
  }
  unlogged_ = 0;
  quiet_until_ = now + storage::Seconds(10);
}

}  // namespace haricot::server
