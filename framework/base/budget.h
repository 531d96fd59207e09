#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>

#include "base/clock.h"

namespace peakgate {

// The time that one assertion may measure, counted from construction, and its part of the false
// alarms that a run of so many `assertions` may raise.
class Budget {
 public:
  // Without a setting, the budget stretches for slow calls or set-up until a verdict is possible.
  Budget(Clock& clock, std::optional<Seconds> setting, int assertions = 1)
      : stopwatch_(clock),
        usual_(setting.value_or(kUsual)),
        most_(setting.value_or(kMost)),
        assertions_(assertions) {}

  // Whether there is time for one more step, after `steps_done` of them.
  bool Allows(Seconds step, std::size_t steps_done = 0) const {
    return Elapsed() + step <= (steps_done < kStepsForAVerdict ? most_ : usual_);
  }

  // The same for what looks like a failure, which would otherwise end as a green "inconclusive".
  bool AllowsToConfirm(Seconds step) const {
    return Elapsed() + step <= std::min(3 * usual_, most_);
  }

  // Slow steps get an earlier first interim test; the t interval widens to match.
  std::size_t StepsBeforeFirstTest(Seconds step) const {
    return Elapsed() + step * kStepsForAVerdict <= usual_ ? 5 : 3;
  }

  Seconds Elapsed() const { return stopwatch_.Elapsed(); }
  Seconds Left() const { return most_ - Elapsed(); }
  // How long it lasts for steps of that length.
  Seconds Within(Seconds step) const {
    return std::min(std::max<Seconds>(usual_, step * (kStepsForAVerdict + 0.5)), most_);
  }
  int assertions() const { return assertions_; }

 private:
  static constexpr Seconds kUsual{15};
  static constexpr Seconds kMost{600};
  static constexpr std::size_t kStepsForAVerdict = 10;

  Stopwatch stopwatch_;
  Seconds usual_;
  Seconds most_;
  int assertions_;
};

}  // namespace peakgate
