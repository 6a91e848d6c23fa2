// Does the same random things to the queue and to a naive reference, and compares all that a
// client could see after each. Copies that read the queue's changes must stay equal to it.
// A test's number is its seed.
#include <gtest/gtest.h>

#include "storage/sweep.hpp"
#include "tests/storage/model_comparison.hpp"
#include "tests/storage/model_puts.hpp"
#include "tests/storage/random_settings.hpp"
#include "tests/storage/replicas.hpp"

namespace haricot::storage {
namespace {

using namespace std::chrono_literals;

constexpr int client_count = 6;
constexpr int steps_per_seed = 1500;

constexpr std::array plain_names = {"default", "a", "b", "c", "d", "e", "f", "g", "h"};
constexpr std::array nested_names = {"default", "a", "ab", "b", "abc", "ac", "ba", "c", "d"};
constexpr std::array pattern_names = {"*", "*", "a*", "ab*", "abc*", "aa*", "b*"};

class Model : public testing::TestWithParam<std::uint32_t> {
 protected:
  /// With tenants, it also uses patterns, weights, rates, lanes, order, quotas and rights. With
  /// terms, it uses expiry, duplicates, kept keys, groups and schedules.
  explicit Model(bool has_tenants = false, bool has_terms = false) : random_(GetParam()) {
    if (has_terms) {
      terms_.emplace(GetParam());
    }
    if (has_tenants) {
      tenants_.emplace(GetParam());
    }
    model_.keeps_history = keeps_history();
    queue_.history().set_limits({.keep = keeps_history() ? 1000h : 0h});
    for (int each = 0; each < client_count; ++each) {
      connect(each);
    }
  }

  void step() {
    // The odd nanoseconds keep unrelated timers from falling due together, in no defined order.
    const Duration time = Duration(1 + below(1000)) + Millis(below(8) == 0 ? below(2500) : 0);
    terms_&& below(2) == 0 ? pass_unnoticed(time) : pass(time);
    me_ = static_cast<int>(below(client_count));
    if (below(40) == 0) {
      reconnect();
    } else if (below(40) == 0) {
      queue_.set_draining(!queue_.draining());
    } else if (below(80) == 0) {
      pause_all();
    } else if (tenants_ && below(50) == 0) {
      change_rights();
    } else if (terms_ && below(25) == 0) {
      act_on_key();
    } else if (terms_ && below(25) == 0) {
      change_schedule();
    } else if ((tenants_ || terms_) && below(2) == 0) {
      produce_and_work();
    } else if (!client().waiting()) {
      static constexpr std::array actions = {&Model::put,
                                             &Model::put,
                                             &Model::put,
                                             &Model::reserve,
                                             &Model::reserve,
                                             &Model::reserve,
                                             &Model::finish,
                                             &Model::finish,
                                             &Model::finish,
                                             &Model::watch,
                                             &Model::watch,
                                             &Model::ignore,
                                             &Model::use,
                                             &Model::configure,
                                             &Model::pause,
                                             &Model::sweep,
                                             &Model::act_on_free_job,
                                             &Model::repair,
                                             &Model::act_on_held_job};
      (this->*actions.at(below(actions.size())))();
    }
    if (terms_ && queue_.next_deadline() <= queue_.now()) {
      // Not every command serves the waiters that it has freed from behind an expired job.
      queue_.advance(queue_.now(), 0);
    }
    model_.settle();
    comparison_.check();
    replicas_.check();
  }

  void run() {
    for (int count = 1; count <= steps_per_seed; ++count) {
      step();
      ASSERT_FALSE(HasFailure()) << "seed " << GetParam() << ", step " << count;
    }
  }

