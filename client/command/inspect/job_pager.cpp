#include "client/command/inspect/job_pager.hpp"

#include <algorithm>

#include "client/arguments.hpp"

namespace haricot::command {

bool JobPager::has_next(std::uint64_t wanted) {
  const auto size =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(wanted, client::max_page_size));
  while (size > 0 && taken_ == page_.jobs.size() && !has_last_page_) {
    page_ = server_->find_jobs(selection_, page_.next, size);
    taken_ = 0;
    has_last_page_ = page_.next.empty();
    too_large_ += page_.too_large;
  }
  return size > 0 && taken_ < page_.jobs.size();
}

}  // namespace haricot::command
