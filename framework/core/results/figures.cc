#include "core/results/figures.h"

namespace peakgate {
namespace {

// Calls `visit` with each key of a result file, and its figure.
template <typename Visit>
void VisitFigures(Figures& all, const Visit& visit) {
  const auto bounded = [&](const std::string& name, BoundedFigure& figure) {
    visit(name, figure.value);
    visit(name + "_low", figure.low);
    visit(name + "_high", figure.high);
  };
  const auto work = [&](const std::string& name, WorkFigures& figures) {
    visit(name, figures.per_call);
    visit(name + "_per_second", figures.per_second);
    visit("peak_" + name + "_per_second", figures.peak_per_second);
  };
  for (auto& [metric, amounts] : all.amounts) {
    const std::string unit = metric->unit;
    bounded(unit, amounts.today);
    visit("baseline_" + unit, amounts.baseline);
    visit("limit_" + unit, amounts.limit);
    visit(unit + "_from_record", amounts.from_record);
  }
  bounded("ratio", all.ratio);
  bounded("whole_ratio", all.whole_ratio);
  bounded("share", all.share);
  bounded("speedup", all.speedup);
  work("flops", all.flops);
  work("bytes", all.bytes);
  static const std::map<std::string, Figure Figures::*> kPlain = {
      {"accepted_by_stored_numbers", &Figures::accepted_by_stored_numbers},
      {"accepted_ratio", &Figures::accepted_ratio},
      {"baseline_host_seconds", &Figures::baseline_host_seconds},
      {"baseline_throttled_turns", &Figures::baseline_throttled_turns},
      {"bias", &Figures::bias},
      {"catch_seconds", &Figures::catch_seconds},
      {"caught_slowdown", &Figures::caught_slowdown},
      {"cause_seconds", &Figures::cause_seconds},
      {"cores", &Figures::cores},
      {"drift_ratio", &Figures::drift_ratio},
      {"host_seconds", &Figures::host_seconds},
      {"items_per_second", &Figures::items_per_second},
      {"least_tolerance", &Figures::least_tolerance},
      {"measuring_seconds", &Figures::measuring_seconds},
      {"noise", &Figures::noise},
      {"one_at_a_time", &Figures::one_at_a_time},
      {"pairs", &Figures::pairs},
      {"pass_seconds", &Figures::pass_seconds},
      {"ratio_limit", &Figures::ratio_limit},
      {"ratio_to_before", &Figures::ratio_to_before},
      {"regressions", &Figures::regressions},
      {"required_share", &Figures::required_share},
      {"required_speedup", &Figures::required_speedup},
      {"shared_cpu", &Figures::shared_cpu},
      {"throttled_share", &Figures::throttled_share},
      {"throttled_turns", &Figures::throttled_turns},
      {"tolerance", &Figures::tolerance}};
  for (const auto& [name, member] : kPlain) visit(name, all.*member);
}

}  // namespace

Amounts Figures::Of(const MetricDescriptor& metric) const {
  const auto found = amounts.find(&metric);
  return found == amounts.end() ? Amounts() : found->second;
}

bool Figures::operator==(const Figures& other) const { return ByName(*this) == ByName(other); }

std::map<std::string, double> ByName(const Figures& figures) {
  Figures all = figures;
  VisitFigures(all, [&](const std::string& name, const Figure& figure) {
    if (figure) all.others[name] = *figure;
  });
  return all.others;
}

Figures FiguresNamed(std::map<std::string, double> numbers) {
  Figures all;
  for (const MetricDescriptor* metric : AllMetrics()) all.Of(*metric);
  VisitFigures(all, [&](const std::string& name, Figure& figure) {
    if (const auto number = numbers.extract(name)) figure = number.mapped();
  });
  // A report holds thousands of results.
  std::erase_if(all.amounts, [](const auto& entry) {
    const auto& [today, baseline, limit, from_record] = entry.second;
    return !today.value && !today.low && !today.high && !baseline && !limit && !from_record;
  });
  all.others = std::move(numbers);
  return all;
}

}  // namespace peakgate
