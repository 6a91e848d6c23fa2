// The values of the flags that make a server a node of a cluster, and the rules between them. A bad
// value throws `CLI::ValidationError`.
#pragma once

#include "server/config/options.hpp"

namespace haricot::server {

/// Adds those that `urls` lacks. Commas or white space part them.
void add_etcd_urls(const std::string& text, std::vector<EtcdUrl>& urls);

/// In lower case, since two nodes that differed in that would each serve a queue of their own.
std::string cluster_name(const std::string& text);
std::string node_name(const std::string& text);
ListenAddress peer_address(const std::string& text);
std::string advertised_peer_address(const std::string& text);
std::chrono::milliseconds cluster_timeout(const std::string& text);

/// For a node, once all flags have been read: gives it a name, and holds `-z` to a cluster's limit.
void complete_cluster_options(Options& options);

/// Throws `BadUsage` for flags that do not go together. It is for a start: a reload applies none of
/// them, and only names those that have changed.
void check_cluster_options(const Options& options);

}  // namespace haricot::server
