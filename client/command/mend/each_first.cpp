#include "client/command/mend/each_first.hpp"

#include "client/command/base/output.hpp"

namespace haricot::command {

std::uint64_t change_each_first(Client& server, const std::string& tube, State state, JobCall call,
                                std::uint64_t most) {
  Progress progress("jobs done");
  std::uint64_t changed = 0;
  for (std::uint64_t turn = 0; turn < most; ++turn) {
    server.use(tube);
    const std::optional<Job> first = server.peek(state);
    if (!first) {
      break;
    }
    changed += (server.*call)(first->id) ? 1 : 0;
    progress.advance();
  }
  return changed;
}

}  // namespace haricot::command
