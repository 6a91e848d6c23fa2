#include "client/command/transfer/loaded_groups.hpp"

#include <fmt/format.h>

#include "client/command/base/settings.hpp"

namespace haricot::command {
namespace {

/// A job reaches the server with its batch, a little after its line is read. This is far longer
/// than a batch takes.
constexpr std::chrono::seconds time_to_arrive{1};

/// For the job that has a member's key. If it is deleted and only its key is kept, it is done.
bool stands_in_for_member(Client& server, JobId twin, std::string_view group) {
  try {
    const std::optional<Stats> job = server.stats_job(twin);
    return !job || job->text("group") == group;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::forbidden) {
      throw;
    }
    return false;
  }
}

}  // namespace

void LoadedGroups::add_member(Client& server, const NewJob& job, std::uint64_t line) {
  auto& entry = *groups_.try_emplace(job.group, Group{&server}).first;
  Group& group = entry.second;
  if (group.server != &server) {
    group.server = nullptr;
  }
  if (const auto lifetime = lifetime_of(server, job)) {
    group.first_end = std::min(group.first_end, client::after(*lifetime));
  }
  ++group.unconfirmed;
  unconfirmed_[line] = &entry;
}

std::optional<std::chrono::milliseconds> LoadedGroups::lifetime_of(Client& server,
                                                                   const NewJob& job) {
  if (!job.buried || !server.is_haricot()) {
    return job.expires_in;
  }
  auto known = keep_failed_.find(job.tube);
  if (known == keep_failed_.end()) {
    const auto kept = settings_of(server, job.tube).in_effect.keep_failed;
    known = keep_failed_.emplace(job.tube, kept.value_or(std::chrono::milliseconds(0))).first;
  }
  return known->second.count() > 0 ? std::optional(known->second) : std::nullopt;
}

void LoadedGroups::confirm(Client& server, const PutResult& result, std::uint64_t line) {
  const auto member = unconfirmed_.extract(line);
  if (member && (result.outcome == PutResult::Outcome::inserted ||
                 stands_in_for_member(server, result.id, member.mapped()->first))) {
    --member.mapped()->second.unconfirmed;
  }
}

bool LoadedGroups::has_unconfirmed(std::string_view group) const {
  const auto found = groups_.find(group);
  return found != groups_.end() && found->second.unconfirmed > 0;
}

std::string LoadedGroups::obstacle(Client& server, std::string_view group) const {
  const auto found = groups_.find(group);
  if (found == groups_.end()) {
    return "";
  }
  const Group& loaded = found->second;
  if (loaded.server != &server) {
    return fmt::format("the group {} has jobs on another server", group);
  }
  if (!server.is_haricot()) {
    return fmt::format("beanstalkd cannot have it wait for the group {}", group);
  }
  if (loaded.unconfirmed > 0) {
    return fmt::format("a job of the group {} was a duplicate, or its reply was lost", group);
  }
  if (loaded.first_end <= client::after(time_to_arrive)) {
    return fmt::format("a job of the group {} reached its ttl or keep-failed during the load",
                       group);
  }
  return "";
}

}  // namespace haricot::command