  static bool keeps_history() { return GetParam() % 2 == 1; }
  const Replicas& replicas() const { return replicas_; }
  const QueueTotals& totals() const { return queue_.totals(); }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  std::optional<std::uint32_t> maybe_below(std::size_t bound) {
    return below(3) == 0 ? std::optional(below(bound)) : std::nullopt;
  }
  std::string any_tube() { return (tenants_ ? nested_names : plain_names).at(below(tube_count_)); }
  Priority any_priority() { return Priority{1022 + below(tenants_ ? tenants_->priorities() : 4)}; }
  std::string any_body(char filler) {
    if (terms_ && !tenants_ && below(2) == 0) {
      return std::array{R"({"t":"p"})", R"({"t":"p","u":"q"})", R"({"t":""})"}.at(below(3));
    }
    return tenants_ ? tenants_->body() : std::string(below(9), filler);
  }

  RetryRule any_rule() {
    RetryRule rule{.max_attempts = maybe_below(4)};
    if (below(3) == 0) {
      rule.backoff = below(3) == 0 ? Backoff{} : Backoff{Backoff::Kind::steps, {700ms, 0s, 2s}};
    }
    return rule;
  }

  reference::Job* any_job_of(int holder) {
    std::vector<reference::Job*> found;
    for (auto& entry : model_.jobs) {
      if (entry.second.holder == holder) {
        found.push_back(&entry.second);
      }
    }
    return found.empty() ? nullptr : found[below(found.size())];
  }

  Peer& peer(int which) { return peers_.at(static_cast<std::size_t>(which)); }
  Client& client() { return *peer(me_).client; }
  reference::Client& modelled() { return model_.clients.at(me_); }
  Job& real(const reference::Job& job) const { return *queue_.find_job(JobId{job.id}); }

  void pass(Duration time) {
    const TimePoint end = model_.now + time;
    while (model_.now < end && !HasFailure()) {
      const TimePoint now = model_.now;
      const TimePoint next = std::max(now, model_.next_deadline());
      if ((tenants_ || terms_) && queue_.next_deadline() == now && next > now) {
        // There may be an offer that nobody takes, or the count of an empty group to drop.
        queue_.advance(now, SIZE_MAX);
        comparison_.check_clients();
      }
      ASSERT_EQ(std::max(now, queue_.next_deadline()), std::min(next, queue_.history().next_due()));
      model_.advance(std::min(next, end));
      queue_.advance(std::min(next, end), SIZE_MAX);
    }
  }

  /// The next command comes before the queue has got round to what has expired.
  void pass_unnoticed(Duration time) {
    if (model_.now + time + 1ms >= model_.next_timer()) {
      return pass(time);
    }
    model_.now += time;
    queue_.set_time(model_.now);
  }

  void connect(int which) {
    peer(which).forbidden.clear();
    peer(which).client = &queue_.connect(peer(which));
    model_.clients[which] = {};
  }

  /// Before an action that has the queue advance.
  void catch_up() {
    while (model_.next_term() <= model_.now && !HasFailure()) {
      pass(1ns);
    }
  }

  void reconnect() {
    catch_up();
    comparison_.check_clients();
    queue_.disconnect(client());
    queue_.advance(queue_.now(), SIZE_MAX);
    model_.disconnect(me_);
    connect(me_);
  }

  void change_rights() {
    catch_up();
    peer(me_).forbidden =
        below(2) == 0 ? std::set{any_tube(), any_tube()} : std::set<std::string>();
    queue_.review_rights(client());
    queue_.advance(queue_.now(), SIZE_MAX);
    model_.forbid(me_, peer(me_).forbidden);
  }

  /// Turns show only with backlogs, and with workers that watch several tubes.
  void produce_and_work() {
    static constexpr std::array actions = {&Model::put,     &Model::put,    &Model::reserve,
                                           &Model::reserve, &Model::finish, &Model::finish,
                                           &Model::watch};
    if (!client().waiting()) {
      tenants_&& below(8) == 0 ? poll_a_passing_tube()
                               : (this->*actions.at(below(actions.size())))();
    }
  }

