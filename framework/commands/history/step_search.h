#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include "reports/timeline.h"

// Finds where a line of commits changes its cost, while it builds as few of them as it can.
namespace peakgate::history {

// Each gives nothing for a commit that cannot be measured.
struct Probes {
  // The cost at a position / that of the anchor. It is called once for each, and costs a build.
  std::function<std::optional<Interval>(std::size_t position)> against_anchor;
  // The later cost / the earlier one, of two that have been built.
  std::function<std::optional<Interval>(std::size_t earlier, std::size_t later)> directly;
};

struct SurveyPlan {
  std::size_t last = 0;  // the positions are 0 to this
  double least_step = 0;
  std::size_t most_builds = 0;
};

// The points have no commit yet.
Timeline Survey(const SurveyPlan& plan, const Probes& probes);

}  // namespace peakgate::history
