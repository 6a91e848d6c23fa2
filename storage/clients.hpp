// Owns the clients: the tubes that each uses and watches, the jobs it holds, its wait and its
// timer.
#pragma once

#include "storage/client.hpp"
#include "storage/tubes.hpp"

namespace haricot::storage {

/// In the last stretch of a TTR, the holder is not left waiting for another job.
inline constexpr Seconds safety_margin{1};

class Clients {
 public:
  using All = List<Client, &Client::hook>;

  Clients(Tubes& tubes, Dispatcher& dispatcher) : tubes_(tubes), waiters_(dispatcher.waiters()) {}
  Clients(const Clients&) = delete;
  Clients& operator=(const Clients&) = delete;
  ~Clients();

  /// It uses and watches `default`. Without an id it gets one that no client has had.
  Client& connect(Worker& worker, std::optional<ClientId> id);
  /// It lets go of its tubes. Its timer stays due until it holds no job and has been destroyed.
  void disconnect(Client& client, TimePoint now) noexcept;
  void destroy(Client& client);

  /// In a copy of a queue, this one stands in for every holder. It has no timer.
  Client& absent() { return absent_; }
  /// Keeps `connect` from issuing this id.
  void note_id(ClientId id) { highest_id_ = std::max(highest_id_, id); }

  void use(Client& client, std::string_view tube);
  /// Gives the client its `Watches`, if it has none.
  void begin_watching(Client& client);
  void watch(Client& client, std::string_view tube);
  /// False if that is the only tube it watches.
  bool ignore(Client& client, std::string_view tube);

  /// `hold` needs `make_room_to_hold` first, which is all that allocates.
  static void make_room_to_hold(Client& client) { client.held.reserve(client.held.size() + 1); }
  void hold(Client& client, Job& job);
  void let_go(Client& client, Job& job);
  void deadline_changed(Client& client, Job& job);

  void wait(Client& client, TimePoint until);
  void stop_waiting(Client& client);

  /// Makes its timer due later than it should be, until anything else happens to the client.
  void put_off(Client& client, TimePoint until) { timers_.set(client, until); }

  All& all() { return all_; }
  const All& all() const { return all_; }
  const Timers<Client>& timers() const { return timers_; }
  /// About how much memory their watches take.
  std::uint64_t footprint() const { return watches_ * allocated_size(sizeof(Watch)); }

 private:
  void stop_watching(Client& client);
  void schedule(Client& client);

  Tubes& tubes_;
  Waiters& waiters_;
  /// Owned.
  All all_;
  Client absent_;
  Timers<Client> timers_;
  ClientId highest_id_{};
  std::size_t count_ = 0;
  std::size_t watches_ = 0;
};

}  // namespace haricot::storage