  /// Nothing else names these tubes, so they vanish between their jobs.
  void poll_a_passing_tube() {
    const std::string name = below(2) == 0 ? "v" : "abv";
    if (queue_.find_tube(name) == nullptr) {
      put_into(name);
    }
    watch_tube(name);
    model_.settle();
    reserve_until(queue_.now());
    model_.settle();
    for (const reference::Job* job : model_.in_line(name, JobState::reserved)) {
      if (job->holder == me_) {
        remove(*job);
        model_.settle();
      }
    }
    ignore_tube(name);
  }

  void put() { put_into(below(2) == 0 ? any_tube() : ""); }

  void put_into(const std::string& named_tube) {
    // No two TTRs have the same fraction, for the sake of jobs that are handed out together.
    reference::Put put{.job = {.tube = named_tube.empty() ? modelled().used : named_tube,
                               .key = below(3) == 0 ? std::to_string(below(2)) : "",
                               .body = any_body('x'),
                               .rule = below(3) == 0 ? any_rule() : RetryRule(),
                               .ttr = Seconds(below(6)) + Millis(++puts_),
                               .priority = any_priority(),
                               .lane = tenants_ ? tenants_->lane() : ""},
                       .delay = Millis(below(4) == 0 ? 500 * below(6) : 0)};
    if (terms_) {
      terms_->add_to(put);
    }
    if (model_.jobs.size() == (tenants_ || terms_ ? 30U : 12U) || !has_defined_outcome(put.job)) {
      return;
    }
    const bool is_scheduled = !model_.schedules.empty() && below(8) == 0;
    const std::string name = is_scheduled ? model_.schedules.rbegin()->first : "";
    const ScheduleAdvanced advance{name, is_scheduled ? any_progress() : ScheduleProgress()};
    const std::string answer = model_.put(put, me_);
    EXPECT_EQ(put_as_server(queue_, client(), put, is_scheduled ? &advance : nullptr), answer);
    if (is_scheduled && (answer.starts_with("INSERTED") || answer.starts_with("REPLACED"))) {
      model_.schedules.at(name).progress = advance.progress;
    }
  }

  bool has_defined_outcome(const reference::Job& job) {
    // A delete starts a few jobs itself, and leaves the rest to a later turn; see groups_test.cpp.
    constexpr std::size_t most_waiting = 5;
    const auto waits_too = [&](const reference::Job& other) {
      return !job.wait_for.empty() && other.wait_for == job.wait_for;
    };
    // With `reset-on-kick`, a job's counts may not tell how its last attempt ended; see
    // keys_test.cpp.
    const TubeSettings settings = model_.settings_of(job.tube);
    const reference::Job* twin = job_with_key(model_.jobs, job.tube, key_of(job, settings));
    const bool is_unclear = twin != nullptr && twin->counters.kicks > 0 &&
                            (twin->has_been_reset || settings.reset_on_kick == true);
    return jobs_where(model_.jobs, waits_too).size() < most_waiting && !is_unclear;
  }

  /// `keep-key`, `free-key`, or a report on a job that has been deleted.
  void act_on_key() {
    const reference::Job named{.tube = any_tube(), .key = std::to_string(below(2))};
    if (const auto& kept = model_.kept_keys; !kept.empty() && below(2) == 0) {
      const auto [id, key] = *std::next(kept.begin(), below(kept.size()));
      if (below(2) == 0 || keeps_history()) {
        queue_.free_key(JobId{id});
      } else {
        EXPECT_TRUE(queue_.report_on_deleted(JobId{id}, "", Report::failed, ""));
      }
      model_.kept_keys.erase(id);
    } else if (job_with_key(model_.jobs, named.tube, named.key) == nullptr &&
               id_of_kept(kept, named, model_.now) == 0) {
      const Millis time = terms_->time();
      EXPECT_EQ(number(queue_.keep_key(named.tube, named.key, time).id), ++model_.last_id);
      model_.keep_key(model_.last_id, {named.tube, named.key, model_.now + time});
    }
  }

