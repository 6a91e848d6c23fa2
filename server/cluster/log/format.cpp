#include "server/cluster/log/format.hpp"

#include <fmt/format.h>

#include "server/cluster/log/unusable.hpp"

namespace haricot::server::cluster {
namespace {

constexpr std::string_view head_magic = "haricot\n";

}  // namespace

Keys::Keys(std::string_view cluster)
    : prefix(fmt::format("/haricot/{}/", cluster)),
      // In ASCII, `0` follows `/`.
      end(fmt::format("/haricot/{}0", cluster)),
      head(prefix + "head") {}

std::string Keys::entry(Sequence sequence) const {
  return fmt::format("{}log/{:020}", prefix, sequence);
}

std::string encode_head(const Head& head) {
  std::string bytes(head_magic);
  codec::append(bytes, head);
  return bytes;
}

Head decode_head(std::string_view bytes, const Keys& keys) {
  if (!bytes.starts_with(head_magic)) {
    refuse_as_foreign(keys);
  }
  std::optional<Head> head = codec::decode<Head>(bytes.substr(head_magic.size()));
  if (head && head->format > format_version) {
    refuse_as_newer(keys);
  }
  if (!head || head->format == 0 || head->floor == 0) {
    refuse_as_foreign(keys);
  }
  return *std::move(head);
}

void refuse_as_foreign(const Keys& keys) {
  throw Unusable(fmt::format(
      "etcd has foreign data under {}, which is not a Haricot cluster's. Nothing was changed. "
      "Choose another --cluster, or another etcd",
      keys.prefix));
}

void refuse_as_newer(const Keys& keys) {
  throw Unusable(fmt::format(
      "etcd has data under {} that a newer release of Haricot wrote. Nothing was changed. Upgrade "
      "this node",
      keys.prefix));
}

void refuse_as_restored(const Keys& keys) {
  throw Unusable(fmt::format(
      "etcd has been restored to an earlier state, or emptied: {} lacks changes that this node has "
      "seen. Nothing was changed. To go on from what etcd has now, stop all nodes and start them "
      "again",
      keys.prefix));
}

void refuse_as_damaged(const Keys& keys, Sequence entry) {
  throw Unusable(fmt::format(
      "etcd's key {} is missing or damaged. Nothing was changed. Restore etcd from a snapshot",
      keys.entry(entry)));
}

}  // namespace haricot::server::cluster
