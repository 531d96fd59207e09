#include "subjects/gtest/quiet_figure.h"

#include <algorithm>
#include "base/averages.h"

namespace peakgate {

double QuietFigure(const std::vector<double>& samples) { return Quantile(samples, 0.25); }

Seconds BestQuietFigure(LiveWorkload& workload, const Profile& profile, Seconds good_enough,
                        const Budget& budget) {
  constexpr Seconds kQuietWindow{0.05};
  constexpr Seconds kPatience{2};
  constexpr std::size_t kLeastWindows = 3;
  const Slice slice{0, CallsFor(kQuietSlice, profile.cost, PercentileOf(workload.description()))};
  const Seconds window_time = std::max(kQuietWindow, profile.cost * slice.calls);
  const Stopwatch patience(workload.clock());
  Seconds best = Seconds::max();
  std::size_t windows = 0;
  do {
    const Stopwatch window(workload.clock());
    std::vector<double> samples;
    do {
      samples.push_back(workload.Sample(slice));
    } while (window.Elapsed() < kQuietWindow);
    best = std::min(best, Seconds(QuietFigure(samples)));
    ++windows;
  } while (best > good_enough && (patience.Elapsed() < kPatience || windows < kLeastWindows) &&
           budget.Allows(window_time, windows));
  return best;
}

}  // namespace peakgate
