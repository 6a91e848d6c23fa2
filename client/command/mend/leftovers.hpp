// The jobs that bulk changes have left as they were, over all servers.
#pragma once

#include "client/command/base/context.hpp"

namespace haricot::command {

class Leftovers {
 public:
  /// `fate` completes "job 7 ...", and `place` "its key is taken in ...".
  Leftovers(Context& context, std::string fate, std::string place)
      : context_(context), fate_(std::move(fate)), place_(std::move(place)) {}

  /// Complains of what the result has left, and returns its count of changed jobs.
  std::uint64_t note(const Client& server, const BulkResult& result);

  bool empty() const { return stopped_.empty() && no_body_ + key_taken_ == 0; }

  /// The `fields` of a result, and then those for what was left.
  Record after(Record fields) const;

 private:
  void note_conflicts(const Client& server, const BulkResult& result);

  Context& context_;
  std::string fate_;
  std::string place_;
  std::string stopped_;
  std::uint64_t no_body_ = 0;
  std::uint64_t key_taken_ = 0;
  std::vector<Record> conflicts_;
};

}  // namespace haricot::command
