// The part of `Reactor` that a handover uses.
#include "server/engine/session_image.hpp"
#include "server/net/reactor.hpp"
#include "server/process/systemd.hpp"

namespace haricot::server {

void Reactor::hold_channels() {
  closes_channels_ = true;
  listener_.hold_channels(true);
}

bool Reactor::close_channels(bool by_force) {
  begin_event();
  for (auto next = connections_.begin(); next != connections_.end();) {
    Connection& connection = *next++;
    if (!connection.is_plain() && (by_force || connection.session().is_between_requests())) {
      connection.wind_up();
      if (by_force) {
        connection.close();
      }
    }
  }
  if (http != nullptr) {
    by_force ? http->close_all() : http->close_idle();
  }
  end_event();
  return by_force || (std::ranges::all_of(connections_, &Connection::is_plain) &&
                      (http == nullptr || !http->has_connections()) && closing_channels_ == 0 &&
                      !admitter_.has_handshakes());
}

void Reactor::reopen_channels() {
  closes_channels_ = false;
  listener_.hold_channels(false);
}

void Reactor::between_tasks(std::function<void()> action) {
  after_task_ = std::move(action);
  if (after_task_ && !task_out_) {
    std::exchange(after_task_, nullptr)();
  }
}

void Reactor::report_status(std::string_view remark) {
  systemd::report_status("listening on " + listener_.addresses() + "; " + std::string(remark));
}

void Reactor::adopt(int descriptor, bool is_tcp, SessionImage image) {
  Socket socket(io_.get_executor(), AnyProtocol(AF_UNSPEC, 0), descriptor);
  add(Connection::adopt(*this, admitter_.adopt(std::move(socket), is_tcp), std::move(image)));
}

}  // namespace haricot::server
