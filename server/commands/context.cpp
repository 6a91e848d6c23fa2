#include "server/commands/context.hpp"

#include <spdlog/spdlog.h>

namespace haricot::server {

void Context::succeed(const Context& front, Cluster& cluster, std::string marks_origin) {
  allocator_ = front.allocator_;
  cluster_ = &cluster;
  marks_.inherit(std::move(marks_origin));
}

void Context::inherit(ServerCounts counts, std::string marks_origin) {
  counts.connections = counts_.connections;
  counts.producers = counts_.producers;
  counts.workers = counts_.workers;
  counts_ = counts;
  marks_.inherit(std::move(marks_origin));
}

void Context::count_refused_elsewhere(std::uint64_t connections, std::uint64_t puts) {
  counts_.refused_connections += connections;
  counts_.refused_puts += puts;
}

void Context::connection_opened() {
  ++counts_.connections;
  ++counts_.total_connections;
}

void Context::connection_closed(const Caller& caller) {
  --counts_.connections;
  counts_.producers -= caller.is_producer ? 1 : 0;
  counts_.workers -= caller.is_worker ? 1 : 0;
}

void Context::warn(Warning kind, std::string_view message) {
  throttles_[static_cast<std::size_t>(kind)].warn(queue_.now(), message);
}

void Context::set_draining(bool draining) {
  if (queue_.draining() != draining) {
    queue_.set_draining(draining);
    spdlog::info(draining ? "draining: puts are refused" : "accepting puts again");
  }
}

}  // namespace haricot::server
