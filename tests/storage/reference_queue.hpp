// The protocol's rules written the slow and obvious way: flat collections, searched in full for
// every question. It shares only plain value types with the real queue.
#pragma once

#include "tests/storage/reference_buckets.hpp"
#include "tests/storage/reference_groups.hpp"
#include "tests/storage/reference_keys.hpp"
#include "tests/storage/reference_settings.hpp"
#include "tests/storage/reference_turns.hpp"

namespace haricot::storage::reference {

class Queue {
 public:
  TimePoint now;
  Jobs jobs;
  Patterns patterns;
  std::vector<Tube> tubes = {{"default"}};
  std::map<int, Client> clients;
  /// The waiting clients, longest first.
  std::vector<int> line;
  TimePoint all_paused_until = never;
  bool keeps_history = false;
  /// Of a job, or of a place.
  std::uint64_t last_id = 0;
  std::map<std::uint64_t, Outcome> finished;
  KeptKeys kept_keys;
  /// For each group that has members, those that have been deleted since it began.
  std::map<std::string, std::uint64_t> done;
  std::map<std::string, Schedule> schedules;
  std::uint64_t expired = 0;
  std::uint64_t discarded = 0;
  std::uint64_t duplicates = 0;

  Tube& tube(const std::string& name) {
    for (Tube& each : tubes) {
      if (each.name == name) {
        return each;
      }
    }
    if (patterns.empty()) {
      turns_.forget_tube(name);
    }
    take_settings(tubes.emplace_back(Tube{name}));
    return tubes.back();
  }

  /// Also for a tube that does not exist.
  TubeSettings settings_of(const std::string& name) const {
    const auto found = std::ranges::find(tubes, name, &Tube::name);
    return found != tubes.end() ? found->settings : settings_in_effect({name}, patterns);
  }

  /// For a tube or a pattern.
  void configure(const std::string& name, const TubeSettings& own) {
    if (!name.ends_with('*')) {
      tube(name).own = own;
    } else if (own == TubeSettings()) {
      patterns.erase(name);
    } else {
      patterns[name] = own;
    }
    for (Tube& each : tubes) {
      take_settings(each);
    }
    for (const std::string& each : buckets_.tubes()) {
      buckets_.follow_settings({each, {}, settings_of(each)}, now);
    }
  }

  void set_watched(int client, const std::set<std::string>& names) {
    if (std::exchange(clients.at(client).watched, names) != names) {
      turns_.make_look(client);
    }
  }

  /// A waiting client whose sources change goes to the back of the line.
  void forbid(int client, const std::set<std::string>& names) {
    const std::set<std::string> before = clients.at(client).sources();
    clients.at(client).forbidden = names;
    if (clients.at(client).sources() != before) {
      turns_.make_look(client);
      std::stable_partition(line.begin(), line.end(), [&](int each) { return each != client; });
    }
  }

  /// In the order that they would become ready or be kicked. For ready jobs, see `next_of_lanes`.
  std::vector<Job*> in_line(const std::string& name, JobState state) {
    std::vector<Job*> found;
    for (auto& entry : jobs) {
      if (entry.second.state == state && entry.second.tube == name) {
        found.push_back(&entry.second);
      }
    }
    std::sort(found.begin(), found.end(), [&](const Job* a, const Job* b) {
      return std::tie(a->deadline, a->burial, a->id) < std::tie(b->deadline, b->burial, b->id);
    });
    return found;
  }

  /// Why none of the tube's lanes may give a job. Empty if that is up to them.
  std::string hold_on(const Tube& each) {
    if (each.paused_until != never) {
      return "paused";
    }
    if (in_line(each.name, JobState::reserved).size() >=
        each.settings.max_reserved.value_or(UINT32_MAX)) {
      return "max_reserved";
    }
    return buckets_.has_token(each.name, now) ? "" : "rate";
  }

