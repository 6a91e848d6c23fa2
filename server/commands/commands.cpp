#include "server/commands/commands.hpp"

#include <fmt/format.h>

#include "server/engine/engine.hpp"
#include "server/process/memory.hpp"
#include "server/report/reports.hpp"

namespace haricot::server {
namespace {

using protocol::Choice;
using protocol::Status;
using protocol::Verb;
using storage::Job;
using storage::JobState;
using storage::Priority;
using storage::Seconds;
using storage::Sweep;
using storage::Tube;
using storage::Verdict;

/// One command's run. There is a method for each verb.
class Handler {
 public:
  Handler(const protocol::Command& command, Engine& engine, Conversation& conversation,
          Outbox& outbox)
      : command_(command),
        engine_(engine),
        queue_(engine.queue()),
        conversation_(conversation),
        client_(conversation.client),
        outbox_(outbox) {}

  Result run() {
    const protocol::CommandRow& row = protocol::row_of(command_.verb);
    if (row.access == protocol::Access::write && !queue_.has_room()) {
      return {Next::retry};
    }
    if (row.access != protocol::Access::none) {
      result_.dependence = Dependence::committed;
    }
    // Counted first, so that `stats` shows itself.
    ++engine_.counts.of(command_.verb);
    try {
      dispatch();
    } catch (const std::bad_alloc&) {
      refuse(Warning::memory, "out of memory: a request was refused");
    }
    if (result_.next == Next::retry) {
      --engine_.counts.of(command_.verb);
    }
    return result_;
  }

 private:
  void dispatch() {
    // clang-format off
    switch (command_.verb) {
      case Verb::put: return put();
      case Verb::peek: return show(any_job());
      case Verb::peek_ready: return show(client_.used->first(JobState::ready));
      case Verb::peek_delayed: return show(client_.used->first(JobState::delayed));
      case Verb::peek_buried: return show(client_.used->first(JobState::buried));
      case Verb::reserve: return reserve(storage::never);
      case Verb::reserve_with_timeout: return reserve(queue_.now() + Seconds(command_.count));
      case Verb::delete_job: return delete_job();
      case Verb::release: return release();
      case Verb::use: return use();
      case Verb::watch: return watch();
      case Verb::ignore: return ignore();
      case Verb::bury: return bury();
      case Verb::kick: return kick();
      case Verb::touch: return touch();
      case Verb::stats: return outbox_.add_ok(server_stats(engine_));
      case Verb::stats_job: return stats_job();
      case Verb::stats_tube: return stats_tube();
      case Verb::list_tubes: return outbox_.add_ok(tube_list(queue_));
      case Verb::list_tube_used: return name_used_tube();
      case Verb::list_tubes_watched: return outbox_.add_ok(watch_list(client_));
      case Verb::pause_tube: return pause_tube();
      case Verb::reserve_job: return reserve_job();
      case Verb::kick_job: return kick_job();
      case Verb::quit: return leave_unanswered(Next::close);
      case Verb::configure_tube: return configure_tube();
      case Verb::put_with: return put_with();
      case Verb::fail: return fail();
      case Verb::return_job: return return_job();
      case Verb::peek_error: return peek_error();
      case Verb::list_jobs: return list_jobs();
      case Verb::kick_tube: return sweep_tube(Sweep::Action::kick);
      case Verb::flush_tube: return sweep_tube(Sweep::Action::flush);
      case Verb::drain: return drain();
      case Verb::help: return help();
    }
    // clang-format on
  }

  // Each of these finds the command's subject, or replies NOT_FOUND and gives null.

  template <class Subject>
  Subject* or_not_found(Subject* subject) {
    if (subject == nullptr) {
      outbox_.add(Status::not_found);
    }
    return subject;
  }

  Job* any_job() const { return queue_.find_job(storage::JobId{command_.id}); }

  Job* job_if(auto condition) {
    Job* job = any_job();
    return or_not_found(job != nullptr && condition(*job) ? job : nullptr);
  }

  Job* held_job() {
    return job_if([&](const Job& job) { return job.holder() == &client_; });
  }

  Tube* named_tube() { return or_not_found(queue_.find_tube(command_.tube)); }

  const protocol::Options& options() const { return *command_.options; }

  void leave_unanswered(Next next) { result_ = {next}; }

  void refuse(Warning kind, std::string_view reason) {
    engine_.warn(kind, reason);
    conversation_.refusal = kind;
    engine_.counts.refused_puts +=
        command_.verb == Verb::put || command_.verb == Verb::put_with ? 1 : 0;
    outbox_.add(Status::out_of_memory);
  }

  /// Replies if naming the tube would make one too many.
  bool may_name(std::string_view tube) {
    if (queue_.tube_count() < engine_.limits().max_tubes || queue_.find_tube(tube) != nullptr) {
      return true;
    }
    ++engine_.counts.refused_tubes;
    refuse(Warning::tubes, fmt::format("tube {} was refused: --max-tubes is reached", tube));
    return false;
  }

