#include "storage/sieve.hpp"

#include "storage/text/label.hpp"

namespace haricot::storage {
namespace {

/// Of a body, for one call. Even if it is all escapes, it takes only a few milliseconds.
constexpr std::size_t search_window = 128 * 1024;

std::optional<text::Needle> needle_for(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<text::Needle>(text);
}

bool is_or_any(std::string_view wanted, std::string_view actual) {
  return wanted.empty() || wanted == actual;
}

/// For a large body.
const SharedBody& block_of(const Candidate& candidate) {
  return candidate.job != nullptr ? *candidate.job->shared_body()
                                  : *candidate.finished->image().job.shared_body;
}

}  // namespace

Sieve::Sieve(protocol::Filter filter)
    : filter_(std::move(filter)),
      contains_(needle_for(filter_.contains)),
      error_(needle_for(filter_.error)) {
  for (const auto& [pointer, given] : filter_.where) {
    // People copy a value from a body with its quotes.
    const bool is_quoted = given.size() >= 2 && given.starts_with('"') && given.ends_with('"');
    const std::string value = is_quoted ? given.substr(1, given.size() - 2) : given;
    fields_.push_back({text::JsonField(pointer), value, needle_for(value)});
  }
}

bool Sieve::lets_through(const Candidate& candidate, std::size_t& work) const {
  const FinishedJob* finished = candidate.finished;
  const bool is_rerun = finished != nullptr && finished->rerun_as() != JobId{};
  if (!is_or_any(filter_.outcome, finished != nullptr ? name_of(finished->outcome()) : "") ||
      !is_or_any(filter_.rerun, is_rerun ? "true" : "false") ||
      (!filter_.cause.empty() && filter_.cause != name_of(candidate.failure())) ||
      (error_ && !error_->occurs_in(candidate.error(), work))) {
    return false;
  }
  return filter_.reason.empty() || filter_.reason == candidate.reason(work);
}

bool Sieve::is_in_the_middle_of(const Candidate& candidate) const {
  // An edit gives the job another block.
  return large_body_.bytes && candidate.id() == large_job_ &&
         (candidate.body_is_on_disk() || candidate.body().data() == large_body_.bytes.get());
}

std::optional<bool> Sieve::lets_body_through(const Candidate& candidate, std::size_t& work) {
  if (is_in_the_middle_of(candidate)) {
    const std::optional<bool> verdict = step_through_large_body(work);
    if (verdict) {
      large_body_ = {};
    }
    return verdict;
  }
  large_body_ = {};
  const std::string_view body = candidate.body();
  // A match comes again if its body left the cache during a pause and the visitor needed it. More
  // pauses could repeat that, so only `contains` gets them, whose work has no bound.
  if (body.size() > search_window && (contains_ || candidate.id() != large_job_)) {
    large_job_ = candidate.id();
    large_body_ = block_of(candidate);
    conditions_met_ = 0;
    searched_ = 0;
    return std::nullopt;
  }
  bool matches = !contains_ || contains_->occurs_in(body, work);
  for (std::size_t condition = 0; matches && condition < conditions(); ++condition) {
    matches = meets(condition, body, work);
  }
  return matches;
}

bool Sieve::meets(std::size_t condition, std::string_view body, std::size_t& work) {
  if (condition == fields_.size()) {
    return filter_.label == text::label_of(body, work);
  }
  const Field& wanted = fields_[condition];
  // The fields' needles share one window.
  if (wanted.needle && body.size() <= search_window / fields_.size() &&
      !wanted.needle->occurs_in(body, work)) {
    return false;
  }
  const std::optional<std::string> value = wanted.field.in(body, work);
  too_large_ += !value && body.size() > text::longest_json ? 1 : 0;
  return value == wanted.value;
}

// A match is given by a call after the last condition, so that the turn can end before a visitor
// parses the body once more.
std::optional<bool> Sieve::step_through_large_body(std::size_t& work) {
  const std::string_view body = large_body_.view();
  if (conditions_met_ < conditions()) {
    return meets(conditions_met_++, body, work) ? std::nullopt : std::optional(false);
  }
  if (!contains_ || contains_->occurs_in(
                        body.substr(searched_, search_window + contains_->longest_form()), work)) {
    return true;
  }
  searched_ += search_window;
  return searched_ < body.size() ? std::nullopt : std::optional(false);
}

}  // namespace haricot::storage
