#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "peakgate/metric.h"
#include "protocol/counts.h"

namespace peakgate {

// What a workload is compared by. An amount is always a cost, so a ratio above 1 is always worse.
struct MetricDescriptor {
  const char* name;
  const char* unit;  // names a result's figures: "seconds" and "baseline_seconds"
  std::string (*format)(double amount);
  const char* verb;   // before an amount: "takes"
  const char* worse;  // before "than": "is slower"
  const char* better;
  bool is_inverse = false;          // a rate: its amount is the time of one item
  bool exact = false;               // most workloads give the same amount in every run
  double slack = 0;                 // added to both amounts of a ratio, since they may be zero
  std::optional<double> tolerance;  // where it is not the project's
  bool has_bias = true;             // the folder that a program runs in can move it
  // Of one that a worker counts.
  std::optional<double> Counts::*counted = nullptr;
  const char* per = "a call";  // after an amount

  double Ratio(double old_amount, double new_amount) const {
    return (new_amount + slack) / (old_amount + slack);
  }
  // An amount or a ratio as the user knows it.
  double Shown(double value) const { return is_inverse ? 1 / value : value; }
};

extern const MetricDescriptor kTimeMetric;
extern const MetricDescriptor kRateMetric;
// Of a command. A cost is a printed figure that is no time.
extern const MetricDescriptor kCostMetric;
extern const MetricDescriptor kCpuTimeMetric;
extern const MetricDescriptor kProgramSizeMetric;
// Of a kernel check. Its ratio is above 1 where a kernel has got worse.
extern const MetricDescriptor kKernelMetric;

const MetricDescriptor& DescriptorOf(Metric metric);
std::vector<const MetricDescriptor*> AllMetrics();
// The empty name is that of time. Null for one that is unknown.
const MetricDescriptor* MetricNamed(std::string_view name);

// The one that a key of the store names, or null; see MetricKey.
const MetricDescriptor* MetricInKey(std::string_view key);
// Nothing for one that a test cannot ask for.
std::optional<Metric> PublicMetricOf(const MetricDescriptor* descriptor);

}  // namespace peakgate
