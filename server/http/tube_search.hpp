// Finds one page of tubes in any order, a slice at a time. It keeps no more than that page, and no
// pointer into the queue between slices.
#pragma once

#include <set>
#include <string>

#include "server/report/figures.hpp"

namespace haricot::server::http {

class TubeSearch {
 public:
  static constexpr std::string_view sort_keys =
      "name, ready, delayed, reserved, buried, failures, watchers, workers or wait, with - in "
      "front to descend";

  /// A tube's place in the order: the figure that is sorted by, then its name.
  using Place = std::pair<std::int64_t, std::string>;

  struct Terms {
    protocol::TubeSet within;
    /// Part of the name, in any letter case.
    std::string contains;
    bool needs_attention = false;
    std::size_t limit = 0;
    /// Null to sort by name alone.
    std::int64_t (*figure)(const TubeFacts&) = nullptr;
    bool descending = false;
    std::optional<Place> after;

    /// Both are false for a text that makes no sense.
    bool sort_by(std::string_view key);
    bool start_after(std::string_view cursor);
  };

  explicit TubeSearch(Terms terms);

  /// True once it has looked at all the tubes that it needs to.
  bool run(const storage::Queue& queue);

  /// Then: the next tube of the page that is still known, or null at its end.
  const storage::Tube* take(const storage::Queue& queue);
  /// The cursor for the following page, if there is one.
  const std::optional<std::string>& next() const { return next_; }

 private:
  using PlaceView = std::pair<std::int64_t, std::string_view>;

  struct Precedes {
    bool figures_descend;
    bool names_descend;
    bool operator()(PlaceView a, PlaceView b) const;
  };

  void consider(const TubeFacts& facts);

  Terms terms_;
  /// The best so far, with one more than the limit to tell whether a page follows.
  std::set<Place, Precedes> best_;
  std::string last_seen_;
  bool done_ = false;
  std::optional<std::string> next_;
};

}  // namespace haricot::server::http
