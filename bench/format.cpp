#include "bench/format.hpp"

#include <cmath>

#include <fmt/format.h>

namespace haricot::bench {
namespace {

std::string with_commas(double number) {
  std::string digits = fmt::format("{:.0f}", std::abs(number));
  for (std::size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return number < 0 ? '-' + digits : digits;
}

std::string three_digits(double number) {
  if (!std::isfinite(number)) {
    return "-";
  }
  if (number == 0 || std::abs(number) >= 100) {
    return with_commas(number);
  }
  if (std::abs(number) < 0.1) {
    return fmt::format("{:.3f}", number);
  }
  return fmt::format("{:.{}f}", number, std::abs(number) >= 10 ? 1 : 2);
}

}  // namespace

std::string format_value(double value, Unit unit) {
  if (unit == Unit::count || !std::isfinite(value)) {
    return three_digits(value);
  }
  if (value >= 1) {
    return three_digits(value) + " s";
  }
  return value >= 1e-3 ? three_digits(value * 1e3) + " ms" : three_digits(value * 1e6) + " µs";
}

std::string format_percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.0f}%", 100 * share) : "-";
}

std::string format_ratio(double ratio) {
  return std::isfinite(ratio) ? three_digits(ratio) + "×" : "-";
}

std::string format_range(const Summary& ratios) {
  if (!std::isfinite(ratios.median)) {
    return "-";
  }
  return three_digits(ratios.lowest) + "–" + format_ratio(ratios.highest);
}

std::string format_title(const Workload& workload, std::size_t size) {
  std::string sizes = with_commas(static_cast<double>(size));
  if (workload.contrast == Contrast::sizes) {
    sizes += " or " + with_commas(static_cast<double>(size * growth_factor));
  } else if (workload.contrast == Contrast::backlog) {
    sizes = with_commas(static_cast<double>(small_backlog(size))) + " or " + sizes;
  }
  return fmt::format(fmt::runtime(workload.title), sizes);
}

}  // namespace haricot::bench
