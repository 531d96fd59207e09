#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>
#include "base/budget.h"
#include "core/results/metric.h"
#include "core/statistics/change.h"
#include "core/system/process.h"
#include "diagnosis/kernels/kernel_changes.h"
#include "observe/tracer/tracer.h"
#include "protocol/trace.h"
#include "protocol/workload.h"
#include "sides/changes/renamed_tests.h"
#include "sides/tree/old_program.h"
#include "store/records/record.h"

namespace peakgate {

class Stepper;

// One build of a program, and how it is started.
struct Side {
  std::string name;  // "old", "new", or a commit
  Command command;   // with its EXTRA_ARGS; the subject adds what picks the workload
  const OldProgram* old_program = nullptr;  // for a snapshot or a rebuild
  std::shared_ptr<const FileUse> files;     // what its trial run used, once it has had one
  std::optional<std::uint64_t> most_calls;  // in one process; beyond them it throws NotAllOld
  bool runs_copies = false;                 // of its program or its libraries
  std::optional<WorkloadName> workload;     // where it is not today's
  fs::path copy_folder;                     // where it runs in a copy of its tree
};

// What one side showed.
struct Observation {
  double amount = 0;           // of the subject's metric
  std::string per = "a call";  // follows the amount in a sentence
  DeclaredWork work;
  CoreUse use;
  Seconds asleep{};  // of that time, where the subject can tell
  Seconds paused{};  // besides that time, at the most; a trace holds it too
  LoadedLibraries libraries;
  bool does_nothing = false;
  bool on_device = false;
  std::optional<std::string> error;  // that the program itself reported
  std::optional<std::string> skip;
  bool is_uncountable = false;  // it was skipped for a reason that the user can mend
  bool ran_in_part = false;     // despite the error

  std::optional<double> tolerance;
  double host_seconds = 0;  // of a call on a GPU's stream; 0 where unknown
  std::optional<double> host_tolerance;
  Seconds first_call{};  // of a fresh process; zero where unknown

  std::string parameter;  // of its test
  KernelUnknowns unknowns;

  // Of a command, whose processes may be others than the one that is started.
  Seconds run_time{};                  // the longest, or of pairs the typical one
  bool is_rate = false;                // the amount is from a rate that it prints
  bool is_other_cost = false;          // or from a figure that may be no time
  bool holds_other_rows = false;       // its trace does
  std::string left_running;            // a process that outlived it, and did not end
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

struct KernelComparison {
  std::vector<KernelChange> changes;
  std::set<std::string> old_compilers;
  std::set<std::string> new_compilers;
};

// Where moved code could explain the change of the time.
struct Layouts {
  std::string function;         // the busiest that has moved
  bool has_new_address = true;  // or only its file has other physical pages
  double as_built = 1;          // the ratio in the sides' own layouts
  std::size_t count = 0;        // that the judgement is the mean of
  std::string fault;            // a clause, where there are none
};

// Two sides, set against each other in pairs of processes.
struct Comparison {
  std::vector<PairSample> pairs;
  int pairs_in_a_sample = 1;  // of processes, in each of those
  Observation old_side;       // the amounts are medians over the pairs
  Observation new_side;
  double old_quiet_amount = 0;  // the least disturbed, to set against the record
  Seconds pair_time{};
  Schedule schedule = Schedule::kTurns;
  bool same_work = true;
  bool needs_long_pairs = false;  // short ones passed, and had missed something
  std::string warning;
  std::string why_apart;                // a clause, where that was found out on the way
  std::vector<FirstCalls> first_calls;  // where the subject can tell
  std::vector<PairSample> host_pairs;   // of the host's time for calls on a stream
  Throttling throttling;
  std::optional<KernelComparison> kernels;

  // The gate's, not the subject's.
  ChangeJudgement judgement;  // its ratio is new / old
  ChangeJudgement first_call_judgement;
  ChangeJudgement host_judgement;
  double tolerance = 0;          // that was applied
  bool scatters = false;         // an exact metric's counts do
  std::optional<Interval> bias;  // that the old program shows against itself, in today's place
  std::optional<Layouts> layouts;
  std::string control_fault;             // that kept it from showing any
  std::optional<double> amount_in_test;  // where that is several times off the workers'
  Seconds elapsed{};

  std::int64_t CountPairs() const { return std::ssize(pairs) * pairs_in_a_sample; }

