#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <type_traits>

#include "peakgate/metric.h"
#include "peakgate/sweep.h"
#include "peakgate/workload.h"

namespace peakgate::internal {

struct GpuRequirement {
  bool met = true;
  bool fails = false;  // where it is not met; otherwise the test is skipped
  std::string message;
};

// A count, bytes, or a time as seconds or as a duration.
struct MetricLimit {
  template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  MetricLimit(Number number) : value(static_cast<double>(number)) {}  // NOLINT(*-explicit-*)
  template <typename Count, typename Period>
  MetricLimit(std::chrono::duration<Count, Period> time)  // NOLINT(*-explicit-*)
      : value(std::chrono::duration<double>(time).count()), is_duration(true) {}

  double value;
  bool is_duration = false;
};

// An assertion's place in the source. The members are GoogleTest predicate-formatters.
class Site {
 public:
  Site(const char* file, int line) : file_(file), line_(line) {}

  testing::AssertionResult PeakFlops(const char*, const char*, const Workload& workload,
                                     double share) const;
  testing::AssertionResult PeakBandwidth(const char*, const char*, const Workload& workload,
                                         double share) const;
  testing::AssertionResult Roofline(const char*, const char*, const Workload& workload,
                                    double share) const;
  testing::AssertionResult NoRegression(const char*, const Workload& workload) const;
  testing::AssertionResult Speedup(const char* fast_text, const char* slow_text, const char*,
                                   const Workload& fast, const Workload& slow, double factor) const;
  testing::AssertionResult TimeBelow(const char*, const char*, const Workload& workload,
                                     std::chrono::duration<double> limit) const;
  testing::AssertionResult DeviceBusy(const char*, const char*, const Workload& workload,
                                      double share) const;
  testing::AssertionResult MetricAtMost(const char*, const char*, const char*,
                                        const Workload& workload, Metric metric,
                                        MetricLimit limit) const;
  testing::AssertionResult MetricNoRegression(const char*, const char*, const Workload& workload,
                                              Metric metric) const;

  testing::AssertionResult PeakFlops(const char*, const char*, const Sweep& sweep,
                                     double share) const;
  testing::AssertionResult PeakBandwidth(const char*, const char*, const Sweep& sweep,
                                         double share) const;
  testing::AssertionResult Roofline(const char*, const char*, const Sweep& sweep,
                                    double share) const;
  testing::AssertionResult NoRegression(const char*, const Sweep& sweep) const;
  testing::AssertionResult ComplexityAtMost(const char*, const char*, const Sweep& sweep,
                                            Complexity complexity) const;
  testing::AssertionResult NoCliff(const char*, const char*, const Sweep& sweep,
                                   double factor) const;

  GpuRequirement RequireGpus(int count) const;
  GpuRequirement RequireGpu(Gpu gpu) const;

  const char* file() const { return file_; }
  int line() const { return line_; }

 private:
  const char* file_;
  int line_;
};

}  // namespace peakgate::internal

#define PEAKGATE_INTERNAL_SITE ::peakgate::internal::Site(__FILE__, __LINE__)

// FLOP/s reach `share` of the peak for the workload's precision and cores.
#define EXPECT_PEAK_FLOPS(workload, share) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.PeakFlops, workload, share)
#define ASSERT_PEAK_FLOPS(workload, share) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.PeakFlops, workload, share)

// Bytes/s reach `share` of the peak of the memory level that the workload uses.
#define EXPECT_PEAK_BANDWIDTH(workload, share) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.PeakBandwidth, workload, share)
#define ASSERT_PEAK_BANDWIDTH(workload, share) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.PeakBandwidth, workload, share)

// The workload reaches `share` of the lower of the compute and bandwidth roofs.
#define EXPECT_ROOFLINE(workload, share) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.Roofline, workload, share)
#define ASSERT_ROOFLINE(workload, share) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.Roofline, workload, share)