  /// `INSERTED`, `EXISTS` or `REPLACED` with an id, or `REFUSED` if the tube is full.
  std::string put(Put request, int producer) {
    Job& job = request.job;
    const TubeSettings settings = settings_of(job.tube);
    const Millis ttl = request.ttl.value_or(settings.ttl.value_or(Millis(0)));
    job.expires = ttl > Millis(0) ? now + request.delay + ttl : never;
    job.expires = request.expires_in ? now + *request.expires_in : job.expires;
    job.key = key_of(job, settings);
    const bool replaces = (request.on_duplicate ? request.on_duplicate : settings.on_duplicate) ==
                              protocol::OnDuplicate::replace &&
                          !request.is_rerun && job.state != JobState::buried;
    Job* twin = job_with_key(jobs, job.tube, job.key);
    if (twin == nullptr) {
      const std::uint64_t kept = replaces || request.is_rerun ? 0 : id_of_kept(kept_keys, job, now);
      return kept != 0 ? duplicate("EXISTS", kept, job.tube) : add(job, request.delay);
    }
    if (twin->is_expired(now) || may_be_retry(*twin, settings, producer, clients.at(producer)) ||
        (replaces && (twin->state == JobState::reserved || may_run_unheld(*twin)))) {
      return add(job, request.delay);
    }
    if (!replaces) {
      return duplicate("EXISTS", twin->id, job.tube);
    }
    if (settings.key_by &&
        (holds_keyless_job(jobs, job.tube, producer) || clients.at(producer).has_lost_a_job)) {
      job.key.clear();
      return add(job, request.delay);
    }
    return replace(*twin, job, request.delay) ? duplicate("REPLACED", twin->id, job.tube)
                                              : "REFUSED";
  }

  void keep_key(std::uint64_t id, const KeptKey& kept) {
    forget_kept(kept.tube, kept.key);
    kept_keys[id] = kept;
  }

  void reserve(int client, TimePoint until) {
    clients.at(client).is_worker = true;
    const auto offered = [&] { return offers_of(clients.at(client).sources()); };
    for (Job* job = nullptr; (job = turns_.best_of(offered())) && job->is_expired(now);) {
      expire(*job);
      dispatch();
    }
    const std::vector<Offer> offers = offered();
    if (Job* job = turns_.best_of(offers)) {
      deliver(*job, client, !turns_.went_by_priority(client, *job, offers));
    } else {
      clients.at(client).wait_until = until;
      line.push_back(client);
    }
  }

  void hand_over(Job& job, int client) {
    job.counters.attempts = job.state == JobState::buried ? 1 : job.counters.attempts + 1;
    ++job.counters.reserves;
    job.is_reported = false;
    job.was_cut_short = true;
    lift_past_expiry(job);
    move(job, JobState::reserved, now + job.ttr);
    job.holder = client;
    clients.at(client).has_lost_a_job = false;
  }

  void take_from_holder(const Job& job) {
    Client& holder = clients.at(job.holder);
    holder.has_lost_a_job = holder.is_worker;
  }

  void make_ready(Job& job, Millis delay = Millis(0)) const {
    const bool waits = delay > Millis(0);
    move(job, waits ? JobState::delayed : JobState::ready, waits ? now + delay : never);
  }

  void bury(Job& job, Failure cause) {
    move(job, JobState::buried, never);
    job.failure = cause;
    job.buried_at = now;
    job.burial = ++burials_;
    job.place = 0;
    ++job.counters.buries;
  }

  /// As `kick-job` does.
  void kick(Job& job) {
    if (job.state == JobState::buried || job.is_in_first_delay()) {
      take_last_place(job);
    }
    count_kick(job);
    make_ready(job);
  }

  /// As `kick` and `kick-tube` do.
  void kick_in_turn(Job& job) {
    if (!would_wait_again(job)) {
      return kick(job);
    }
    count_kick(job);
    make_wait(job, Millis(0));
    job.place = tube(job.tube).is_ordered() ? job.id : 0;
  }

  /// False if that tube is full.
  bool move_to(Job& job, const std::string& name) {
    if (!has_room_for(job, tube(name))) {
      return false;
    }
    job.tube = name;
    (job.is_waiting ? job.not_before : job.deadline) -=
        Duration(job.state == JobState::delayed ? 1 : 0);
    job.burial = job.state == JobState::buried ? ++burials_ : job.burial;
    return true;
  }

  /// False if the job would grow past its tube's limit.
  bool edit(Job& job, const std::string& body) {
    if (body.size() > job.body.size() &&
        !has_bytes_for(body.size() - job.body.size(), tube(job.tube))) {
      return false;
    }
    job.body = body;
    return true;
  }

  /// By `delete` or `force-delete`.
  void remove(std::uint64_t id, Outcome outcome) {
    const Job job = jobs.at(id);
    if (const auto time = tube(job.tube).settings.key_ttl;
        time > Millis(0) && !job.key.empty() && job.state != JobState::buried) {
      keep_key(id, {job.tube, job.key, now + *time});
    }
    ++done[job.group];
    erase(id, outcome);
    for (Job* each : jobs_where(jobs, [](const Job& other) { return other.is_waiting; })) {
      if (!is_held_back(jobs, *each)) {
        each->not_before > now ? move(*each, JobState::delayed, each->not_before)
                               : end_delay(*each);
        line_up_lanes(tube(each->tube), jobs);
      }
    }
  }

