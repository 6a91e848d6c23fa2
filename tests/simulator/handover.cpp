#include "tests/simulator/handover.hpp"

#include <fmt/format.h>

namespace haricot::test {
namespace {

using server::SessionImage;

/// The live bytes of bodies that no job has yet. A new process writes those afresh.
std::uint64_t draft_bytes(const binlog::LiveIndex& index) {
  std::uint64_t bytes = 0;
  for (const binlog::StoredBodies::Part& part : index.bodies().parts()) {
    bytes += part.body->job == storage::JobId{} ? part.record_size : 0;
  }
  return bytes;
}

/// Each queue numbers the places in line by itself.
std::string without_place(SessionImage image) {
  image.place_in_line = 0;
  return server::codec::encode(image);
}

void count_hard_cases(const std::vector<SessionImage>& images, const binlog::Log& log,
                      Coverage& coverage) {
  for (const SessionImage& image : images) {
    coverage.held_replies += image.output_is_held && !image.output.empty() ? 1 : 0;
    coverage.unread_requests += image.input.empty() ? 0 : 1;
    coverage.waiting_workers += image.wait_until ? 1 : 0;
    coverage.awaited_bodies += image.awaited != storage::JobId{} ? 1 : 0;
    coverage.sweeps += image.sweep ? 1 : 0;
  }
  coverage.syncs_owed += log.synced() < log.appended() ? 1 : 0;
  coverage.bodies_in_parts += log.index().bodies().parts().empty() ? 0 : 1;
  coverage.full_logs += log.has_room(storage::Step::other) && !log.is_too_full_for(0) ? 0 : 1;
}

}  // namespace

Handover::Handover(Process& old, Dice& dice)
    : old_(old),
      dice_(dice),
      start_(handover::QueueSender::start_of(*old.engine, old.binlog)),
      new_(std::make_unique<Process>(old.queue.now(),
                                     static_cast<std::uint32_t>(dice.below(1000)))) {
  if (start_.has_bodies_on_disk) {
    new_->queue.bodies().turn_on(any_cache_size(dice));
  }
}

bool Handover::advance() {
  if (!transfer_ && dice_.one_in(3)) {
    transfer_.emplace(*old_.engine, old_.binlog, start_, new_->queue);
  } else if (transfer_ && dice_.one_in(2)) {
    transfer_->sender.run(transfer_->frames.size() + dice_.pick({1U, 300U, 3000U, 100'000U}));
  } else if (transfer_) {
    transfer_->deliver(dice_.pick({1U, 50U, 5000U, 1'000'000U}));
  }
  return transfer_ && transfer_->receiver.has_caught_up();
}

void Handover::pause(SimulatedDisk& disk, const binlog::OpenOptions& options,
                     storage::TimePoint now, Coverage& coverage) {
  for (const std::unique_ptr<Actor>& actor : old_.actors) {
    if (actor) {
      actors_.push_back(actor.get());
      images_.push_back(actor->session().image());
    }
  }
  transfer_->finish(images_);
  count_hard_cases(images_, *old_.log, coverage);

  const auto files = disk.contents();
  handover::QueueReceiver& receiver = transfer_->receiver;
  new_->start_engine(
      receiver.succession().finish(disk, receiver.ending().value().log.value(), options));
  check_jobs();
  check_log();
  resume_sessions(now);
  check_sessions();
  require(disk.contents() == files, "the new process has written before it was told to go");
}

void Handover::resume_sessions(storage::TimePoint now) {
  sessions_.resize(actors_.size());
  transfer_->receiver.take_over(
      *new_->engine, new_->binlog, now, [&](std::size_t index, handover::ConnectionImage image) {
        sessions_.at(index) = actors_.at(index)->resumed(*new_->engine, std::move(image.session));
      });
}

void Handover::check_jobs() const {
  const storage::WallClock clock = old_.engine->clock();
  const auto copied = portraits_of(new_->queue, clock, bodies_in(new_->binlog->log()));
  const auto original = portraits_of(old_.queue, clock, bodies_in(old_.binlog->log()));
  require(copied.size() == original.size(), "the new process has other jobs or tubes");
  for (const auto& [name, portrait] : original) {
    const Portrait copy = copied.contains(name) ? copied.at(name) : Portrait();
    if (copy != portrait) {
      throw Violation(fmt::format("{} is [{}] in the new process, and not [{}]", name, copy.at(0),
                                  portrait.at(0)));
    }
  }
  require(new_->queue.highest_id() == old_.queue.highest_id(), "the new process has other ids");
  FinishedJobs::check_copy(new_->queue, old_.queue);
  require(new_->queue.suspension() == old_.queue.suspension(), "the pause of all tubes differs");
  for (const storage::Job* job = old_.queue.find_job_from({}); job != nullptr;
       job = old_.queue.find_job_from(next(job->id()))) {
    const storage::Job& copy = *new_->queue.find_job(job->id());
    require(copy.status() == job->status(), name_of(job->id()) + " has another status");
    require(new_->log->index().placement_of(copy) == old_.log->index().placement_of(*job),
            name_of(job->id()) + " has another place in the log");
  }
}

// An index does not count a status again when a delay ends or a start frees the job, and a status
// nearly always shrinks then. So the new one may have the smaller figures. The exception is a
// deadline that is left out because it happens to equal its default, until a touch moves it.
void Handover::check_log() const {
  binlog::LogImage image = old_.binlog->log().image();
  if (image.progress.sync_required == 0 && new_->log->settings().always_sync()) {
    image.progress.sync_required = image.progress.appended;
  }
  require(server::codec::encode(new_->binlog->log().image()) == server::codec::encode(image),
          "the new log has another image");
  constexpr std::uint64_t two_deadlines = 18;
  const binlog::LiveIndex& was = old_.log->index();
  const binlog::LiveIndex& is = new_->log->index();
  const std::uint64_t expected = was.live_bytes() - was.status_bytes() - draft_bytes(was);
  require(is.jobs() == was.jobs() && is.live_bytes() - is.status_bytes() == expected &&
              is.status_bytes() <= was.status_bytes() + two_deadlines,
          fmt::format("the new index has {} live bytes with {} of statuses, not {} with {}",
                      is.live_bytes(), is.status_bytes(), expected + was.status_bytes(),
                      was.status_bytes()));
  require(is.growth() <= was.growth() + two_deadlines &&
              was.growth() + is.live_bytes() <= is.growth() + was.live_bytes() + two_deadlines,
          fmt::format("the new index has a growth of {}, not {}", is.growth(), was.growth()));
  require(is.largest() <= was.largest(), "the new index has a larger record");
  require(new_->log->figures().file_bytes == old_.log->figures().file_bytes,
          "the new log has other files");
}

void Handover::check_sessions() const {
  std::set<storage::ClientId> resumed;
  for (std::size_t index = 0; index < images_.size(); ++index) {
    require(without_place(sessions_[index]->image()) == without_place(images_[index]),
            "a session has changed on its way");
    resumed.insert(images_[index].id);
  }
  for (const storage::Job* job = old_.queue.find_job_from({}); job != nullptr;
       job = old_.queue.find_job_from(next(job->id()))) {
    const storage::JobStatus status = new_->queue.find_job(job->id())->status();
    const bool is_orphan =
        job->state() == storage::JobState::reserved && !resumed.contains(job->status().holder);
    require(is_orphan ? status.state == storage::JobState::ready : status == job->status(),
            name_of(job->id()) + " has changed in the takeover");
  }
}

std::unique_ptr<Process> Handover::go() {
  transfer_.reset();
  for (std::size_t index = 0; index < actors_.size(); ++index) {
    actors_[index]->move_to(new_->queue, std::move(sessions_[index]));
  }
  new_->actors = std::move(old_.actors);
  new_->inherited_batches = old_.log->appended();
  new_->inherited_interval = old_.promised_interval();
  return std::move(new_);
}

}  // namespace haricot::test
