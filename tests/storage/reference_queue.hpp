// The protocol's rules written the slow and obvious way: flat collections, searched in full for
// every question. It shares only plain value types with the real queue.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "storage/job_image.hpp"
#include "storage/tube_image.hpp"

namespace haricot::storage::reference {

inline constexpr int nobody = -1;

struct Job {
  std::uint64_t id = 0;
  std::string tube;
  std::string key;
  std::string body;
  RetryRule rule;
  Millis ttr{0};
  Priority priority{};
  JobState state = JobState::ready;
  /// The end of its delay or TTR.
  TimePoint deadline = never;
  int holder = nobody;
  std::uint64_t burial = 0;
  Counters counters;
  Failure failure = Failure::none;
  std::string error;
  /// Of the attempt that is under way.
  bool is_reported = false;
};

struct Tube {
  std::string name;
  TubeSettings settings;
  TimePoint paused_until = never;
  std::uint64_t failures = 0;
  std::uint64_t exhausted = 0;
};

struct Client {
  std::string used = "default";
  std::set<std::string> watched = {"default"};
  TimePoint wait_until = never;
  /// How its reserves ended.
  std::vector<std::string> heard;
};

class Queue {
 public:
  TimePoint now;
  std::map<std::uint64_t, Job> jobs;
  std::vector<Tube> tubes = {{"default"}};
  std::map<int, Client> clients;
  /// The waiting clients, longest first.
  std::vector<int> line;
  TimePoint all_paused_until = never;
  bool keeps_history = false;
  std::map<std::uint64_t, Outcome> finished;

  Tube& tube(const std::string& name) {
    for (Tube& each : tubes) {
      if (each.name == name) {
        return each;
      }
    }
    return tubes.emplace_back(Tube{name});
  }

  /// In the order that they would be reserved, become ready or be kicked.
  std::vector<Job*> in_line(const std::string& name, JobState state) {
    std::vector<Job*> found;
    for (auto& entry : jobs) {
      if (entry.second.state == state && entry.second.tube == name) {
        found.push_back(&entry.second);
      }
    }
    std::sort(found.begin(), found.end(), [&](const Job* a, const Job* b) {
      return state == JobState::ready ? goes_first(*a, *b)
                                      : std::tie(a->deadline, a->burial, a->id) <
                                            std::tie(b->deadline, b->burial, b->id);
    });
    return found;
  }

  /// The new job's id, or 0 if its tube is full.
  std::uint64_t put(Job job, Millis delay) {
    if (count_jobs(job.tube) >= tube(job.tube).settings.max_jobs.value_or(UINT32_MAX)) {
      return 0;
    }
    job.id = ++last_id_;
    make_ready(job, delay);
    jobs[last_id_] = std::move(job);
    return last_id_;
  }

  void reserve(int client, TimePoint until) {
    clients.at(client).wait_until = until;
    line.push_back(client);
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
    ++job.counters.buries;
  }

  void kick(Job& job) {
    job.counters.attempts = job.state == JobState::buried ? 0 : job.counters.attempts;
    ++job.counters.kicks;
    job.counters.reserves =
        tube(job.tube).settings.reset_on_kick == true ? 0 : job.counters.reserves;
    make_ready(job);
  }

  /// False if that tube is full.
  bool move_to(Job& job, const std::string& name) {
    if (count_jobs(name) >= tube(name).settings.max_jobs.value_or(UINT32_MAX)) {
      return false;
    }
    job.tube = name;
    job.deadline -= Duration(job.state == JobState::delayed ? 1 : 0);
    job.burial = job.state == JobState::buried ? ++burials_ : job.burial;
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
    }
    std::erase(line, client);
    clients.erase(client);
  }

  /// Draws the consequences of a change: answers reserves in turn, and drops idle tubes.
  void settle() {
    for (const int client : std::vector(line)) {
      if (Job* job = best_for(clients.at(client))) {
        hand_over(*job, client);
        answer(client, "RESERVED " + std::to_string(job->id));
      } else if (margin_start(client) <= now) {
        answer(client, "DEADLINE_SOON");
      } else if (clients.at(client).wait_until <= now) {
        answer(client, "TIMED_OUT");
      }
    }
    std::erase_if(tubes, [&](const Tube& each) { return is_idle(each); });
  }

  TimePoint next_deadline() {
    TimePoint next = all_paused_until;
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
    all_paused_until = all_paused_until <= now ? never : all_paused_until;
    for (Tube& each : tubes) {
      each.paused_until = each.paused_until <= now ? never : each.paused_until;
    }
    for (auto& entry : jobs) {
      Job& job = entry.second;
      if (job.deadline <= now && job.state == JobState::delayed) {
        make_ready(job);
      } else if (job.deadline <= now) {
        ++job.counters.timeouts;
        fail(job, Failure::timeout);
      }
    }
    settle();
  }

 private:
  static bool goes_first(const Job& a, const Job& b) {
    return std::tie(a.priority, a.id) < std::tie(b.priority, b.id);
  }

  static void move(Job& job, JobState state, TimePoint deadline) {
    job.state = state;
    job.deadline = deadline;
    job.holder = nobody;
    job.burial = 0;
  }

  std::size_t count_jobs(const std::string& name) const {
    return static_cast<std::size_t>(std::count_if(
        jobs.begin(), jobs.end(), [&](const auto& entry) { return entry.second.tube == name; }));
  }

  bool is_idle(const Tube& each) const {
    const bool needed = std::any_of(clients.begin(), clients.end(), [&](const auto& entry) {
      return entry.second.used == each.name || entry.second.watched.contains(each.name);
    });
    return !needed && each.name != "default" && each.settings == TubeSettings() &&
           each.paused_until == never && count_jobs(each.name) == 0;
  }

  Job* best_for(const Client& client) {
    Job* best = nullptr;
    for (auto& entry : jobs) {
      Job& job = entry.second;
      if (job.state == JobState::ready && client.watched.contains(job.tube) &&
          (best == nullptr || goes_first(job, *best)) && may_give(tube(job.tube))) {
        best = &job;
      }
    }
    return best;
  }

  bool may_give(const Tube& each) {
    const auto limit = each.settings.max_reserved;
    return each.paused_until == never && all_paused_until == never &&
           (!limit || in_line(each.name, JobState::reserved).size() < *limit);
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

  std::uint64_t last_id_ = 0;
  std::uint64_t burials_ = 0;
};

}  // namespace haricot::storage::reference
