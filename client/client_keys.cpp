// `Client`'s calls for the keys that outlast their jobs.
#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/forbidden.hpp"
#include "client/listing.hpp"
#include "client/newer_commands.hpp"
#include "protocol/times.hpp"

namespace haricot {
namespace {

using client::checked_key;
using client::checked_tube;
using client::Connection;
using client::Reply;
using protocol::Status;

constexpr std::string_view a_kept_key = "a kept key";
/// Few enough that the replies fit a socket's buffer, so none has to be read ahead.
constexpr std::size_t window_keys = 1024;

KeptKey to_kept_key(const Stats& entry) {
  return {.tube = std::string(entry.text("tube")),
          .key = std::string(entry.text("key")),
          .time_left = std::chrono::milliseconds(entry.number("time-left-ms").value_or(0)),
          .id = JobId{entry.number("id").value_or(0)}};
}

std::string keep_line(const KeptKey& kept) {
  return fmt::format("keep-key {} key={} ttl={}", kept.tube, kept.key,
                     protocol::format_seconds(kept.time_left));
}

/// Whether the key was free.
bool receive_kept(Connection& connection, const KeptKey& kept) {
  const Reply reply =
      connection.receive({Status::inserted, Status::exists, Status::draining, Status::forbidden});
  if (reply.status == Status::forbidden) {
    throw Error(Error::Kind::forbidden,
                client::forbidden_message(connection.nodes().text(), keep_line(kept), {}));
  }
  if (reply.status == Status::draining) {
    throw client::takes_nothing_new(connection, "keys");
  }
  return reply.status == Status::inserted;
}

std::uint64_t keep_window(Connection& connection, std::span<const KeptKey> keys) {
  client::require_schedules(connection, a_kept_key);
  std::string requests;
  for (const KeptKey& kept : keys) {
    requests.append(keep_line(kept)).append("\r\n");
  }
  connection.send(requests);
  std::uint64_t taken = 0;
  // A refusal leaves the connection open, so the replies after it must still be read.
  std::optional<Error> refusal;
  for (const KeptKey& kept : keys) {
    try {
      taken += receive_kept(connection, kept) ? 1 : 0;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::refused && error.kind() != Error::Kind::forbidden) {
        throw;
      }
      refusal = refusal.value_or(error);
    }
  }
  if (refusal) {
    throw Error(*refusal);
  }
  return taken;
}

}  // namespace

KeyPage Client::list_keys(std::string_view tube, std::string_view after, std::uint32_t limit) {
  const std::string line =
      fmt::format("list-keys {}{}", tube == every_tube ? tube : checked_tube(tube),
                  client::page_options(after, limit));
  const Reply reply =
      client::ask_newer(*connection_, "listing kept keys", line, {Status::ok, Status::not_found});
  if (reply.status == Status::not_found) {
    return {};
  }
  const client::Listing listing = client::listing_in(connection_->document(reply), "keys");
  KeyPage page{.next = client::next_page(*connection_, listing, after)};
  std::ranges::transform(listing.entries, std::back_inserter(page.keys), to_kept_key);
  return page;
}

std::uint64_t Client::keep_keys(std::span<const KeptKey> keys) {
  for (const KeptKey& kept : keys) {
    checked_tube(kept.tube);
    checked_key(kept.key);
    client::require(client::checked_time(kept.time_left).count() > 0,
                    "a key must be kept for more than 0 seconds");
  }
  connection_->drop_if_lost();
  std::uint64_t taken = 0;
  for (std::size_t done = 0; done < keys.size(); done += window_keys) {
    const auto window = keys.subspan(done, std::min(window_keys, keys.size() - done));
    taken += connection_->repeating([&] { return keep_window(*connection_, window); });
  }
  return taken;
}

/// Not repeated, since a later job may have left the same key meanwhile.
bool Client::free_key(std::string_view tube, std::string_view key) {
  return client::change_newer(
             *connection_, a_kept_key,
             fmt::format("free-key {} key={}", checked_tube(tube), checked_key(key)),
             {Status::deleted, Status::not_found})
             .status == Status::deleted;
}

}  // namespace haricot
