// Collects the kept keys of a dump, so that they go to their servers many at a time.
#pragma once

#include <map>

#include "haricot/client.hpp"

namespace haricot::command {

class KeyBatch {
 public:
  /// It sends the batch if that is then full.
  void add(Client& server, KeptKey kept, std::uint64_t line);
  /// Throws a `Failure` that says from which line on keys may be missing.
  void send();

  /// Keys that were sent, and had not been taken.
  std::uint64_t kept() const { return kept_; }

 private:
  std::map<Client*, std::vector<KeptKey>> keys_;
  std::size_t size_ = 0;
  std::uint64_t first_line_ = 0;
  std::uint64_t kept_ = 0;
};

}  // namespace haricot::command