  /// Replies unless the verdict is `done`.
  bool went_through(Verdict verdict, std::string_view tube) {
    if (verdict == Verdict::later) {
      leave_unanswered(Next::retry);
    } else if (verdict == Verdict::no_room) {
      refuse(Warning::disk,
             "the binlog's disk is full: puts and settings are refused until there is room");
    } else if (verdict == Verdict::over_limit) {
      refuse(Warning::tube_limit,
             command_.verb == Verb::configure_tube
                 ? fmt::format("settings were refused: {} tubes have some already",
                               storage::max_configured_tubes)
                 : fmt::format("a put was refused: tube {} has its max-jobs", tube));
    }
    return verdict == Verdict::done;
  }

  // Producing

  void put() {
    insert({.ttr = Seconds(command_.ttr),
            .status = {.priority = Priority{command_.pri}, .delay = Seconds(command_.delay)},
            .body = command_.body});
  }

  void put_with() {
    const protocol::Options& given = options();
    const storage::RetryRule& rule = given.settings.values.rule;
    insert({.ttr = given.ttr,
            .status = {.state = given.buried ? JobState::buried : JobState::ready,
                       .priority = Priority{given.pri},
                       .delay = given.delay,
                       .counters = {.attempts = given.attempts}},
            .tube = given.tube,
            .key = given.key,
            .error = command_.error,
            .body = command_.body,
            .rule = rule.empty() ? nullptr : &rule});
  }

  void insert(const storage::JobImage& image) {
    engine_.counts.producers += std::exchange(conversation_.is_producer, true) ? 0 : 1;
    const std::string_view tube = image.tube.empty() ? client_.used->name : image.tube;
    // A producer that repeats a put must learn that it went in, even where a new one would not.
    if (const Job* twin = image.key.empty() ? nullptr : queue_.find_keyed(tube, image.key)) {
      outbox_.add(Status::exists, number(twin->id()));
    } else if (engine_.draining()) {
      outbox_.add(Status::draining);
    } else if (!engine_.has_memory(image.body.size() + image.error.size())) {
      refuse(Warning::memory, at_max_memory);
    } else if (!regain_ballast()) {
      refuse(Warning::memory, "out of memory: puts are refused until jobs have been deleted");
    } else if (image.tube.empty() || may_name(tube)) {
      if (const auto result = queue_.put(client_, image); went_through(result.verdict, tube)) {
        outbox_.add(Status::inserted, number(result.id));
      }
    }
  }

  void use() {
    if (may_name(command_.tube)) {
      queue_.use(client_, command_.tube);
      name_used_tube();
    }
  }

  void name_used_tube() { outbox_.add(Status::using_tube, std::string_view(client_.used->name)); }

  // Working

  void watch() {
    if (may_name(command_.tube)) {
      queue_.watch(client_, command_.tube);
      outbox_.add(Status::watching, client_.watches.size());
    }
  }

  void ignore() {
    if (queue_.ignore(client_, command_.tube)) {
      outbox_.add(Status::watching, client_.watches.size());
    } else {
      outbox_.add(Status::not_ignored);
    }
  }

  void become_worker() {
    engine_.counts.workers += std::exchange(conversation_.is_worker, true) ? 0 : 1;
  }

  void deliver(const Job& job) {
    result_.dependence = engine_.gate().of_delivery(job);
    outbox_.add_job(Status::reserved, job);
  }

  void reserve(storage::TimePoint until) {
    become_worker();
    if (const Job* job = queue_.reserve(client_)) {
      deliver(*job);
    } else if (queue_.deadline_is_soon(client_)) {
      outbox_.add(Status::deadline_soon);
    } else if (until <= queue_.now() || conversation_.input_ended) {
      outbox_.add(Status::timed_out);
    } else {
      queue_.wait(client_, until);
      leave_unanswered(Next::wait);
    }
  }

  void reserve_job() {
    if (Job* job = job_if([](const Job& each) { return each.holder() == nullptr; })) {
      become_worker();
      queue_.reserve(client_, *job);
      outbox_.add_job(Status::reserved, *job);
    }
  }

  void delete_job() {
    const auto is_free = [&](const Job& job) { return !job.holder() || job.holder() == &client_; };
    if (Job* job = job_if(is_free)) {
      queue_.remove(*job);
      outbox_.add(Status::deleted);
    }
  }

  void release() {
    if (Job* job = held_job()) {
      queue_.release(*job, Priority{command_.pri}, Seconds(command_.delay));
      outbox_.add(Status::released);
    }
  }

  void bury() {
    if (Job* job = held_job()) {
      queue_.bury(*job, Priority{command_.pri});
      outbox_.add(Status::buried);
    }
  }

  void touch() {
    if (Job* job = held_job()) {
      queue_.touch(*job);
      outbox_.add(Status::touched);
    }
  }

