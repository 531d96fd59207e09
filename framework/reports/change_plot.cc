// Old against new: one row for each comparison, all on one scale.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/results/metric.h"
#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/html_parts.h"

namespace peakgate::reports {
namespace {

constexpr double kWidestRatio = 4;
constexpr std::array kRatioTicks = {0.5, 0.9, 1.0, 1.1, 2.0};

// In percent of the width. Linear near no change and logarithmic beyond, so that 3% and 300% can
// both be read.
double PlaceOfRatio(double ratio) {
  const auto stretch = [](double value) { return std::asinh(std::log(value) / 0.03); };
  return 50 +
         48 * stretch(std::clamp(ratio, 1 / kWidestRatio, kWidestRatio)) / stretch(kWidestRatio);
}

std::string RatioAxis() {
  std::string labels;
  for (const double tick : kRatioTicks) {
    labels += fmt::format(R"(<text x="{:.1f}%" y="14" text-anchor="middle">{}</text>)",
                          PlaceOfRatio(tick),
                          tick == 1 ? "0" : fmt::format("{:+.0f}%", (tick - 1) * 100));
  }
  return fmt::format(R"(<svg height="18">{}</svg>)", labels);
}

std::string RatioMark(const Result& result, const std::string& verdict) {
  const double ratio = result.figures.ratio.value.value_or(1);
  const double limit = result.figures.RatioLimit();
  std::string svg = fmt::format(
      R"(<svg class="{}" height="28"><rect class="band" x="50%" width="{:.1f}%" height="28"/>)",
      verdict, std::max(0.0, PlaceOfRatio(limit) - 50));
  for (const double tick : kRatioTicks) {
    svg += fmt::format(R"(<line class="{0}" x1="{1:.1f}%" x2="{1:.1f}%" y2="28"/>)",
                       tick == 1 ? "zero" : "gridline", PlaceOfRatio(tick));
  }
  // A bound that is infinite is not in the result file.
  const std::optional<double> low = result.figures.ratio.low;
  if (low) {
    const double from = PlaceOfRatio(*low);
    const double to = PlaceOfRatio(result.figures.ratio.high.value_or(kWidestRatio));
    svg += fmt::format(R"(<line class="interval" x1="{0:.1f}%" x2="{1:.1f}%" y1="14" y2="14"/>)"
                       R"(<line class="cap" x1="{0:.1f}%" x2="{0:.1f}%" y1="7" y2="21"/>)"
                       R"(<line class="cap" x1="{1:.1f}%" x2="{1:.1f}%" y1="7" y2="21"/>)",
                       from, to);
  }
  return svg + fmt::format(R"(<circle class="{}" cx="{:.1f}%" cy="14" r="4"/></svg>)",
                           low ? "point" : "hollow", PlaceOfRatio(ratio));
}

std::string IntervalText(const Result& result) {
  const std::optional<double> low = result.figures.ratio.low;
  const std::optional<double> high = result.figures.ratio.high;
  if (!low) return "stored number";
  return high ? fmt::format("{} to {}", FormatChange(*low), FormatChange(*high)) : "unbounded";
}

std::string ChangeRow(const ReportInput& input, const Result& result) {
  const MetricDescriptor* metric = MetricNamed(result.metric);
  const Amounts amounts = metric == nullptr ? Amounts() : result.figures.Of(*metric);
  const auto amount = [&](Figure shown) {
    return shown ? metric->format(metric->Shown(*shown)) : "";
  };
  const std::string verdict = ShownVerdict(input, result);
  return fmt::format(
      R"(<tr title="{}">{}<td>{}</td><td class="number">{}</td><td class="number">{}</td>)"
      R"(<td class="change">{}</td><td class="number"><b>{}</b></td>)"
      "<td class=\"number dim\">{}</td></tr>\n",
      EscapeXml(result.summary), NameCell(result), Badge(verdict), amount(amounts.baseline),
      amount(amounts.today.value), RatioMark(result, verdict),
      FormatChange(result.figures.ratio.value.value_or(1)), IntervalText(result));
}

}  // namespace

std::string ChangeSection(const ReportInput& input) {
  // Passes come last, since a long table is folded.
  std::multimap<std::pair<bool, double>, const Result*> ordered;
  for (const Result& result : input.results) {
    if (const double ratio = result.figures.ratio.value.value_or(0); ratio > 0) {
      ordered.emplace(std::pair(result.verdict == Verdict::kPass, -ratio), &result);
    }
  }
  if (ordered.empty()) return "";
  std::vector<std::string> rows;
  rows.reserve(ordered.size());
  for (const auto& [rank, result] : ordered) rows.push_back(ChangeRow(input, *result));
  const std::string head = fmt::format(
      R"(<th>Test</th><th>Verdict</th><th class="number">Old</th><th class="number">New</th>)"
      R"(<th class="change">{}</th><th class="number">Cost</th>)"
      R"(<th class="number">99% interval</th>)",
      RatioAxis());
  return fmt::format(
      "<p class=\"dim\">The cost of a call against the baseline; right is worse. The bar is the "
      "99% interval, and the shaded band is the slowdown allowed.</p>\n<div "
      "class=\"card\">{}</div>\n",
      LongTable(head, rows));
}

}  // namespace peakgate::reports
