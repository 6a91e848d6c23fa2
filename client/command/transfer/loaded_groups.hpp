// What a load has put into each group. A job waits only for the members that exist at its put, so
// it would start too early if one of them were on another server, had not gone in, or had expired
// by then. This tells when that may be so.
#pragma once

#include <map>

#include "client/descriptor.hpp"
#include "haricot/client.hpp"

namespace haricot::command {

class LoadedGroups {
 public:
  /// For a job with a group, before it is sent.
  void add_member(Client& server, const NewJob& job, std::uint64_t line);
  /// For each job that is stored. It may call the server.
  void confirm(Client& server, const PutResult& result, std::uint64_t line);
  /// For when a tube's or a pattern's settings have changed.
  void forget_settings() { keep_failed_.clear(); }

  /// Whether a member has yet to be confirmed. Send it before asking for an `obstacle`.
  bool has_unconfirmed(std::string_view group) const;
  /// Why a job on this server cannot be left to wait for the group. Empty if it can.
  std::string obstacle(Client& server, std::string_view group) const;

 private:
  struct Group {
    /// Null if the members are on several.
    Client* server = nullptr;
    std::uint64_t unconfirmed = 0;
    /// When the first member may expire or be discarded.
    client::Deadline first_end = client::never;
  };
  using Groups = std::map<std::string, Group, std::less<>>;

  /// Nothing if it stays until it is done.
  std::optional<std::chrono::milliseconds> lifetime_of(Client& server, const NewJob& job);

  Groups groups_;
  /// By line.
  std::map<std::uint64_t, Groups::value_type*> unconfirmed_;
  /// By tube.
  std::map<std::string, std::chrono::milliseconds> keep_failed_;
};

}  // namespace haricot::command
