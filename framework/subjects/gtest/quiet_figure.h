#pragma once

#include <vector>
#include "subjects/live_workload.h"

namespace peakgate {

// The figure that records store: the lower quartile of slices, which a busy neighbour moves least.
double QuietFigure(const std::vector<double>& samples);

inline constexpr Seconds kQuietSlice{0.0005};

// The best such figure of the test process. It stops at one that is at most `good_enough`, and
// otherwise keeps trying for long enough to outlast a burst of noise.
Seconds BestQuietFigure(LiveWorkload& workload, const Profile& profile, Seconds good_enough,
                        const Budget& budget);

}  // namespace peakgate
