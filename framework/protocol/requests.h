#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "base/variables.h"
#include "peakgate/metric.h"
#include "protocol/gpus.h"
#include "protocol/workload.h"

// What a test program asks of the tool, which has launched it, or else is started as `peakgate
// serve`.
namespace peakgate {

// Raise it with any change to these messages or to those in orders.h and replay.h that the other
// end could misread. cmake/PeakgateTool.cmake reads it here.
inline constexpr int kProtocol = 8;

// Names the tool for a process that the tool itself has started, or for a baseline's rebuild.
inline constexpr const char* kOwnToolVariable = "PEAKGATE_INTERNAL_TOOL";
// Set by the launcher to something that is the same for all tests of one ctest run.
inline constexpr const char* kRunVariable = "PEAKGATE_INTERNAL_RUN";
// Set by a tool that serves the test program itself: to its session protocol and a socket, "2 5".
inline constexpr const char* kSessionVariable = "PEAKGATE_INTERNAL_SESSION";
// Names the folder of a run of `peakgate record`.
inline constexpr const char* kRecordingVariable = "PEAKGATE_INTERNAL_RECORDING";
// Set by the launcher: to a file that the tool creates if the test must be replayed before its
// set-up runs, and on the second start to kReplayAheadNow.
inline constexpr const char* kReplayAheadVariable = "PEAKGATE_INTERNAL_REPLAY_AHEAD";
inline constexpr const char* kReplayAheadNow = "now";

// Comes before each request, and has no answer.
struct TestProcess {
  static constexpr const char* kType = "process";
  int pid = 0;
  std::string executable;
  // How it was started, before main or a test could change any of it. Workers start the same way.
  std::vector<std::string> start_arguments;
  std::string start_directory;
  Variables start_variables;
  // Settings are read from these.
  std::string directory;
  Variables variables;

  std::string test;     // "Suite.Test"; empty outside a test
  int test_number = 0;  // rises with each test that starts
  int random_seed = 0;
  std::vector<std::string> earlier_tests;  // the latest of those that it has run
  Seconds set_up_time{};  // all that it did outside assertions: at least what a worker must do
  std::optional<GpuInventory> gpus;  // once the runtimes have started
  std::vector<int> gpus_of_test;     // those that the running test has asked for
};

// An exception on its way to the other end, in place of an answer.
struct Thrown {
  static constexpr const char* kType = "thrown";
  enum class Kind { kError, kGpuError, kGpuUnavailable, kByWorkload };
  Kind kind = Kind::kError;
  std::string text;
  std::optional<GpuFault> gpu_fault;  // for kByWorkload, the error that its runtime held
};

inline constexpr const char* kNoRegression = "EXPECT_NO_REGRESSION";
inline constexpr const char* kPeakFlops = "EXPECT_PEAK_FLOPS";
inline constexpr const char* kPeakBandwidth = "EXPECT_PEAK_BANDWIDTH";
inline constexpr const char* kRoofline = "EXPECT_ROOFLINE";
inline constexpr const char* kSpeedup = "EXPECT_SPEEDUP";
inline constexpr const char* kTimeBelow = "EXPECT_TIME_BELOW";
inline constexpr const char* kDeviceBusy = "EXPECT_DEVICE_BUSY";
inline constexpr const char* kMetricAtMost = "EXPECT_METRIC_AT_MOST";
inline constexpr const char* kMetricNoRegression = "EXPECT_METRIC_NO_REGRESSION";
inline constexpr const char* kComplexity = "EXPECT_COMPLEXITY";
inline constexpr const char* kNoCliff = "EXPECT_NO_CLIFF";
inline constexpr const char* kRequireGpus = "PEAKGATE_REQUIRE_GPUS";

// Answered by a VerdictAnswer.
struct AssertionRequest {
  static constexpr const char* kType = "assertion";
  std::string name;  // one of the above
  std::string file;
  int line = 0;
  std::vector<Description> workloads;
  std::vector<std::string> expressions;  // the workloads as the source spells them
  double limit = 0;                      // the macro's share, factor, seconds, count or Complexity
  std::optional<Metric> metric;
  std::string worker_key;          // under which a worker serves the first workload
  std::vector<int> required_gpus;  // of PEAKGATE_REQUIRE_GPUS
  std::optional<Thrown> fault;     // that has ended the assertion already
};

// Under which a worker serves one of the request's workloads.
inline std::string WorkerKeyOf(const AssertionRequest& request, std::size_t workload) {
  return workload == 0 ? request.worker_key : request.worker_key + "/" + std::to_string(workload);
}

// For a test that failed an ordinary check or was skipped. Answered by a VerdictAnswer.
struct TestEnd {
  static constexpr const char* kType = "test_end";
  bool failed = false;
  bool skipped = false;
  std::string message;  // of its first failure, or of its skip
  std::string file;
  int line = 0;
  std::optional<GpuFault> gpu_fault;
};

// Replay these tests before any starts. Answered by a VerdictAnswer.
struct ReplayAheadRequest {
  static constexpr const char* kType = "replay_ahead";
  std::vector<std::string> tests;
  bool all_workloads = false;  // otherwise only those on an exclusive-process GPU
};

struct Property {
  std::string name;
  std::string value;
};

struct VerdictAnswer {
  static constexpr const char* kType = "verdict";
  bool failed = false;
  bool failure_written = false;  // in a result file
  std::string message;           // for GoogleTest if it failed, and otherwise to print
  std::string why_unjudged;      // makes the test a skip
  std::vector<Property> properties;
};

// Answered by a GpuAnswer.
struct GpuQuestion {
  static constexpr const char* kType = "gpu_question";
  enum class Kind {
    kFirstUse,           // read its state now, before this process makes a context
    kFirstUseUntouched,  // the same, where the test has not had the chance to use it
    kWhyMissing,
    kHolders,
    kBoard,
    kComputePeak,
    kBandwidthPeak,
  };
  Kind kind = Kind::kFirstUse;
  int index = 0;
  Precision precision = Precision::kFp64;
  std::optional<Unit> unit;
  Level level = Level::kMemory;
};

struct GpuAnswer {
  static constexpr const char* kType = "gpu_answer";
  GpuFault why_missing;
  std::string holders;  // "12, 34"
  PcieLink link;
  double power_limit_watts = 0;
  std::optional<double> peak;
};

// The steps of one call of Measure. Each is answered by a MeasureAnswer.
struct MeasureStep {
  static constexpr const char* kType = "measure_step";
  enum class Kind { kBegin, kWarmedUp, kEnd };
  Kind kind = Kind::kBegin;
  Description workload;
};

struct MeasureAnswer {
  static constexpr const char* kType = "measure_answer";
  std::optional<Seconds> budget;
  double throttled_share = 0;
};

void Map(Codec& codec, TestProcess& message);
void Map(Codec& codec, Thrown& message);
void Map(Codec& codec, AssertionRequest& message);
void Map(Codec& codec, TestEnd& message);
void Map(Codec& codec, ReplayAheadRequest& message);
void Map(Codec& codec, VerdictAnswer& message);
void Map(Codec& codec, GpuQuestion& message);
void Map(Codec& codec, GpuAnswer& message);
void Map(Codec& codec, MeasureStep& message);
void Map(Codec& codec, MeasureAnswer& message);

}  // namespace peakgate
