// Prints the id of a job that a put has stored, and says so if its key was taken.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

class PutReport {
 public:
  /// `job` stands for all that will be reported, which share its tube and its `on_duplicate`.
  PutReport(const Context& context, Client& server, const NewJob& job);

  /// It may call the server.
  void print_id(const PutResult& result);

 private:
  /// Whether an `exists` means that the job was replaced. The server has one word for both.
  bool tube_replaces();

  const Context& context_;
  Client& server_;
  std::string tube_;
  std::optional<bool> tube_replaces_;
};

}  // namespace haricot::command
