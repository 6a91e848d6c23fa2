#include "haricot/client.hpp"

#include <array>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/connection.hpp"
#include "client/listing.hpp"
#include "protocol/words.hpp"

namespace haricot {
namespace {

using client::checked_tube;
using client::Connection;
using client::name_of;
using client::number;
using client::Reply;
using client::require;
using client::whole_seconds;
using protocol::Status;

/// For a command that ends the client's hold on a job.
Reply settle(Connection& connection, JobId id, std::string line, client::Expected expected) {
  const Reply reply = connection.change(std::move(line), expected);
  connection.let_go(id);
  return reply;
}

bool settle(Connection& connection, JobId id, std::string line, Status success) {
  return settle(connection, id, std::move(line), {success, Status::not_found}).status == success;
}

std::optional<Job> job_in(const Connection& connection, const Reply& reply) {
  if (reply.status == Status::internal_error) {
    throw Error(
        Error::Kind::body_lost,
        connection.nodes().text() + " has lost that job's body; the job's error says where");
  }
  return reply.status == Status::not_found ? std::nullopt : std::optional(reply.job());
}

std::optional<Job> ask_job(Connection& connection, const std::string& line) {
  return job_in(connection,
                connection.ask(line, {Status::found, Status::not_found, Status::internal_error}));
}

/// A new connection uses `default`, so the two commands are repeated together.
Reply ask_of_used_tube(Connection& connection, const std::string& line, client::Expected expected) {
  return connection.repeating([&] {
    connection.select(connection.used);
    return connection.call(line, expected);
  });
}

std::optional<Stats> ask_stats(Connection& connection, const std::string& line) {
  const Reply reply = connection.ask(line, {Status::ok, Status::not_found});
  return reply.status == Status::ok ? std::optional(Stats{connection.document(reply).map})
                                    : std::nullopt;
}

}  // namespace

std::string_view Stats::text(std::string_view key) const {
  for (const auto& entry : entries) {
    if (entry.first == key) {
      return entry.second;
    }
  }
  return "";
}

std::optional<std::uint64_t> Stats::number(std::string_view key) const {
  return protocol::parse_number<std::uint64_t>(text(key));
}

Client::Client(std::string_view address, ClientOptions options) {
  require(options.connect_timeout.count() > 0 && options.reply_timeout.count() > 0 &&
              options.scan_timeout.count() > 0,
          "a timeout must be more than 0");
  connection_ = std::make_unique<Connection>(client::Nodes::parse(address), std::move(options));
}

Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

const std::string& Client::address() const {
  return connection_->nodes().text();
}

bool Client::is_haricot() {
  return connection_->is_haricot();
}

void Client::use(std::string_view tube) {
  connection_->select(checked_tube(tube));
  connection_->used = tube;
}

// Working

std::size_t Client::watch(std::string_view tube) {
  const Reply reply =
      connection_->ask(fmt::format("watch {}", checked_tube(tube)), {Status::watching});
  std::vector<std::string>& watched = connection_->watched;
  if (std::ranges::find(watched, tube) == watched.end()) {
    watched.emplace_back(tube);
  }
  return connection_->lacks_watches() ? watched.size() : connection_->count(reply);
}

bool Client::ignore(std::string_view tube) {
  const std::string line = fmt::format("ignore {}", checked_tube(tube));
  std::vector<std::string>& watched = connection_->watched;
  const bool is_ignored = connection_->repeating([&] {
    connection_->open();
    // The server's set is then not the caller's, so it cannot tell which tube is the last.
    const bool is_last = watched.size() == 1 && watched.front() == tube;
    if (connection_->lacks_watches() && (is_last || tube == "default")) {
      return !is_last;
    }
    return connection_->call(line, {Status::watching, Status::not_ignored}).status ==
           Status::watching;
  });
  if (is_ignored) {
    std::erase(watched, tube);
  }
  return is_ignored;
}

ReserveResult Client::reserve(std::optional<std::chrono::seconds> timeout) {
  using enum ReserveResult::Outcome;
  const client::Deadline began = client::Clock::now();
  const std::chrono::seconds limit(whole_seconds(timeout.value_or(std::chrono::seconds(0))));
  // This is harmless to repeat: a job that was on its way is ready again once its node is lost.
  const Reply reply = connection_->repeating([&] {
    const std::array expected{Status::reserved, Status::timed_out, Status::deadline_soon};
    connection_->require_watches();
    if (!timeout) {
      return connection_->call("reserve", expected, std::chrono::milliseconds::max());
    }
    const auto waited = std::chrono::floor<std::chrono::seconds>(client::Clock::now() - began);
    const std::chrono::seconds left = limit - std::min(waited, limit);
    return connection_->call(fmt::format("reserve-with-timeout {}", left.count()), expected, left);
  });
  if (reply.status == Status::reserved) {
    return {reserved, reply.job()};
  }
  return {reply.status == Status::timed_out ? timed_out : deadline_soon};
}

std::optional<Job> Client::reserve_job(JobId id) {
  return job_in(*connection_,
                connection_->change(fmt::format("reserve-job {}", number(id)),
                                    {Status::reserved, Status::not_found, Status::internal_error}));
}

bool Client::touch(JobId id) {
  const bool is_held =
      connection_->change(fmt::format("touch {}", number(id)), {Status::touched, Status::not_found})
          .status == Status::touched;
  if (!is_held) {
    connection_->let_go(id);
  }
  return is_held;
}

bool Client::delete_job(JobId id) {
  return settle(*connection_, id, fmt::format("delete {}", number(id)), Status::deleted);
}

bool Client::release(JobId id, std::uint32_t priority, std::chrono::seconds delay) {
  std::string line = fmt::format("release {} {} {}", number(id), priority, whole_seconds(delay));
  // beanstalkd buries a job that it has no memory to queue. Either way it is no longer held.
  return settle(*connection_, id, std::move(line),
                {Status::released, Status::buried, Status::not_found})
             .status != Status::not_found;
}

bool Client::bury(JobId id, std::uint32_t priority) {
  return settle(*connection_, id, fmt::format("bury {} {}", number(id), priority), Status::buried);
}

FailResult Client::fail(JobId id, std::string_view error, const RetryRule& fallback) {
  using enum FailResult::Outcome;
  error = error.substr(0, client::max_error_size);
  std::string request = fmt::format("fail {} {}{}\r\n{}", number(id), error.size(),
                                    client::options_of(fallback), error);
  connection_->require_haricot("failing a job");
  const Reply reply = settle(*connection_, id, std::move(request),
                             {Status::retrying, Status::buried, Status::not_found});
  if (reply.status == Status::retrying) {
    return {retrying, std::chrono::seconds(connection_->count(reply))};
  }
  return {reply.status == Status::buried ? buried : not_held};
}

bool Client::return_job(JobId id) {
  connection_->require_haricot("returning a job");
  return settle(*connection_, id, fmt::format("return {}", number(id)), Status::returned);
}

// Looking

std::optional<Job> Client::peek(JobId id) {
  return ask_job(*connection_, fmt::format("peek {}", number(id)));
}

std::optional<Job> Client::peek(State state) {
  require(state != State::reserved, "only ready, delayed and buried jobs can be peeked by state");
  return job_in(*connection_,
                ask_of_used_tube(*connection_, fmt::format("peek-{}", name_of(state)),
                                 {Status::found, Status::not_found, Status::internal_error}));
}

std::optional<std::string> Client::peek_error(JobId id) {
  connection_->require_haricot("reading a job's error");
  auto found = ask_job(*connection_, fmt::format("peek-error {}", number(id)));
  return found ? std::optional(std::move(found->body)) : std::nullopt;
}

Stats Client::stats() {
  return {connection_->document(connection_->ask("stats", {Status::ok})).map};
}

std::optional<Stats> Client::stats_tube(std::string_view tube) {
  return ask_stats(*connection_, fmt::format("stats-tube {}", checked_tube(tube)));
}

std::optional<Stats> Client::stats_job(JobId id) {
  return ask_stats(*connection_, fmt::format("stats-job {}", number(id)));
}

std::vector<std::string> Client::list_tubes() {
  return connection_->document(connection_->ask("list-tubes", {Status::ok})).names;
}

std::vector<std::string> Client::list_tubes_watched() {
  const Reply reply = connection_->ask("list-tubes-watched", {Status::ok});
  return connection_->lacks_watches() ? connection_->watched : connection_->document(reply).names;
}

std::string Client::list_tube_used() {
  try {
    return std::string(ask_of_used_tube(*connection_, "list-tube-used", {Status::using_tube}).data);
  } catch (const Error& error) {
    // The server may refuse to go back to it, but puts still name this tube.
    if (error.kind() != Error::Kind::forbidden) {
      throw;
    }
    return connection_->used;
  }
}

std::optional<JobPage> Client::list_jobs(std::string_view tube, State state, std::string_view after,
                                         std::uint32_t limit) {
  const std::string line = fmt::format("list-jobs {} {}{}", checked_tube(tube), name_of(state),
                                       client::page_options(after, limit));
  connection_->require_haricot("listing jobs");
  const Reply reply = connection_->ask(line, {Status::ok, Status::not_found});
  if (reply.status == Status::not_found) {
    return std::nullopt;
  }
  client::Listing page = client::listing_in(connection_->document(reply), "jobs");
  std::string next = client::next_page(*connection_, page, after);
  return JobPage{std::move(page.entries), std::move(next)};
}

std::string Client::help(std::string_view command) {
  require(command.empty() || protocol::is_tube_name(command), "that is no command's name");
  connection_->require_haricot("help");
  return std::string(connection_->ask(fmt::format("help {}", command), {Status::ok}).data);
}

void Client::quit() {
  connection_->close();
}

}  // namespace haricot
