#pragma once

#include <string>
#include "gate/assertion.h"
#include "subjects/gtest/metric_subject.h"
#include "subjects/live_workload.h"

// The assertions that hold a workload to a fixed limit, and need no baseline.
namespace peakgate {

// `name.assertion` says which peak: kPeakFlops, kPeakBandwidth or kRoofline.
void GatherPeak(Assertion& assertion, LiveWorkload& workload, double share);

// For `peakgate explain`: the time of a call and, if it declares work, its share of the peak.
void GatherShare(Assertion& assertion, LiveWorkload& workload);

void GatherTimeBelow(Assertion& assertion, LiveWorkload& workload, Seconds limit);

// The texts are the workloads as the source spells them.
void GatherSpeedup(Assertion& assertion, LiveWorkload& fast_workload, LiveWorkload& slow_workload,
                   const std::string& fast_text, const std::string& slow_text, double factor);

void GatherDeviceBusy(Assertion& assertion, LiveWorkload& workload, double share);

void GatherMetricLimit(Assertion& assertion, MetricSubject& subject, double limit);

}  // namespace peakgate
