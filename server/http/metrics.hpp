// The server's figures in Prometheus's text format.
#pragma once

#include "server/engine/engine.hpp"
#include "server/http/message.hpp"

namespace haricot::server::http {

/// The tubes' figures are read slice by slice as the client takes them, so they are not all of one
/// instant. The engine must outlive the body. A leader leaves out those of its process.
Body scrape(const Engine& engine, bool with_tubes, const protocol::TubeSet& within = {});

/// What a node knows by itself, of its process and its cluster, and then the leader's `scrape`.
Body scrape_node(const Engine& front, const ClusterStatus& cluster, Body from_leader);

}  // namespace haricot::server::http
