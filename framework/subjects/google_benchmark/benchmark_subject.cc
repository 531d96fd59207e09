#include "subjects/google_benchmark/benchmark_subject.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include "core/system/error.h"
#include "core/system/text.h"
#include "observe/profiler/profiler.h"
#include "observe/profiler/stepper.h"
#include "subjects/google_benchmark/first_run.h"
#include "subjects/google_benchmark/listing.h"
#include "subjects/google_benchmark/pairing.h"
#include "subjects/google_benchmark/peak_checks.h"
#include "subjects/kind.h"
#include "subjects/suite_command.h"

namespace peakgate::gbench {
namespace {

SoloRuns SoloRunsOf(const std::vector<Execution>& runs) {
  return {runs.back().benchmark.Ran() ? FiguresOf(runs) : StoredFigures(), ObservationOf(runs)};
}

std::set<std::string> ListBenchmarkTests(const Suite& suite, const Command& start) {
  std::set<std::string> tests;
  for (const std::string& name : ListBenchmarks(start)) {
    if (MatchesFilter(name, suite.test_filter)) tests.insert(name);
  }
  for (const PeakCheck& peak : ParsePeakChecks(suite.peak_words)) {
    if (std::none_of(tests.begin(), tests.end(),
                     [&](const std::string& test) { return MatchesFilter(test, peak.tests); })) {
      throw Error("{} \"{}\" matches no benchmark of {}; write ? for a : or - in a name", peak.kind,
                  peak.tests, suite.name);
    }
  }
  return tests;
}

std::unique_ptr<Subject> OpenBenchmark(const Project& project, const WorkloadChoice& choice,
                                       const Command& today) {
  return std::make_unique<BenchmarkSubject>(project, choice.name.test, today);
}

}  // namespace

BenchmarkSubject::BenchmarkSubject(const Project& project, std::string name, Command today)
    : Subject(kTimeMetric, std::move(today)),
      project_(&project),
      name_(std::move(name)),
      runner_(name_, {}, Today(), project) {}

// The library chooses the number of calls, so the run is made longer until they are enough.
std::uint64_t BenchmarkSubject::RunTrial(const Side& side, const Trial& trial) {
  constexpr int kMostRuns = 5;
  constexpr double kUsualCalls = 100;
  const bool is_long = trial.length == Trial::Length::kLong;
  ProgramRunner alone(name_, side, {}, *project_);
  RunPlan plan = kFirstCallPlan;
  for (int count = 1;; ++count) {
    const Execution run = alone.Traced(Role::kOld, plan, trial.tracer);
    if (!run.benchmark.Ran()) return std::numeric_limits<std::uint64_t>::max();  // it is not timed
    const double calls = RowsOf(run.benchmark).front().iterations;
    if (trial.length == Trial::Length::kWarmUp || count == kMostRuns ||
        SetsItsOwnLength(run.benchmark) || run.use.wall_seconds > 0.6 ||
        (!is_long && calls >= kUsualCalls)) {
      return static_cast<std::uint64_t>(calls);
    }
    const double growth =
        std::min(0.8 / run.use.wall_seconds, is_long ? INFINITY : 1.5 * kUsualCalls / calls);
    plan.min_seconds =
        std::max(2.0, growth) * std::max(plan.min_seconds, calls * QuietSeconds(run));
  }
}

Observation BenchmarkSubject::Observe(const Budget& /*budget*/) {
  if (runs_.empty()) runs_.push_back(RunFirst(runner_, Role::kNew));
  return ObservationOf(runs_);
}

// A count is declared work only once it has been steady over several runs.
DeclaredWork BenchmarkSubject::Work(const Budget& budget) {
  if (Observe(budget).Ran() && runs_.size() == 1) RunSeveral(runner_, Role::kNew, budget, runs_);
  return ObservationOf(runs_).work;
}

Observation BenchmarkSubject::MeasureLike(const StoredFigures& stored, double good_enough,
                                          const Budget& budget) {
  constexpr Seconds kPatience{1.5};
  Work(budget);
  while (true) {
    Observation seen = ObservationOf(runs_);
    if (!seen.Ran()) return seen;
    seen.per = PerIteration(WholeRunTimer(runs_.front().benchmark));
    if (IsImported(stored)) {  // its number is of the time that the benchmark chose
      seen.per = PerIteration(TimerOf(name_));
      seen.amount = QuietSeconds(runs_.front(), TimerOf(name_));
      for (const Execution& run : runs_) {
        seen.amount = std::min(seen.amount, QuietSeconds(run, TimerOf(name_)));
      }
    }
    if (seen.amount <= good_enough || budget.Elapsed() >= kPatience ||
        !budget.Allows(Seconds(runs_.front().use.wall_seconds))) {
      return seen;
    }
    RunSeveral(runner_, Role::kNew, budget, runs_);
  }
}

std::unique_ptr<PairSource> BenchmarkSubject::StartPairs(const Side& old_side, const Side& new_side,
                                                         const PairOptions& /*options*/) {
  std::optional<Execution> first;
  if (!runs_.empty() && new_side.command.arguments == AsStarted().arguments &&
      new_side.command.variables == AsStarted().variables) {
    first = runs_.front();
  }
  Side traced = old_side;
  if (!traced.files) traced.files = std::make_shared<FileUse>(TraceFreely(old_side));
  if (IsToday(new_side)) TodaysUse();
  auto runner = std::make_shared<ProgramRunner>(name_, traced, new_side, *project_);
  return MakeBenchmarkPairs(std::move(runner), std::move(first));
}

SoloRuns BenchmarkSubject::MeasureAlone(const Side& side, const Budget& budget) {
  if (IsToday(side)) {
    Work(budget);
    return SoloRunsOf(runs_);
  }
  ProgramRunner alone(name_, side, {}, *project_);
  std::vector<Execution> runs = {RunFirst(alone, Role::kOld)};
  if (runs.back().benchmark.Ran()) RunSeveral(alone, Role::kOld, budget, runs);
  return SoloRunsOf(runs);
}

TracedRun BenchmarkSubject::TraceSide(const Side& side, Seconds duration, Seconds /*call*/) {
  ProgramRunner alone(name_, side, {}, *project_);
  const Execution first = RunFirst(alone, Role::kOld);
  TracedRun run{ObservationOf(std::vector{first})};
  if (!run.seen.Ran()) return run;
  // The samples are of the whole process, so the timed part must outweigh the rest.
  const double seconds =
      std::max(std::clamp(5 * first.use.wall_seconds, 0.2, 2.0), 2 * duration.count());
  Profiler profiler(run.seen.libraries);
  const Execution whole =
      alone.Watch(Role::kOld, {.min_seconds = 2 * seconds / first.cost_of_a_second},
                  [&](pid_t root) { profiler.Sample(root); });
  if (!whole.benchmark.Ran()) return run;
  // The library's search for the count of iterations explains no more than this.
  constexpr double kMostWithoutPauses = 2.5;
  const Repetition row = RowsOf(whole.benchmark).front();
  const double stretch = whole.use.wall_seconds / (row.real_seconds * row.iterations);
  if (stretch > kMostWithoutPauses && TimerOf(name_) != Timer::kManual)
    run.seen.paused = Seconds((stretch - 1) * row.real_seconds);
  run.trace = profiler.Finish(Seconds(run.seen.amount));
  return run;
}

void BenchmarkSubject::Step(Stepper& stepper) {
  ProgramRunner alone(name_, Today(), {}, *project_);
  alone.Watch(Role::kOld, {.min_seconds = 0.25, .repetitions = 4},
              [&](pid_t root) { stepper.Sample(root); });
}

// Of whole processes, whose start and set-up are the same on both sides.
TracedRun BenchmarkSubject::TraceFirstCall(const Side& side, Seconds duration) {
  ProgramRunner alone(name_, side, {}, *project_);
  const Execution first = alone.Alone(Role::kOld, kFirstCallPlan);
  TracedRun run{ObservationOf(std::vector{first})};
  Profiler profiler(run.seen.libraries);
  for (const Stopwatch stopwatch(RealClock()); stopwatch.Elapsed() < 4 * duration;)
    alone.Watch(Role::kOld, kFirstCallPlan, [&](pid_t root) { profiler.Sample(root); });
  run.trace = profiler.Finish(Seconds(first.use.wall_seconds));
  return run;
}

}  // namespace peakgate::gbench

constinit const peakgate::SuiteKind peakgate::kGoogleBenchmarkKind = {
    .name = "google_benchmark",
    .noun = "Google Benchmark program",
    .list_tests = gbench::ListBenchmarkTests,
    .open = gbench::OpenBenchmark,
    .work_differs = gbench::WorkDiffers};
