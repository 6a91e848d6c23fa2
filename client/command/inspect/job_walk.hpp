// The jobs of a listing, from all its servers, as the command line's tube, filter and limit choose
// them. A server that fails is named once and then left out.
#pragma once

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/inspect/job_pager.hpp"

namespace haricot::command {

/// Whether a table has a column of labels, where its server gives them.
bool shows_labels(const Invocation& given);

class JobWalk {
 public:
  using Visit = std::function<void(Client&, const Stats&)>;

  explicit JobWalk(Context& context);

  /// Server by server, and tube by tube.
  void each_live(const std::vector<State>& states, const Visit& visit);
  /// Newest first, over all servers.
  void each_finished(const JobFilter& filter, const Visit& visit);

  /// For each server that has not failed.
  void each_server(const std::function<void(Client&)>& action);

  /// Says what a search could not read.
  void finish() const { warn_of_unread_bodies(too_large_); }

 private:
  void list_share(const Share& share, const std::vector<State>& states, const Visit& visit);
  void search_tube(Client& server, const std::string& tube, const std::vector<State>& states,
                   const Visit& visit);
  void take(Client& server, const Stats& job, const Visit& visit);
  /// Leaves those that have a next job, which they may have to ask their servers for.
  void drop_ended(std::vector<JobPager>& pagers);
  void drop(const Client& server);

  Context& context_;
  std::vector<Share> shares_;
  std::uint64_t wanted_;
  std::uint64_t too_large_ = 0;
};

}  // namespace haricot::command
