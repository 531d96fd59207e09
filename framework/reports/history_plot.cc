// Each workload's recorded times, with this run at the end.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/html_parts.h"
#include "store/project/project.h"

namespace peakgate::reports {
namespace {

struct Chart {
  const Series* series = nullptr;
  const Result* today = nullptr;  // on the same hardware, with an amount
  std::string verdict;

  double TodaysAmount() const {
    return series->metric->Shown(*today->figures.Of(*series->metric).today.value);
  }
};

// Maps a place in the series and a time into a drawing of 330 by 140.
class ChartScale {
 public:
  static constexpr double kLeft = 58;
  static constexpr double kRight = 326;
  static constexpr double kTop = 16;
  static constexpr double kBottom = 120;

  explicit ChartScale(const Chart& chart) {
    std::vector<double> times;
    times.reserve(chart.series->points.size() + 1);
    for (const HistoryPoint& point : chart.series->points) times.push_back(point.amount);
    if (chart.today != nullptr) times.push_back(chart.TodaysAmount());
    count_ = static_cast<double>(times.size());
    const auto [least, most] = std::minmax_element(times.begin(), times.end());
    // At least 20% from end to end, so that noise does not look like a trend.
    const double margin = std::max(0.1 * (*most - *least), 0.1 * *most - (*most - *least) / 2);
    low_ = std::max(0.0, *least - margin);
    high_ = *most > 0 ? *most + margin : 1;
  }

  double X(double place) const { return kLeft + (kRight - kLeft) * (place + 0.5) / count_; }
  double Y(double seconds) const {
    return kBottom - (kBottom - kTop) * std::clamp((seconds - low_) / (high_ - low_), 0.0, 1.0);
  }

  std::vector<double> Ticks() const { return RoundTicks(low_, high_); }

 private:
  double count_ = 0;
  double low_ = 0;
  double high_ = 0;
};

// There is no room for a noun.
std::string TickLabel(const MetricDescriptor& metric, double amount) {
  const std::string text = metric.format(amount);
  return text.size() <= 9 ? text : fmt::format("{:.3g}", metric.Shown(amount));
}

std::string ChartAxes(const Chart& chart, const ChartScale& scale) {
  std::string svg;
  for (const double tick : scale.Ticks()) {
    svg += Gridline(ChartScale::kLeft, ChartScale::kRight, scale.Y(tick),
                    TickLabel(*chart.series->metric, tick));
  }
  const std::vector<HistoryPoint>& points = chart.series->points;
  const auto label = [&](std::size_t place, const std::string& text) {
    return fmt::format(R"(<text x="{:.1f}" y="136" text-anchor="middle">{}</text>)",
                       std::min(scale.X(place), ChartScale::kRight - 22), EscapeXml(text));
  };
  svg += label(0, points.front().commit.substr(0, 7));
  if (chart.today != nullptr) return svg + label(points.size(), "this run");
  if (points.size() > 1) svg += label(points.size() - 1, points.back().commit.substr(0, 7));
  return svg;
}

std::string RecordedMarks(const Series& series, const ChartScale& scale) {
  const std::vector<HistoryPoint>& points = series.points;
  std::string line;
  std::string marks;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const HistoryPoint& point = points[i];
    const double x = scale.X(i);
    line += fmt::format("{}{:.1f} {:.1f}", i == 0 || !point.same_work ? 'M' : 'L', x,
                        scale.Y(point.amount));
    marks +=
        PointWithSpread(x,
                        {scale.Y(point.amount * std::exp(-point.spread)), scale.Y(point.amount),
                         scale.Y(point.amount * std::exp(point.spread))},
                        fmt::format("{} at {}\n{}\n{}", series.metric->format(point.amount),
                                    ShortCommit(point.commit), point.time, point.reason));
  }
  return fmt::format(R"(<path class="trend" d="{}"/>{})", line, marks);
}

std::string ChartCard(const Chart& chart) {
  const ChartScale scale(chart);
  const std::vector<HistoryPoint>& points = chart.series->points;
  std::string svg = ChartAxes(chart, scale);
  std::string notes;
  int events = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].changes.empty()) continue;
    svg += EventMark(scale.X(i - 0.5), ChartScale::kTop, ChartScale::kBottom,
                     std::to_string(++events));
    notes += fmt::format(R"(<li><b>{}</b> <span class="dim">{}</span> {}</li>)", events,
                         EscapeXml(points[i].commit.substr(0, 7)),
                         EscapeXml(Join(points[i].changes, "; ")));
  }
  svg += RecordedMarks(*chart.series, scale);
  if (chart.today != nullptr) {
    const double amount = chart.TodaysAmount();
    svg += fmt::format(
        R"(<circle class="point {}" cx="{:.1f}" cy="{:.1f}" r="5"><title>{}</title></circle>)",
        chart.verdict, scale.X(points.size()), scale.Y(amount),
        EscapeXml(fmt::format("{} in this run\n{}", chart.series->metric->format(amount),
                              chart.today->summary)));
  }
  return fmt::format(
      R"(<div class="card"><h3><span class="dim">{}</span> {} {}</h3>)"
      "<svg viewBox=\"0 0 330 140\" role=\"img\" aria-label=\"Time by commit\">{}</svg>"
      "<ul>{}</ul></div>\n",
      EscapeXml(chart.series->suite), EscapeXml(ReplaceAll(chart.series->key, "@EXPECT_", "@")),
      chart.today != nullptr ? Badge(chart.verdict) : "", svg, notes);
}

