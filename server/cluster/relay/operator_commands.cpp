#include "server/cluster/relay/operator_commands.hpp"

#include <spdlog/spdlog.h>

#include "protocol/reply_reader.hpp"
#include "protocol/words.hpp"

namespace haricot::server::cluster {
namespace {

// Each node removes a schedule that has left its file, and all but the first find none.
bool is_success(protocol::Status status, std::string_view asked) {
  using enum protocol::Status;
  return status == configured || status == ok || status == deleted || status == not_found ||
         (status == draining && asked.starts_with("drain "));
}

}  // namespace

void OperatorCommands::run() {
  if (!has_work()) {
    return;
  }
  session_ = unanswered_.empty() ? nullptr : remote_.open(*this, Remote::Kind::request);
  if (session_) {
    for (const Request& request : unanswered_) {
      if (!session_->add({.line = request.line, .body = request.body})) {
        break;
      }
    }
    session_->send(false);
  }
}

void OperatorCommands::drop_all() {
  session_.reset();
  unanswered_.clear();
}

void OperatorCommands::answered(std::string replies) {
  constexpr std::string_view line_end = "\r\n";
  for (std::string_view rest = replies; !rest.empty() && !unanswered_.empty();
       unanswered_.pop_front()) {
    const std::string_view line = protocol::trim(protocol::take_until(rest, '\n'), line_end);
    const std::optional<protocol::ReplyLine> reply = protocol::parse_reply_line(line);
    if (reply && reply->bytes) {
      rest.remove_prefix(std::min(rest.size(), *reply->bytes + line_end.size()));
    }
    if (const std::string& asked = unanswered_.front().line;
        !reply || !is_success(reply->status, asked)) {
      spdlog::error("the leader answered {} to '{}'. Its log has the cause", line, asked);
    }
  }
}

}  // namespace haricot::server::cluster
