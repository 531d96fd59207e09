#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "base/budget.h"
#include "core/results/metric.h"
#include "core/statistics/change.h"
#include "core/system/process.h"
#include "observe/tracer/tracer.h"
#include "protocol/trace.h"
#include "protocol/workload.h"
#include "sides/tree/old_program.h"
#include "store/records/record.h"

namespace peakgate {

// One build of a program, and how it is started.
struct Side {
  std::string name;  // "old", "new", or a commit
  Command command;   // with its EXTRA_ARGS; the subject adds what picks the workload
  const OldProgram* old_program = nullptr;  // for a snapshot or a rebuild
  std::shared_ptr<const FileUse> files;     // what its trial run used, once it has had one
  std::optional<std::uint64_t> most_calls;  // in one process; beyond them it throws NotAllOld
};

// What one side showed.
struct Observation {
  double amount = 0;           // of the subject's metric
  std::string per = "a call";  // follows the amount in a sentence
  DeclaredWork work;
  CoreUse use;
  Seconds asleep{};  // of that time, where the subject can tell
  LoadedLibraries libraries;
  bool does_nothing = false;
  bool on_device = false;
  std::optional<std::string> error;  // that the program itself reported
  std::optional<std::string> skip;
  bool ran_in_part = false;  // despite the error

  std::optional<double> tolerance;
  double host_seconds = 0;  // of a call on a GPU's stream; 0 where unknown
  std::optional<double> host_tolerance;
  Seconds first_call{};  // of a fresh process; zero where unknown

  // Of a command, whose processes may be others than the one that is started.
  double peak_bytes = 0;               // of its largest process
  fs::path program;                    // the busiest; known from a trace
  std::optional<Variables> variables;  // of that one

  bool Ran() const { return !error && !skip; }
};

// How the two processes of a pair share the machine.
enum class Schedule {
  kTurns,
  kTurnsOnOneCpu,
  kOneAtATime,     // two copies of the set-up do not fit in memory, or on the GPU
  kBeforeTheTest,  // one at a time, since the GPU admits one process
  kApart,          // one at a time, since two copies would disturb each other
  kAtOnceOnOneCpu,
  kWholeRuns,
  kCounted,
};

// The turns of a comparison in which the GPU was throttled.
struct Throttling {
  int turns = 0;  // of each side
  int old_side = 0;
  int new_side = 0;
  int left_out = 0;

  // Then the throttling belongs to that side's code, and does not come and go.
  bool IsOfOneSide(int side, int other) const { return side > 0 && side - other >= 0.9 * turns; }
  bool IsOfNewSide() const { return IsOfOneSide(new_side, old_side); }
  bool IsOfOldSide() const { return IsOfOneSide(old_side, new_side); }
};

// Two sides, set against each other in pairs of processes.
struct Comparison {
  std::vector<PairSample> pairs;
  ChangeJudgement judgement;  // the gate's, not the subject's; its ratio is new / old
  Observation old_side;       // the amounts are medians over the pairs
  Observation new_side;
  double old_quiet_amount = 0;  // the least disturbed, to set against the record
  Seconds pair_time{};
  Schedule schedule = Schedule::kTurns;
  bool same_work = true;
  std::string warning;
  std::string why_apart;               // a clause, where that was found out on the way
  std::vector<PairSample> host_pairs;  // of the host's time for calls on a stream
  ChangeJudgement host_judgement;
  Throttling throttling;
  std::optional<double> raised_tolerance;  // for an exact metric whose counts scatter
};

// Starts fresh pairs, because each process has its own bias. Each member throws WorkerFault.
class PairSource {
 public:
  virtual ~PairSource() = default;
  // Each returns false when there is nothing, or nothing more, to compare. Begin estimates the time
  // of a pair. Add brings all but the judgements and that time up to date; it may leave pairs out.
  virtual bool Begin(Comparison& comparison) = 0;
  virtual bool Add(Comparison& comparison) = 0;
};

struct PairOptions {
  bool may_pin = true;            // false where the workload is known to have been parallel
  bool one_at_a_time = false;     // also where two copies would fit
  bool may_share_starts = false;  // both sides are started the same way for many workloads
  double tolerance = 0;           // where the pairs lie far from it, they may be short
};

// Several fresh processes of one side, each alone on the machine.
struct SoloRuns {
  StoredFigures figures;
  Observation best;  // the amount is the least disturbed one's
};

struct TracedRun {
  Observation seen;
  std::optional<Trace> trace;  // nothing from a kind of program that cannot be traced
};

// What a call does, as far as that is cheap to count.
struct WorkCounts {
  std::optional<double> instructions;
  std::optional<double> allocations;
  std::optional<double> allocated_bytes;
  std::optional<double> page_faults;
  std::optional<double> cpu_seconds;  // of all threads and processes
};

// A side's one run that is traced, and so is never timed.
struct Trial {
  enum class Length {
    kWarmUp,
    kUsual,  // 100 calls, or a second
    kLong,   // as many calls as a timed run is likely to make
  };
  Tracer* tracer = nullptr;  // null where tracing is refused
  Length length = Length::kUsual;
};

// One workload of a program. This is all that the gate knows of a kind of program.
class Subject {
 public:
  virtual ~Subject() = default;