std::string ChartsOfFingerprint(std::vector<Chart> charts) {
  constexpr std::size_t kChartsInView = 12;
  std::stable_partition(charts.begin(), charts.end(), [](const Chart& chart) {
    return chart.today != nullptr && chart.today->verdict != Verdict::kPass;
  });
  std::string first;
  std::string rest;
  for (std::size_t i = 0; i < charts.size(); ++i) {
    (i < kChartsInView ? first : rest) += ChartCard(charts[i]);
  }
  const Fingerprint& hardware = charts.front().series->fingerprint;
  std::string html =
      fmt::format("<h3>{}</h3><p class=\"dim\">{}</p>\n<div class=\"charts\">{}</div>\n",
                  EscapeXml(hardware.id),
                  EscapeXml(fmt::format("{}{}, {}", hardware.gpu.empty() ? "" : hardware.gpu + "; ",
                                        hardware.cpu, FormatCount(hardware.usable_cores, "core"))),
                  first);
  if (rest.empty()) return html;
  return html + Folded(fmt::format("{} more", charts.size() - kChartsInView),
                       fmt::format("<div class=\"charts\">{}</div>", rest));
}

}  // namespace

std::string HistorySection(const ReportInput& input, const std::vector<Series>& history) {
  if (history.empty()) return "";
  std::map<std::tuple<std::string, std::string, std::string>, const Result*> timed;
  std::set<std::string> used_today;
  for (const Result& result : input.results) {
    used_today.insert(result.fingerprint);
    timed[{result.fingerprint, result.suite, result.key}] = &result;
  }
  // This run's hardware comes first.
  std::map<std::pair<bool, std::string>, std::vector<Chart>> by_fingerprint;
  for (const Series& series : history) {
    const std::string& id = series.fingerprint.id;
    Chart chart{&series};
    const auto today = timed.find({id, series.suite, series.key});
    if (today != timed.end() && today->second->figures.Of(*series.metric).today.value) {
      chart = {&series, today->second, ShownVerdict(input, *today->second)};
    }
    by_fingerprint[{!used_today.contains(id), id}].push_back(chart);
  }
  std::string html =
      "<p class=\"dim\">The time of a call at each recorded commit, by hardware. A dashed line "
      "marks a change of the environment or of the declared work. These times come from different "
      "days, so they are noisier than a replay.</p>\n";
  for (const auto& [rank, charts] : by_fingerprint) html += ChartsOfFingerprint(charts);
  return html;
}

}  // namespace peakgate::reports