  void flush(Job& job) {
    bury_waiting_for(job, Failure::flushed);
    erase(job.id, Outcome::flushed);
  }

  void fail(Job& job, Failure cause, const RetryRule& workers = {}, Millis own_delay = Millis(0)) {
    Tube& home = tube(job.tube);
    const auto pick = [&](auto part) {
      const RetryRule& rule = job.rule.*part ? job.rule : home.settings.rule;
      return rule.*part ? rule.*part : workers.*part;
    };
    const auto limit = pick(&RetryRule::max_attempts);
    const auto backoff = pick(&RetryRule::backoff);
    job.failure = cause;
    job.was_cut_short = cause == Failure::timeout || cause == Failure::disconnect;
    home.failures += job.is_reported ? 0 : 1;
    if ((limit > 0U && job.counters.attempts >= limit) ||
        (cause == Failure::failed && !limit && !backoff)) {
      bury(job, cause);
      ++home.exhausted;
    } else if (backoff && own_delay == Millis(0)) {
      make_ready(job, backoff->after(job.counters.attempts));
    } else {
      make_ready(job, own_delay);
    }
  }

  /// For a reserved job.
  void report(Job& job) {
    Tube& home = tube(job.tube);
    home.failures += std::exchange(job.is_reported, true) ? 0 : 1;
    if (spares_retries(home.settings)) {
      job.key.clear();
    }
  }

  void disconnect(int client) {
    while (Job* job = first_held(client)) {
      fail(*job, Failure::disconnect);
      line_up_lanes(tube(job->tube), jobs);
    }
    std::erase(line, client);
    clients.erase(client);
    turns_.forget_client(client);
  }

  /// Draws the consequences of a change: drops idle tubes, and answers reserves.
  void settle() {
    dispatch();
    for (const int client : std::vector(line)) {
      if (margin_start(client) <= now) {
        answer(client, "DEADLINE_SOON");
      } else if (clients.at(client).wait_until <= now) {
        answer(client, "TIMED_OUT");
      }
    }
  }

  TimePoint next_deadline() { return std::min(next_timer(), next_term()); }

  /// Of the expiries, the kept keys and `keep-failed`. It may be in the past.
  TimePoint next_term() {
    const Job* expiring = first_to_expire();
    const Job* failed = first_to_discard();
    TimePoint next = std::min(expiring != nullptr ? expiring->expires : never,
                              failed != nullptr ? discard_time(*failed) : never);
    for (const auto& entry : kept_keys) {
      next = std::min(next, entry.second.until);
    }
    return next;
  }

  /// Of all else.
  TimePoint next_timer() {
    TimePoint next = std::min(all_paused_until, buckets_.next_deadline(now));
    for (const auto& entry : jobs) {
      next = std::min(next, entry.second.deadline);
    }
    for (const Tube& each : tubes) {
      next = std::min(next, each.paused_until);
    }
    for (const int client : line) {
      next = std::min({next, clients.at(client).wait_until, margin_start(client)});
    }
    return next;
  }

  /// No further than `next_deadline`.
  void advance(TimePoint time) {
    now = time;
    buckets_.forget_full(now);
    all_paused_until = all_paused_until <= now ? never : all_paused_until;
    while (first_to_expire() != nullptr && first_to_expire()->expires <= now) {
      expire(*first_to_expire());
    }
    std::erase_if(kept_keys, [&](const auto& entry) { return entry.second.until <= now; });
    while (first_to_discard() != nullptr && discard_time(*first_to_discard()) <= now) {
      discard(*first_to_discard());
    }
    for (Tube& each : tubes) {
      each.paused_until = each.paused_until <= now ? never : each.paused_until;
    }
    for (auto& entry : jobs) {
      Job& job = entry.second;
      if (job.deadline <= now) {
        job.state == JobState::reserved ? time_out(job) : end_delay(job);
        line_up_lanes(tube(job.tube), jobs);
      }
    }
    settle();
  }

 private:
  static void move(Job& job, JobState state, TimePoint deadline) {
    job.state = state;
    job.deadline = deadline;
    job.holder = nobody;
    job.burial = 0;
    job.is_waiting = false;
  }

  void make_wait(Job& job, Millis delay) const {
    move(job, JobState::delayed, never);
    job.is_waiting = true;
    job.not_before = now + delay;
  }

