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
  work += filter_.reason.empty() ? 0 : cost_of_a_reason;
  return filter_.reason.empty() || filter_.reason == candidate.reason();
}

bool Sieve::is_in_the_middle_of(const Candidate& candidate) const {
  // An edit gives the job another block.
  return large_body_.bytes && candidate.id() == large_job_ &&
         (candidate.body_is_on_disk() || candidate.body().data() == large_body_.bytes.get());
}

std::optional<bool> Sieve::lets_body_through(const Candidate& candidate, std::size_t& work) {
  if (is_in_the_middle_of(candidate)) {
    return search_large_body(work);
  }
  large_body_ = {};
  const std::string_view body = candidate.body();
  const bool is_large = body.size() > search_window;
  if ((contains_ && !is_large && !contains_->occurs_in(body, work)) || !has_fields(body, work)) {
    return false;
  }
  work += filter_.label.empty() ? 0 : work_to_parse(body);
  if (!filter_.label.empty() && filter_.label != text::label_of(body)) {
    return false;
  }
  if (!contains_ || !is_large) {
    return true;
  }
  large_job_ = candidate.id();
  large_body_ = block_of(candidate);
  searched_ = 0;
  return std::nullopt;
}

bool Sieve::has_fields(std::string_view body, std::size_t& work) {
  return std::ranges::all_of(fields_, [&](const Field& each) {
    if (each.needle && body.size() <= search_window && !each.needle->occurs_in(body, work)) {
      return false;
    }
    work += work_to_parse(body);
    const std::optional<std::string> value = each.field.in(body);
    too_large_ += !value && body.size() > text::longest_json ? 1 : 0;
    return value == each.value;
  });
}

std::optional<bool> Sieve::search_large_body(std::size_t& work) {
  const text::Needle& needle = contains_.value();
  const bool is_found = needle.occurs_in(
      large_body_.view().substr(searched_, search_window + needle.longest_form()), work);
  searched_ += search_window;
  if (!is_found && searched_ < large_body_.size) {
    return std::nullopt;
  }
  large_body_ = {};
  return is_found;
}

}  // namespace haricot::storage
