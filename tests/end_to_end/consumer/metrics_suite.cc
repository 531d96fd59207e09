// A user's tests of the metrics, on the library in counted.cc.

#include <peakgate/peakgate.h>
#include <chrono>
#include "counted.h"

namespace {

using peakgate::Metric;
using peakgate::Workload;

TEST(Limits, Hold) {
  EXPECT_METRIC_AT_MOST(Workload(AllocateInEveryWay), Metric::kAllocations, 11);
  EXPECT_METRIC_AT_MOST(Workload(AllocateInEveryWay), Metric::kAllocatedBytes, 1 << 20);
  EXPECT_METRIC_AT_MOST(Workload(AllocateInAnotherThread).Reset(AllocateInEveryWay),
                        Metric::kAllocations, 11);
  EXPECT_METRIC_AT_MOST(Workload(HoldMemory), Metric::kPeakMemory, 64 << 20);
  ASSERT_METRIC_AT_MOST(Workload(Memoised), Metric::kFirstCallTime, std::chrono::seconds(5));
}

TEST(Limits, OwnNames) {
  EXPECT_METRIC_AT_MOST(Workload(AllocateByOwnNames), Metric::kAllocations, 3);
  EXPECT_METRIC_AT_MOST(Workload(AllocateByOwnNames), Metric::kPeakMemory, 4 << 20);
}

TEST(Limits, Mappings) {
  for (void (*use)() : {GrowMapping, TouchSparseMapping, CommitReservation, TrimMappings})
    EXPECT_METRIC_AT_MOST(Workload(use), Metric::kPeakMemory, 4 << 20);
}

TEST(Limits, NoAllocation) {
  EXPECT_METRIC_AT_MOST(Workload(AllocateIfWorse), Metric::kAllocations, 0);
}
TEST(Limits, UnknownInstruction) {
  EXPECT_METRIC_AT_MOST(Workload(TrapUnderValgrind), Metric::kInstructions, 1e9);
}

TEST(Counts, Allocations) {
  EXPECT_METRIC_NO_REGRESSION(Workload(AllocateIfWorse), Metric::kAllocations);
  ASSERT_METRIC_NO_REGRESSION(Workload(AllocateInEveryWay), Metric::kAllocatedBytes);
}

TEST(Counts, Memory) { EXPECT_METRIC_NO_REGRESSION(Workload(HoldMemory), Metric::kPeakMemory); }
TEST(Counts, Instructions) {
  EXPECT_METRIC_NO_REGRESSION(Workload(Compute), Metric::kInstructions);
}

TEST(Counts, FirstCall) {
  EXPECT_NO_REGRESSION(Workload(Memoised));
  EXPECT_METRIC_NO_REGRESSION(Workload(Memoised), Metric::kFirstCallTime);
}

}  // namespace