  std::string add(Job job, Millis delay) {
    const Tube& home = tube(job.tube);
    if (!has_room_for(job, home)) {
      return "REFUSED";
    }
    job.id = ++last_id;
    if (job.lane.empty() && home.settings.lane_by) {
      job.lane = field_in(job.body, home.settings.lane_by->text);
    }
    if (Job* twin = job_with_key(jobs, job.tube, job.key)) {
      twin->key.clear();
    }
    forget_kept(job.tube, job.key);
    if (job.state == JobState::buried) {
      bury(job, Failure::buried);
      job.counters = {};
    } else {
      is_held_back(jobs, job) ? make_wait(job, delay) : make_ready(job, delay);
    }
    job.place = home.is_ordered() && job.state == JobState::delayed ? job.id : 0;
    jobs[last_id] = std::move(job);
    return "INSERTED " + std::to_string(last_id);
  }

  std::string duplicate(const std::string& word, std::uint64_t id, const std::string& name) {
    ++duplicates;
    ++tube(name).duplicates;
    return word + " " + std::to_string(id);
  }

  /// False if the twin would grow past its tube's limit.
  bool replace(Job& twin, const Job& given, Millis delay) {
    if (!edit(twin, given.body)) {
      return false;
    }
    const JobState before = twin.state;
    const bool waits = twin.is_waiting || would_wait_again(twin);
    if (before == JobState::buried) {
      count_kick(twin);
    }
    twin.priority = given.priority;
    twin.expires = given.expires;
    waits ? make_wait(twin, delay) : make_ready(twin, delay);
    if (twin.is_in_first_delay() && tube(twin.tube).is_ordered()) {
      twin.place = twin.id;
    } else if (twin.counters.attempts == 0 && before != JobState::ready) {
      take_last_place(twin);
    }
    return true;
  }

  void forget_kept(const std::string& name, const std::string& key) {
    std::erase_if(kept_keys, [&](const auto& entry) {
      return entry.second.tube == name && entry.second.key == key;
    });
  }

  bool would_wait_again(const Job& job) {
    return job.state == JobState::buried && job.counters.reserves == 0 && is_held_back(jobs, job);
  }

  void count_kick(Job& job) {
    lift_past_expiry(job);
    job.counters.attempts = job.state == JobState::buried ? 0 : job.counters.attempts;
    ++job.counters.kicks;
    if (tube(job.tube).settings.reset_on_kick == true) {
      job.counters.reserves = 0;
      job.has_been_reset = true;
    }
  }

  void lift_past_expiry(Job& job) const {
    job.expires = job.state == JobState::buried && job.expires <= now ? never : job.expires;
  }

  void erase(std::uint64_t id, Outcome outcome) {
    jobs.erase(id);
    std::erase_if(done, [&](const auto& entry) { return members_of(jobs, entry.first).empty(); });
    if (keeps_history) {
      now += Duration(1);
      finished[id] = outcome;
    }
    dispatch();
  }

  void bury_waiting_for(const Job& member, Failure cause) {
    for (Job* job : waiting_for(jobs, member)) {
      bury(*job, cause);
    }
  }

  Job* first_to_expire() {
    const std::vector<Job*> all = jobs_where(jobs, std::mem_fn(&Job::can_expire));
    return all.empty() ? nullptr : *std::ranges::min_element(all, {}, &Job::expires);
  }

  void expire(Job& job) {
    Tube& home = tube(job.tube);
    ++expired;
    ++home.expired;
    bury_waiting_for(job, Failure::expired);
    if (home.settings.on_expiry != protocol::OnExpiry::bury) {
      return erase(job.id, Outcome::expired);
    }
    bury(job, Failure::expired);
    line_up_lanes(home, jobs);
  }

  TimePoint discard_time(const Job& job) {
    const Millis keep = tube(job.tube).settings.keep_failed.value_or(Millis(0));
    return keep > Millis(0) ? job.buried_at + keep : never;
  }

  /// A tube discards from the front of its line, so a job that was moved there may go late.
  Job* first_to_discard() {
    Job* first = nullptr;
    for (const Tube& each : tubes) {
      const std::vector<Job*> buried = in_line(each.name, JobState::buried);
      if (!buried.empty() &&
          (first == nullptr || discard_time(*buried[0]) < discard_time(*first))) {
        first = buried[0];
      }
    }
    return first;
  }

  void discard(Job& job) {
    ++discarded;
    bury_waiting_for(job, Failure::discarded);
    erase(job.id, Outcome::discarded);
  }

