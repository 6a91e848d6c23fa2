// `Client`'s puts: pipelining, and what becomes of jobs whose replies are lost.
#include "client/arguments.hpp"
#include "client/connection.hpp"
#include "client/forbidden.hpp"
#include "client/newer_commands.hpp"
#include "client/put_results.hpp"

namespace haricot {
namespace {

using client::append_number;
using client::Connection;
using protocol::Status;
using Outcome = PutResult::Outcome;

/// Jobs are sent in windows, and all replies to one window are read before the next is sent. These
/// limits bound the memory of a bulk put, and how many jobs a lost connection can leave in doubt.
constexpr std::size_t window_jobs = 2048;
constexpr std::size_t window_bytes = 256 << 10;
/// A window goes out in pieces, so that the server starts on one while the next is written.
constexpr std::size_t piece_bytes = 32 << 10;

bool needs_haricot(const NewJob& job) {
  return !job.key.empty() || job.rule != RetryRule{} || job.buried || job.attempts != 0 ||
         !job.error.empty();
}

void append_put(std::string& request, const NewJob& job) {
  append_number(request, "put ", job.priority);
  append_number(request, " ", client::whole_seconds(job.delay));
  append_number(request, " ", client::whole_seconds(job.ttr));
  append_number(request, " ", job.body.size());
  request.append("\r\n").append(job.body).append("\r\n");
}

void append_put_with(std::string& request, const NewJob& job, std::string_view tube) {
  client::append_put_with_line(request, job, tube);
  request.append("\r\n").append(job.body);
  request.append(job.error, 0, client::max_error_size).append("\r\n");
}

bool has_lane(const NewJob& job) {
  return !job.lane.empty();
}

/// The first that a server from before schedules would not know. Empty if there is none.
std::string_view newest_feature_of(std::span<const NewJob> jobs) {
  for (const NewJob& job : jobs) {
    if (const std::string_view feature = client::feature_with_schedules(job); !feature.empty()) {
      return feature;
    }
  }
  return {};
}

PutResult receive_result(Connection& connection, std::string_view tube) {
  const client::Reply reply = connection.receive(
      {Status::inserted, Status::exists, Status::replaced, Status::buried, Status::job_too_big,
       Status::draining, Status::out_of_memory, Status::forbidden});
  if (reply.status == Status::forbidden) {
    return {
        Outcome::forbidden, {}, client::forbidden_message(connection.nodes().text(), "put", tube)};
  }
  return client::put_result_of(connection, reply);
}

/// One call of `put_all`. The jobs before `results_.size()` are answered, and those from there to
/// `sent_` are in doubt.
class Pipeline {
 public:
  Pipeline(Connection& connection, std::span<const NewJob> jobs)
      : connection_(connection), jobs_(jobs) {
    results_.reserve(jobs.size());
  }

  std::vector<PutResult> run() && {
    // A lone server gets a second try.
    const std::size_t max_tries = std::max<std::size_t>(connection_.nodes().size(), 2);
    for (std::size_t tries = 1; results_.size() < jobs_.size(); ++tries) {
      try {
        while (results_.size() < jobs_.size()) {
          exchange_window();
        }
      } catch (const Error& error) {
        if (sent_ == 0) {
          throw;
        }
        if (tries >= max_tries || !may_go_on(error)) {
          give_up(error);
        }
        lost_end_ = sent_;
        loss_ = error.what();
      } catch (const std::bad_alloc&) {
        // Replies to this window may still be unread, and a later call would take them for its own.
        connection_.close();
        throw;
      }
    }
    return std::move(results_);
  }

 private:
  std::string_view tube_of(const NewJob& job) const {
    return job.tube.empty() ? connection_.used : job.tube;
  }

  void exchange_window() {
    // This needs no connection, so a put that is left unknown does not wait for one.
    if (is_left_unknown(results_.size())) {
      return results_.push_back({Outcome::unknown, {}, loss_});
    }
    const std::size_t first = results_.size();
    if (!newest_feature_.empty()) {
      client::require_schedules(connection_, newest_feature_);
    }
    if (wants_lanes_) {
      client::require_patterns(connection_, "a job with a lane");
    }
    if (wants_haricot_) {
      connection_.require_haricot("a job with a key, a retry rule or a history");
    }
    if (!connection_.is_haricot()) {
      // `use` is not pipelined: if it were refused, later jobs would go to the wrong tube.
      connection_.select(tube_of(jobs_[first]));
    }
    const std::size_t limit = std::min(jobs_.size(), first + window_jobs);
    std::size_t end = first;
    for (std::size_t bytes = 0; bytes < window_bytes; bytes += request_.size()) {
      request_.clear();
      while (end < limit && request_.size() < piece_bytes &&
             (is_left_unknown(end) || add_request(jobs_[end]))) {
        ++end;
      }
      if (request_.empty()) {
        break;
      }
      sent_ = std::max(sent_, end);
      connection_.send(request_);
    }
    while (results_.size() < end) {
      const std::size_t next = results_.size();
      results_.push_back(is_left_unknown(next) ? PutResult{Outcome::unknown, {}, loss_}
                                               : receive_result(connection_, tube_of(jobs_[next])));
    }
  }

  /// False if the job has to wait for a `use`.
  bool add_request(const NewJob& job) {
    if (connection_.is_haricot()) {
      append_put_with(request_, job, tube_of(job));
    } else if (tube_of(job) == connection_.selected()) {
      append_put(request_, job);
    } else {
      return false;
    }
    return true;
  }

  /// A job in doubt is repeated only if it has a key.
  bool is_left_unknown(std::size_t index) const {
    return index < lost_end_ && jobs_[index].key.empty();
  }

  /// With a lone server, it goes on only if that leaves no job unknown.
  bool may_go_on(const Error& error) const {
    const auto in_doubt = jobs_.first(sent_).subspan(results_.size());
    return connection_.may_hide(error) &&
           (connection_.has_other_nodes() ||
            std::ranges::none_of(in_doubt, [](const NewJob& job) { return job.key.empty(); }));
  }

  void give_up(const Error& error) {
    results_.resize(sent_, {Outcome::unknown, {}, error.what()});
    results_.resize(jobs_.size(), {Outcome::not_sent, {}, error.what()});
  }

  Connection& connection_;
  std::span<const NewJob> jobs_;
  bool wants_haricot_ = std::ranges::any_of(jobs_, needs_haricot);
  bool wants_lanes_ = std::ranges::any_of(jobs_, has_lane);
  std::string_view newest_feature_ = newest_feature_of(jobs_);
  std::vector<PutResult> results_;
  std::size_t sent_ = 0;
  /// `sent_` when a connection was last lost, and why it was.
  std::size_t lost_end_ = 0;
  std::string loss_;
  std::string request_;
};

}  // namespace

PutResult Client::put(const NewJob& job) {
  return std::move(put_all({&job, 1}).front());
}

std::vector<PutResult> Client::put_all(std::span<const NewJob> jobs) {
  for (const NewJob& job : jobs) {
    client::check(job, connection_->used);
  }
  connection_->drop_if_lost();
  return Pipeline(*connection_, jobs).run();
}

}  // namespace haricot