  bool HasRatio() const {
    return !pairs.empty() && same_work && !amount_in_test && old_side.Ran() && new_side.Ran() &&
           !old_side.does_nothing && !new_side.does_nothing;
  }
};

// A few short pairs miss a rare stall, a growth, and a process that is slow as a whole. So a
// verdict waits until the side that it favours has run for this long in one process, and in so
// many.
inline constexpr Seconds kLongRun{0.1};
inline constexpr std::uint64_t kLongRunCalls = 100;
inline constexpr std::size_t kFreshProcesses = 16;
inline constexpr std::size_t kPairsForOddProcesses = 32;  // once one was seen

struct LongerLook {
  bool at_old = false;  // then only the long run is made
  double room = 0;      // the logarithm of what would have to be found to change the verdict
  Seconds time{};       // for each of the two parts
};

// For a subject that meets its fresh processes in further pairs.
std::size_t PairsForFreshProcesses(const Comparison& comparison, const LongerLook& look,
                                   std::size_t processes_in_a_pair = 1);

// Starts fresh pairs, because each process has its own bias. Each member throws WorkerFault.
class PairSource {
 public:
  virtual ~PairSource() = default;
  // Each returns false when there is nothing, or nothing more, to compare. Begin estimates the time
  // of a pair. Add brings all but the judgements and that time up to date; it may leave pairs out.
  virtual bool Begin(Comparison& comparison) = 0;
  virtual bool Add(Comparison& comparison) = 0;
  // Returns how many pairs a verdict now needs. Where it finds a stall, it drops those so far, and
  // later ones are long enough to hold it.
  virtual std::size_t LookLonger(const LongerLook& /*look*/, Comparison& /*comparison*/) {
    return 0;
  }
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
  Subject(const MetricDescriptor& metric, Command today)
      : metric_(&metric), today_(std::move(today)) {}
  virtual ~Subject() = default;

  // What each kind must do. All throw WorkerFault.

  // One run that is never timed. Returns the calls that it made, at the least.
  virtual std::uint64_t RunTrial(const Side& side, const Trial& trial) = 0;
  // A quick look at today's side, which is taken once.
  virtual Observation Observe(const Budget& budget) = 0;
  // An old program must outlive what is returned for it.
  virtual std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                                 const PairOptions& options) = 0;
  virtual SoloRuns MeasureAlone(const Side& side, const Budget& budget) = 0;

  // What it may do better.

  // Where one run measures many workloads, their names. The subject then is the one that was last
  // chosen, and keeps its runs for the next.
  virtual std::vector<std::string> Rows() { return {}; }
  virtual void ChooseRow(const std::string& /*name*/) {}
  // Those that an old side has printed, and today's does not.
  virtual std::vector<std::string> GoneRows() { return {}; }
  // The same for all the rows that share their runs; empty where there are none.
  virtual std::string KeyOfSharedRuns() const { return ""; }
  // Where that takes longer to find than the quick look.
  virtual DeclaredWork Work(const Budget& budget) { return Observe(budget).work; }
  // Today's side, like for like with a record. It stops at an amount that is at most `good_enough`,
  // and otherwise tries for long enough to outlast a burst of noise.
  virtual Observation MeasureLike(const StoredFigures& stored, double good_enough,
                                  const Budget& budget);
  // `call` is a call's time as it was measured, or zero.
  virtual TracedRun TraceSide(const Side& /*side*/, Seconds /*duration*/, Seconds /*call*/) {
    return {};
  }
  virtual TracedRun TraceFirstCall(const Side& /*side*/, Seconds /*duration*/) { return {}; }
  // Keeps today's side at work for as long as the stepper wants more.
  virtual void Step(Stepper& /*stepper*/) {}
  // Of the old side and of today's.
  virtual std::pair<WorkCounts, WorkCounts> CountWork(const Side& /*old_side*/,
                                                      const Budget& /*budget*/) {
    return {};
  }

  const MetricDescriptor& metric() const { return *metric_; }
  Side Today() const { return {.name = "new", .command = today_, .files = todays_files_}; }
  // To set against today's side. Workers are kept by their side's name, so it needs another.
  Side Twin() const { return {.name = "old", .command = today_, .files = todays_files_}; }
  // How the user's own process of it is started, less what picks the workload.
  const Command& AsStarted() const { return as_started_; }
  // What today's build uses. The first call makes its trial run.
  const FileUse& TodaysUse();
  // The same for any side that may change whatever it likes.
  FileUse TraceFreely(const Side& side);
  // From now on, a process counts as hung once this gives no more time.
  void LimitTo(std::function<Seconds()> time_left) { time_left_ = std::move(time_left); }

 protected:
  bool IsToday(const Side& side) const { return side.files == todays_files_; }
  const std::function<Seconds()>& time_left() const { return time_left_; }
  void set_metric(const MetricDescriptor& metric) { metric_ = &metric; }
  void set_as_started(Command command) { as_started_ = std::move(command); }
  // For a subject that runs more than it did in its trial run.
  void ForgetTrial() { has_had_trial_ = false; }

 private:
  const MetricDescriptor* metric_;
  Command today_;
  Command as_started_ = today_;
  std::function<Seconds()> time_left_;
  std::shared_ptr<FileUse> todays_files_ = std::make_shared<FileUse>();  // unknown before the trial
  bool has_had_trial_ = false;
};

// A test process that waits in its assertion.
class WaitingTest {
 public:
  virtual ~WaitingTest() = default;

  // For a test that goes on to look at what the workload computes.
  virtual void CallUntimed() = 0;
  // Why no further process of the program can be started, as a clause; empty when one can.
  virtual std::string WhyNoProcesses() = 0;
  // What the test itself shows, if that is several times off `amount`, which its workers showed.
  // They are then measuring something else.
  virtual std::optional<double> OwnAmountIfFarFrom(double amount, const Budget& budget) = 0;
  // From now on, workers run more of what the test ran before the workload. False when there is no
  // more.
  virtual bool ReplayMore() = 0;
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
