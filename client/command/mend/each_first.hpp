// Changes many jobs with beanstalkd's commands, for `haricot retry --all` and `haricot flush`.
#pragma once

#include "haricot/client.hpp"

namespace haricot::command {

using JobCall = bool (Client::*)(JobId);

/// Applies `call` to the first job in `state`, up to `most` times. beanstalkd needs this: it has no
/// flush, and its `kick` takes the delayed jobs when there are no buried ones.
std::uint64_t change_each_first(Client& server, const std::string& tube, State state, JobCall call,
                                std::uint64_t most);

}  // namespace haricot::command
