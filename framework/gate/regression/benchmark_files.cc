#include "gate/regression/benchmark_files.h"

#include <algorithm>
#include <cmath>

#include "core/statistics/stored_margin.h"
#include "subjects/google_benchmark/pairing.h"

namespace peakgate::gbench {
namespace {

FileComparison::Times TimesOf(const TimeSummary& before, const TimeSummary& after,
                              double tolerance) {
  const int repetitions = std::min(before.repetitions, after.repetitions);
  // A file's repetitions share one process and one minute, so they understate the noise.
  constexpr double kLeastNoiseRatio = 1.15;
  const double gross = StoredLimit({}, tolerance);
  const double noise =
      std::max(kLeastNoiseRatio, std::exp(3 * std::max(before.spread, after.spread)));
  // However they scatter, it is slower once each repetition is grossly slower than each old one.
  const double limit = repetitions < 3
                           ? gross
                           : std::min((1 + tolerance) * noise, gross * before.range * after.range);
  return {before.seconds, after.seconds, limit, repetitions >= 3 && limit <= gross};
}

}  // namespace

FileComparison CompareFiles(Benchmark old_side, Benchmark new_side, double tolerance) {
  AgreeOnLibrary(old_side, new_side);
  FileComparison files{ObservationOf(old_side), ObservationOf(new_side),
                       WarningOfLibraries(old_side, new_side)};
  if (!files.old_side.Ran() || !files.new_side.Ran()) return files;
  const Timer real = TimerOf(new_side.name) == Timer::kManual ? Timer::kManual : Timer::kReal;
  const Timer timer =
      HasCoarseCpuClock(old_side) || HasCoarseCpuClock(new_side) ? real : TimerOf(new_side.name);
  const TimeSummary before = Summarize(old_side, timer);
  const TimeSummary after = Summarize(new_side, timer);
  files.chosen = TimesOf(before, after, tolerance);
  files.real = TimesOf(Summarize(old_side, real), Summarize(new_side, real), tolerance);
  files.repetitions = {before.repetitions, after.repetitions};
  files.new_side.per = PerIteration(timer);
  return files;
}

}  // namespace peakgate::gbench
