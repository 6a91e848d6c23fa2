// The jobs that a server finds, one at a time. It asks for a page when the last one is used up.
#pragma once

#include "haricot/client.hpp"

namespace haricot::command {

class JobPager {
 public:
  JobPager(Client& server, JobSelection selection)
      : server_(&server), selection_(std::move(selection)) {}

  Client& server() const { return *server_; }

  /// False at the end. It asks for no more than `wanted` jobs, since the server scans until it has
  /// a full page.
  bool has_next(std::uint64_t wanted);
  /// These two follow a `has_next` that was true.
  const Stats& next() const { return page_.jobs.at(taken_); }
  void pop() { ++taken_; }

  std::uint64_t too_large() const { return too_large_; }

 private:
  Client* server_;
  JobSelection selection_;
  SearchPage page_;
  std::size_t taken_ = 0;
  bool has_last_page_ = false;
  std::uint64_t too_large_ = 0;
};

}  // namespace haricot::command
