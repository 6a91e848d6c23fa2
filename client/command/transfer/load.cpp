// `haricot load`.
#include <unordered_map>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/base/listings.hpp"
#include "client/command/base/refusal.hpp"
#include "client/command/transfer/bulk_put.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/transfer/dump_format.hpp"
#include "client/command/transfer/key_batch.hpp"
#include "client/command/transfer/late_settings.hpp"
#include "client/command/transfer/loaded_groups.hpp"
#include "client/newer_commands.hpp"

namespace haricot::command {
namespace {

/// Bounds the cache of tubes' servers, since a dump may have any number of tubes.
constexpr std::size_t max_remembered_tubes = 10'000;
/// beanstalkd cannot put a job as buried, so the job is put, reserved and buried. This delay keeps
/// workers from taking it in between.
constexpr std::chrono::hours time_to_bury{24};
/// See docs/backup-format.md.
constexpr std::string_view first_line_of_backup = "\x89HARICOT";

class Loader {
 public:
  explicit Loader(Context& context) : context_(context) {}

  void run() {
    bool read_all = false;
    try {
      bulk_.run([this](std::string_view text) { read(text); });
      // Lines that were in doubt when a node was lost have been named, and did not stop the load.
      read_all = context_.exit() == Exit::success || context_.exit() == Exit::unknown;
    } catch (const Failure& failure) {
      context_.complain(failure);
    }
    try {
      keys_.send();
    } catch (const Failure& failure) {
      context_.complain(failure);
    }
    settings_.finish(context_);
    if (dropped_ > 0) {
      say(fmt::format(
          "beanstalkd has no keys, {}retry rules, attempts, errors or tube settings; they "
          "were left out of {}",
          has_dropped_newer_ ? "lanes, groups, expiry, schedules, " : "",
          count_of(dropped_, "line")));
    }
    if (held_ > 0) {
      context_.complain(
          Exit::failure,
          fmt::format("{} could not be left waiting, and went in as failed; see `haricot failed`. "
                      "The first is of {}",
                      count_of(held_, "job"), first_held_));
    }
    if (read_all) {
      summarise();
    }
  }

 private:
  void read(std::string_view text) {
    if (text == first_line_of_backup) {
      throw Failure(Exit::usage, "this is a backup, and no dump; give it to `haricot restore`");
    }
    DumpLine line = read_dump_line(json_.read(text));
    if (!is_open_ && !std::holds_alternative<DumpStart>(line)) {
      throw Failure(Exit::usage, R"(a dump starts with {"type":"dump","version":1})");
    }
    if (!std::holds_alternative<KeptKey>(line)) {
      keys_.send();
    }
    std::visit([this](auto& each) { take(each); }, line);
  }

  void take(DumpStart start) {
    version_ = start.version;
    is_cut_short_ |= is_open_;
    is_open_ = has_started_ = true;
  }

  void take(DumpEnd /*end*/) { is_open_ = false; }

  /// `what` is empty if the line has nothing that version 1 lacks.
  void require_newest_version(std::string_view what) const {
    if (!what.empty() && version_ < newest_dump_version) {
      throw Failure(Exit::usage,
                    fmt::format(R"(lines with {} need a dump that starts with "version":2)", what));
    }
  }

  void take(const Pattern& pattern) {
    require_newest_version("a pattern");
    bulk_.send();
    groups_.forget_settings();
    std::size_t takers = 0;
    for (Client& server : context_.servers.all()) {
      if (server.is_haricot()) {
        settings_.configure(server, pattern.name, pattern.settings);
        ++takers;
      }
    }
    patterns_ += takers > 0 ? 1 : 0;
    dropped_ += takers < context_.servers.all().size() ? 1 : 0;
  }

  void take(const DumpedTube& tube) {
    require_newest_version(newer_keys_in(tube.settings));
    bulk_.send();
    groups_.forget_settings();
    Client& server = server_of(tube.name);
    if (tube.settings != TubeSettings{} && !server.is_haricot()) {
      ++dropped_;
    } else if (tube.settings != TubeSettings{}) {
      settings_.configure(server, tube.name, tube.settings);
      ++configured_;
    }
    if (tube.pause.count() > 0) {
      // Watching makes the tube, and keeps it until its jobs come.
      server.watch(tube.name);
      server.pause_tube(tube.name, std::chrono::ceil<std::chrono::seconds>(tube.pause));
    }
  }

