#include "protocol/cron.hpp"

#include <array>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "protocol/words.hpp"

namespace haricot::protocol {
namespace {

constexpr auto cron_month_names = std::to_array<std::string_view>(
    {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"});
constexpr auto cron_day_names =
    std::to_array<std::string_view>({"sun", "mon", "tue", "wed", "thu", "fri", "sat"});
constexpr unsigned other_sunday = 7;

struct CronField {
  std::string_view name;
  unsigned first;
  unsigned last;
  /// Of the values from `first` on.
  std::span<const std::string_view> names;
};

enum CronPlace : std::size_t { at_minute, at_hour, at_day, at_month, at_weekday };

constexpr auto cron_fields = std::to_array<CronField>({
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day-of-month", 1, 31},
    {"month", 1, 12, cron_month_names},
    {"day-of-week", 0, other_sunday, cron_day_names},
});

constexpr auto cron_nicknames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"@hourly", "0 * * * *"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"},
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
});

/// The values as bits, or what is wrong.
using CronValues = std::variant<std::uint64_t, std::string>;

/// A message may reach a terminal or a log, so it repeats only printable ASCII.
std::string quote_cron(std::string_view typed) {
  std::string shown(typed);
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}'", shown);
}

std::optional<unsigned> parse_cron_value(const CronField& field, std::string_view word) {
  if (const auto name = std::ranges::find(field.names, word); name != field.names.end()) {
    return field.first + static_cast<unsigned>(name - field.names.begin());
  }
  const auto number = parse_number<unsigned>(word);
  return number && *number >= field.first && *number <= field.last ? number : std::nullopt;
}

std::string not_a_cron_value(const CronField& field, std::string_view item) {
  const std::string names =
      field.names.empty() ? "" : fmt::format(" or {} to {}", field.names[0], field.names.back());
  return fmt::format("has {}, but takes {} to {}{}", quote_cron(item), field.first, field.last,
                     names);
}

/// One item of a list: `N`, `N-M`, `*`, `N-M/STEP` or `*/STEP`.
CronValues parse_cron_item(const CronField& field, std::string_view item) {
  std::string_view step_text = item;
  const std::string_view range = take_until(step_text, '/');
  const bool has_step = range.size() < item.size();
  const auto step = has_step ? parse_number<std::uint32_t>(step_text) : 1;
  std::optional<unsigned> from = field.first;
  std::optional<unsigned> to = field.last;
  if (range != "*") {
    const std::size_t dash = range.find('-');
    const bool is_single = dash == std::string_view::npos;
    from = parse_cron_value(field, range.substr(0, dash));
    to = is_single ? from : parse_cron_value(field, range.substr(dash + 1));
    if (!from || !to) {
      return not_a_cron_value(field, item);
    }
    if (is_single && has_step) {
      return fmt::format("has {}, but a step follows only * or a range, such as {}-{}/{}",
                         quote_cron(item), *from, field.last, step.value_or(2));
    }
  }
  if (step.value_or(0) == 0) {
    return fmt::format("has {}, but a step is a number from 1", quote_cron(item));
  }
  // The Sunday of `fri-sun` is the one at the end of the week.
  if (&field == &cron_fields[at_weekday] && *from > 0 && *to == 0) {
    to = other_sunday;
  }
  if (*from > *to) {
    return fmt::format("has {}, which runs backwards; write it as two ranges", quote_cron(item));
  }
  std::uint64_t values = 0;
  for (std::uint64_t value = *from; value <= *to; value += *step) {
    values |= std::uint64_t{1} << value;
  }
  return values;
}

CronValues parse_cron_list(const CronField& field, std::string_view list) {
  std::uint64_t values = 0;
  for (auto items = std::ranges::count(list, ',') + 1; items > 0; --items) {
    CronValues item = parse_cron_item(field, take_until(list, ','));
    if (std::holds_alternative<std::string>(item)) {
      return item;
    }
    values |= std::get<std::uint64_t>(item);
  }
  return values;
}

std::vector<std::string_view> cron_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    words.push_back(word);
  }
  return words;
}

/// Every date falls on each day of the week in some year, so only the months' lengths matter.
bool has_a_date(const Cron& cron) {
  constexpr auto lengths = std::to_array({31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31});
  for (std::size_t month = 1; month <= lengths.size(); ++month) {
    if ((cron.months >> month & 1) != 0 && std::countr_zero(cron.days) <= lengths[month - 1]) {
      return true;
    }
  }
  return cron.either_day;
}

std::variant<Cron, CronFault> parse_cron_fields(const std::vector<std::string_view>& words,
                                                std::string text) {
  std::array<std::uint64_t, cron_fields.size()> values{};
  for (std::size_t place = 0; place < cron_fields.size(); ++place) {
    const CronField& field = cron_fields[place];
    const CronValues list = parse_cron_list(field, words[place]);
    if (const auto* wrong = std::get_if<std::string>(&list)) {
      return CronFault{field.name, fmt::format("the {} field {}", field.name, *wrong)};
    }
    values[place] = std::get<std::uint64_t>(list);
  }
  // Like cron, this looks only at the first character: `*/2` counts as a star, and `1-31` does not.
  const auto has_star = [&](CronPlace place) { return words[place].starts_with('*'); };
  const std::uint64_t week = values[at_weekday];
  Cron cron{
      .minutes = values[at_minute],
      .hours = static_cast<std::uint32_t>(values[at_hour]),
      .days = static_cast<std::uint32_t>(values[at_day]),
      .months = static_cast<std::uint16_t>(values[at_month]),
      .weekdays = static_cast<std::uint8_t>(week % (1U << other_sunday) | week >> other_sunday),
      .either_day = !has_star(at_day) && !has_star(at_weekday),
      .fixed_time = !has_star(at_minute) && !has_star(at_hour),
      .text = std::move(text),
  };
  if (!has_a_date(cron)) {
    return CronFault{cron_fields[at_day].name,
                     fmt::format("the day-of-month field has {}, but month {} has no such day",
                                 quote_cron(words[at_day]), quote_cron(words[at_month]))};
  }
  return cron;
}

std::variant<Cron, CronFault> parse_cron_nickname(const std::string& text) {
  for (const auto& [nickname, fields] : cron_nicknames) {
    if (text == nickname) {
      return parse_cron_fields(cron_words(fields), text);
    }
  }
  if (text == "@reboot") {
    return CronFault{"cron",
                     "the cron expression @reboot names no time; put that job from the script or "
                     "unit that starts your service"};
  }
  return CronFault{"cron", fmt::format("the cron expression {} is none of @hourly, @daily, "
                                       "@midnight, @weekly, @monthly, @yearly and @annually",
                                       quote_cron(text))};
}

}  // namespace

std::variant<Cron, CronFault> parse_cron(std::string_view expression) {
  expression = trim(expression, blanks_and_line_ends);
  if (expression.size() > max_cron) {
    return CronFault{"cron", fmt::format("the cron expression has {} bytes, and the limit is {}",
                                         expression.size(), max_cron)};
  }
  const std::string lower = lowered(expression);
  const std::vector<std::string_view> words = cron_words(lower);
  std::string text = fmt::format("{}", fmt::join(words, " "));
  if (text.starts_with('@')) {
    return parse_cron_nickname(text);
  }
  if (words.size() != cron_fields.size()) {
    return CronFault{"cron", fmt::format("a cron expression has five fields (minute, hour, "
                                         "day-of-month, month, day-of-week), but {} has {}",
                                         quote_cron(text), words.size())};
  }
  return parse_cron_fields(words, std::move(text));
}

}  // namespace haricot::protocol
