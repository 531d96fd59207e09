#include <fmt/format.h>
#include <cmath>
#include "reports/escapes.h"
#include "reports/html_parts.h"

namespace peakgate::reports {

std::vector<double> RoundTicks(double low, double high) {
  const double least_step = (high - low) / 4.5;
  double step = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least_step ? factor : 1;
  std::vector<double> ticks;
  for (int i = 0; i < 5; ++i) {
    const double tick = (std::ceil(low / step) + i) * step;
    if (tick <= high) ticks.push_back(tick);
  }
  return ticks;
}

std::string Gridline(double left, double right, double y, const std::string& label) {
  return fmt::format(R"(<line class="gridline" x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/>)"
                     R"(<text x="{3}" y="{4:.1f}" text-anchor="end">{5}</text>)",
                     left, right, y, left - 5, y + 4, EscapeXml(label));
}

std::string PointWithSpread(double x, const Interval& y, const std::string& title) {
  return fmt::format(
      R"(<path class="spread" d="M{0:.1f} {1:.1f}V{2:.1f}"/>)"
      R"(<circle class="recorded" cx="{0:.1f}" cy="{3:.1f}" r="3"><title>{4}</title></circle>)",
      x, y.low, y.high, y.estimate, EscapeXml(title));
}

std::string EventMark(double x, double top, double bottom, const std::string& label) {
  return fmt::format(
      R"(<path class="event" d="M{0:.1f} {1}V{2}"/>)"
      R"(<text class="event-name" x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
      x, top, bottom, top - 5, EscapeXml(label));
}

}  // namespace peakgate::reports
