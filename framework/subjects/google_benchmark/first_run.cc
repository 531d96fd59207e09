#include "subjects/google_benchmark/first_run.h"

#include <algorithm>

namespace peakgate::gbench {
namespace {

constexpr double kLongestCheckedCall = 1.5;  // the library alone would time no second call either
constexpr double kLibraryDefault = 0.5;

// What the library holds against --benchmark_min_time.
double CountedSeconds(const Execution& run) {
  const Repetition row = RowsOf(run.benchmark).front();
  const Timer timer = TimerOf(run.benchmark.name);
  const bool by_cpu = timer == Timer::kCpu || timer == Timer::kProcessCpu;
  return std::max(1e-9, row.iterations * (by_cpu ? std::max(row.cpu_seconds, row.real_seconds / 5)
                                                 : row.real_seconds));
}

double TimedSeconds(const Execution& run) {
  return RowsOf(run.benchmark).front().iterations * QuietSeconds(run, Timer::kReal);
}

// As long as is usual, unless the run might then take far longer than the last one.
double NextLength(const Execution& last) {
  const double growth = std::max(8.0, 0.3 / std::max(last.use.wall_seconds, 1e-6));
  return std::max(2 * CountedSeconds(last),
                  std::min(RunPlan().min_seconds, growth * CountedSeconds(last)));
}

}  // namespace

double FirstCallOf(const Execution& run) {
  const Benchmark& benchmark = run.benchmark;
  if (!benchmark.Ran() || SetsItsOwnLength(benchmark)) return 0;
  const Repetition row = RowsOf(benchmark).front();
  if (row.iterations > benchmark.threads) return kFirstCallPlan.min_seconds;
  return SecondsOf(benchmark, row, WholeRunTimer(benchmark));
}

Execution RunFirst(Runner& runner, Role side) {
  Execution last = runner.Alone(side, kFirstCallPlan);
  last.first_call = FirstCallOf(last);
  if (!last.benchmark.Ran() || SetsItsOwnLength(last.benchmark) || DoesNothing(last.benchmark) ||
      CountedSeconds(last) > kLongestCheckedCall) {
    return last;
  }
  const double affordable = std::max(0.15, 3 * last.use.wall_seconds);
  constexpr int kMostRuns = 10;
  for (int count = 1; count < kMostRuns; ++count) {
    Execution run = runner.Alone(side, {.min_seconds = NextLength(last)});
    run.libraries = last.libraries;
    run.first_call = last.first_call;
    if (!run.benchmark.Ran()) {
      run.benchmark.repetitions = RowsOf(last.benchmark);  // it ran in part
      return run;
    }
    const double length = CountedSeconds(run);
    const bool got_faster = QuietSeconds(run) < 0.8 * QuietSeconds(last);
    run.least_repetition = got_faster ? 2 * CountedSeconds(last) : last.least_repetition;
    if (const double added = TimedSeconds(run) - TimedSeconds(last); added > 0) {
      run.cost_of_a_second = std::max(2.0, (run.use.wall_seconds - last.use.wall_seconds) / added);
    }
    const bool may_get_faster =
        got_faster && CountedSeconds(last) > 0.2 * length && length < kLibraryDefault;
    const bool is_short = length < RunPlan().min_seconds / 2 && run.use.wall_seconds < affordable;
    last = std::move(run);
    if (!may_get_faster && !is_short) break;
  }
  return last;
}

Execution RunLike(const Execution& first, Runner& runner, Role side, const RunPlan& plan) {
  Execution run = runner.Alone(side, plan);
  run.benchmark.library_version = first.benchmark.library_version;
  run.benchmark.sums_threads = first.benchmark.sums_threads;
  return run;
}

}  // namespace peakgate::gbench