  ScheduleProgress any_progress() {
    return {.next = WallTime(Seconds(1'800'000'000 + below(100))),
            .last = WallTime(Millis(below(2) * 1'700'000'000'001)),
            .last_job = JobId{below(1 + model_.last_id)},
            .runs = below(300),
            .skipped = below(3),
            .refused = below(3),
            .last_result = static_cast<RunResult>(below(6)),
            .last_refusal = static_cast<std::uint8_t>(below(4)),
            .is_paused = below(4) == 0};
  }

  void change_schedule() {
    const std::string name = any_tube();
    const reference::Schedule schedule{any_tube(), below(2) == 0 ? "every=5" : "cron=@daily",
                                       below(2) == 0 ? "" : "pri=1", any_body('s'), any_progress()};
    if (below(4) == 0) {
      EXPECT_EQ(queue_.store(ScheduleChanged{name}), Verdict::done);
      model_.schedules.erase(name);
    } else if (model_.schedules.contains(name) && below(3) != 0) {
      queue_.advance_schedule({name, schedule.progress});
      model_.schedules.at(name).progress = schedule.progress;
    } else {
      EXPECT_EQ(queue_.store({name, schedule.tube, schedule.timing, schedule.options, schedule.body,
                              schedule.progress}),
                Verdict::done);
      model_.schedules[name] = schedule;
    }
  }

  void reserve() { reserve_until(below(4) == 0 ? never : queue_.now() + Seconds(below(4))); }

  void reserve_until(TimePoint until) {
    model_.reserve(me_, until);
    Reserved found = queue_.try_to_reserve(client());
    while (found.hold_up == Reserved::HoldUp::expired_jobs) {
      found = queue_.try_to_reserve(client());
    }
    if (const Job* job = found.job) {
      peer(me_).reserved(*job);
    } else if (queue_.deadline_is_soon(client())) {
      peer(me_).wait_ended(WaitEnd::deadline_soon);
    } else if (until <= queue_.now()) {
      peer(me_).wait_ended(WaitEnd::timed_out);
    } else {
      queue_.wait(client(), until);
    }
  }

  void finish() {
    reference::Job* job = any_job_of(me_);
    if (job == nullptr) {
      return;
    }
    switch (below(8)) {
      case 0:
        queue_.touch(real(*job));
        job->deadline = model_.now + job->ttr;
        break;
      case 1:
        job->priority = any_priority();
        queue_.bury(real(*job), job->priority);
        job->was_cut_short = false;
        model_.bury(*job, Failure::buried);
        break;
      case 2:
        queue_.give_back(real(*job));
        --job->counters.attempts;
        model_.make_ready(*job);
        break;
      case 3:
        return release(*job);
      case 4:
        return fail(*job);
      default:
        return remove(*job);
    }
  }

  void release(reference::Job& job) {
    const Seconds delay(below(2) * below(3));
    job.priority = any_priority();
    ++job.counters.releases;
    queue_.release(real(job), job.priority, delay);
    model_.fail(job, Failure::released, {}, delay);
  }

  void fail(reference::Job& job) {
    const RetryRule rule = any_rule();
    job.error = std::string(below(3), 'e');
    const std::optional<Millis> wait = queue_.fail(real(job), job.error, rule);
    model_.fail(job, Failure::failed, rule);
    EXPECT_EQ(!wait, job.state == JobState::buried);
    EXPECT_EQ(wait.value_or(0s), job.deadline == never ? 0s : job.deadline - model_.now);
  }

  void remove(const reference::Job& job) {
    queue_.remove(real(job));
    const Outcome by_worker = job.is_reported ? Outcome::failed : Outcome::done;
    model_.remove(job.id, job.holder != reference::nobody ? by_worker : Outcome::deleted);
  }

  void repair() {
    reference::Job* job = any_job_of(reference::nobody);
    const std::string tube = any_tube();
    if (job == nullptr) {
      return;
    }
    if (below(3) == 0) {
      job->priority = any_priority();
      queue_.set_priority(real(*job), job->priority);
    } else if (below(2) == 0) {
      const std::string body = any_body('y');
      EXPECT_EQ(queue_.edit(real(*job), body, nullptr) == Verdict::done, model_.edit(*job, body));
    } else if (tube != job->tube && job_with_key(model_.jobs, tube, job->key) == nullptr) {
      EXPECT_EQ(queue_.move(real(*job), tube) == Verdict::done, model_.move_to(*job, tube));
    }
  }

  /// As another connection than the holder's.
  void act_on_held_job() {
    reference::Job* job = any_job_of(static_cast<int>(below(client_count)));
    if (job == nullptr) {
      return;
    }
    if (below(2) == 0) {
      job->error = std::string(below(3), 'r');
      queue_.report(real(*job), job->error, Report::failed);
      model_.report(*job);
    } else if (below(2) == 0) {
      queue_.force_release(real(*job));
      model_.take_from_holder(*job);
      --job->counters.attempts;
      model_.make_ready(*job);
    } else {
      queue_.force_remove(real(*job));
      model_.remove(job->id, Outcome::deleted);
    }
  }

  void act_on_free_job() {
    reference::Job* job = any_job_of(reference::nobody);
    if (job == nullptr) {
      return;
    }
    if (below(3) == 0 && !job->is_expired(model_.now)) {
      queue_.reserve(client(), real(*job));
      model_.hand_over(*job, me_);
    } else if (job->state != JobState::ready && below(3) != 0) {
      queue_.kick(real(*job));
      model_.kick(*job);
    } else {
      remove(*job);
    }
  }

  /// The order among such lanes is not defined.
  bool has_held_lane(const std::string& name) {
    return !model_.in_line(name, JobState::ready).empty() &&
           std::ranges::any_of(lanes_of(model_.tube(name), model_.jobs),
                               [](const auto& entry) { return !entry.second.held_back.empty(); });
  }

  void sweep() {
    const JobState state =
        std::array{JobState::buried, JobState::delayed, JobState::ready}.at(below(3));
    const bool kicks = state != JobState::ready && below(3) != 0;
    const std::string tube = any_tube();
    const std::size_t limit = 1 + below(4);
    std::vector states{state};
    if (terms_ && !kicks && state != JobState::buried && below(3) == 0) {
      states = {JobState::delayed, JobState::buried};
    }
    if (states.front() == JobState::ready) {
      catch_up();
      if (has_held_lane(tube)) {
        return;
      }
    }
    Sweep sweep({kicks ? Sweep::Action::kick : Sweep::Action::flush, tube, states, limit}, queue_);
    while (!sweep.run(queue_, 2)) {
    }
    std::size_t count = 0;
    for (const JobState each : states) {
      count += sweep_model(tube, each, kicks, limit - count);
    }
    EXPECT_EQ(sweep.count(), count);
  }

  /// Gives the number of jobs that it has kicked or flushed.
  std::size_t sweep_model(const std::string& tube, JobState state, bool kicks, std::size_t limit) {
    std::size_t count = 0;
    for (reference::Job* job : model_.in_line(tube, state)) {
      if (state == JobState::ready) {
        job = next_of_lanes(model_.tube(tube), model_.jobs);
      }
      if (count < limit && job->state == state && !(kicks && job->is_waiting)) {
        ++count;
        kicks ? model_.kick_in_turn(*job) : model_.flush(*job);
        model_.settle();
      }
    }
    return count;
  }

  void use() {
    modelled().used = model_.tube(any_tube()).name;
    queue_.use(client(), modelled().used);
  }

  void watch() { watch_tube(any_tube()); }

  void watch_tube(const std::string& name) {
    modelled().is_worker = true;
    model_.tube(name);
    std::set<std::string> watched = modelled().watched;
    watched.insert(name);
    model_.set_watched(me_, watched);
    queue_.watch(client(), name);
  }

  void ignore() { ignore_tube(any_tube()); }

  void ignore_tube(const std::string& name) {
    modelled().is_worker = true;
    std::set<std::string> watched = modelled().watched;
    watched.erase(name);
    EXPECT_EQ(queue_.ignore(client(), name), !watched.empty());
    if (!watched.empty()) {
      model_.set_watched(me_, watched);
    }
  }

  void configure() {
    const bool is_pattern = tenants_ && below(2) == 0;
    const std::string name =
        is_pattern ? pattern_names.at(below(pattern_names.size())) : any_tube();
    TubeSettings settings;
    if (tenants_) {
      settings = tenants_->settings(is_pattern);
    } else if (below(2) == 0) {
      settings = {any_rule(), maybe_below(5), maybe_below(3), std::nullopt, below(3) == 0};
    }
    if (terms_) {
      terms_->add_to(settings, is_pattern);
    }
    // Settings that change nothing make no tube.
    if (queue_.find_tube(name) != nullptr || is_pattern || settings != TubeSettings()) {
      model_.configure(name, settings);
    }
    EXPECT_EQ(queue_.configure(name, settings), Verdict::done);
  }

  void pause() {
    reference::Tube& tube = model_.tubes[below(model_.tubes.size())];
    const Seconds length(below(4));
    tube.paused_until = length > 0s ? model_.now + length : never;
    EXPECT_EQ(queue_.pause(tube.name, length), Verdict::done);
  }

  void pause_all() {
    const Seconds length(below(4));
    model_.all_paused_until = length > 0s ? model_.now + length : never;
    EXPECT_EQ(queue_.suspend({Pause::from(queue_.now(), length)}), Verdict::done);
  }

  std::mt19937 random_;
  std::optional<RandomSettings> tenants_;
  std::optional<RandomTerms> terms_;
  /// With many, the dispatcher's searches over all tubes and all waiters take part.
  std::size_t tube_count_ = GetParam() % 2 == 0 ? 4 : 9;
  std::array<Peer, client_count> peers_;
  Queue queue_{TimePoint()};
  Replicas replicas_{queue_};
  reference::Queue model_;
  Comparison comparison_{queue_, model_, peers_};
  /// The client whose turn it is.
  int me_ = 0;
  int puts_ = 0;
};

TEST_P(Model, QueueAgreesWithTheReferenceAndItsCopies) {
  ASSERT_NO_FATAL_FAILURE(run());
  EXPECT_GT(replicas().snapshots(), keeps_history() ? 10U : 50U);
  // Only a restore clears the history. Five more kinds are for keys, groups and schedules.
  EXPECT_LE(replicas().kinds_of_change_unseen(), keeps_history() ? 6U : 7U);
}

INSTANTIATE_TEST_SUITE_P(Seed, Model, testing::Range(0U, 12U));

class ModelWithTenants : public Model {
 protected:
  ModelWithTenants() : Model(true) {}
};

TEST_P(ModelWithTenants, QueueAgreesWithTheReferenceAndItsCopies) {
  ASSERT_NO_FATAL_FAILURE(run());
  EXPECT_GT(replicas().snapshots(), 5U);
}

INSTANTIATE_TEST_SUITE_P(Seed, ModelWithTenants, testing::Range(0U, 12U));

/// Half of the seeds have tenants too.
class ModelWithTerms : public Model {
 protected:
  ModelWithTerms() : Model(GetParam() / 2 % 2 == 1, true) {}
};

TEST_P(ModelWithTerms, QueueAgreesWithTheReferenceAndItsCopies) {
  ASSERT_NO_FATAL_FAILURE(run());
  EXPECT_GT(replicas().snapshots(), 3U);
  EXPECT_GT(totals().expired, 0U);
  EXPECT_GT(totals().duplicates, 0U);
  for (const Change& kind : std::to_array<Change>(
           {KeyKept(), KeyFreed(), GroupChanged(), ScheduleChanged(), ScheduleAdvanced()})) {
    EXPECT_TRUE(replicas().has_seen(kind)) << kind.index();
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, ModelWithTerms, testing::Range(0U, 12U));

}  // namespace
}  // namespace haricot::storage
