// Turns the lines of stdin into jobs, in pipelined batches, for `put --lines` and `load`. When that
// stops short, it says exactly which lines went in. When a cluster's node is lost, it names the
// lines that are in doubt and goes on.
#pragma once

#include <map>

#include "client/command/base/context.hpp"
#include "client/command/base/output.hpp"
#include "client/command/transfer/line_reader.hpp"

namespace haricot::command {

class BulkPut {
 public:
  /// Called for each job that is stored, in the order of the lines.
  using Stored = std::function<void(Client& server, const PutResult& result, std::uint64_t line)>;

  BulkPut(Context& context, std::size_t max_line, Stored stored);

  /// Gives each line to `read`, and sends what it adds. Throws a `Failure` that names the line.
  void run(const std::function<void(std::string_view line)>& read);

  /// Queues the job of the current line.
  void add(Client& server, NewJob job);
  /// Sends the queued jobs, for a line that must not take effect before them.
  void send();

  std::uint64_t line() const { return lines_.number(); }

 private:
  struct Batch {
    std::vector<NewJob> jobs;
    std::vector<PutResult> results;
  };
  struct Entry {
    std::uint64_t line;
    Client* server;
    std::size_t index;
  };
  /// Thrown to end `run` with a failure whose message is complete, so that no line number is added.
  struct Stop {
    Failure failure;
  };

  const PutResult& result_of(const Entry& entry);
  bool stops_the_run(const Entry& entry);
  /// Names the lines whose replies were lost with a node.
  void tell_unknown(std::span<const Entry> entries);
  /// Calls `stored_` for each stored job of the batch. Returns the failure if one of those calls,
  /// or the output, fails.
  std::optional<Failure> tell_stored();
  [[noreturn]] void stop_at(std::span<const Entry> rest, std::uint64_t stored_before);
  static Failure with_account(std::uint64_t line, const Failure& cause, std::uint64_t stored);

  Context& context_;
  LineReader lines_;
  Stored stored_;
  std::map<Client*, Batch> batches_;
  std::vector<Entry> entries_;
  std::uint64_t total_ = 0;
  Progress progress_{"jobs put"};
};

}  // namespace haricot::command
