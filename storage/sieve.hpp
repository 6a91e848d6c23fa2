// Holds jobs against a filter. It counts its work, in about the time that it takes to search one
// byte, so that a scan knows when its turn is over.
#pragma once

#include "protocol/filter.hpp"
#include "storage/candidate.hpp"
#include "storage/text/json_field.hpp"
#include "storage/text/needle.hpp"

namespace haricot::storage {

class Sieve {
 public:
  explicit Sieve(protocol::Filter filter);

  bool needs_body() const { return contains_ || !fields_.empty() || !filter_.label.empty(); }

  /// For the conditions that need no body.
  bool lets_through(const Candidate& candidate, std::size_t& work) const;

  /// For the others. It gives nothing if the body is too large for one call, and then goes on in
  /// the next call for that job.
  std::optional<bool> lets_body_through(const Candidate& candidate, std::size_t& work);
  /// If so, the body need not be in the cache.
  bool is_in_the_middle_of(const Candidate& candidate) const;

  /// How many bodies may have had a field past what is read of their JSON.
  std::uint64_t too_large() const { return too_large_; }

 private:
  struct Field {
    text::JsonField field;
    std::string value;
    /// Looking for the value is quicker than parsing. Not for an empty one.
    std::optional<text::Needle> needle;
  };

  /// The conditions that parse the body are numbered: the fields, and then any label.
  std::size_t conditions() const { return fields_.size() + (filter_.label.empty() ? 0 : 1); }
  bool meets(std::size_t condition, std::string_view body, std::size_t& work);
  /// One condition, or one window of `contains`.
  std::optional<bool> step_through_large_body(std::size_t& work);

  protocol::Filter filter_;
  std::optional<text::Needle> contains_;
  std::optional<text::Needle> error_;
  std::vector<Field> fields_;
  std::uint64_t too_large_ = 0;

  /// The body that it is in the middle of. It is held, since the cache may let go of it.
  JobId large_job_{};
  SharedBody large_body_;
  std::size_t conditions_met_ = 0;
  std::size_t searched_ = 0;
};

}  // namespace haricot::storage
