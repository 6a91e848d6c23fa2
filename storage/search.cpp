#include "storage/search.hpp"

#include "storage/text/excerpt.hpp"
#include "storage/text/label.hpp"

namespace haricot::storage {
namespace {

/// A slice lists no more jobs than it could look at, were each to take this much work.
constexpr std::size_t work_per_job = 2048;

}  // namespace

std::optional<Candidate> Search::Hit::find_in(Queue& queue) const {
  const Candidate found =
      state ? Candidate{queue.find_job(id)} : Candidate{.finished = queue.history().find(id)};
  const bool is_there = found.finished != nullptr || (found.job && found.job->state() == state);
  return is_there ? std::optional(found) : std::nullopt;
}

Search::Search(Scan scan, std::size_t limit) : scan_(std::move(scan)), limit_(limit) {}

Search::Search(Scan scan, std::size_t limit, std::string group_by)
    : scan_(std::move(scan)), limit_(limit), group_by_(std::move(group_by)) {
  if (group_by_->starts_with('/')) {
    field_.emplace(*group_by_);
  }
}

Scan::Progress Search::run(Queue& queue, std::size_t work) {
  const Scan::Progress progress =
      scan_.run(queue, work / work_per_job, work,
                std::bind_front(counts() ? &Search::tally : &Search::collect, this));
  if (progress == Scan::Progress::stopped) {
    next_ = scan_.cursor();
    return Scan::Progress::at_end;
  }
  if (progress == Scan::Progress::at_end) {
    rank_groups();
  }
  return progress;
}

// It stops at the first match that does not fit, and so knows that another page follows. A filter
// could make that a long way, so with one a full page is enough.
Scan::Visited Search::collect(const Candidate& candidate, std::size_t& work) {
  if (hits_.size() == limit_) {
    return Scan::Visited::not_now;
  }
  if (candidate.body_is_on_disk()) {
    return Scan::Visited::needs_body;
  }
  const std::string_view body = candidate.body();
  hits_.push_back({candidate.id(),
                   candidate.job != nullptr ? std::optional(candidate.job->state()) : std::nullopt,
                   text::label_of(body, work), std::string(body.substr(0, preview_size)),
                   candidate.headline(work)});
  const bool is_enough = hits_.size() == limit_ && !scan_.selection().filter.empty();
  return is_enough ? Scan::Visited::was_last : Scan::Visited::go_on;
}

std::string Search::key_of(const Candidate& candidate, std::size_t& work) {
  if (group_by_ == "error") {
    return candidate.reason(work);
  }
  if (group_by_ == "cause") {
    return std::string(name_of(candidate.failure()));
  }
  if (group_by_ == "tube") {
    return std::string(candidate.tube());
  }
  if (group_by_ == "outcome") {
    return std::string(candidate.job != nullptr ? "" : name_of(candidate.finished->outcome()));
  }
  const std::string_view body = candidate.body();
  if (!field_) {
    return text::label_of(body, work);
  }
  const std::optional<std::string> value = field_->in(body, work);
  too_large_ += !value && body.size() > text::longest_json ? 1 : 0;
  return std::string(text::cut(value.value_or(""), protocol::max_filter_text));
}

Scan::Visited Search::tally(const Candidate& candidate, std::size_t& work) {
  if ((field_ || group_by_ == "label") && candidate.body_is_on_disk()) {
    return Scan::Visited::needs_body;
  }
  const std::uint64_t is_finished = candidate.finished != nullptr ? 1 : 0;
  ++count_;
  finished_ += is_finished;
  if (group_by_ == "") {
    return Scan::Visited::go_on;
  }
  std::string key = key_of(candidate, work);
  auto entry = group_index_.find(key);
  if (entry == group_index_.end()) {
    if (groups_.size() == max_groups) {
      return Scan::Visited::go_on;
    }
    groups_.push_back({key});
    entry = group_index_.emplace(std::move(key), groups_.size() - 1).first;
  }
  Group& group = groups_[entry->second];
  ++group.count;
  group.finished += is_finished;
  group.first = std::min(group.first, candidate.time());
  if (candidate.time() >= group.last) {
    group.last = candidate.time();
    group.id = candidate.id();
    group.tube = candidate.tube();
    group.error = candidate.error_is_old() ? "" : candidate.headline(work);
  }
  return Scan::Visited::go_on;
}

void Search::rank_groups() {
  const auto end = groups_.begin() + static_cast<std::ptrdiff_t>(std::min(limit_, groups_.size()));
  std::partial_sort(groups_.begin(), end, groups_.end(), [](const Group& a, const Group& b) {
    return a.count != b.count ? a.count > b.count : a.key < b.key;
  });
  groups_.erase(end, groups_.end());
  group_index_.clear();
}

std::uint64_t Search::ungrouped() const {
  std::uint64_t rest = group_by_ == "" ? 0 : count_;
  for (const Group& group : groups_) {
    rest -= group.count;
  }
  return rest;
}

}  // namespace haricot::storage
