#include "client/command/base/job_search.hpp"

#include <set>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/id_set.hpp"
#include "client/command/base/output.hpp"
#include "client/connection.hpp"

namespace haricot::command {
namespace {

using client::Connection;
using client::Status;
using Visit = std::function<void(const Stats&)>;

/// Few enough that the requests fit a socket's buffer, so no reply has to be read ahead.
constexpr std::size_t batch_size = 256;
/// How far past the highest known id a scan looks. beanstalkd does not tell its highest.
constexpr std::uint64_t max_id_gap = 100'000;

/// `Connection` stays open after a refusal. In a batch it must close, as later replies are unread.
client::Reply receive(Connection& connection, client::Expected expected) {
  try {
    return connection.receive(expected);
  } catch (const Error&) {
    connection.close();
    throw;
  }
}

std::optional<Stats> receive_stats(Connection& connection) {
  const client::Reply reply = receive(connection, {Status::ok, Status::not_found});
  return reply.status == Status::ok ? std::optional(Stats{connection.document(reply).map})
                                    : std::nullopt;
}

std::string receive_error(Connection& connection) {
  return std::string(receive(connection, {Status::found, Status::not_found}).data);
}

void stat_jobs(Client& server, std::span<const JobId> ids, const Visit& visit) {
  Connection& connection = Connection::of(server);
  std::string requests;
  for (const JobId id : ids) {
    requests += fmt::format("stats-job {}\r\n", client::number(id));
  }
  connection.send(requests);
  std::vector<Stats> found;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (auto stats = receive_stats(connection)) {
      found.push_back(std::move(*stats));
    }
  }
  std::ranges::for_each(found, visit);
}

void in_batches(std::span<const JobId> ids,
                const std::function<void(std::span<const JobId>)>& act) {
  for (std::size_t done = 0; done < ids.size(); done += batch_size) {
    act(ids.subspan(done, std::min(batch_size, ids.size() - done)));
  }
}

void list(Client& server, const std::string& tube, State state, const Visit& visit) {
  std::string cursor;
  while (const auto page = server.list_jobs(tube, state, cursor, client::max_page_size)) {
    std::ranges::for_each(page->jobs, visit);
    cursor = page->next;
    if (cursor.empty()) {
      break;
    }
  }
}

/// Finds jobs on beanstalkd by trying ids. It starts at the lowest id that a peek shows, since live
/// jobs are mostly recent, and goes up and then down. It stops early when it has found as many jobs
/// as `stats-tube` counted, but only if the server's counters have not changed. On a busy server,
/// new jobs could make up the count while old ones are still missing.
class IdScan {
 public:
  IdScan(Client& server, const Tubes& tubes, const std::vector<State>& states)
      : server_(server), tubes_(tubes.begin(), tubes.end()), states_(states) {
    const Stats stats = server.stats();
    activity_ = activity_in(stats);
    lowest_ = highest_ = std::max<std::uint64_t>(figure(stats, "total-jobs"), 1);
    for (const std::string& tube : tubes) {
      survey(tube);
    }
  }

  void run(Context& context, const Visit& visit) {
    for (std::uint64_t first = lowest_; first <= highest_ + max_id_gap && !is_complete();
         first += batch_size) {
      probe(first, first + batch_size);
    }
    for (std::uint64_t end = lowest_; end > 1 && !is_complete();) {
      const std::uint64_t first = end > batch_size ? end - batch_size : 1;
      probe(first, end);
      end = first;
    }
    if (found_.size() < expected_ && has_stood_still()) {
      context.complain(
          Exit::failure,
          fmt::format("{} of {} could not be found, as their ids are far above the rest",
                      count_of(expected_ - found_.size(), "job"), server_.address()));
    }
    std::ranges::sort(found_);
    in_batches(found_, [&](std::span<const JobId> ids) {
      stat_jobs(server_, ids, [&](const Stats& job) {
        if (is_wanted(job)) {
          visit(job);
        }
      });
    });
  }

 private:
  static std::string activity_in(const Stats& stats) {
    std::string activity;
    for (const char* key : {"total-jobs", "cmd-delete", "cmd-release", "cmd-bury", "job-timeouts",
                            "current-jobs-ready", "current-jobs-delayed", "current-jobs-buried"}) {
      activity.append(stats.text(key)).append(" ");
    }
    return activity;
  }

