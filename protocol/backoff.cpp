#include "protocol/backoff.hpp"

#include <array>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

/// Indexed by `Backoff::Kind`.
constexpr std::array<std::string_view, 4> backoff_names = {"none", "linear", "steps",
                                                           "exponential"};

std::optional<std::vector<Millis>> parse_waits(std::string_view text, char separator,
                                               const TimeSyntax& syntax) {
  if (text.ends_with(separator)) {
    return std::nullopt;
  }
  std::vector<Millis> waits;
  while (!text.empty()) {
    const auto wait = parse_time(take_until(text, separator), syntax);
    if (!wait) {
      return std::nullopt;
    }
    waits.push_back(*wait);
  }
  return waits;
}

/// The most doublings whose factor fits a signed 64-bit number. Any cap is reached long before.
constexpr std::uint32_t max_doublings = 62;

Millis multiply(Millis wait, std::int64_t factor, Millis cap) {
  return wait.count() > cap.count() / factor ? cap : wait * factor;
}

}  // namespace

bool Backoff::well_formed() const {
  switch (kind) {
    case Kind::none:
      return waits.empty();
    case Kind::linear:
      return waits.size() == 1;
    case Kind::steps:
      return !waits.empty() && waits.size() <= max_backoff_steps;
    case Kind::exponential:
      return waits.size() == 2;
  }
  return false;
}

Millis Backoff::after(std::uint32_t attempt) const {
  attempt = std::max(attempt, 1U);
  switch (kind) {
    case Kind::linear:
      return multiply(waits.front(), attempt, longest_wait);
    case Kind::steps:
      return waits[std::min<std::size_t>(attempt, waits.size()) - 1];
    case Kind::exponential:
      return multiply(waits.front(), std::int64_t{1} << std::min(attempt - 1, max_doublings),
                      waits.back());
    case Kind::none:
      break;
  }
  return Millis(0);
}

Millis with_jitter(Millis wait, std::uint32_t percent, std::minstd_rand& random) {
  const std::int64_t spread = wait.count() * percent / 100;
  if (spread == 0) {
    return wait;
  }
  const Millis shift(std::uniform_int_distribution(-spread, spread)(random));
  return std::min(wait + shift, longest_wait);
}

std::optional<Backoff> parse_backoff(std::string_view text, const TimeSyntax& syntax) {
  using enum Backoff::Kind;
  text = trim(text, syntax.padding);
  if (is_word(text, "none")) {
    return Backoff{};
  }
  const std::string_view name = trim(take_until(text, ':'), syntax.padding);
  const auto* known = std::find_if(backoff_names.begin() + 1, backoff_names.end(),
                                   [&](std::string_view each) { return is_word(name, each); });
  auto waits = parse_waits(text, is_word(name, "steps") ? ',' : ':', syntax);
  if (known == backoff_names.end() || !waits) {
    return std::nullopt;
  }
  Backoff backoff{static_cast<Backoff::Kind>(known - backoff_names.begin()), std::move(*waits)};
  if (backoff.kind == exponential && backoff.waits.size() == 1) {
    backoff.waits.push_back(default_backoff_cap);
  }
  return backoff.well_formed() ? std::optional(std::move(backoff)) : std::nullopt;
}

std::string format_backoff(const Backoff& backoff) {
  std::string text(backoff_names.at(static_cast<std::size_t>(backoff.kind)));
  std::size_t shown = backoff.waits.size();
  if (backoff.kind == Backoff::Kind::exponential && backoff.waits.back() == default_backoff_cap) {
    shown = 1;
  }
  for (std::size_t i = 0; i < shown; ++i) {
    text += i > 0 && backoff.kind == Backoff::Kind::steps ? ',' : ':';
    text += format_seconds(backoff.waits[i]);
  }
  return text;
}

}  // namespace haricot::protocol
