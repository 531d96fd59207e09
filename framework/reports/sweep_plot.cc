// Each sweep's rate against its size, with its baseline and the caches.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/html_parts.h"

namespace peakgate::reports {
namespace {

constexpr double kSweepLeft = 78;
constexpr double kSweepRight = 318;
constexpr double kSweepTop = 16;
constexpr double kSweepBottom = 120;

// From all the assertions on one sweep.
struct SweepChart {
  struct Mark {
    ResultSweep::Point point;
    std::string verdict;  // of the assertions on this size alone
  };

  std::string unit;
  std::map<std::int64_t, Mark> marks;
  std::string verdict;
};

// A failure shows, whatever the others say.
void AddVerdict(const std::string& verdict, std::string& shown) {
  if (shown.empty() || shown == "pass" || verdict == "fail") shown = verdict;
}

void AddToChart(const Result& result, const std::string& verdict, SweepChart& chart) {
  chart.unit = result.sweep.unit;
  AddVerdict(verdict, chart.verdict);
  for (const ResultSweep::Point& point : result.sweep.points) {
    if (point.size < 1 || !std::isnormal(point.per_second) || point.per_second < 0) continue;
    SweepChart::Mark& mark = chart.marks[point.size];
    // A rate that was measured beside its baseline belongs with it.
    if (mark.point.baseline_per_second == 0) mark.point = point;
    if (result.sweep.points.size() == 1) AddVerdict(verdict, mark.verdict);
  }
}

std::string DrawSweep(const SweepChart& chart) {
  const double first = std::log(chart.marks.begin()->first);
  const double width = std::max(std::log(chart.marks.rbegin()->first) - first, 1e-9);
  double high = 0;
  for (const auto& [size, mark] : chart.marks)
    high = std::max({high, 1.1 * mark.point.per_second, 1.1 * mark.point.baseline_per_second});
  const auto x_of = [&](std::int64_t size) {
    return kSweepLeft + 8 + (kSweepRight - kSweepLeft - 16) * (std::log(size) - first) / width;
  };
  const auto y_of = [&](double rate) {
    return kSweepBottom - (kSweepBottom - kSweepTop) * rate / high;
  };

  std::string svg;
  for (const double tick : RoundTicks(0, high))
    svg += Gridline(kSweepLeft, kSweepRight, y_of(tick),
                    tick == 0 ? "0" : FormatRate(tick, chart.unit));
  std::string today;
  std::string baseline;
  std::string points;
  double labelled = -INFINITY;
  const ResultSweep::Point* before = nullptr;
  for (const auto& [size, mark] : chart.marks) {
    const ResultSweep::Point& point = mark.point;
    const double x = x_of(size);
    today += fmt::format("{}{:.1f} {:.1f}", today.empty() ? 'M' : 'L', x, y_of(point.per_second));
    std::string title = fmt::format("n={}: {}", size, FormatRate(point.per_second, chart.unit));
    if (point.baseline_per_second > 0) {
      baseline += fmt::format("{}{:.1f} {:.1f}", baseline.empty() ? 'M' : 'L', x,
                              y_of(point.baseline_per_second));
      title += "; the baseline: " + FormatRate(point.baseline_per_second, chart.unit);
    }
    points += fmt::format(
        R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>)",
        mark.verdict.empty() ? "recorded" : "point " + mark.verdict, x, y_of(point.per_second),
        EscapeXml(title));
    if (x - labelled > 46) {
      svg += fmt::format(R"(<text x="{:.1f}" y="136" text-anchor="middle">{}</text>)", x, size);
      labelled = x;
    }
    if (before != nullptr && !before->level.empty() && before->level != point.level)
      svg += EventMark((x + x_of(before->size)) / 2, kSweepTop, kSweepBottom, before->level);
    before = &point;
  }
  return fmt::format(R"({}<path class="trend old" d="{}"/><path class="trend" d="{}"/>{})", svg,
                     baseline, today, points);
}

}  // namespace

std::string SweepSection(const ReportInput& input) {
  std::map<std::pair<std::string, std::string>, SweepChart> charts;
  for (const Result& result : input.results) {
    if (result.sweep.points.empty()) continue;
    AddToChart(result, ShownVerdict(input, result),
               charts[{result.suite, KeyOf(result.test, result.sweep.name)}]);
  }
  std::string cards;
  for (const auto& [name, chart] : charts) {
    if (chart.marks.empty()) continue;
    cards += fmt::format(
        R"(<div class="card"><h3><span class="dim">{}</span> {} {}</h3>)"
        "<svg viewBox=\"0 0 330 140\" role=\"img\" aria-label=\"Rate by size\">{}</svg></div>\n",
        EscapeXml(name.first), EscapeXml(name.second), Badge(chart.verdict), DrawSweep(chart));
  }
  if (cards.empty()) return "";
  return fmt::format(
      "<p class=\"dim\">The rate at each size; higher is better. The dotted line is the baseline. "
      "A dashed one marks where the data outgrows a cache.</p>\n<div class=\"charts\">{}</div>\n",
      cards);
}

}  // namespace peakgate::reports
