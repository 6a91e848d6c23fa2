// Takes the reference's puts to the real queue, by the calls that the server makes for one.
#pragma once

#include "storage/queue.hpp"
#include "storage/twin.hpp"
#include "tests/storage/reference_values.hpp"

namespace haricot::storage {

inline TimePoint expiry_named_by(const reference::Put& put, TimePoint now) {
  if (put.ttl) {
    return *put.ttl > Millis(0) ? now + put.delay + *put.ttl : never;
  }
  return put.expires_in ? now + *put.expires_in : TimePoint();
}

/// Gives the same answers as `reference::Queue::put`.
inline std::string put_as_server(Queue& queue, const Client& producer, const reference::Put& put,
                                 const ScheduleAdvanced* advance) {
  const reference::Job& job = put.job;
  const Profile& profile = queue.tubes().profile_for(job.tube);
  const std::string key =
      job.key.empty() && profile.settings.key_by ? profile.key_for(job.body) : job.key;
  JobImage image{.ttr = job.ttr,
                 .status = {.state = job.state,
                            .priority = job.priority,
                            .delay = put.delay,
                            .expires = expiry_named_by(put, queue.now())},
                 .tube = job.tube,
                 .key = key,
                 .lane = job.lane,
                 .group = job.group,
                 .wait_for = job.wait_for,
                 .body = job.body,
                 .rule = job.rule.empty() ? nullptr : &job.rule,
                 // No finished job has this id.
                 .rerun_of = put.is_rerun ? next(queue.highest_id()) : JobId{},
                 .advance = advance};
  const Twin twin = key.empty() ? Twin() : twin_of(queue, image, &producer, put.on_duplicate);
  if (twin.id == JobId{}) {
    image.key = twin.keeps_key ? std::string_view() : image.key;
    image.tube = job.tube == producer.used->name ? std::string_view() : image.tube;
    const PutResult result = queue.put(producer, image);
    return result.verdict == Verdict::done ? "INSERTED " + std::to_string(number(result.id))
                                           : "REFUSED";
  }
  if (twin.replaced != nullptr && queue.replace(*twin.replaced, image) != Verdict::done) {
    return "REFUSED";
  }
  queue.count_duplicate(job.tube);
  return (twin.replaced != nullptr ? "REPLACED " : "EXISTS ") + std::to_string(number(twin.id));
}

}  // namespace haricot::storage
