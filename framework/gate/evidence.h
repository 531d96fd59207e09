#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/statistics/stopping_rule.h"
#include "peakgate/sweep.h"
#include "sides/old_side.h"
#include "sides/rebuild/changed_settings.h"
#include "subjects/subject.h"

namespace peakgate {

// All that an assertion has found out, before any of it is judged or put into words.

// What a verdict rests on.
enum class Reason {
  // The assertion, or its test, did not get as far as a measurement.
  kError,
  kCommandFailed,
  kReplayFailed,
  kGpuError,
  kWorkloadThrew,
  kFailedCheck,    // of GoogleTest's
  kProgramFailed,  // outside the test's checks
  kNoGpu,
  kNoUtilization,
  kFewCores,
  kTestSkipped,
  kSkippedGlobally,
  kNotLoadable,
  kNotCalibrated,
  kTestGone,
  kWorkloadGone,

  // A side gave no amount.
  kReportedError,
  kReportedSkip,
  kUncountable,
  kUnsupported,  // it reports the error that it always has
  kDoesNothing,
  kOptimisedAway,
  kOldGaveNothing,

  // There is nothing to compare with.
  kRecorded,
  kNoRecord,
  kNoOldSide,
  kOtherWork,
  kOtherLibrary,
  kUntrustedStandIn,

  kUnchanged,
  kCompared,
  kNoPairs,
  kOtherMeasurement,
  kHidesLostThreads,
  kLeftRunning,
  kRateAgainstTime,
  kHostTime,
  kDoubtfulGain,
  kGainBesidesCode,  // by an input, a setting or a package
  kMayNotLaunch,
  kTestChanged,
  kInputChanged,
  kSettingChanged,
  kStoredNumbers,
  kFiles,
  kWaitsLonger,
  kDrift,
  kDependencyChanged,
  kLockChanged,

  kLimit,
  kImplausible,
  kLostCores,
  kSharedGpu,
};

// What ended it early. The text is the user's, or an error's.
struct Interruption {
  Reason reason = Reason::kError;
  std::string text;
  std::string output;  // its last lines
};

// What an old side has of today's in place of its own.
struct Variation {
  TestVersion test = TestVersion::kOwn;
  bool todays_inputs = false;
  bool todays_settings = false;
  bool own_arguments = false;  // a command gets today's otherwise
  bool todays_packages = false;
};

// One old side, set against today's.
struct OldRun {
  Variation variation;
  OldSide side;
  std::optional<Comparison> comparison;  // without one, the side has an obstacle
  FileUse use;
  std::vector<fs::path> old_files;  // that it used, and that differ today

  bool HasRatio() const { return comparison && comparison->HasRatio(); }
};

// Today's amount against a record's, where no old side can run.
struct StoredComparison {
  Observation old_side;
  Observation new_side;
  bool same_work = true;
  double ratio = 1;
  double limit = 1;       // what noise and the tolerance explain
  bool is_brief = false;  // one burst of noise could have covered it
};

// Two results files of Google Benchmark.
struct FileComparison {
  struct Times {
    double before = 0;
    double after = 0;
    double limit = 1;
    bool can_pass = false;  // there are enough repetitions, and they agree
  };
  Observation old_side;
  Observation new_side;
  std::string warning;  // that their libraries time threads differently
  Times chosen;         // by the benchmark's own clock
  Times real;
  std::pair<int, int> repetitions;
};

// The old side against its own record.
struct Drift {
  double amount = 0;
  double recorded = 0;
  bool is_far = false;
  bool is_beyond_noise = false;
  // What a thread got of a CPU, where that alone can have made it far.
  std::optional<double> crowded_share;
  std::vector<Difference> changes;  // since the record, where it is far
};

// A package whose entry in a lock file has changed, and of which both sides ran one version.
struct SharedPackage {
  std::string name;
  std::string lock_file;  // from the repository's root
  std::string before;     // as the entries say; empty where there is none
  std::string after;
  std::string installed;  // empty where unknown
  bool is_stale = false;  // it does not meet today's entry
};

struct BaselineEvidence {
  enum class Role {
    kBaseline,
    kLastRecord,      // which small steps must not add up against
    kBeforeStandIn,   // which shows whether a baseline holds more than was accepted
    kBaseOfAccepted,  // which is not the one that the pull request's record had
    kDriftOnly,       // the last record's code, with today's dependencies
  };

  Role role = Role::kBaseline;
  Baseline baseline;
  std::string label;     // of a side that is no commit
  double allowance = 1;  // the ratio that is allowed before the tolerance
  std::optional<WorkloadName> old_name;

  // What differs besides the code.
  std::set<std::string> test_files;
  bool test_settings_differ = false;  // its arguments, variables or definitions
  std::set<fs::path> inputs;
  std::set<fs::path> environments;  // today's, in which the old side's packages have other versions
  SettingChanges settings;
  bool lacks_commit = false;  // so that more may differ