  void take(DumpedJob& dumped) {
    NewJob& job = dumped.job;
    require_newest_version(newer_keys_in(job));
    Client& server = server_of(job.tube);
    if (server.is_haricot()) {
      fit_to_haricot(server, job);
    }
    if (!job.wait_for.empty() && !job.buried) {
      bury_unless_it_can_wait(server, dumped);
    }
    if (!job.group.empty()) {
      groups_.add_member(server, job, bulk_.line());
    }
    if (!server.is_haricot()) {
      fit_to_beanstalkd(job);
    }
    bulk_.add(server, std::move(job));
  }

  void fit_to_haricot(Client& server, NewJob& job) {
    // Asked here, so that a server that is too old stops the load at this very line.
    if (const std::string_view feature = client::feature_with_schedules(job); !feature.empty()) {
      client::require_schedules(client::Connection::of(server), feature);
    }
    if (!job.lane.empty()) {
      client::require_patterns(client::Connection::of(server), "a job with a lane");
    }
    if (!has_expiry_and_key_by(server)) {
      return;
    }
    // The job is no new one, so its tube's settings must not re-time it, give it a key, or let it
    // replace another.
    if (!job.expires_in) {
      job.ttl = Millis(0);
    }
    if (job.key.empty()) {
      job.ignores_key_by = true;
    } else {
      job.on_duplicate = OnDuplicate::ignore;
    }
    client::check(job);
  }

  /// Cached, because the library would ask an older server again for every job.
  bool has_expiry_and_key_by(Client& server) {
    const auto known = have_expiry_.find(&server);
    return known != have_expiry_.end()
               ? known->second
               : have_expiry_.emplace(&server, has_schedules(server)).first->second;
  }

  void fit_to_beanstalkd(NewJob& job) {
    const bool is_newer = !newer_keys_in(job).empty();
    const bool loses = !job.key.empty() || job.rule != RetryRule{} || job.attempts > 0 ||
                       !job.error.empty() || is_newer;
    has_dropped_newer_ |= is_newer;
    dropped_ += loses ? 1 : 0;
    if (job.buried) {
      burials_[bulk_.line()] = job.priority;
      job.delay = time_to_bury;
    }
    job = {std::move(job.tube), std::move(job.body), job.priority, job.delay, job.ttr};
  }

  /// A failed job can be retried, whereas one that has started too early cannot be called back.
  void bury_unless_it_can_wait(Client& server, DumpedJob& dumped) {
    NewJob& job = dumped.job;
    if (groups_.has_unconfirmed(job.wait_for)) {
      bulk_.send();
    }
    const std::string obstacle = dumped.lacks_members
                                     ? "the dump lacks jobs of the group " + job.wait_for
                                     : groups_.obstacle(server, job.wait_for);
    if (obstacle.empty()) {
      return;
    }
    job.buried = true;
    job.error = "loaded as failed, so that it does not start too early: " + obstacle;
    if (held_++ == 0) {
      first_held_ = fmt::format("line {}: {}", bulk_.line(), obstacle);
    }
  }

  void take(KeptKey& kept) {
    require_newest_version("a kept key");
    Client& server = server_of(kept.tube);
    if (takes_newer_line(server, "a kept key")) {
      keys_.add(server, std::move(kept), bulk_.line());
    }
  }

  void take(const Schedule& schedule) {
    require_newest_version("a schedule");
    Client& server = server_of(schedule.job.tube);
    if (!takes_newer_line(server, "a schedule")) {
      return;
    }
    const std::optional<ShownSchedule> present = server.show_schedule(schedule.name);
    if (present && present->stats.text("from") == "config") {
      return say(fmt::format("the schedule {} is left as the config file of {} has it",
                             schedule.name, server.address()));
    }
    const AddScheduleResult result = server.add_schedule(schedule);
    if (result.outcome == AddScheduleResult::Outcome::too_big) {
      throw schedule_too_big(server);
    }
    if (result.outcome == AddScheduleResult::Outcome::changed) {
      say(fmt::format("line {} has replaced another schedule {} on {}", bulk_.line(), schedule.name,
                      server.address()));
    }
    if (schedule.paused && !result.shown.schedule.paused) {
      server.pause_schedule(schedule.name);
    }
    ++schedules_;
  }

