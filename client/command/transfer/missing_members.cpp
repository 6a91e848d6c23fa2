#include "client/command/transfer/missing_members.hpp"

#include "client/command/base/job_search.hpp"
#include "client/command/base/listings.hpp"

namespace haricot::command {

void MissingMembers::find(Context& context, const Share& share, const MemberCounts& dumped) {
  if (dumped.empty()) {
    return;
  }
  Client& server = *share.server;
  bool has_members_elsewhere = false;
  for_each_group(server, [&](const Stats& group) {
    const auto counted = dumped.find(group.text("group"));
    if (counted == dumped.end()) {
      return;
    }
    // The server leaves `done` out for a client that may not see all of the group's tubes.
    if (!group.number("done")) {
      first_[counted->first] = JobId{0};
    }
    has_members_elsewhere |= figure(group, "members") != counted->second;
  });
  if (!has_members_elsewhere) {
    return;
  }
  // Only their ids tell whether a job waits for them, or they came after it.
  Tubes others = server.list_tubes();
  std::erase_if(others, [&](const std::string& tube) {
    return std::ranges::binary_search(share.tubes, tube);
  });
  for_each_job(context, server, others,
               {State::delayed, State::ready, State::reserved, State::buried},
               [&](const Stats& job) {
                 if (dumped.contains(job.text("group"))) {
                   add(job);
                 }
               });
}

void MissingMembers::add(const Stats& job) {
  if (const std::string_view group = job.text("group"); !group.empty()) {
    JobId& first = first_.emplace(group, id_of(job)).first->second;
    first = std::min(first, id_of(job));
  }
}

bool MissingMembers::has_before(std::string_view group, JobId id) const {
  const auto found = first_.find(group);
  return found != first_.end() && found->second < id;
}

}  // namespace haricot::command
