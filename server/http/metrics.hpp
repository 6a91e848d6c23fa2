// The server's figures in Prometheus's text format.
#pragma once

#include "server/engine/engine.hpp"
#include "server/http/message.hpp"

namespace haricot::server::http {

/// The tubes' figures are read slice by slice as the client takes them, so they are not all of one
/// instant. The engine must outlive the body.
Body scrape(const Engine& engine, bool with_tubes);

}  // namespace haricot::server::http
