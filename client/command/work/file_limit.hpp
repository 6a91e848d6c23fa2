// The worker's limit on open files, and how its jobs and its connections share that.
#pragma once

#include <sys/resource.h>

#include <cstddef>

namespace haricot::command {

class FileLimit {
 public:
  /// Raises the soft limit to the hard one.
  FileLimit();

  /// For a child: a program that uses `select` relies on the soft limit that the user set.
  void restore() const;

  /// How many idle connections to each server leave enough descriptors for the jobs; at least one.
  /// Throws a `Failure` if there are too few even then.
  std::size_t spares_per_server(std::size_t concurrency, std::size_t servers) const;

 private:
  rlimit original_{};
};

}  // namespace haricot::command
