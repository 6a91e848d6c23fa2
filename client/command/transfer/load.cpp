// `haricot load`.
#include <unordered_map>

#include <fmt/format.h>

#include "client/arguments.hpp"
#include "client/command/transfer/bulk_put.hpp"
#include "client/command/transfer/commands.hpp"
#include "client/command/transfer/dump_format.hpp"
#include "client/command/transfer/late_settings.hpp"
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
      bulk_.run([this](std::string_view text) {
        if (text == first_line_of_backup) {
          throw Failure(Exit::usage, "this is a backup, and no dump; give it to `haricot restore`");
        }
        DumpLine line = read_dump_line(json_.read(text));
        if (!is_open_ && !std::holds_alternative<DumpStart>(line)) {
          throw Failure(Exit::usage, R"(a dump starts with {"type":"dump","version":1})");
        }
        std::visit([this](auto& each) { take(each); }, line);
      });
      // Lines that were in doubt when a node was lost have been named, and did not stop the load.
      read_all = context_.exit() == Exit::success || context_.exit() == Exit::unknown;
    } catch (const Failure& failure) {
      context_.complain(failure);
    }
    settings_.finish(context_);
    if (dropped_ > 0) {
      say(fmt::format(
          "beanstalkd has no keys, {}retry rules, attempts, errors or tube settings; they "
          "were left out of {}",
          has_dropped_lane_ ? "lanes, " : "", count_of(dropped_, "line")));
    }
    if (read_all) {
      summarise();
    }
  }

 private:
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
    require_newest_version(job.lane.empty() ? "" : "a lane");
    Client& server = server_of(job.tube);
    if (!server.is_haricot()) {
      const bool loses = !job.key.empty() || job.rule != RetryRule{} || job.attempts > 0 ||
                         !job.error.empty() || !job.lane.empty();
      has_dropped_lane_ |= !job.lane.empty();
      dropped_ += loses ? 1 : 0;
      if (job.buried) {
        burials_[bulk_.line()] = job.priority;
        job.delay = time_to_bury;
      }
      job = {std::move(job.tube), std::move(job.body), job.priority, job.delay, job.ttr};
    } else if (!job.lane.empty()) {
      // Asked here, so that a server that is too old stops the load at this very line.
      client::require_patterns(client::Connection::of(server), "a job with a lane");
    }
    bulk_.add(server, std::move(job));
  }

  void on_stored(Client& server, const PutResult& result, std::uint64_t line) {
    ++(result.outcome == PutResult::Outcome::exists ? existed_ : inserted_);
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
    text += existed_ > 0 ? fmt::format("; {} had a key that was there already", existed_) : "";
    Record record{{"loaded", inserted_}, {"existed", existed_}, {"configured", configured_}};
    if (patterns_ > 0) {
      record.push_back({"patterns", patterns_});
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
  LateSettings settings_;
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
  std::uint64_t dropped_ = 0;
  bool has_dropped_lane_ = false;
};

}  // namespace

void load(Context& context) {
  Loader(context).run();
}

}  // namespace haricot::command
