#include "bench/chart.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bench/format.hpp"

namespace haricot::bench {
namespace {

// An image cannot tell the colour of the page around it, so it has no background, and only mid
// tones that show on both white and near-black.
constexpr std::string_view grey = "#757e89";
constexpr std::string_view green = "#2da44e";
constexpr std::string_view orange = "#d9730d";

constexpr int width = 900;
constexpr int plot_left = 420;
constexpr int plot_right = 840;
constexpr int plot_top = 56;
constexpr int row_height = 36;

// Logarithmic, so that 1.2 and 50 can both be read, and half as good is as long as twice as good.
struct Axis {
  double low = 1;
  double high = 2;

  double x(double ratio) const {
    return plot_left + (plot_right - plot_left) * std::log(ratio / low) / std::log(high / low);
  }
};

std::string text(double x, int y, std::string_view attributes, std::string_view words) {
  return fmt::format("<text x='{:.1f}' y='{}' {}>{}</text>\n", x, y, attributes, words);
}

std::string draw_grid(const Axis& axis, int bottom) {
  std::string svg;
  for (const double tick : {0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0}) {
    if (tick >= axis.low && tick <= axis.high) {
      svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='{}' opacity='{}'/>\n", axis.x(tick),
                         plot_top, bottom, grey, tick == 1 ? 1 : 0.25);
      svg += text(axis.x(tick), plot_top - 6, "text-anchor='middle'", fmt::format("{:g}×", tick));
    }
  }
  return svg;
}

// A whisker from the lowest run to the highest.
std::string draw_range(const Axis& axis, const Summary& ratios, int middle) {
  if (ratios.lowest == ratios.highest) {
    return {};
  }
  return fmt::format(
      "<path d='M{:.1f} {}v8m0 -4H{:.1f}m0 -4v8' stroke='{}' stroke-width='1.5' fill='none'/>\n",
      axis.x(ratios.lowest), middle - 4, axis.x(ratios.highest), grey);
}

std::string draw_bar(const Axis& axis, const Result& result, int top) {
  const Summary ratios = result.ratio();
  const double ratio = ratios.median;
  const double left = axis.x(std::min(ratio, 1.0));
  const double right = axis.x(std::max(ratio, 1.0));
  return text(plot_left - 12, top + 15, "text-anchor='end' font-weight='600'",
              format_title(*result.workload, result.size)) +
         text(plot_left - 12, top + 29, "text-anchor='end' font-size='11'",
              result.workload->figure.name) +
         fmt::format("<rect x='{:.1f}' y='{}' width='{:.1f}' height='20' fill='{}'/>\n", left,
                     top + 8, right - left, ratio >= 1 ? green : orange) +
         draw_range(axis, ratios, top + 18) +
         text(axis.x(std::max(ratios.highest, 1.0)) + 6, top + 23, "font-weight='600'",
              format_ratio(ratio));
}

}  // namespace

std::string draw_chart(const std::vector<Result>& results) {
  std::vector<const Result*> bars;
  Axis axis;
  for (const Result& result : results) {
    const Summary ratios = result.ratio();
    if (result.workload->contrast == Contrast::servers && std::isfinite(ratios.median)) {
      bars.push_back(&result);
      axis = {std::min(axis.low, ratios.lowest), std::max(axis.high, ratios.highest)};
    }
  }
  const int bottom = plot_top + row_height * static_cast<int>(bars.size());
  constexpr std::string_view title = "Haricot: times better than beanstalkd (logarithmic scale)";
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "role='img' font-family='Helvetica, Arial, sans-serif' font-size='13' fill='{2}'>\n"
      "<title>{3}</title>\n",
      width, bottom + 8, grey, title);
  svg += text(width / 2.0, 22, "text-anchor='middle' font-size='16' font-weight='600'", title);
  svg += draw_grid(axis, bottom);
  int top = plot_top;
  for (const Result* bar : bars) {
    svg += draw_bar(axis, *bar, top);
    top += row_height;
  }
  return svg + "</svg>\n";
}

}  // namespace haricot::bench
