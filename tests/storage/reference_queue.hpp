// The protocol's rules written the slow and obvious way: flat collections, searched in full for
// every question. It shares only plain value types with the real queue.
#pragma once

#include "tests/storage/reference_buckets.hpp"
#include "tests/storage/reference_lanes.hpp"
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
      const auto found = std::ranges::find(tubes, each, &Tube::name);
      const Tube vanished{each, {}, settings_in_effect({each}, patterns)};
      buckets_.follow_settings(found != tubes.end() ? *found : vanished, now);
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

  /// The new job's id, or 0 if its tube is full.
  std::uint64_t put(Job job, Millis delay) {
    const Tube& home = tube(job.tube);
    if (!has_room_for(job, home)) {
      return 0;
    }
    job.id = ++last_id;
    if (job.lane.empty() && home.settings.lane_by) {
      job.lane = lane_in(job.body, *home.settings.lane_by);
    }
    job.place = home.is_ordered() && delay > Millis(0) ? job.id : 0;
    make_ready(job, delay);
    jobs[last_id] = std::move(job);
    return last_id;
  }

  void reserve(int client, TimePoint until) {
    const std::vector<Offer> offers = offers_of(clients.at(client).sources());
    if (Job* job = turns_.best_of(offers)) {
      deliver(*job, client, !turns_.went_by_priority(client, *job, offers));
    } else {
      clients.at(client).wait_until = until;
      line.push_back(client);
    }
  }

  void hand_over(Job& job, int client) const {
    job.counters.attempts = job.state == JobState::buried ? 1 : job.counters.attempts + 1;
    ++job.counters.reserves;
    job.is_reported = false;
    move(job, JobState::reserved, now + job.ttr);
    job.holder = client;
  }

  void make_ready(Job& job, Millis delay = Millis(0)) const {
    const bool waits = delay > Millis(0);
    move(job, waits ? JobState::delayed : JobState::ready, waits ? now + delay : never);
  }

  void bury(Job& job) {
    move(job, JobState::buried, never);
    job.burial = ++burials_;
    job.place = 0;
    ++job.counters.buries;
  }

  void kick(Job& job) {
    if (job.state == JobState::buried || job.is_in_first_delay()) {
      take_last_place(job);
    }
    job.counters.attempts = job.state == JobState::buried ? 0 : job.counters.attempts;
    ++job.counters.kicks;
    job.counters.reserves =
        tube(job.tube).settings.reset_on_kick == true ? 0 : job.counters.reserves;
    make_ready(job);
  }

  /// False if that tube is full.
  bool move_to(Job& job, const std::string& name) {
    if (!has_room_for(job, tube(name))) {
      return false;
    }
    job.tube = name;
    job.deadline -= Duration(job.state == JobState::delayed ? 1 : 0);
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

  void remove(std::uint64_t id, Outcome outcome) {
    jobs.erase(id);
    if (keeps_history) {
      now += Duration(1);
      finished[id] = outcome;
    }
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
    home.failures += job.is_reported ? 0 : 1;
    if ((limit > 0U && job.counters.attempts >= limit) ||
        (cause == Failure::failed && !limit && !backoff)) {
      bury(job);
      ++home.exhausted;
    } else if (backoff && own_delay == Millis(0)) {
      make_ready(job, backoff->after(job.counters.attempts));
    } else {
      make_ready(job, own_delay);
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
    std::erase_if(tubes, [&](const Tube& each) { return is_idle(each); });
    for (Tube& each : tubes) {
      line_up_lanes(each, jobs);
    }
    while (Job* job = turns_.best_of(offers_of(awaited_tubes()))) {
      const auto takes_it = [&](int each) {
        return clients.at(each).sources().contains(job->tube);
      };
      deliver(*job, *std::ranges::find_if(line, takes_it), true);
    }
    for (const int client : std::vector(line)) {
      if (margin_start(client) <= now) {
        answer(client, "DEADLINE_SOON");
      } else if (clients.at(client).wait_until <= now) {
        answer(client, "TIMED_OUT");
      }
    }
  }

  TimePoint next_deadline() {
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
    for (Tube& each : tubes) {
      each.paused_until = each.paused_until <= now ? never : each.paused_until;
    }
    for (auto& entry : jobs) {
      Job& job = entry.second;
      if (job.deadline <= now) {
        expire(job);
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
  }

  void expire(Job& job) {
    if (job.state == JobState::reserved) {
      ++job.counters.timeouts;
      return fail(job, Failure::timeout);
    }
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
