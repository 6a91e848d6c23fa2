// What the reactor drives beside the engine. Each lives in a folder that it cannot include.
#pragma once

#include "server/net/tls.hpp"

namespace haricot::server {

/// Whatever serves the connections to HTTP listeners.
class HttpService {
 public:
  virtual void accept(std::shared_ptr<Channel> channel) = 0;
  /// A stop has begun. Each connection is to close once it has sent what it owes.
  virtual void wind_up() = 0;
  /// For a handover.
  virtual void close_idle() = 0;
  virtual void close_all() = 0;
  virtual bool has_connections() const = 0;

 protected:
  ~HttpService() = default;
};

/// Whatever makes this server a node of a cluster.
class ClusterService {
 public:
  /// `ask_for_turn` may then be called whenever something has arrived.
  virtual void start(std::function<void()> ask_for_turn) = 0;
  /// A connection to the peer port. `tls` is null if that is plain.
  virtual void accept(Socket socket, const Endpoint& from, const Tls* tls) = 0;
  virtual void run_turn(storage::TimePoint now, storage::WallClock clock) = 0;
  virtual storage::TimePoint next_deadline() const = 0;
  /// Has the leader run a command for the operator. `body` is empty unless it takes one.
  virtual void submit(std::string line, std::string body) = 0;
  /// Reads its certificates and password again. If it throws `BadUsage`, the old ones stay.
  virtual void reload() = 0;
  /// After the connections have been wound up. It needs turns until it `has_stopped`.
  virtual void begin_stop() = 0;
  virtual bool has_stopped() const = 0;

 protected:
  ~ClusterService() = default;
};

/// Whatever hands this server over to a new process.
class HandoverService {
 public:
  virtual void begin() = 0;
  /// The server has acted on a SIGUSR1. Any other signal is passed on to the new process: it may
  /// have read its configuration before a SIGHUP.
  virtual void note_drain() = 0;
  /// The server is stopping.
  virtual void abandon() = 0;

 protected:
  ~HandoverService() = default;
};

}  // namespace haricot::server
