// What every command runs in: its arguments, its servers, and its exit code so far.
#pragma once

#include <functional>

#include "client/command/base/invocation.hpp"
#include "client/command/base/json.hpp"
#include "haricot/servers.hpp"

namespace haricot::command {

using Tubes = std::vector<std::string>;

/// The tubes that a command has to do with on one server.
struct Share {
  Client* server;
  Tubes tubes;
};

class Context {
 public:
  explicit Context(Invocation invocation)
      : given(std::move(invocation)), servers(given.servers, given.connection) {}

  bool has_several_servers() { return servers.all().size() > 1; }

  /// The tube that was named, or else `every_tube`.
  std::string tube_or_every() const {
    return given.tubes.empty() ? every_tube : given.tubes.front();
  }

  /// Runs `action`. If a server fails it, this prints the error and returns false.
  bool attempt(const std::function<void()>& action);

  /// Runs `action` for every server. If one fails, its error is printed and the rest still run.
  void for_each_server(const std::function<void(Client&)>& action);

  /// The same, for the named tubes on their own servers or, if none is named, for all tubes.
  void for_each_share(const std::function<void(Client&, const Tubes&)>& action);

  /// The named tubes that belong on this server or, if none is named, all that it has. Throws an
  /// `Error` if it is a node of the same cluster as an earlier server, since all would show twice.
  Tubes tubes_on(Client& server);

  /// The named tubes that belong on this server.
  Tubes share_of(const Client& server);

  /// Says what went wrong and lets the command go on. The highest code is the one it exits with.
  void complain(Exit exit, std::string_view message);
  void complain(const Failure& failure) { complain(failure.exit(), failure.what()); }
  Exit exit() const { return exit_; }

  /// Prints a result in the form that was asked for.
  void report(const Record& for_scripts, std::string_view for_people) const;

  const Invocation given;
  Servers servers;

 private:
  Exit exit_ = Exit::success;
};

/// The library's error, with its exit code and with advice in the command's own terms.
Failure explain(const Error& error);

Failure no_such_tube(const Client& server, std::string_view tube);

/// Throws an `Error` for beanstalkd, and for a Haricot from before history and searches.
void require_newer_server(Client& server, std::string_view feature);

/// For the `too_large` of searches.
void warn_of_unread_bodies(std::uint64_t count);

/// What keeps the server as a whole from taking or handing out jobs, in a sentence each.
std::vector<std::string> holdups(const Client& server, const Stats& stats);

/// "for 5m", or "until ..." for a pause of all tubes that was given no time.
std::string length_of_pause(std::uint64_t seconds, std::uint64_t left);

/// Figures with numbers as numbers, and `_` for `-` in keys.
Record fields_of(const Stats& stats);
/// The same, after the server's address.
Record record_of(const Client& server, const Stats& stats);

/// 0 if the server has no such figure.
std::uint64_t figure(const Stats& stats, std::string_view key);
std::uint64_t count_in(const Stats& tube, State state);
/// 0 if the server has no such tube.
std::uint64_t count_now(Client& server, const std::string& tube, State state);
/// In seconds, rounded up, so that a paused tube never gives 0.
std::uint64_t pause_left(const Stats& tube);
/// The same for the pause of all tubes, from a server's figures or a tube's.
std::uint64_t pause_of_all_left(const Stats& stats);
JobId id_of(const Stats& job);
/// Whether the job waits for a group, or has been buried in that wait and would go back to it.
bool still_waits(const Stats& job);

}  // namespace haricot::command
