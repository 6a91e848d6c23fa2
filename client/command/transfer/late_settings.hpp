// Gives the settings of a dump to the servers, and holds back those that would change what is
// loaded. A tube may hold more than its `max-jobs` or `max-bytes` allow, `lane-by` would give
// lanes to jobs that had none, and `keep-failed` could discard a member of a group before the jobs
// that wait for it have come.
#pragma once

#include <map>

#include "client/command/base/context.hpp"

namespace haricot::command {

class LateSettings {
 public:
  /// Sets what can be set before the jobs of this tube or pattern, and keeps the rest.
  void configure(Client& server, const std::string& name, TubeSettings settings);

  /// Sets the rest. What a server refuses is a complaint, and does not stop the others.
  void finish(Context& context);

 private:
  std::map<Client*, std::map<std::string, TubeSettings>> kept_;
};

}  // namespace haricot::command
