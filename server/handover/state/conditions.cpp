#include "server/handover/state/conditions.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

#include <fmt/ranges.h>

#include "server/process/process.hpp"

namespace haricot::server::handover {
namespace {

/// From a line such as `RssAnon: 1234 kB`.
std::optional<std::uint64_t> bytes_listed(const char* path, std::string_view label) {
  std::ifstream file(path);
  std::uint64_t kibibytes = 0;
  for (std::string word; file >> word;) {
    if (word == label && file >> kibibytes) {
      return kibibytes * 1024;
    }
  }
  return std::nullopt;
}

void check_memory() {
  const std::uint64_t own = bytes_listed("/proc/self/status", "RssAnon:").value_or(0);
  const std::uint64_t ceiling = memory_ceiling();
  const std::uint64_t room =
      std::min(ceiling - std::min(ceiling, own),
               bytes_listed("/proc/meminfo", "MemAvailable:").value_or(UINT64_MAX));
  if (room < own) {
    throw Failure(fmt::format(
        "memory would not hold both processes: this one takes {} MiB, and {} MiB more are "
        "available. Wait for the backlog to shrink, or restart",
        own >> 20, room >> 20));
  }
}

std::string text_of(const ListenAddress& address) {
  return address.host.starts_with(unix_prefix)
             ? address.host
             : fmt::format("{}{}:{}", address.kind.tls ? "tls:" : "", address.host, address.port);
}

std::string sorted_list(const auto& items, auto text) {
  std::set<std::string> texts;
  std::ranges::transform(items, std::inserter(texts, texts.end()), text);
  return fmt::format("{}", fmt::join(texts, ","));
}

std::string shown(const std::string& text) {
  return text.empty() ? "none" : text;
}

}  // namespace

void check_process() {
  if (::getpid() == 1) {
    throw Failure(
        "haricotd is process 1, whose exit would end the new process too. Restart the container");
  }
  check_memory();
}

std::vector<NamedText> fixed_settings(const Options& options) {
  const ClusterOptions& cluster = options.cluster;
  std::error_code empty_if_unreachable;
  return {
      {"listen", sorted_list(options.listen, text_of)},
      {"http", options.http ? text_of(*options.http) : ""},
      {"socket-mode", options.socket_mode ? fmt::format("{:o}", *options.socket_mode) : ""},
      {"user", options.user.value_or("")},
      {"binlog", options.binlog
                     ? std::filesystem::weakly_canonical(*options.binlog, empty_if_unreachable)
                     : ""},
      {"etcd", sorted_list(cluster.etcd, &EtcdUrl::text)},
      {"cluster", cluster.enabled() ? cluster.name : ""},
      {"peer", cluster.enabled() ? text_of(cluster.peer) : ""},
  };
}

void check_offer(const Offer& offer, const Options& options) {
  if (offer.version > format_version) {
    throw Failure(fmt::format(
        "it is an older release, which reads handovers of version {} but not {}. Restart instead",
        format_version, offer.version));
  }
  for (const NamedText& fresh : fixed_settings(options)) {
    const auto old = std::ranges::find(offer.settings, fresh.name, &NamedText::name);
    if (old != offer.settings.end() && old->text != fresh.text) {
      throw Failure(fmt::format("'{}' has changed from {} to {}, which needs a restart", fresh.name,
                                shown(old->text), shown(fresh.text)));
    }
  }
  if (offer.stream.has_bodies_on_disk != options.max_disk.has_value()) {
    throw Failure(fmt::format("'max-disk' has been {}, which needs a restart",
                              options.max_disk ? "added" : "removed"));
  }
}

}  // namespace haricot::server::handover
