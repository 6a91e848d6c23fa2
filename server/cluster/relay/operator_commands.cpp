#include "server/cluster/relay/operator_commands.hpp"

#include <spdlog/spdlog.h>

#include "protocol/reply.hpp"
#include "protocol/words.hpp"

namespace haricot::server::cluster {

void OperatorCommands::run() {
  if (!has_work()) {
    return;
  }
  session_ = lines_.empty() ? nullptr : remote_.open(*this, Remote::Kind::request);
  if (session_) {
    for (auto line = lines_.begin(); line != lines_.end() && session_->add({.line = *line});) {
      ++line;
    }
    session_->send(false);
  }
}

void OperatorCommands::drop_all() {
  session_.reset();
  lines_.clear();
}

void OperatorCommands::answered(std::string replies) {
  using protocol::Status;
  for (std::string_view rest = replies; !rest.empty() && !lines_.empty(); lines_.pop_front()) {
    std::string_view line = protocol::take_until(rest, '\n');
    const std::string_view word = protocol::take_until(line, '\r');
    if (word != status_word(Status::configured) && word != status_word(Status::draining)) {
      spdlog::error("the leader answered {} to '{}'. Its log has the cause", word, lines_.front());
    }
  }
}

}  // namespace haricot::server::cluster
