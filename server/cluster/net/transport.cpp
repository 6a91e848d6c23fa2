#include "server/cluster/net/transport.hpp"

#include <netinet/tcp.h>

#include <fmt/format.h>

namespace haricot::server::cluster {
namespace {

using Resolver = asio::ip::tcp::resolver;

/// For each address of a host. The kernel's own retries soon come too seldom to notice a network
/// that has healed.
constexpr std::chrono::seconds connect_deadline{3};
constexpr std::chrono::seconds linger_deadline{1};
constexpr std::size_t read_size = 128 * 1024;
/// A larger buffer, which only a large job needs, is freed once it has been written.
constexpr std::size_t kept_capacity = std::size_t{2} << 20;

}  // namespace

Transport::Transport(Transports& all, Owner& owner)
    : all_(all),
      owner_(&owner),
      deadline_(all.io.get_executor()),
      resolver_(all.io),
      socket_(all.io.get_executor()) {}

void Transport::dial(std::string_view host, std::uint16_t port, const TlsClient* tls) {
  host_ = protocol::without_brackets(host);
  if (tls != nullptr) {
    tls_ = *tls;
  }
  // Asio looks names up on one thread, where an address would wait behind a slow name.
  ErrorCode is_a_name;
  if (const auto address = asio::ip::make_address(host_, is_a_name); !is_a_name) {
    candidates_.emplace_back(asio::ip::tcp::endpoint(address, port));
    return connect_next();
  }
  resolver_.async_resolve(host_, std::to_string(port), Resolver::numeric_service,
                          std::bind_front(&Transport::resolved, shared_from_this()));
}

void Transport::resolved(const ErrorCode& error, const Resolver::results_type& found) {
  if (error || owner_ == nullptr) {
    return fail(fmt::format("cannot look up {}: {}", host_, error.message()));
  }
  for (const auto& entry : found) {
    candidates_.emplace(candidates_.begin(), entry.endpoint());
  }
  connect_next();
}

void Transport::connect_next() {
  socket_ = Socket(all_.io.get_executor());
  socket_.async_connect(candidates_.back(),
                        std::bind_front(&Transport::connected, shared_from_this()));
  candidates_.pop_back();
  deadline_.expires_after(connect_deadline);
  deadline_.async_wait([self = shared_from_this()](ErrorCode error) {
    if (!error) {
      self->socket_.cancel(error);
    }
  });
}

void Transport::connected(const ErrorCode& error) {
  if (owner_ == nullptr) {
    return;
  }
  deadline_.cancel();
  if (error && !candidates_.empty()) {
    return connect_next();
  }
  if (error) {
    const bool timed_out = error == asio::error::operation_aborted;
    return fail("cannot connect: " + (timed_out ? "no answer" : error.message()));
  }
  set_socket_option(socket_.native_handle(), IPPROTO_TCP, TCP_NODELAY, 1);
  PeerSocket socket(std::move(socket_), nullptr);
  if (tls_) {
    greeting_ = tls_->greet(std::move(socket), host_,
                            std::bind_front(&Transport::open, shared_from_this()));
  } else {
    open(std::make_shared<PlainChannel>(std::move(socket)), {});
  }
}

void Transport::adopt(Socket socket, const Tls* tls) {
  PeerSocket accepted(std::move(socket), nullptr);
  if (tls == nullptr) {
    channel_ = std::make_shared<PlainChannel>(std::move(accepted));
    return read();
  }
  greeting_ = tls->greet(
      std::move(accepted), Service::peer,
      [self = shared_from_this()](const ErrorCode& error, std::shared_ptr<Channel> channel) {
        self->open(std::move(channel), "the TLS handshake failed: " + explain(error));
      });
}

void Transport::open(std::shared_ptr<Channel> channel, const std::string& cause_if_none) {
  greeting_.reset();
  channel_ = std::move(channel);
  if (!channel_ || owner_ == nullptr) {
    return fail(cause_if_none);
  }
  read();
  flush();
  owner_->opened();
}

void Transport::read() {
  if (!input_) {
    input_ = std::make_unique_for_overwrite<char[]>(read_size);
  }
  channel_->read_some(
      asio::buffer(input_.get(), read_size),
      [self = shared_from_this(), channel = channel_](const ErrorCode& error, std::size_t size) {
        if (self->owner_ == nullptr) {
          return;
        }
        if (error) {
          return self->fail(explain(error));
        }
        self->owner_->received({self->input_.get(), size});
        if (self->owner_ != nullptr) {
          self->read();
        }
      });
}

void Transport::send(std::string_view bytes) {
  if (owner_ != nullptr && !write_failed_) {
    gathered_ += bytes;
    note_output();
  }
}

void Transport::send(std::string&& bytes) {
  if (owner_ == nullptr || write_failed_ || !gathered_.empty()) {
    return send(std::string_view(bytes));
  }
  gathered_ = std::move(bytes);
  note_output();
}

void Transport::note_output() {
  if (!unflushed_hook_.is_linked()) {
    all_.unflushed_.push_back(*this);
  }
}

void Transport::flush() {
  unflushed_hook_.unlink();
  if (!channel_ || !writing_.empty() || gathered_.empty()) {
    return;
  }
  writing_.swap(gathered_);
  ++all_.writes_;
  channel_->write(asio::buffer(writing_),
                  [self = shared_from_this(), channel = channel_](
                      const ErrorCode& error, std::size_t) { self->written(error); });
}

void Transport::written(const ErrorCode& error) {
  writing_.clear();
  if (writing_.capacity() > kept_capacity) {
    writing_.shrink_to_fit();
  }
  // The read fails too, but only after what the other end sent last, which may give the cause.
  if (error) {
    write_failed_ = true;
    gathered_.clear();
  }
  flush();
  if (owner_ == nullptr && writing_.empty()) {
    shut();
  }
  if (--all_.writes_ == 0 && all_.writes_awaited_) {
    all_.ask_for_turn();
  }
}

void Transport::close() {
  if (std::exchange(owner_, nullptr) == nullptr) {
    return;
  }
  flush();
  if (writing_.empty()) {
    return shut();
  }
  deadline_.expires_after(linger_deadline);
  deadline_.async_wait([self = shared_from_this()](const ErrorCode&) { self->shut(); });
}

void Transport::fail(const std::string& cause) {
  shut();
  if (Owner* owner = std::exchange(owner_, nullptr)) {
    owner->lost(cause);
  }
}

void Transport::shut() {
  deadline_.cancel();
  resolver_.cancel();
  ErrorCode ignored;
  socket_.close(ignored);
  if (const auto greeting = std::exchange(greeting_, nullptr)) {
    greeting->socket().close_gently();
  }
  if (const auto channel = std::exchange(channel_, nullptr)) {
    channel->close([] {});
  }
}

void Transports::flush() {
  while (!unflushed_.empty()) {
    unflushed_.front().flush();
  }
}

}  // namespace haricot::server::cluster
