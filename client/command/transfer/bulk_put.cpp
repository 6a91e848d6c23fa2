#include "client/command/transfer/bulk_put.hpp"

#include <fmt/format.h>

#include "client/command/base/refusal.hpp"
#include "client/connection.hpp"

namespace haricot::command {
namespace {

using Outcome = PutResult::Outcome;

/// As many as the library sends in one window. A batch also ends at each read of the input, which
/// bounds its bytes.
constexpr std::size_t max_batch_jobs = 2048;

/// Such as "lines 4-9, 12". The numbers ascend.
std::string name_lines(const std::vector<std::uint64_t>& lines) {
  std::string text = lines.size() == 1 ? "line " : "lines ";
  for (std::size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1) {
      ++last;
    }
    text += fmt::format("{}{}", first == 0 ? "" : ", ", lines[first]);
    text += last > first ? fmt::format("-{}", lines[last]) : "";
  }
  return text;
}

}  // namespace

BulkPut::BulkPut(Context& context, std::size_t max_line, Stored stored)
    : context_(context), lines_(max_line, [this] { send(); }), stored_(std::move(stored)) {}

void BulkPut::run(const std::function<void(std::string_view)>& read) {
  try {
    std::optional<Failure> cause;
    try {
      while (const auto text = lines_.next()) {
        read(*text);
      }
    } catch (const Failure& failure) {
      cause = failure;
    } catch (const Error& error) {
      cause = explain(error);
    }
    send();
    if (cause) {
      throw with_account(line(), *cause, total_);
    }
  } catch (const Stop& stop) {
    throw stop.failure;
  }
}

void BulkPut::add(Client& server, NewJob job) {
  // Checking the size here stops the run at this line, before any later job has been sent.
  if (job.body.size() > client::Connection::of(server).max_job_size()) {
    throw refusal(server, {Outcome::too_big});
  }
  std::vector<NewJob>& jobs = batches_[&server].jobs;
  entries_.push_back({line(), &server, jobs.size()});
  jobs.push_back(std::move(job));
  if (entries_.size() >= max_batch_jobs) {
    send();
  }
}

void BulkPut::send() {
  for (auto& [server, batch] : batches_) {
    try {
      batch.results = batch.jobs.empty() ? std::vector<PutResult>() : server->put_all(batch.jobs);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::unsupported) {
        throw Stop{explain(error)};
      }
      batch.results.assign(batch.jobs.size(), {Outcome::not_sent, {}, error.what()});
    }
    batch.jobs.clear();
  }
  const auto stop =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return stops_the_run(entry); });
  const auto stored = static_cast<std::uint64_t>(std::count_if(
      entries_.begin(), stop, [&](const Entry& entry) { return result_of(entry).stored(); }));
  const std::optional<Failure> trouble = tell_stored();
  tell_unknown({entries_.begin(), stop});
  if (stop != entries_.end()) {
    stop_at({stop, entries_.end()}, total_ + stored);
  }
  total_ += stored;
  if (trouble) {
    throw Stop{with_account(entries_.back().line + 1, *trouble, total_)};
  }
  progress_.advance(stored);
  entries_.clear();
}

const PutResult& BulkPut::result_of(const Entry& entry) {
  return batches_[entry.server].results[entry.index];
}

bool BulkPut::stops_the_run(const Entry& entry) {
  const PutResult& result = result_of(entry);
  return !result.stored() && (result.outcome != Outcome::unknown ||
                              !client::Connection::of(*entry.server).has_other_nodes());
}

void BulkPut::tell_unknown(std::span<const Entry> entries) {
  std::vector<std::uint64_t> lines;
  std::string_view reason;
  for (const Entry& entry : entries) {
    if (const PutResult& result = result_of(entry); result.outcome == Outcome::unknown) {
      lines.push_back(entry.line);
      reason = result.reason;
    }
  }
  if (!lines.empty()) {
    context_.complain(Exit::unknown, fmt::format("{}. Unknown, as the replies were lost: {}.",
                                                 reason, name_lines(lines)));
  }
}

std::optional<Failure> BulkPut::tell_stored() {
  try {
    for (const Entry& entry : entries_) {
      if (const PutResult& result = result_of(entry); result.stored()) {
        stored_(*entry.server, result, entry.line);
      }
    }
    if (!entries_.empty()) {
      flush_output();
    }
    return std::nullopt;
  } catch (const ReaderLeft&) {
    return Failure(Exit::failure, "nothing reads the output any more");
  } catch (const Failure& failure) {
    return failure;
  } catch (const Error& error) {
    return explain(error);
  }
}

void BulkPut::stop_at(std::span<const Entry> rest, std::uint64_t stored_before) {
  std::vector<std::uint64_t> stored;
  std::vector<std::uint64_t> unknown;
  for (const Entry& entry : rest) {
    if (result_of(entry).stored()) {
      stored.push_back(entry.line);
    } else if (result_of(entry).outcome == Outcome::unknown) {
      unknown.push_back(entry.line);
    }
  }
  const Entry& first = rest.front();
  const Failure cause = refusal(*first.server, result_of(first));
  std::string message = with_account(first.line, cause, stored_before).what();
  if (!stored.empty()) {
    message += fmt::format(" So did {}, already on the way.", name_lines(stored));
  }
  if (!unknown.empty()) {
    message += fmt::format(" Unknown, as the replies were lost: {}.", name_lines(unknown));
  }
  throw Stop{{unknown.empty() ? cause.exit() : Exit::unknown, message}};
}

Failure BulkPut::with_account(std::uint64_t line, const Failure& cause, std::uint64_t stored) {
  return {cause.exit(), fmt::format("stopped at line {}: {}. Before it, {} went in.", line,
                                    cause.what(), count_of(stored, "job"))};
}

}  // namespace haricot::command
