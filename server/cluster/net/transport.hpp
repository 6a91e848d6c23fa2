// A node's connections, to etcd and to other nodes: TCP or TLS, with output that gathers during a
// turn and leaves in one write at its end.
#pragma once

#include <boost/asio/ip/tcp.hpp>

#include "server/net/tls.hpp"

namespace haricot::server::cluster {

class Transports;

/// Its callbacks keep it alive, so its owner must `close` it.
class Transport : public std::enable_shared_from_this<Transport> {
 public:
  /// These come from the event loop, never from within a call on the transport.
  class Owner {
   public:
    virtual void opened() {}
    virtual void received(std::string_view bytes) = 0;
    /// It is closed, and this is the last call.
    virtual void lost(std::string cause) = 0;

   protected:
    ~Owner() = default;
  };

  Transport(Transports& all, Owner& owner);

  /// One of these two, once. `host` is a name or an IP address, and `tls` may be null.
  void dial(std::string_view host, std::uint16_t port, const TlsClient* tls);
  void adopt(Socket socket, const Tls* tls);

  /// Also before it is open.
  void send(std::string_view bytes);
  void send(std::string&& bytes);
  /// Starts to write without waiting for the end of a turn.
  void flush();
  /// The owner hears no more. Output is given a moment to leave.
  void close();

 private:
  friend class Transports;

  void resolved(const ErrorCode& error, const asio::ip::tcp::resolver::results_type& found);
  void connect_next();
  void connected(const ErrorCode& error);
  void open(std::shared_ptr<Channel> channel, const std::string& cause_if_none);
  void read();
  void written(const ErrorCode& error);
  void note_output();
  void fail(const std::string& cause);
  void shut();

  Transports& all_;
  /// Null once closed.
  Owner* owner_;
  /// For a connect, and then for the last output.
  Timer deadline_;

  // Until it is open
  std::string host_;
  std::optional<TlsClient> tls_;
  asio::ip::tcp::resolver resolver_;
  /// The next to try is the last.
  std::vector<Endpoint> candidates_;
  Socket socket_;
  std::shared_ptr<Channel> greeting_;

  std::shared_ptr<Channel> channel_;
  std::unique_ptr<char[]> input_;
  std::string gathered_;
  /// Empty unless a write is under way.
  std::string writing_;
  bool write_failed_ = false;
  storage::ListHook unflushed_hook_;
};

/// What all transports share.
class Transports {
 public:
  explicit Transports(asio::io_context& context) : io(context) {}

  asio::io_context& io;
  /// For whoever has left something for the node.
  std::function<void()> ask_for_turn = [] {};

  bool needs_flush() const { return !unflushed_.empty(); }
  void flush();
  /// Whether any write is under way.
  bool is_writing() const { return writes_ > 0; }
  /// From here on, the end of the last write asks for a turn.
  void await_writes() { writes_awaited_ = true; }

 private:
  friend class Transport;

  storage::List<Transport, &Transport::unflushed_hook_> unflushed_;
  std::size_t writes_ = 0;
  bool writes_awaited_ = false;
};

}  // namespace haricot::server::cluster
