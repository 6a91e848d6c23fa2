#include "client/command/work/attempt.hpp"

#include <array>
#include <csignal>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/output.hpp"
#include "client/text.hpp"
#include "protocol/options.hpp"

namespace haricot::command {
namespace {

using client::Clock;

/// Keeps an attempt's line in the log short. The server is sent the whole error.
constexpr std::size_t max_summary_width = 200;

/// With three touches in each TTR, one can be late without the job being lost.
constexpr int touches_per_ttr = 3;
/// Keeps a very short TTR from making the worker do nothing but touch.
constexpr Millis min_touch_interval{10};

/// Haricot counts attempts, from zero again after a kick. beanstalkd has only `reserves`, which it
/// never resets. So for it, each earlier burial is assumed to have taken `max_attempts` reserves,
/// and those are subtracted.
std::uint64_t attempt_number(const Stats& job, const RetryRule& rule) {
  const std::uint64_t reserves = figure(job, "reserves");
  const std::uint64_t spent = figure(job, "buries") * rule.max_attempts.value_or(0);
  return job.number("attempts").value_or(reserves > spent ? reserves - spent : 1);
}

/// The backoff for a job on beanstalkd, which has no retry rules and takes only whole seconds.
std::chrono::seconds wait_after(std::uint64_t attempt, const RetryRule& rule) {
  const protocol::Backoff backoff =
      protocol::parse_options(client::options_of(rule), protocol::option::of_rule)
          .options.settings.values.rule.backoff.value_or(protocol::Backoff{});
  const Millis wait =
      backoff.after(static_cast<std::uint32_t>(std::min<std::uint64_t>(attempt, UINT32_MAX)));
  std::minstd_rand random(std::random_device{}());
  return std::chrono::ceil<std::chrono::seconds>(
      protocol::with_jitter(wait, rule.jitter.value_or(0), random));
}

}  // namespace

Attempt::Attempt(Context& context, Feed& feed, Delivery delivery, const Reaper& reaper,
                 const FileLimit& file_limit)
    : context_(context),
      options_(context.given.work),
      feed_(feed),
      delivery_(std::move(delivery)),
      number_(attempt_number(delivery_.stats, options_.rule)),
      touch_interval_(std::max(delivery_.ttr() / touches_per_ttr, min_touch_interval)),
      next_touch_(client::after(touch_interval_)),
      next_signal_(options_.timeout.count() > 0 ? client::after(options_.timeout) : client::never),
      child_(start(reaper, file_limit)) {}

Child Attempt::start(const Reaper& reaper, const FileLimit& file_limit) {
  const std::string body = std::move(delivery_.job.body);
  try {
    return {{options_.program,
             {{"HARICOT_JOB_ID", std::to_string(client::number(delivery_.job.id))},
              {"HARICOT_TUBE", std::string(delivery_.stats.text("tube"))},
              {"HARICOT_ATTEMPT", std::to_string(number_)}},
             body,
             context_.given.json ? STDERR_FILENO : STDOUT_FILENO,
             file_limit},
            reaper};
  } catch (const Failure& failure) {
    course_ = Course::abandoned;
    // End the waiting reserve first, or this worker would get the same job straight back.
    feed_.withdraw();
    const bool returned = settle("").outcome == Verdict::Outcome::returned;
    throw Failure(failure.exit(),
                  fmt::format("{}{}", failure.what(), returned ? ". Gave back " + name() : ""));
  }
}

bool Attempt::tend() {
  if (const std::optional<int> status = child_.tend()) {
    const bool has_failed =
        course_ == Course::timed_out || (course_ == Course::running && *status != 0);
    const std::string error = has_failed ? error_text(*status) : "";
    log(settle(error), error);
    if (delivery_.is_held) {
      feed_.recycle(std::move(delivery_.holder));
    }
    return true;
  }
  if (Clock::now() >= next_signal_) {
    terminate(course_ == Course::running ? Course::timed_out : course_);
  }
  if (Clock::now() >= next_touch_) {
    touch();
  }
  return false;
}

void Attempt::abandon() {
  // A job that has run out of time has failed, whatever happens to the worker.
  terminate(course_ == Course::running ? Course::abandoned : course_);
}

void Attempt::terminate(Course reason) {
  if (std::exchange(course_, reason) == Course::running) {
    child_.signal_group(SIGTERM);
    // A stopped process would not act on it.
    child_.signal_group(SIGCONT);
    next_signal_ = client::after(options_.kill_after);
  } else {
    child_.signal_group(SIGKILL);
    next_signal_ = client::never;
  }
}

void Attempt::touch() {
  next_touch_ = client::after(touch_interval_);
  try {
    if (!delivery_.touch()) {
      lose("its TTR ran out");
    }
  } catch (const Error& error) {
    lose(error.what());
  }
}

void Attempt::lose(std::string_view cause) {
  say(fmt::format("{} is no longer held: {}", name(), cause));
  delivery_.is_held = false;
  next_touch_ = client::never;
  delivery_.holder.quit();
}

/// `haricot failed` shows only the first line of this text. So that line includes the last line of
/// stderr, where most programs say why they gave up.
std::string Attempt::error_text(int status) const {
  std::string text =
      course_ == Course::timed_out
          ? fmt::format("timed out after {}s", protocol::format_seconds(options_.timeout))
          : describe_status(status);
  const std::string_view tail = child_.error_tail();
  const std::string_view last = client::trimmed(tail.substr(tail.rfind('\n') + 1));
  if (!last.empty()) {
    text.append(": ").append(last);
  }
  if (last != tail) {
    text.append("\n\n").append(tail);
  }
  return text;
}

Attempt::Verdict Attempt::settle(const std::string& error) {
  using enum Verdict::Outcome;
  if (!delivery_.is_held) {
    return {lost};
  }
  try {
    Verdict verdict{lost};
    if (course_ == Course::abandoned) {
      verdict = {delivery_.give_back() ? returned : lost};
    } else if (error.empty()) {
      verdict = {may_delete() && delivery_.holder.delete_job(delivery_.job.id) ? done : lost};
    } else {
      verdict = delivery_.holder.is_haricot() ? fail(error) : fail_on_beanstalkd();
    }
    if (verdict.outcome == lost) {
      lose("its TTR ran out");
    }
    return verdict;
  } catch (const Error& trouble) {
    lose(trouble.what());
    return {lost};
  }
}

/// Unlike the other ways to end an attempt, `delete` also works on a job that nobody holds, such as
/// one that another worker has buried since its TTR ran out here. A job that merely waits for its
/// next attempt may go, which saves running it twice.
bool Attempt::may_delete() {
  if (delivery_.touch()) {
    return true;
  }
  const std::optional<Stats> now = delivery_.holder.stats_job(delivery_.job.id);
  return now && now->text("state") != "buried" &&
         figure(*now, "reserves") == figure(delivery_.stats, "reserves");
}

Attempt::Verdict Attempt::fail(const std::string& error) {
  using enum Verdict::Outcome;
  const FailResult result = delivery_.holder.fail(delivery_.job.id, error, options_.rule);
  if (result.outcome == FailResult::Outcome::retrying) {
    return {retrying, static_cast<std::uint64_t>(result.wait.count())};
  }
  return {result.outcome == FailResult::Outcome::buried ? failed : lost};
}

Attempt::Verdict Attempt::fail_on_beanstalkd() {
  using enum Verdict::Outcome;
  const JobId id = delivery_.job.id;
  const auto priority = static_cast<std::uint32_t>(figure(delivery_.stats, "pri"));
  if (const std::uint32_t limit = options_.rule.max_attempts.value_or(0);
      limit > 0 && number_ >= limit) {
    return {delivery_.holder.bury(id, priority) ? failed : lost};
  }
  const std::chrono::seconds wait = wait_after(number_, options_.rule);
  return {delivery_.holder.release(id, priority, wait) ? retrying : lost,
          static_cast<std::uint64_t>(wait.count())};
}

void Attempt::log(Verdict verdict, std::string_view error) const {
  struct Wording {
    const char* for_scripts;
    const char* for_people;
    Style style;
  };
  constexpr auto wordings = std::to_array<Wording>({{"done", "done", Style::green},
                                                    {"retrying", "failed", Style::yellow},
                                                    {"failed", "failed for good", Style::red},
                                                    {"returned", "given back", Style::yellow},
                                                    {"lost", "ended unreported", Style::red}});
  const Wording& wording = wordings.at(static_cast<std::size_t>(verdict.outcome));
  const bool retries = verdict.outcome == Verdict::Outcome::retrying;
  const auto elapsed = std::chrono::ceil<Millis>(Clock::now() - began_);
  if (context_.given.json) {
    return write_fully(
        STDOUT_FILENO,
        to_json({{"server", delivery_.holder.address()},
                 {"id", client::number(delivery_.job.id)},
                 {"tube", std::string(delivery_.stats.text("tube"))},
                 {"attempt", number_},
                 {"outcome", wording.for_scripts},
                 {"elapsed_ms", static_cast<std::uint64_t>(elapsed.count())},
                 retries ? Field{"retry_in", verdict.retry_in} : Field{"retry_in", {}},
                 {"error", std::string(error)}}));
  }
  // The time is shown only on a terminal, because journald and other log collectors add their own.
  std::string line = ::isatty(STDOUT_FILENO) == 1 ? format_time(unix_now(), "%T ") : "";
  line += fmt::format("{}, attempt {}: {} after {}s", name(), number_,
                      styled(wording.for_people, wording.style), protocol::format_seconds(elapsed));
  line += retries ? ", retry in " + format_duration(verdict.retry_in) : "";
  line += verdict.outcome == Verdict::Outcome::lost ? ", and may run again" : "";
  line += error.empty()
              ? ""
              : ": " + client::excerpt(error.substr(0, error.find('\n')), max_summary_width);
  write_fully(STDOUT_FILENO, line + '\n');
}

std::string Attempt::name() const {
  return name_of(delivery_, context_);
}

}  // namespace haricot::command
