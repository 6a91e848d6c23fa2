// A check that stays on in release builds: better to stop than to go on with a wrong queue.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace haricot::storage {

inline void invariant(bool holds, const char* what) {
  if (!holds) [[unlikely]] {
    // The process must end also if nobody reads standard error.
    ::alarm(5);
    std::fprintf(stderr, "haricot: broken invariant: %s\n", what);
    std::abort();
  }
}

}  // namespace haricot::storage
