#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "protocol/workload.h"
#include "store/records/record.h"
#include "subjects/google_benchmark/benchmark_file.h"

// One process that runs one benchmark, and what can be told from it. All pure.
namespace peakgate::gbench {

struct RunPlan {
  double min_seconds = 0.008;  // of a repetition
  int repetitions = 1;
};

// Of the whole process, set-up included.
struct ProcessUse {
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::optional<double> main_thread_seconds;  // where the kernel tells
  double waits = 0;                           // times that a thread blocked
  bool seen_asleep = false;                   // the main thread, at a glance
  double memory_bytes = 0;
  int process = 0;  // its id
};

struct Execution {
  Benchmark benchmark;
  ProcessUse use;
  LoadedLibraries libraries;  // from a side's first run

  // What RunFirst has found out.
  double first_call = 0;        // as FirstCallOf
  double least_repetition = 0;  // a shorter one would time little but the first calls
  double cost_of_a_second = 2;  // of timed work; more where the loop pauses its timer
};

enum class Role { kOld, kNew };

// Starts processes. Each function throws WorkerFault.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual Execution Alone(Role side, const RunPlan& plan) = 0;
  // Both at once on one CPU; the old side's comes first in the result.
  virtual std::pair<Execution, Execution> Together(const RunPlan& plan) = 0;

  // False where both would want one file, lock or port.
  virtual bool CanRunAtOnce() const { return true; }
  // Whether the old program crashes or reports an error beside a copy of itself.
  virtual bool OldCopiesCollide(const RunPlan& plan) = 0;
};

// Whether the main thread spends some of the timed part blocked, and not just waiting for a CPU.
bool Sleeps(const Execution& execution);
bool HasOtherThreads(const Execution& execution);
// Only then does the main thread's CPU time tell the whole story.
bool IsOneBusyThread(const Execution& execution);
int CoresSeen(const Execution& execution);

// What is timed when runs take turns: real time, unless the benchmark asked for another by name.
Timer WholeRunTimer(const Benchmark& benchmark);
// Of one iteration in the best repetition, since noise only ever slows.
double QuietSeconds(const Execution& execution, Timer timer);
// The same by CPU time for one busy thread, whom a neighbour then cannot slow.
double QuietSeconds(const Execution& execution);

// With MinTime or Iterations, which outrank a plan.
bool SetsItsOwnLength(const Benchmark& benchmark);
// The library stops its search for the iteration count at the first try that took long enough by
// the wall clock, and losing the CPU in a try does that too. What is then timed is mostly the
// timer.
bool IsTooBrief(const Execution& run, const Execution& first, const RunPlan& plan);

// For later runs, of about `seconds` of timed work each. More where starting one is slow.
RunPlan PlanAfter(const Execution& first, double seconds);

// The bytes and items of an iteration, where they are the same in all these runs.
DeclaredWork SteadyWork(const std::vector<Execution>& executions);
// Work that one of them does not declare counts as the same.
bool WorkDiffers(const DeclaredWork& a, const DeclaredWork& b);

}  // namespace peakgate::gbench