  /// Waiters get nothing from a tube until the expired job at its front has been cleared away.
  void dispatch() {
    std::erase_if(tubes, [&](const Tube& each) { return is_idle(each); });
    for (Tube& each : tubes) {
      line_up_lanes(each, jobs);
    }
    const auto best_awaited = [&] {
      std::vector<Offer> offers = offers_of(awaited_tubes());
      std::erase_if(offers, [&](const Offer& offer) { return offer.job->is_expired(now); });
      return turns_.best_of(offers);
    };
    while (Job* job = best_awaited()) {
      const auto takes_it = [&](int each) {
        return clients.at(each).sources().contains(job->tube);
      };
      deliver(*job, *std::ranges::find_if(line, takes_it), true);
    }
  }

  void time_out(Job& job) {
    take_from_holder(job);
    ++job.counters.timeouts;
    fail(job, Failure::timeout);
  }

  void end_delay(Job& job) {
    if (job.is_in_first_delay()) {
      take_last_place(job);
    }
    make_ready(job);
  }

  void take_last_place(Job& job) {
    if (tube(job.tube).is_ordered()) {
      job.place = ++last_id;
    }
  }

  void take_settings(Tube& each) {
    const Tube old = each;
    each.settings = settings_in_effect(each, patterns);
    turns_.follow_settings(each);
    if (each.is_ordered() != old.is_ordered() ||
        each.settings.lane_max_reserved != old.settings.lane_max_reserved) {
      each.lanes_in_line.clear();
    }
    if (each.settings.weight.has_value() != old.settings.weight.has_value() && is_watched(each)) {
      for (const auto& entry : clients) {
        turns_.make_look(entry.first);
      }
    }
  }

  bool has_room_for(const Job& job, const Tube& each) const {
    return count_jobs(each.name) < each.settings.max_jobs.value_or(UINT32_MAX) &&
           has_bytes_for(job.body.size(), each);
  }

  bool has_bytes_for(std::size_t bytes, const Tube& each) const {
    for (const auto& entry : jobs) {
      bytes += entry.second.tube == each.name ? entry.second.body.size() : 0;
    }
    return bytes <= each.settings.max_bytes.value_or(UINT64_MAX);
  }

  std::size_t count_jobs(const std::string& name) const {
    return static_cast<std::size_t>(std::count_if(
        jobs.begin(), jobs.end(), [&](const auto& entry) { return entry.second.tube == name; }));
  }

  bool is_watched(const Tube& each) const {
    return std::ranges::any_of(
        clients, [&](const auto& entry) { return entry.second.watched.contains(each.name); });
  }

  bool is_idle(const Tube& each) const {
    const bool is_used = std::ranges::any_of(
        clients, [&](const auto& entry) { return entry.second.used == each.name; });
    return !is_used && !is_watched(each) && each.name != "default" && each.own == TubeSettings() &&
           each.paused_until == never && count_jobs(each.name) == 0;
  }

  std::set<std::string> awaited_tubes() const {
    std::set<std::string> names;
    for (const int client : line) {
      names.merge(clients.at(client).sources());
    }
    return names;
  }

  std::vector<Offer> offers_of(const std::set<std::string>& names) {
    std::vector<Offer> offers;
    for (const Tube& each : tubes) {
      if (names.contains(each.name) && !each.lanes_in_line.empty() && all_paused_until == never &&
          hold_on(each).empty()) {
        offers.push_back({&each, next_of_lanes(each, jobs)});
      }
    }
    return offers;
  }

  void deliver(Job& job, int client, bool is_a_turn) {
    Tube& home = tube(job.tube);
    hand_over(job, client);
    answer(client, "RESERVED " + std::to_string(job.id));
    buckets_.take_token(home, now);
    std::erase_if(home.lanes_in_line, [&](const auto& lane) { return lane.first == job.lane; });
    line_up_lanes(home, jobs);
    if (is_a_turn &&
        std::ranges::any_of(tubes, [](const Tube& each) { return each.settings.weight > 0U; })) {
      std::vector<const Tube*> sources;
      for (const std::string& name : clients.at(client).sources()) {
        sources.push_back(&tube(name));
      }
      turns_.take(client, home, job, sources);
    }
  }

  Job* first_held(int client) {
    Job* first = nullptr;
    for (auto& entry : jobs) {
      Job& job = entry.second;
      if (job.holder == client && (first == nullptr || job.deadline < first->deadline)) {
        first = &job;
      }
    }
    return first;
  }

  TimePoint margin_start(int client) {
    const Job* job = first_held(client);
    return job != nullptr ? job->deadline - Seconds(1) : never;
  }

  void answer(int client, std::string reply) {
    clients.at(client).heard.push_back(std::move(reply));
    std::erase(line, client);
  }

  Buckets buckets_;
  Turns turns_;
  std::uint64_t burials_ = 0;
};

}  // namespace haricot::storage::reference
