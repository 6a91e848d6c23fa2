#include "server/cluster/etcd/client.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "server/cluster/etcd/messages.hpp"

namespace haricot::server::etcd {
namespace {

constexpr storage::Seconds probe_interval{1};
constexpr storage::Seconds probe_timeout{2};
constexpr std::uint64_t default_quota = std::uint64_t{2} << 30;

}  // namespace

Client::Client(Members& members) : members_(members), probes_(members.size()) {
  for (std::size_t member = 0; member < members.size(); ++member) {
    status_.push_back({.url = members.name(member), .error = "it has not answered yet"});
  }
}

void Client::run(TimePoint now) {
  const bool is_due = now >= probe_due_;
  probe_due_ = is_due ? now + probe_interval : probe_due_;
  for (std::size_t member = 0; member < probes_.size(); ++member) {
    Probe& probe = probes_[member];
    if (probe.call && !probe.call->responses.empty()) {
      take_status(member, std::exchange(probe.call, nullptr)->responses.front());
    } else if (probe.call && (probe.call->error || now >= probe.sent + probe_timeout)) {
      set_health(member, std::exchange(probe.call, nullptr)->error.value_or("it does not answer"));
    }
    if (is_due && !probe.call) {
      probe.call = members_.call(member, Method::status, {});
      probe.sent = now;
    }
  }
}

void Client::take_status(std::size_t member, std::string_view response) {
  const auto answer = codec::decode<StatusResponse>(response);
  if (!answer) {
    return set_health(member, "its answer is not etcd's");
  }
  set_health(member, answer->leader == 0 ? "it has no leader: most members must be up"
                                         : fmt::format("{}", fmt::join(answer->errors, "; ")));
  EtcdStatus& status = status_[member];
  status.version = answer->version;
  status.is_leader = answer->leader == answer->header.member_id;
  status.database_bytes = answer->database_bytes;
  status.quota_bytes = answer->quota_bytes > 0 ? answer->quota_bytes : default_quota;
  preferred_ = status.is_leader ? member : preferred_;
}

void Client::set_health(std::size_t member, std::string error) {
  EtcdStatus& status = status_[member];
  if (std::exchange(probes_[member].logged, error) != error) {
    error.empty() ? spdlog::info("etcd at {} is healthy", status.url)
                  : spdlog::warn("waiting for etcd at {}: {}", status.url, error);
  }
  status.error = std::move(error);
  status.is_leader = false;
}

void Client::note_error(std::size_t member, std::string_view error, TimePoint now) {
  if (error.find("database space exceeded") != std::string_view::npos) {
    full_.warn(now,
               "etcd is full, so nothing can be acknowledged. Restart its members with a larger "
               "--quota-backend-bytes, or free space with `etcdctl compact` and `etcdctl defrag`. "
               "Then run `etcdctl alarm disarm`, and keep --cluster-max-bytes to a quarter of the "
               "quota");
  } else if (status_[member].error.empty()) {
    errors_.warn(now,
                 fmt::format("a request to etcd at {} failed: {}", status_[member].url, error));
  }
}

}  // namespace haricot::server::etcd
