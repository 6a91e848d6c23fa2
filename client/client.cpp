#include "haricot/client.hpp"

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/connection.hpp"
#include "protocol/options.hpp"

namespace haricot {
namespace {

using client::checked_tube;
using client::Connection;
using client::name_of;
using client::number;
using client::Reply;
using client::whole_seconds;
using protocol::Status;

/// Far longer than a real cursor, and short enough for the request to fit on one line.
constexpr std::size_t max_cursor_size = 200;

void require(bool condition, const char* complaint) {
  if (!condition) {
    throw Error(Error::Kind::bad_argument, complaint);
  }
}

// Each of these sends a line that may get NOT_FOUND.

bool ask(Connection& connection, std::string line, Status success) {
  return connection.call(std::move(line), {success, Status::not_found}).status == success;
}

std::optional<Job> ask_job(Connection& connection, std::string line, Status success) {
  const Reply reply = connection.call(std::move(line), {success, Status::not_found});
  return reply.status == success ? std::optional(reply.job()) : std::nullopt;
}

std::optional<std::uint64_t> ask_count(Connection& connection, std::string line, Status success) {
  const Reply reply = connection.call(std::move(line), {success, Status::not_found});
  return reply.status == success ? std::optional(connection.count(reply)) : std::nullopt;
}

std::optional<Stats> ask_stats(Connection& connection, std::string line) {
  const Reply reply = connection.call(std::move(line), {Status::ok, Status::not_found});
  return reply.status == Status::ok ? std::optional(Stats{connection.document(reply).map})
                                    : std::nullopt;
}

std::optional<std::uint64_t> ask_count_at(const Mark& mark, Connection& connection,
                                          const std::string& line, Status success) {
  require(protocol::is_mark(mark.text), "that is no mark from a server");
  connection.require_haricot("a mark");
  // A Haricot that is too old to have marks says BAD_FORMAT, and so cannot have given this one.
  const Reply reply =
      connection.call(fmt::format("{} mark={}", line, mark.text),
                      {success, Status::not_found, Status::unknown_mark, Status::bad_format});
  if (reply.status == Status::unknown_mark || reply.status == Status::bad_format) {
    throw Error(
        Error::Kind::unknown_mark,
        fmt::format(
            "{} has restarted since the mark was taken, or is another server; it changed nothing",
            connection.address().text));
  }
  return reply.status == success ? std::optional(connection.count(reply)) : std::nullopt;
}

std::string kick_line(std::string_view tube, State state, std::optional<std::uint64_t> limit) {
  require(state == State::buried || state == State::delayed,
          "only buried and delayed jobs can be kicked");
  return fmt::format("kick-tube {} {} limit={}", checked_tube(tube), name_of(state),
                     limit.value_or(UINT64_MAX));
}

std::string flush_line(std::string_view tube, std::optional<State> state,
                       std::chrono::milliseconds older_than) {
  require(state != State::reserved, "reserved jobs cannot be flushed");
  std::string line =
      fmt::format("flush-tube {} {}", checked_tube(tube), state ? name_of(*state) : "all");
  if (client::checked_time(older_than).count() > 0) {
    line += " older-than=" + protocol::format_seconds(older_than);
  }
  return line;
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
  require(options.connect_timeout.count() > 0 && options.reply_timeout.count() > 0,
          "a timeout must be more than 0");
  connection_ = std::make_unique<Connection>(client::Address::parse(address), std::move(options));
}

Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

const std::string& Client::address() const {
  return connection_->address().text;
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
      connection_->call(fmt::format("watch {}", checked_tube(tube)), {Status::watching});
  std::vector<std::string>& watched = connection_->watched;
  if (std::ranges::find(watched, tube) == watched.end()) {
    watched.emplace_back(tube);
  }
  return connection_->count(reply);
}

bool Client::ignore(std::string_view tube) {
  const Reply reply = connection_->call(fmt::format("ignore {}", checked_tube(tube)),
                                        {Status::watching, Status::not_ignored});
  if (reply.status == Status::watching) {
    std::erase(connection_->watched, tube);
  }
  return reply.status == Status::watching;
}

ReserveResult Client::reserve(std::optional<std::chrono::seconds> timeout) {
  using enum ReserveResult::Outcome;
  std::string line =
      timeout ? fmt::format("reserve-with-timeout {}", whole_seconds(*timeout)) : "reserve";
  const Reply reply = connection_->call(
      std::move(line), {Status::reserved, Status::timed_out, Status::deadline_soon},
      timeout ? *timeout : std::chrono::milliseconds::max());
  if (reply.status == Status::reserved) {
    return {reserved, reply.job()};
  }
  return {reply.status == Status::timed_out ? timed_out : deadline_soon};
}

std::optional<Job> Client::reserve_job(JobId id) {
  return ask_job(*connection_, fmt::format("reserve-job {}", number(id)), Status::reserved);
}

bool Client::touch(JobId id) {
  return ask(*connection_, fmt::format("touch {}", number(id)), Status::touched);
}

bool Client::delete_job(JobId id) {
  return ask(*connection_, fmt::format("delete {}", number(id)), Status::deleted);
}

bool Client::release(JobId id, std::uint32_t priority, std::chrono::seconds delay) {
  std::string line = fmt::format("release {} {} {}", number(id), priority, whole_seconds(delay));
  // beanstalkd buries a job that it has no memory to queue. Either way it is no longer held.
  return connection_->call(std::move(line), {Status::released, Status::buried, Status::not_found})
             .status != Status::not_found;
}

bool Client::bury(JobId id, std::uint32_t priority) {
  return ask(*connection_, fmt::format("bury {} {}", number(id), priority), Status::buried);
}

FailResult Client::fail(JobId id, std::string_view error, const RetryRule& fallback) {
  using enum FailResult::Outcome;
  error = error.substr(0, client::max_error_size);
  std::string request = fmt::format("fail {} {}{}\r\n{}", number(id), error.size(),
                                    client::options_of(fallback), error);
  connection_->require_haricot("failing a job");
  const Reply reply =
      connection_->call(std::move(request), {Status::retrying, Status::buried, Status::not_found});
  if (reply.status == Status::retrying) {
    return {retrying, std::chrono::seconds(connection_->count(reply))};
  }
  return {reply.status == Status::buried ? buried : not_held};
}

bool Client::return_job(JobId id) {
  connection_->require_haricot("returning a job");
  return ask(*connection_, fmt::format("return {}", number(id)), Status::returned);
}

// Looking

std::optional<Job> Client::peek(JobId id) {
  return ask_job(*connection_, fmt::format("peek {}", number(id)), Status::found);
}

std::optional<Job> Client::peek(State state) {
  require(state != State::reserved, "only ready, delayed and buried jobs can be peeked by state");
  connection_->select(connection_->used);
  return ask_job(*connection_, fmt::format("peek-{}", name_of(state)), Status::found);
}

std::optional<std::string> Client::peek_error(JobId id) {
  connection_->require_haricot("reading a job's error");
  auto found = ask_job(*connection_, fmt::format("peek-error {}", number(id)), Status::found);
  return found ? std::optional(std::move(found->body)) : std::nullopt;
}

Stats Client::stats() {
  return {connection_->document(connection_->call("stats", {Status::ok})).map};
}

std::optional<Stats> Client::stats_tube(std::string_view tube) {
  return ask_stats(*connection_, fmt::format("stats-tube {}", checked_tube(tube)));
}

std::optional<Stats> Client::stats_job(JobId id) {
  return ask_stats(*connection_, fmt::format("stats-job {}", number(id)));
}

std::vector<std::string> Client::list_tubes() {
  return connection_->document(connection_->call("list-tubes", {Status::ok})).names;
}

std::vector<std::string> Client::list_tubes_watched() {
  return connection_->document(connection_->call("list-tubes-watched", {Status::ok})).names;
}

std::string Client::list_tube_used() {
  connection_->select(connection_->used);
  return std::string(connection_->call("list-tube-used", {Status::using_tube}).data);
}

std::optional<JobPage> Client::list_jobs(std::string_view tube, State state, std::string_view after,
                                         std::uint32_t limit) {
  require(limit >= 1 && limit <= client::max_page_size, "a page has from 1 to 1000 jobs");
  require(
      after.size() <= max_cursor_size && std::ranges::all_of(after, [](char c) { return c > ' '; }),
      "a listing goes on from the `next` of an earlier page");
  std::string line = fmt::format("list-jobs {} {} after={} limit={}", checked_tube(tube),
                                 name_of(state), after, limit);
  connection_->require_haricot("listing jobs");
  const Reply reply = connection_->call(std::move(line), {Status::ok, Status::not_found});
  if (reply.status == Status::not_found) {
    return std::nullopt;
  }
  protocol::YamlDocument document = connection_->document(reply);
  JobPage page{.next = std::string(Stats{std::move(document.map)}.text("next"))};
  if (!page.next.empty() && page.next == after) {
    connection_->reject("a page that leads back to itself");
  }
  for (protocol::YamlMap& job : document.maps) {
    page.jobs.push_back({std::move(job)});
  }
  return page;
}

std::string Client::help(std::string_view command) {
  require(command.empty() || protocol::is_tube_name(command), "that is no command's name");
  connection_->require_haricot("help");
  return std::string(connection_->call(fmt::format("help {}", command), {Status::ok}).data);
}

// Operating

std::uint64_t Client::kick(std::uint32_t limit) {
  connection_->select(connection_->used);
  return connection_->count(connection_->call(fmt::format("kick {}", limit), {Status::kicked}));
}

bool Client::kick_job(JobId id) {
  return ask(*connection_, fmt::format("kick-job {}", number(id)), Status::kicked);
}

std::optional<std::uint64_t> Client::kick_tube(std::string_view tube, State state,
                                               std::optional<std::uint64_t> limit) {
  std::string line = kick_line(tube, state, limit);
  connection_->require_haricot("kicking one state of a tube");
  return ask_count(*connection_, std::move(line), Status::kicked);
}

std::optional<std::uint64_t> Client::flush_tube(std::string_view tube, std::optional<State> state,
                                                std::chrono::milliseconds older_than) {
  std::string line = flush_line(tube, state, older_than);
  connection_->require_haricot("flushing a tube");
  return ask_count(*connection_, std::move(line), Status::flushed);
}

Mark Client::mark() {
  connection_->require_haricot("a mark");
  const Reply reply = connection_->call("mark", {Status::marked, Status::unknown_command});
  if (reply.status == Status::unknown_command) {
    throw Error(Error::Kind::unsupported,
                fmt::format("a mark needs a newer Haricot than the one at {}", address()));
  }
  return {std::string(reply.data)};
}

std::optional<std::uint64_t> Client::kick_tube_at(const Mark& mark, std::string_view tube,
                                                  State state, std::optional<std::uint64_t> limit) {
  return ask_count_at(mark, *connection_, kick_line(tube, state, limit), Status::kicked);
}

std::optional<std::uint64_t> Client::flush_tube_at(const Mark& mark, std::string_view tube,
                                                   std::optional<State> state,
                                                   std::chrono::milliseconds older_than) {
  return ask_count_at(mark, *connection_, flush_line(tube, state, older_than), Status::flushed);
}

bool Client::pause_tube(std::string_view tube, std::chrono::seconds time) {
  return ask(*connection_, fmt::format("pause-tube {} {}", checked_tube(tube), whole_seconds(time)),
             Status::paused);
}

void Client::configure_tube(std::string_view tube, const TubeSettings& settings,
                            const std::vector<Setting>& unset) {
  std::string line =
      fmt::format("configure-tube {}{}", checked_tube(tube), client::options_of(settings, unset));
  connection_->require_haricot("configuring a tube");
  connection_->call(std::move(line), {Status::configured});
}

void Client::drain(bool on) {
  connection_->require_haricot("switching drain mode");
  connection_->call(on ? "drain on" : "drain off", {on ? Status::draining : Status::accepting});
}

void Client::quit() {
  connection_->close();
}

}  // namespace haricot
