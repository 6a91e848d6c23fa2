// What the command line asked for, as checked values.
#pragma once

#include "client/command/base/exit.hpp"
#include "client/command/base/times.hpp"
#include "haricot/client.hpp"

namespace haricot::command {

class Context;

struct WorkOptions {
  std::vector<std::string> program;
  RetryRule rule{3, "exponential:2:60", {}};
  /// 0 is no limit.
  Millis timeout = std::chrono::seconds(60);
  Millis kill_after = std::chrono::seconds(5);
  std::uint32_t concurrency = 1;
  /// 0 is no limit.
  std::uint32_t max_jobs = 0;
  bool stop_when_empty = false;
};

/// Each command reads the members that it has arguments for.
struct Invocation {
  void (*run)(Context&) = nullptr;
  std::vector<std::string> servers;
  ClientOptions connection;
  bool json = false;

  /// Empty for every tube.
  std::vector<std::string> tubes;
  std::vector<JobId> ids;
  std::vector<State> states;

  JobFilter filter;
  /// Of jobs or groups, over all servers.
  std::optional<std::uint64_t> limit;
  /// Whether finished jobs are among those meant.
  bool history = false;
  bool label = false;
  std::string group_by;

  /// The tube to move to.
  std::string target;
  ReportOptions report;
  std::optional<ConnectionId> closing;

  /// All of a job but its tube and its body.
  NewJob job;
  std::optional<std::string> body;
  bool lines = false;

  /// All of a schedule but its job. The commands that only name one read its `name`.
  Schedule schedule;
  /// Empty for every group.
  std::string group;
  /// The kept key to free.
  std::string key;

  WorkOptions work;

  /// A backup, or `-`.
  std::string file;

  TubeSettings settings;
  std::vector<Setting> unset;
  Millis pause{0};
  Millis older_than{0};
  bool all = false;
  bool yes = false;
  bool again = false;
  bool force = false;
  bool watch = false;
  bool raw_body = false;
  bool drain = false;
  bool step_down = false;
  bool patterns = false;
};

}  // namespace haricot::command