  void return_job() {
    if (Job* job = held_job()) {
      queue_.give_back(*job);
      outbox_.add(Status::returned);
    }
  }

  void fail() {
    Job* job = held_job();
    if (job == nullptr) {
      return;
    }
    const storage::Admission admission = queue_.admit_error(*job, command_.error);
    if (admission == storage::Admission::later) {
      return leave_unanswered(Next::retry);
    }
    const bool has_room =
        admission == storage::Admission::granted && regain_ballast() &&
        (command_.error.size() <= job->error().size() || engine_.has_memory(command_.error.size()));
    if (!has_room) {
      engine_.warn(Warning::disk, "an error text was dropped for lack of room");
    }
    const auto error = has_room ? std::optional(command_.error) : std::nullopt;
    if (const auto wait = queue_.fail(*job, error, options().settings.values.rule)) {
      outbox_.add(Status::retrying,
                  static_cast<std::uint64_t>(std::chrono::ceil<Seconds>(*wait).count()));
    } else {
      outbox_.add(Status::buried);
    }
  }

  // Looking

  void show(const Job* job) {
    if (or_not_found(job) != nullptr) {
      outbox_.add_job(Status::found, *job);
    }
  }

  void peek_error() {
    if (const Job* job = job_if([](const Job& each) { return !each.error().empty(); })) {
      outbox_.add_found(job->id(), job->error());
    }
  }

  void stats_job() {
    if (const Job* job = or_not_found(any_job())) {
      outbox_.add_ok(job_stats(engine_, *job));
    }
  }

  void stats_tube() {
    if (const Tube* tube = named_tube()) {
      outbox_.add_ok(tube_stats(queue_, *tube));
    }
  }

  void list_jobs() {
    const std::uint64_t limit = options().limit.value_or(default_page_size);
    if (limit == 0 || limit > max_page_size) {
      outbox_.add(Status::bad_format);
    } else if (const Tube* tube = named_tube()) {
      const JobState state = states_of(command_.choice).front();
      outbox_.add_ok(
          job_list(engine_, storage::list_jobs(queue_, *tube, state, options().after, limit)));
      result_.next = Next::rest;
    }
  }

  void help() {
    const protocol::CommandRow* row = protocol::find_command(command_.topic);
    outbox_.add_ok(row != nullptr ? command_help(*row) : general_help());
  }

  // Operating

  void kick_job() {
    const auto is_held_back = [](const Job& job) {
      return job.state() == JobState::buried || job.state() == JobState::delayed;
    };
    if (Job* job = job_if(is_held_back)) {
      queue_.kick(*job);
      outbox_.add(Status::kicked);
    }
  }

  void kick() {
    const Tube& tube = *client_.used;
    const JobState state = tube.buried.empty() ? JobState::delayed : JobState::buried;
    begin({Sweep::Action::kick, tube.name, {state}, command_.count});
  }

  void sweep_tube(Sweep::Action action) {
    if (const Tube* tube = named_tube()) {
      begin({action, tube->name, states_of(command_.choice), options().limit.value_or(UINT64_MAX),
             options().older_than});
    }
  }

  void begin(Sweep::Plan plan) {
    conversation_.sweep = std::make_unique<Sweep>(std::move(plan), queue_);
    leave_unanswered(Next::sweep);
  }

  void pause_tube() {
    Tube* tube = named_tube();
    if (tube != nullptr &&
        went_through(queue_.pause(*tube, Seconds(command_.delay)), command_.tube)) {
      outbox_.add(Status::paused);
    }
  }

  void configure_tube() {
    const Tube* tube = queue_.find_tube(command_.tube);
    const auto settings =
        options().settings.applied_to(tube != nullptr ? tube->settings : storage::TubeSettings());
    if (may_name(command_.tube) &&
        went_through(queue_.configure(command_.tube, settings), command_.tube)) {
      outbox_.add(Status::configured);
    }
  }

  void drain() {
    engine_.set_draining(command_.choice == Choice::on);
    outbox_.add(engine_.draining() ? Status::draining : Status::accepting);
  }

  const protocol::Command& command_;
  Engine& engine_;
  storage::Queue& queue_;
  Conversation& conversation_;
  storage::Client& client_;
  Outbox& outbox_;
  Result result_;
};

}  // namespace

std::vector<JobState> states_of(Choice choice) {
  switch (choice) {
    case Choice::ready:
      return {JobState::ready};
    case Choice::delayed:
      return {JobState::delayed};
    case Choice::reserved:
      return {JobState::reserved};
    case Choice::buried:
      return {JobState::buried};
    default:
      // Delayed jobs go before ready ones, which they may turn into meanwhile.
      return {JobState::delayed, JobState::ready, JobState::buried};
  }
}

Result execute(const protocol::Command& command, Engine& engine, Conversation& conversation,
               Outbox& outbox) {
  return Handler(command, engine, conversation, outbox).run();
}

}  // namespace haricot::server