  virtual const MetricDescriptor& metric() const { return kTimeMetric; }
  virtual bool IsSameWork(const DeclaredWork& a, const DeclaredWork& b) const { return a == b; }

  // Today's build.
  virtual Side Today() const = 0;
  // What today's build uses. The first call makes its trial run, and may throw as RunTrial does.
  const FileUse& TodaysUse();
  // The same for any side that may change whatever it likes.
  FileUse TraceFreely(const Side& side);
  // Returns the calls that it made, at the least. Throws WorkerFault.
  virtual std::uint64_t RunTrial(const Side& side, const Trial& trial) = 0;
  // How the user's own process of it is started, less what picks the workload.
  virtual Command AsStarted() const { return Today().command; }
  // For a test that goes on to look at what the workload computes.
  virtual void CallUntimed() {}
  // A quick look at it, which is taken once. Its declared work may take longer to find.
  virtual Observation Observe(const Budget& budget) = 0;
  virtual DeclaredWork Work(const Budget& budget) = 0;
  // `may_restart` is false where the settings allow no further process of it.
  virtual SoloRuns MeasureForRecord(bool may_restart, const Budget& budget) = 0;
  // Like for like with a record. It stops at an amount that is at most `good_enough`, and otherwise
  // keeps trying for long enough to outlast a burst of noise.
  virtual Observation MeasureLike(const StoredFigures& stored, double good_enough,
                                  const Budget& budget) = 0;

  // What the program itself showed, if that is several times off `amount`, which its other
  // processes showed. They are then measuring something else.
  virtual std::optional<double> OwnAmountIfFarFrom(double /*amount*/, const Budget& /*budget*/) {
    return std::nullopt;
  }
  // From now on, runs more of what the program ran before the workload. False when there is no
  // more.
  virtual bool ReplayMore() { return false; }

  // False where the way that a process is started cannot move the amount by much.
  virtual bool NeedsControl() const { return true; }

  // Why no further process of the program can be started, as a clause; empty when one can.
  virtual std::string WhyNoProcesses() { return ""; }
  // From now on, a process counts as hung once this gives no more time.
  virtual void LimitTo(const std::function<Seconds()>& /*time_left*/) {}
  // An old program must outlive what is returned for it.
  virtual std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                                 const PairOptions& options) = 0;
  virtual SoloRuns MeasureAlone(const Side& side, const Budget& budget) = 0;
  // `call` is a call's time as it was measured, or zero.
  virtual TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) = 0;
  // Of the old side and of today's.
  virtual std::pair<WorkCounts, WorkCounts> CountWork(const Side& /*old_side*/,
                                                      const Budget& /*budget*/) {
    return {};
  }

 protected:
  // For Today. Until the trial run, it says that nothing is known.
  std::shared_ptr<const FileUse> todays_files() const { return todays_files_; }
  // For a subject that runs more than it did in that run.
  void ForgetTrial() { has_had_trial_ = false; }

 private:
  std::shared_ptr<FileUse> todays_files_ = std::make_shared<FileUse>();
  bool has_had_trial_ = false;
};

// The program of an assertion as it stands now.
struct ProgramState {
  Variables variables;
  LoadedLibraries libraries;
  std::string own_blas_kernel;
  // Of a process that is not the tool's child, and measures by itself.
  Seconds cpu_time{};
  std::optional<Seconds> waited;  // for a CPU
};

}  // namespace peakgate
