#include "client/connection.hpp"

#include <fmt/format.h>

#include "client/errors.hpp"
#include "client/forbidden.hpp"
#include "client/probe.hpp"
#include "protocol/times.hpp"

namespace haricot::client {

using Kind = Error::Kind;

void Connection::open() {
  if (stream_) {
    return;
  }
  has_reserved_ = false;
  held_.clear();
  for (std::size_t tries = 1;; ++tries) {
    if (has_other_nodes()) {
      ask_nodes(*nodes_, options_, "stats-cluster", Leader::required);
    }
    try {
      return open_at(nodes_->preferred());
    } catch (const Error& error) {
      if (tries >= nodes_->size() || error.kind() != Kind::unreachable) {
        throw;
      }
      nodes_->note_loss(node_);
    }
  }
}

void Connection::open_at(std::size_t node) {
  node_ = node;
  silences_ = nodes_->silences(node);
  try {
    stream_.emplace(
        this->node(), options_,
        has_other_nodes() ? [this] { return is_node_silent(); } : std::function<bool()>());
    if (greeting_ == Greeting::usual) {
      greet();
    }
  } catch (const Error& error) {
    close();
    if (error.kind() != Kind::connection_lost) {
      throw;
    }
    explain_hang_up(error);
  }
}

void Connection::explain_hang_up(const Error& error) const {
  if (dynamic_cast<const NoLeader*>(&error) != nullptr) {
    throw NoLeader(Kind::unreachable, error.what());
  }
  const bool is_late = dynamic_cast<const Timeout*>(&error) != nullptr;
  throw Error(Kind::unreachable,
              fmt::format("{}, before any command; it may be at its limit of connections{}{}{}",
                          error.what(), is_late ? ", or lack a leader" : "",
                          node().transport == Address::Transport::tcp ? ", or expect TLS" : "",
                          is_late ? "" : ", or have no access rule for this client"));
}

/// A node without a leader holds a command for a while, and then hangs up without a word.
void Connection::blame_missing_leader(const Error& error) const {
  const bool has_hung_up =
      error.kind() == Kind::connection_lost && dynamic_cast<const Timeout*>(&error) == nullptr;
  if (has_hung_up && may_be_node_ && check_node(node(), options_) == NodeHealth::leaderless) {
    throw NoLeader(Kind::connection_lost,
                   node().text + " has no leader, and closed the connection");
  }
}

bool Connection::is_node_silent() {
  const bool is_silent = check_node(node(), options_) == NodeHealth::silent;
  if (is_silent) {
    nodes_->note_silence(node_);
  }
  return is_silent;
}

auto Connection::on_stream(const auto& action) {
  open();
  try {
    if (nodes_->silences(node_) != silences_) {
      throw Timeout(Kind::connection_lost, node().text + " has stopped answering");
    }
    return action(*stream_);
  } catch (const Error& error) {
    close();
    nodes_->note_loss(node_);
    blame_missing_leader(error);
    throw;
  } catch (...) {
    close();
    throw;
  }
}

void Connection::drop_if_lost() {
  try {
    if (stream_ && has_reply()) {
      reject("a reply that nothing asked for");
    }
  } catch (const Error& error) {
    if (!may_hide(error)) {
      throw;
    }
  }
}

bool Connection::may_hide(const Error& error) const {
  return error.kind() == Kind::connection_lost &&
         (has_other_nodes() ? held_.empty() : !has_reserved_);
}

/// Asks first whether the server is Haricot, because beanstalkd would read the body of an unknown
/// command as further commands. The round trip also shows whether the server has dropped the
/// connection, before a put is sent and its outcome becomes unknown.
void Connection::greet() {
  selected_ = "default";
  may_be_node_ = true;
  is_known_to_have_patterns = false;
  is_known_to_have_schedules = false;
  const Stats stats{document(call("stats", {Status::ok})).map};
  is_haricot_ = stats.text("version").find("+haricot") != std::string_view::npos;
  may_be_node_ = !stats.text("cluster-node").empty();
  cluster_id_ = may_be_node_ ? stats.text("id") : "";
  max_job_size_ = stats.number("max-job-size").value_or(UINT32_MAX);
  try {
    restore_watches();
  } catch (const Error& error) {
    // Only a reserve needs the watches, and the caller must be able to ignore the refused tube.
    if (error.kind() != Kind::forbidden) {
      throw;
    }
  }
}

void Connection::restore_watches() {
  lacks_watches_ = true;
  for (const std::string& tube : watched) {
    if (tube != "default") {
      call("watch " + tube, {Status::watching});
    }
  }
  if (std::ranges::find(watched, "default") == watched.end()) {
    call("ignore default", {Status::watching});
  }
  lacks_watches_ = false;
}

void Connection::require_watches() {
  open();
  if (lacks_watches_) {
    restore_watches();
  }
}

bool Connection::is_haricot() {
  open();
  return is_haricot_;
}

void Connection::require_haricot(std::string_view feature) {
  if (!is_haricot()) {
    throw Error(Kind::unsupported,
                fmt::format("{} needs Haricot, and {} is beanstalkd", feature, node().text));
  }
}

Error Connection::too_old_for(std::string_view feature) const {
  return {Kind::unsupported,
          fmt::format("{} needs a newer Haricot than the one at {}", feature, nodes_->text())};
}

Error Connection::unknown_mark() const {
  return {Kind::unknown_mark,
          nodes_->text() +
              " has restarted since the mark was taken, or is another server; it changed nothing"};
}

std::uint64_t Connection::max_job_size() {
  open();
  return max_job_size_;
}

void Connection::select(std::string_view tube) {
  open();
  if (tube == selected_) {
    return;
  }
  const Reply reply = repeating([&] {
    open();
    // After a refusal the server uses no tube at all.
    selected_.clear();
    return call(fmt::format("use {}", tube), {Status::using_tube});
  });
  if (reply.data != tube) {
    reject(fmt::format("USING {} for tube {}", reply.data, tube));
  }
  selected_ = tube;
}

void Connection::send(std::string_view requests) {
  on_stream([&](ReplyStream& stream) { stream.send(requests); });
  request_ = requests.substr(0, requests.find('\r'));
}

Reply Connection::call(std::string line, Expected expected, std::chrono::milliseconds wait) {
  send(line.append("\r\n"));
  return receive(expected, wait);
}

Reply Connection::change(std::string line, Expected expected) {
  if (has_other_nodes()) {
    drop_if_lost();
  }
  return call(std::move(line), expected);
}

Reply Connection::ask(const std::string& line, Expected expected) {
  return repeating([&] { return call(line, expected); });
}

void Connection::wait_out_scan() {
  const std::chrono::milliseconds limit = std::max(options_.scan_timeout, options_.reply_timeout);
  const Deadline end = after(limit);
  on_stream([&](ReplyStream& stream) {
    while (!stream.has_reply(std::min(after(options_.reply_timeout), end))) {
      if (Clock::now() >= end) {
        throw Timeout(Kind::connection_lost,
                      fmt::format("{} answers, but has not ended its scan within {} s", node().text,
                                  protocol::format_seconds(limit)));
      }
      if (check_node(node(), options_) == NodeHealth::silent) {
        throw Timeout(Kind::connection_lost, node().text + " has stopped answering");
      }
    }
  });
}

bool Connection::has_reply() {
  return on_stream([](ReplyStream& stream) { return stream.has_reply(Clock::now()); });
}

Reply Connection::receive(Expected expected, std::chrono::milliseconds wait) {
  const Reply reply = on_stream([&](ReplyStream& stream) { return stream.receive(wait); });
  if (std::ranges::find(expected, reply.status) != expected.end()) {
    has_reserved_ |= reply.status == Status::reserved;
    if (reply.status == Status::reserved && has_other_nodes()) {
      held_.insert(JobId{reply.number.value_or(0)});
    }
    return reply;
  }
  if (reply.status == Status::out_of_memory) {
    throw Error(Kind::refused, nodes_->text() +
                                   " refused: it is out of memory or disk, or at a "
                                   "limit such as --max-tubes; its log says which");
  }
  if ((is_haricot_ || reply.status == Status::forbidden) && is_forbidden(request_, reply.status)) {
    throw Error(Kind::forbidden, forbidden_message(nodes_->text(), request_, selected_));
  }
  reject(fmt::format("an unexpected {}", protocol::status_word(reply.status)));
}

protocol::YamlDocument Connection::document(const Reply& reply) {
  auto parsed = protocol::parse_yaml(reply.data);
  if (!parsed) {
    reject("a malformed document");
  }
  return std::move(*parsed);
}

std::uint64_t Connection::count(const Reply& reply) {
  if (!reply.number) {
    reject(fmt::format("{} without its number", protocol::status_word(reply.status)));
  }
  return *reply.number;
}

void Connection::reject(std::string_view what) {
  close();
  throw bad_reply(node(), what);
}

}  // namespace haricot::client
