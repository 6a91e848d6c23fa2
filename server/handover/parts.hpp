// The parts of a server that a handover works on, in either process.
#pragma once

#include "server/binlog/startup.hpp"
#include "server/cluster/node.hpp"
#include "server/net/reactor.hpp"

namespace haricot::server::handover {

struct Parts {
  asio::io_context& io;
  const Options& options;
  Listener& listener;
  const Storage& storage;
  Reactor& reactor;
  /// Null on a server that stands alone.
  cluster::Node* node;
};

}  // namespace haricot::server::handover
