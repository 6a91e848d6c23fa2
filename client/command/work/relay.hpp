// Passes on one of a child's outputs in whole lines, so that those of several children do not mix,
// and keeps the last part for an error text. Its memory is bounded, however much the child writes.
#pragma once

#include <string>
#include <string_view>

#include "client/descriptor.hpp"

namespace haricot::command {

/// Unbuffered. What cannot be written is dropped: a worker goes on without its log.
void write_fully(int target, std::string_view bytes);

class Relay {
 public:
  Relay(client::Descriptor source, int target);

  /// Negative once the child has closed it.
  int descriptor() const { return source_.get(); }

  /// Reads once, without waiting. False if there was nothing.
  bool pump();
  /// Passes on what an ended child left.
  void finish();

  /// The last 4 KiB or less, from the start of a line if there is one.
  std::string_view tail() const;

 private:
  void forward(std::size_t size);

  client::Descriptor source_;
  int target_;
  bool is_terminal_;
  std::string pending_;
  std::string tail_;
};

}  // namespace haricot::command
