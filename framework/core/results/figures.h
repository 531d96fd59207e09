#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/results/metric.h"

namespace peakgate {

using Figure = std::optional<double>;

// With its 99% interval.
struct BoundedFigure {
  Figure value;
  Figure low;
  Figure high;
};

// What a call costs by one metric, as the user knows it.
struct Amounts {
  BoundedFigure today;
  Figure baseline;
  Figure limit;
  Figure from_record;  // 1 where nothing was measured
};

// FLOP or bytes.
struct WorkFigures {
  Figure per_call;
  Figure per_second;
  Figure peak_per_second;
};

// The numbers of one assertion. Only files and dashboards know them by name.
struct Figures {
  // Against a baseline. A ratio is new over old.
  BoundedFigure ratio;
  // Where that is with today's input, settings or packages: with the baseline's own, less the bias.
  BoundedFigure whole_ratio;
  Figure ratio_limit;      // where it is not one plus the tolerance
  Figure ratio_to_before;  // of a stand-in itself, against the baseline before it
  Figure tolerance;
  Figure pairs;
  Figure bias;
  Figure one_at_a_time;
  Figure shared_cpu;
  Figure drift_ratio;
  Figure accepted_ratio;
  Figure accepted_by_stored_numbers;
  Figure regressions;  // kernels that got worse

  // Against a limit.
  BoundedFigure share;
  Figure required_share;
  BoundedFigure speedup;
  Figure required_speedup;
  WorkFigures flops;
  WorkFigures bytes;
  Figure items_per_second;
  Figure cores;

  // On a GPU.
  Figure host_seconds;
  Figure baseline_host_seconds;
  Figure throttled_share;
  Figure throttled_turns;
  Figure baseline_throttled_turns;

  // Of a calibration.
  Figure noise;
  Figure pass_seconds;
  Figure least_tolerance;
  Figure caught_slowdown;
  Figure catch_seconds;

  Figure measuring_seconds;
  Figure cause_seconds;

  std::map<const MetricDescriptor*, Amounts> amounts;
  std::map<std::string, double> others;  // that a file has, and this release does not write

  Amounts& Of(const MetricDescriptor& metric) { return amounts[&metric]; }
  Amounts Of(const MetricDescriptor& metric) const;
  Figure seconds() const { return Of(kTimeMetric).today.value; }
  double RatioLimit() const { return ratio_limit.value_or(1 + tolerance.value_or(0)); }

  bool operator==(const Figures& other) const;
};

// By their keys in a result file.
std::map<std::string, double> ByName(const Figures& figures);
Figures FiguresNamed(std::map<std::string, double> numbers);

}  // namespace peakgate
