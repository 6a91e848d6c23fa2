// A private file in which a person edits a job's body.
#pragma once

#include <string>
#include <string_view>

#include "haricot/values.hpp"

namespace haricot::command {

/// The file stays until `discard`, so that no error and no signal can lose what was typed.
class Draft {
 public:
  /// Writes `haricot-job-ID-XXXXXX` in the folder for temporary files.
  Draft(JobId id, std::string_view body);

  const std::string& path() const { return path_; }

  /// Runs the user's editor on it. Returns why that failed, or the empty text.
  std::string run_editor() const;
  std::string read() const;
  void discard() const;

 private:
  std::string path_;
};

/// Editors end a file with a line end, and some begin it with a byte order mark. This takes off
/// those that `original` did not have.
std::string_view without_editor_marks(std::string_view saved, std::string_view original);

}  // namespace haricot::command
