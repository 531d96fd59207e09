#include "reports/trend_text.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>

#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/table.h"

namespace peakgate {
namespace {

std::string NameOfSeries(const TrendSeries& series) {
  return fmt::format("{}: {}{}", series.suite, series.key,
                     series.job.empty() ? "" : fmt::format(" (job {})", series.job));
}

std::string NameOfCommit(const TrendCommit& commit) {
  return commit.id.empty() ? commit.subject : ShortCommit(commit.id);
}

std::string SpanOfDates(const TrendCommit& first, const TrendCommit& last) {
  return DateOf(first) == DateOf(last) ? DateOf(last)
                                       : fmt::format("{} to {}", DateOf(first), DateOf(last));
}

// The highest point of each part, so that a short dip shows.
std::string Sparkline(const TrendSeries& series) {
  constexpr std::size_t kMostCells = 30;
  constexpr std::array<const char*, 8> kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t count = series.columns.size();
  std::vector<double> cells(std::min(count, kMostCells), -HUGE_VAL);
  for (std::size_t i = 0; i < count; ++i) {
    double& cell = cells[i * cells.size() / count];
    cell = std::max(cell, std::log(series.columns[i].high));
  }
  const auto [least, most] = std::minmax_element(cells.begin(), cells.end());
  const double span = std::max({*most - *least, 2 * series.tolerance, 1e-9});
  std::string line;
  for (const double cell : cells)
    line += kBars.at(static_cast<std::size_t>(std::lround(7 * (cell - *least) / span)));
  return line;
}

}  // namespace

std::string DateOf(const TrendCommit& commit) {
  constexpr std::int64_t kLastTime = 253402300799;  // of the year 9999
  return fmt::format("{:%Y-%m-%d}",
                     fmt::gmtime(std::clamp<std::time_t>(commit.time, 0, kLastTime)));
}

std::string HeadlineOf(const Trend& trend) {
  const auto worse = std::count_if(trend.series.begin(), trend.series.end(), IsWorseThanAtBest);
  return fmt::format(
      "{} over {}, {}: {} worse than at {} best", FormatCount(std::ssize(trend.series), "workload"),
      FormatCount(std::ssize(trend.commits), "commit"),
      SpanOfDates(trend.commits.front(), trend.commits.back()),
      worse == 0 ? "none is" : fmt::format("{} {}", worse, worse == 1 ? "is" : "are"),
      worse > 1 ? "their" : "its");
}

std::string SummaryOf(const TrendSeries& series) {
  const std::string metric = series.metric == kRateMetric.name ? "time of an item" : series.metric;
  if (!HasShift(series)) return metric + " steady";
  const std::string total = FormatChange(series.ratio);
  const bool has_loss = IsWorseThanAtBest(series) && FormatChange(series.loss) != total;
  return fmt::format("{} {} in all{}", metric, total,
                     has_loss ? fmt::format(", {} since its best", FormatChange(series.loss)) : "");
}

const char* LabelOf(const TrendEvent& event) {
  if (event.kind == TrendEvent::Kind::kRecord) return event.reason.empty() ? "record" : "accepted";
  return event.kind == TrendEvent::Kind::kStep ? "step" : "creep";
}

std::string Describe(const Trend& trend, const TrendEvent& event) {
  constexpr std::size_t kMostBytes = 300;
  const TrendCommit& from = trend.commits.at(event.from);
  const TrendCommit& to = trend.commits.at(event.to);
  if (event.kind == TrendEvent::Kind::kRecord) {
    const bool has_size = event.ratio != 1 && !event.reason.empty();
    return fmt::format("{}on {} with the record of {}: {}{}{}",
                       has_size ? FormatChange(event.ratio) + " " : "", DateOf(to),
                       ShortCommit(event.commit), event.reason,
                       event.reason.empty() || event.remark.empty() ? "" : "; ",
                       Clipped(event.remark, kMostBytes));
  }
  const std::string size = FormatChange(event.ratio);
  const int commits = from.number > 0 && to.number > 0 ? to.number - from.number : 0;
  const bool is_step = event.kind == TrendEvent::Kind::kStep;
  if (is_step && commits == 1) {
    if (to.id.empty()) return fmt::format("{} in {}", size, to.subject);
    return fmt::format("{} on {} at {} {}", size, DateOf(to), ShortCommit(to.id),
                       Clipped(to.subject, kMostBytes));
  }
  return fmt::format("{} on {} {} {}{}..{}", size, SpanOfDates(from, to),
                     is_step ? "within" : "over",
                     commits > 1 ? fmt::format("the {} commits ", commits) : "", NameOfCommit(from),
                     NameOfCommit(to));
}

std::string FormatTrend(const Trend& trend) {
  const char* hint = trend.unread_notes > 0 ? "No note could be read.\n"
                                            : "No commit has a note. Get those of your CI with "
                                              "--fetch, or make one with `peakgate trend "
                                              "add`.\n";
  if (trend.series.empty()) return fmt::format("There is no trend yet. {}", hint);
  std::string text = HeadlineOf(trend) + ".\n";
  if (trend.noted_commits == 0) text += fmt::format("This is from the records alone. {}", hint);
  std::vector<Row> steady;
  for (const TrendSeries& series : trend.series) {
    if (series.events.empty()) {
      steady.push_back({"", NameOfSeries(series), series.metric,
                        SpanOfDates(trend.commits.at(series.columns.front().first),
                                    trend.commits.at(series.columns.back().last))});
      continue;
    }
    text += fmt::format("\n{}  {}  {}\n", Printable(NameOfSeries(series)), Sparkline(series),
                        Printable(SummaryOf(series)));
    for (const TrendEvent& event : series.events)
      text += fmt::format("  {:<9} {}\n", LabelOf(event), Printable(Describe(trend, event)));
  }
  return steady.empty() ? text : text + "\nNo step or creep:\n" + FormatTable(steady);
}

}  // namespace peakgate