  std::vector<OldRun> runs;       // the first has nothing of today's
  std::vector<std::string> gone;  // beside a new workload that could not be judged

  std::optional<RecordedBaseline> unchanged;  // the record that both sides are the same as
  std::optional<StoredComparison> stored;
  std::optional<FileComparison> files;
  std::optional<Drift> drift;
  std::vector<SharedPackage> shared_packages;
  int recorded_cores = 0;    // on this hardware; 0 where unknown
  bool needs_trust = false;  // its commit is a stand-in with other sources
};

inline bool TestDiffers(const BaselineEvidence& against) {
  return !against.test_files.empty() || against.test_settings_differ;
}

// The old commit lacks the workload, or its whole suite.
inline bool IsAbsent(Obstacle obstacle) {
  return obstacle == Obstacle::kNoWorkload || obstacle == Obstacle::kNoSuite;
}

// Neither the commit nor a record has the workload, under any name.
inline bool IsNewTo(const BaselineEvidence& against) {
  return IsAbsent(against.runs.front().side.obstacle) && !against.baseline.record &&
         !against.old_name;
}

inline bool HasAnyRatio(const BaselineEvidence& against) {
  return std::any_of(against.runs.begin(), against.runs.end(), std::mem_fn(&OldRun::HasRatio));
}

// The one with a ratio that has most of today's, from the back.
inline auto LikestRun(const BaselineEvidence& against) {
  return std::find_if(against.runs.rbegin(), against.runs.rend(), std::mem_fn(&OldRun::HasRatio));
}

// Of an assertion on all the sizes of a sweep.
struct SweepEvidence {
  struct Point {
    Description workload;
    double seconds = 0;
    double instructions = 0;  // where they were counted
  };

  std::vector<Point> points;
  std::size_t from = 0;  // the two that the verdict is about; of a cliff, the second is the slower
  std::size_t to = 0;
  std::optional<Complexity> complexity;  // unset for a cliff
  bool rests_on_counts = false;
  bool ignores_size = false;  // its declared work grows, and its time does not
  std::string why_no_counts;  // a clause, where they were wanted
};

// Against a fixed limit.
struct LimitEvidence {
  struct Roof {
    double work = 0;
    double peak = 0;
    std::string unit;    // "FLOP" or "B"
    std::string kind;    // "fp64", "L2"
    std::string source;  // the probe, or the spec
    bool is_spec = false;
    bool is_lowest = false;
  };
  struct Contender {
    std::string name;
    Seconds call{};
    int cores = 0;
    int gpus = 0;
  };
  struct RecordedCores {
    int cores = 0;
    std::string commit;
  };

  Decision decision = Decision::kUnknown;
  std::size_t rounds = 0;
  Interval value;
  double limit = 0;
  Seconds elapsed{};
  Seconds call{};
  int cores = 0;
  std::vector<Roof> roofs;
  bool implausible = false;
  double value_at_best = 0;  // of a share, if other work has cost it all that it can have
  std::optional<RecordedCores> lost_cores;
  std::vector<Contender> contenders;  // of a speed-up: the fast one, then the slow one
  double others_busy = 0;             // the GPU's utilisation without it
  std::optional<SweepEvidence> sweep;
};

// What a machine can resolve. Both times hold 95 times in 100.
struct Resolution {
  double noise = 0;                  // of the pairs' log ratios
  std::optional<Seconds> pass_time;  // of unchanged code; nothing where the budget ends first
  std::optional<double> slowdown;    // a round figure that is caught within the budget
  Seconds catch_time{};
  std::optional<double> least_tolerance;  // a round figure that passes in a third of the budget
};

// A change can pass by asking for less. That is allowed, but a reviewer must see it.
struct Loosened {
  std::optional<std::pair<double, double>> tolerance;  // before and after
  std::optional<std::pair<double, double>> share;
  Waivers waivers;
};

struct Evidence {
  const MetricDescriptor* metric = &kTimeMetric;
  std::optional<Interruption> interruption;
  std::optional<Description> workload;  // as a test declares it
  std::optional<Observation> today;
  std::optional<Profile> warm_up;  // in the test process
  double tolerance = 0;

  // At most one of these three.
  std::vector<BaselineEvidence> baselines;
  std::optional<LimitEvidence> limit;
  std::optional<Resolution> resolution;

  std::string why_no_baseline;  // a clause
  bool is_new = false;          // no baseline has the workload
  bool is_recording = false;
  bool is_instrumented = false;  // by a sanitizer
  bool uses_no_project_file = false;
  std::vector<fs::path> stripped_runtimes;  // libraries in which a failed launch cannot be seen
  Loosened loosened;
  Seconds measuring{};
};

}  // namespace peakgate