// The workload is not slower than its baseline by more than the tolerance.
#define EXPECT_NO_REGRESSION(workload) \
  EXPECT_PRED_FORMAT1(PEAKGATE_INTERNAL_SITE.NoRegression, workload)
#define ASSERT_NO_REGRESSION(workload) \
  ASSERT_PRED_FORMAT1(PEAKGATE_INTERNAL_SITE.NoRegression, workload)

// `fast` beats `slow` by `factor`, per item where both declare items.
#define EXPECT_SPEEDUP(fast, slow, factor) \
  EXPECT_PRED_FORMAT3(PEAKGATE_INTERNAL_SITE.Speedup, fast, slow, factor)
#define ASSERT_SPEEDUP(fast, slow, factor) \
  ASSERT_PRED_FORMAT3(PEAKGATE_INTERNAL_SITE.Speedup, fast, slow, factor)

// A call's median time, or the chosen percentile, is below a std::chrono duration.
#define EXPECT_TIME_BELOW(workload, duration) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.TimeBelow, workload, duration)
#define ASSERT_TIME_BELOW(workload, duration) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.TimeBelow, workload, duration)

// Each of the workload's GPUs works for `share` of the wall time.
#define EXPECT_DEVICE_BUSY(workload, share) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.DeviceBusy, workload, share)
#define ASSERT_DEVICE_BUSY(workload, share) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.DeviceBusy, workload, share)

// A call's peakgate::Metric is at most `limit`: a count, bytes, or a std::chrono duration.
#define EXPECT_METRIC_AT_MOST(workload, metric, limit) \
  EXPECT_PRED_FORMAT3(PEAKGATE_INTERNAL_SITE.MetricAtMost, workload, metric, limit)
#define ASSERT_METRIC_AT_MOST(workload, metric, limit) \
  ASSERT_PRED_FORMAT3(PEAKGATE_INTERNAL_SITE.MetricAtMost, workload, metric, limit)

// A call's peakgate::Metric is not above its baseline's by more than the tolerance.
#define EXPECT_METRIC_NO_REGRESSION(workload, metric) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.MetricNoRegression, workload, metric)
#define ASSERT_METRIC_NO_REGRESSION(workload, metric) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.MetricNoRegression, workload, metric)

// The cost of a Sweep's call grows with the size no faster than a peakgate::Complexity.
#define EXPECT_COMPLEXITY(sweep, complexity) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.ComplexityAtMost, sweep, complexity)
#define ASSERT_COMPLEXITY(sweep, complexity) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.ComplexityAtMost, sweep, complexity)

// The time for an item, FLOP or byte differs by at most `factor` between neighbouring sizes.
#define EXPECT_NO_CLIFF(sweep, factor) \
  EXPECT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.NoCliff, sweep, factor)
#define ASSERT_NO_CLIFF(sweep, factor) \
  ASSERT_PRED_FORMAT2(PEAKGATE_INTERNAL_SITE.NoCliff, sweep, factor)

#define PEAKGATE_INTERNAL_REQUIRE(requirement)                      \
  do {                                                              \
    const auto peakgate_gpus = requirement;                         \
    if (peakgate_gpus.fails) GTEST_FAIL() << peakgate_gpus.message; \
    if (!peakgate_gpus.met) GTEST_SKIP() << peakgate_gpus.message;  \
  } while (false)

// Ends the test, or a fixture's SetUp, unless the first `count` GPUs can be used: as a skip that
// says why, or as a failure under PEAKGATE_FAIL_ON=missing-device.
#define PEAKGATE_REQUIRE_GPUS(count) \
  PEAKGATE_INTERNAL_REQUIRE(PEAKGATE_INTERNAL_SITE.RequireGpus(count))
// The same for one GPU, which leaves the others alone.
#define PEAKGATE_REQUIRE_GPU(gpu) PEAKGATE_INTERNAL_REQUIRE(PEAKGATE_INTERNAL_SITE.RequireGpu(gpu))