  /// For a kept key or a schedule, which must come after the jobs before it. False for beanstalkd.
  bool takes_newer_line(Client& server, std::string_view feature) {
    bulk_.send();
    if (!server.is_haricot()) {
      ++dropped_;
      has_dropped_newer_ = true;
      return false;
    }
    client::require_schedules(client::Connection::of(server), feature);
    return true;
  }

  void on_stored(Client& server, const PutResult& result, std::uint64_t line) {
    ++(result.outcome == PutResult::Outcome::exists ? existed_ : inserted_);
    groups_.confirm(server, result, line);
    if (const auto burial = burials_.extract(line)) {
      if (!server.reserve_job(result.id) || !server.bury(result.id, burial.mapped())) {
        context_.complain(Exit::failure,
                          fmt::format("job {} of line {} was taken before it could be buried",
                                      client::number(result.id), line));
      }
    }
  }

  /// Cached, because hashing the tube's name for every job would cost more than putting the job.
  Client& server_of(const std::string& tube) {
    if (homes_.size() >= max_remembered_tubes) {
      homes_.clear();
    }
    Client*& home = homes_[tube];
    if (home == nullptr) {
      home = &context_.servers.for_tube(tube);
    }
    return *home;
  }

  void summarise() {
    if (!has_started_) {
      throw Failure(Exit::usage, "the input is empty; give `load` what `haricot dump` wrote");
    }
    std::string text = "Loaded " + count_of(inserted_, "job");
    text += configured_ > 0 ? " and the settings of " + count_of(configured_, "tube") : "";
    if (patterns_ > 0) {
      text +=
          (configured_ > 0 ? " and " : " and the settings of ") + count_of(patterns_, "pattern");
    }
    text += schedules_ > 0 ? ", with " + count_of(schedules_, "schedule") : "";
    if (keys_.kept() > 0) {
      text += (schedules_ > 0 ? " and " : ", with ") + count_of(keys_.kept(), "kept key");
    }
    text += existed_ > 0 ? fmt::format("; {} had a key that was there already", existed_) : "";
    Record record{{"loaded", inserted_}, {"existed", existed_}, {"configured", configured_}};
    for (const auto& count : {std::pair("patterns", patterns_), std::pair("schedules", schedules_),
                              std::pair("keys", keys_.kept())}) {
      if (count.second > 0) {
        record.push_back({count.first, count.second});
      }
    }
    context_.report(record, text + ".");
    if (is_open_ || is_cut_short_) {
      context_.complain(
          Exit::usage,
          R"(the dump has no {"type":"end"} line, so it was cut short and jobs may be missing)");
    }
  }

  Context& context_;
  JsonReader json_;
  BulkPut bulk_{context_, max_dump_line, std::bind_front(&Loader::on_stored, this)};
  std::unordered_map<std::string, Client*> homes_;
  std::map<Client*, bool> have_expiry_;
  LateSettings settings_;
  LoadedGroups groups_;
  KeyBatch keys_;
  /// The priorities of the queued jobs that beanstalkd must be told to bury, by line.
  std::map<std::uint64_t, std::uint32_t> burials_;
  std::uint64_t version_ = 1;
  bool has_started_ = false;
  bool is_open_ = false;
  bool is_cut_short_ = false;
  std::uint64_t inserted_ = 0;
  std::uint64_t existed_ = 0;
  std::uint64_t configured_ = 0;
  std::uint64_t patterns_ = 0;
  std::uint64_t schedules_ = 0;
  std::uint64_t dropped_ = 0;
  bool has_dropped_newer_ = false;
  /// The waiting jobs that were loaded as failed, and the line and the cause of the first.
  std::uint64_t held_ = 0;
  std::string first_held_;
};

}  // namespace

void load(Context& context) {
  Loader(context).run();
}

}  // namespace haricot::command
