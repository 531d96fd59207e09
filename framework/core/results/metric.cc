#include "core/results/metric.h"

#include <fmt/format.h>
#include <array>
#include "core/system/text.h"

namespace peakgate {
namespace {

// A mean over calls need not be whole.
std::string CountOf(double count, const char* noun) {
  if (count >= 1000) return fmt::format("{:.0f} {}s", count, noun);
  return fmt::format("{:.4g} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string FormatAllocations(double count) { return CountOf(count, "allocation"); }
std::string FormatInstructions(double count) { return CountOf(count, "instruction"); }
std::string FormatKernels(double count) { return CountOf(count, "kernel"); }
std::string FormatItemTime(double time) { return fmt::format("a rate of {:.5g}", 1 / time); }
std::string FormatCost(double cost) { return fmt::format("a cost of {:.5g}", cost); }

// In the order of Metric.
constexpr std::array<MetricDescriptor, 5> kMetrics = {{
    {.name = NameOf(Metric::kAllocations),
     .unit = "allocations",
     .format = FormatAllocations,
     .verb = "makes",
     .worse = "allocates more often",
     .better = "allocates less often",
     .exact = true,
     .slack = 1e-6,
     .tolerance = 0,
     .has_bias = false,
     .counted = &Counts::allocations},
    {.name = NameOf(Metric::kAllocatedBytes),
     .unit = "allocated_bytes",
     .format = FormatBytes,
     .verb = "allocates",
     .worse = "allocates more bytes",
     .better = "allocates fewer bytes",
     .exact = true,
     .slack = 1e-6,
     .tolerance = 0.01,
     .has_bias = false,
     .counted = &Counts::allocated_bytes},
    // The allocator rounds a block up by where it finds room for it.
    {.name = NameOf(Metric::kPeakMemory),
     .unit = "peak_bytes",
     .format = FormatBytes,
     .verb = "needs",
     .worse = "needs more memory",
     .better = "needs less memory",
     .exact = true,
     .slack = 4096,
     .tolerance = 0.03,
     .has_bias = false,
     .counted = &Counts::peak_bytes,
     .per = "at its peak"},
    {.name = NameOf(Metric::kInstructions),
     .unit = "instructions",
     .format = FormatInstructions,
     .verb = "runs",
     .worse = "runs more instructions",
     .better = "runs fewer instructions",
     .exact = true,
     .slack = 1e-6,
     .tolerance = 0.001,
     .counted = &Counts::instructions},
    // A few page faults are the whole of a short first call.
    {.name = NameOf(Metric::kFirstCallTime),
     .unit = "first_call_seconds",
     .format = FormatSeconds,
     .verb = "takes",
     .worse = "has a slower first call",
     .better = "has a faster first call",
     .slack = 10e-6,
     .tolerance = 0.5,
     .counted = &Counts::first_call_seconds,
     .per = "in its first call"},
}};

}  // namespace

constinit const MetricDescriptor kTimeMetric = {.name = "time",
                                                .unit = "seconds",
                                                .format = FormatSeconds,
                                                .verb = "takes",
                                                .worse = "is slower",
                                                .better = "is faster"};
constinit const MetricDescriptor kRateMetric = {.name = "rate",
                                                .unit = "rate",
                                                .format = FormatItemTime,
                                                .verb = "has",
                                                .worse = "is slower",
                                                .better = "is faster",
                                                .is_inverse = true};
constinit const MetricDescriptor kCostMetric = {.name = "cost",
                                                .unit = "cost",
                                                .format = FormatCost,
                                                .verb = "has",
                                                .worse = "costs more",
                                                .better = "costs less"};
constinit const MetricDescriptor kCpuTimeMetric = {.name = "CPU time",
                                                   .unit = "cpu_seconds",
                                                   .format = FormatSeconds,
                                                   .verb = "takes",
                                                   .worse = "takes more CPU time",
                                                   .better = "takes less CPU time",
                                                   .per = "of CPU time"};
// A program may hold the names of its folders, which differ between the sides.
constinit const MetricDescriptor kProgramSizeMetric = {.name = "program size",
                                                       .unit = "program_bytes",
                                                       .format = FormatBytes,
                                                       .verb = "has",
                                                       .worse = "is larger",
                                                       .better = "is smaller",
                                                       .exact = true,
                                                       .slack = 64 << 10,
                                                       .tolerance = 0.01,
                                                       .has_bias = false,
                                                       .per = "of code and data"};

constinit const MetricDescriptor kKernelMetric = {.name = "kernels",
                                                  .unit = "kernels",
                                                  .format = FormatKernels,
                                                  .verb = "are",
                                                  .worse = "are worse",
                                                  .better = "are better",
                                                  .exact = true,
                                                  .tolerance = 0,
                                                  .has_bias = false};

const MetricDescriptor& DescriptorOf(Metric metric) {
  return kMetrics.at(static_cast<std::size_t>(metric));
}

std::vector<const MetricDescriptor*> AllMetrics() {
  std::vector all = {&kTimeMetric,    &kRateMetric,        &kCostMetric,
                     &kCpuTimeMetric, &kProgramSizeMetric, &kKernelMetric};
  for (const MetricDescriptor& metric : kMetrics) all.push_back(&metric);
  return all;
}

const MetricDescriptor* MetricNamed(std::string_view name) {
  if (name.empty()) return &kTimeMetric;
  for (const MetricDescriptor* metric : AllMetrics()) {
    if (name == metric->name && metric != &kKernelMetric) return metric;
  }
  return nullptr;
}

const MetricDescriptor* MetricInKey(std::string_view key) {
  const std::size_t at = key.rfind(" @");
  const MetricDescriptor* metric =
      at == std::string_view::npos ? nullptr : MetricNamed(key.substr(at + 2));
  return PublicMetricOf(metric) || metric == &kCpuTimeMetric || metric == &kProgramSizeMetric
             ? metric
             : nullptr;
}

std::optional<Metric> PublicMetricOf(const MetricDescriptor* descriptor) {
  for (std::size_t i = 0; i < kMetrics.size(); ++i) {
    if (descriptor == &kMetrics.at(i)) return static_cast<Metric>(i);
  }
  return std::nullopt;
}

}  // namespace peakgate