  void survey(const std::string& tube) {
    const Stats stats = server_.stats_tube(tube).value_or(Stats{});
    for (const State state : states_) {
      expected_ += count_in(stats, state);
      if (state == State::reserved || count_in(stats, state) == 0) {
        continue;
      }
      server_.use(tube);
      if (const auto first = server_.peek(state)) {
        lowest_ = std::min(lowest_, client::number(first->id));
        highest_ = std::max(highest_, client::number(first->id));
      }
    }
  }

  bool is_wanted(const Stats& job) const {
    const auto state = client::find_state(job.text("state"));
    return tubes_.contains(job.text("tube")) && std::ranges::find(states_, state) != states_.end();
  }

  bool has_stood_still() {
    is_still_ = is_still_ && activity_in(server_.stats()) == activity_;
    return is_still_;
  }

  bool is_complete() { return expected_ == 0 || (found_.size() >= expected_ && has_stood_still()); }

  void probe(std::uint64_t first, std::uint64_t end) {
    std::vector<JobId> ids;
    for (std::uint64_t id = first; id < end; ++id) {
      ids.push_back(JobId{id});
    }
    stat_jobs(server_, ids, [&](const Stats& job) {
      // A job put since the scan began does not extend it, or it could chase a producer for ever.
      if (std::chrono::seconds(figure(job, "age") + 1) > client::Clock::now() - began_) {
        highest_ = std::max(highest_, figure(job, "id"));
      }
      if (is_wanted(job)) {
        found_.push_back(id_of(job));
      }
    });
    progress_.advance(ids.size());
  }

  Client& server_;
  std::set<std::string, std::less<>> tubes_;
  const std::vector<State>& states_;
  client::Deadline began_ = client::Clock::now();
  std::string activity_;
  bool is_still_ = true;
  std::uint64_t expected_ = 0;
  std::uint64_t lowest_ = 0;
  std::uint64_t highest_ = 0;
  std::vector<JobId> found_;
  Progress progress_{"ids tried"};
};

}  // namespace

void for_each_job(Context& context, Client& server, const Tubes& tubes,
                  const std::vector<State>& states, const Visit& visit) {
  if (!server.is_haricot()) {
    return IdScan(server, tubes, states).run(context, visit);
  }
  Progress progress("jobs listed");
  for (const std::string& tube : tubes) {
    IdSet seen;
    for (const State state : states) {
      // A listing may have to scan every job of the server, so skip one that would be empty.
      if (count_now(server, tube, state) > 0) {
        list(server, tube, state, [&](const Stats& job) {
          if (seen.insert(id_of(job))) {
            visit(job);
            progress.advance();
          }
        });
      }
    }
  }
}

void read_jobs(Client& server, std::span<const JobId> ids,
               const std::function<void(WholeJob&)>& visit) {
  Connection& connection = Connection::of(server);
  const bool has_errors = connection.is_haricot();
  // It leaves in `batch` the ids that are not yet read, so that another node can go on from there.
  const auto read_batch = [&](std::span<const JobId>& batch) {
    std::string requests;
    for (const JobId id : batch) {
      requests += fmt::format("stats-job {0}\r\npeek {0}\r\n", client::number(id));
      requests += has_errors ? fmt::format("peek-error {}\r\n", client::number(id)) : "";
    }
    connection.send(requests);
    for (; !batch.empty(); batch = batch.subspan(1)) {
      auto stats = receive_stats(connection);
      const client::Reply peek =
          receive(connection, {Status::found, Status::not_found, Status::internal_error});
      WholeJob job{.body = std::string(peek.data),
                   .body_is_lost = peek.status == Status::internal_error};
      job.error = has_errors ? receive_error(connection) : "";
      if (stats && peek.status != Status::not_found) {
        job.stats = std::move(*stats);
        visit(job);
      }
    }
  };
  in_batches(
      ids, [&](std::span<const JobId> batch) { connection.repeating([&] { read_batch(batch); }); });
}

}  // namespace haricot::command
