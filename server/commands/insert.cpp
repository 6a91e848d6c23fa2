#include "server/commands/insert.hpp"

#include "server/process/memory.hpp"
#include "storage/twin.hpp"

namespace haricot::server {
namespace {

using protocol::Status;

/// It takes a few milliseconds at most.
constexpr std::size_t digest_bytes_per_turn = 1U << 20;

/// Nothing until a later turn has finished the digest.
std::optional<std::string> key_by(const storage::Profile& profile, std::string_view body,
                                  Caller* caller) {
  if (!profile.keys_by_whole_body() || body.size() <= digest_bytes_per_turn || caller == nullptr) {
    return profile.key_for(body);
  }
  if (!caller->digest) {
    caller->digest = std::make_unique<storage::text::Digest>();
  }
  return caller->digest->advance(body, digest_bytes_per_turn) ? std::optional(caller->digest->key())
                                                              : std::nullopt;
}

[[gnu::always_inline]] inline Result store(Context& context, Caller* caller, Insertion& job,
                                           storage::Job* twin) {
  storage::Queue& queue = context.queue();
  storage::JobImage& image = job.image;
  if (queue.draining()) {
    return Refusal::draining;
  }
  const std::size_t size = storage::Job::largest_block(image.body.size()) + image.error.size();
  if (const std::optional<Result> obstacle = obstacle_to_memory(context, caller, size, job.rerun)) {
    return *obstacle;
  }
  const bool is_for_used_tube = image.tube.empty();
  const std::string_view tube = is_for_used_tube ? caller->client.used->name : image.tube;
  if (!is_for_used_tube && context.exceeds_max_tubes(tube)) {
    return refuse(context, Refusal::max_tubes, tube);
  }
  image.shared_body = caller != nullptr ? block_for(*caller, image.body) : nullptr;
  storage::PutResult put{storage::Verdict::done};
  if (twin != nullptr) [[unlikely]] {
    put.id = twin->id();
    put.verdict = queue.replace(*twin, image);
  } else {
    put = is_for_used_tube ? queue.put(caller->client, image) : queue.put(image);
  }
  if (put.verdict != storage::Verdict::done) {
    return not_done(context, put.verdict, Refusal::max_jobs, tube);
  }
  return result::Number{twin != nullptr ? Status::replaced : Status::inserted, number(put.id)};
}

/// For a job that names its tube, and may have a key.
[[gnu::noinline]] Result insert_unless_duplicate(Context& context, Caller* caller, Insertion job,
                                                 storage::ScheduleAdvanced* advance) {
  storage::Queue& queue = context.queue();
  storage::JobImage& image = job.image;
  const storage::Profile& profile = queue.tubes().profile_for(image.tube);
  std::optional<std::string> key;
  if (image.key.empty() && profile.settings.key_by && !job.ignores_key_by) {
    if (key = key_by(profile, image.body, caller); !key) {
      return Pending::unfinished;
    }
    image.key = *key;
  }
  const storage::Twin twin =
      image.key.empty()
          ? storage::Twin()
          : twin_of(queue, image, caller != nullptr ? &caller->client : nullptr, job.on_duplicate);
  image.key = twin.keeps_key ? std::string_view() : image.key;
  if (advance != nullptr) {
    advance->progress.last_job = twin.id != storage::JobId{} ? twin.id : next(queue.highest_id());
    image.advance = advance;
  }
  // A producer that repeats a put must learn that it went in, even where a new one would not.
  const Result result = twin.id != storage::JobId{} && twin.replaced == nullptr
                            ? result::Number{Status::exists, number(twin.id)}
                            : store(context, caller, job, twin.replaced);
  if (twin.id != storage::JobId{} && std::holds_alternative<result::Number>(result)) {
    queue.count_duplicate(image.tube);
  }
  return result;
}

}  // namespace

Insertion Insertion::of(const protocol::Options& options, std::string_view body,
                        storage::TimePoint now) {
  using storage::JobState;
  storage::TimePoint expires =
      options.expires_in ? now + *options.expires_in : storage::TimePoint();
  if (options.ttl) {
    expires = *options.ttl > storage::Millis(0)
                  ? now + std::min(options.delay + *options.ttl, storage::longest_wait)
                  : storage::never;
  }
  const storage::RetryRule& rule = options.settings.values.rule;
  return {{.ttr = options.ttr,
           .status = {.state = options.buried ? JobState::buried : JobState::ready,
                      .priority = storage::Priority{options.pri},
                      .delay = options.delay,
                      .counters = {.attempts = options.attempts},
                      .expires = expires},
           .tube = options.tube,
           .key = options.key,
           .lane = options.lane,
           .group = options.group,
           .wait_for = options.wait_for,
           .body = body,
           .rule = rule.empty() ? nullptr : &rule},
          options.on_duplicate,
          options.ignores_key_by};
}

Result insert(Context& context, Caller* caller, Insertion& job,
              storage::ScheduleAdvanced* advance) {
  if (caller != nullptr) {
    context.note_producer(*caller);
  }
  // Not even a key counts, since its job may yet be discarded.
  if (context.queue().suspension().restoring()) {
    return Refusal::restoring;
  }
  storage::JobImage& image = job.image;
  if (image.tube.empty() && image.key.empty() && !caller->client.used->settings().key_by)
      [[likely]] {
    return store(context, caller, job, nullptr);
  }
  image.tube = image.tube.empty() ? caller->client.used->name : image.tube;
  return insert_unless_duplicate(context, caller, job, advance);
}

std::optional<Result> obstacle_to_memory(Context& context, const Caller* caller, std::size_t size,
                                         const storage::FinishedJob* rerun) {
  const bool is_admitted = caller != nullptr && caller->body.bytes;
  if (const auto admission =
          is_admitted ? storage::Admission::granted : context.admit_to_memory(size, rerun);
      admission != storage::Admission::granted) {
    return admission == storage::Admission::later ? Result(Pending::no_memory_yet)
                                                  : refuse(context, Refusal::max_memory);
  }
  if (!regain_ballast()) {
    context.warn(Warning::memory, "out of memory: puts are refused until jobs have been deleted");
    return Refusal::out_of_memory;
  }
  return std::nullopt;
}

const storage::SharedBody* block_for(Caller& caller, std::string_view body) {
  if (body.size() < storage::Job::shared_body_size) {
    return nullptr;
  }
  if (!caller.body.bytes) {
    caller.body = storage::SharedBody::copy_of(body);
  }
  return &caller.body;
}

}  // namespace haricot::server
