#pragma once

#include <optional>
#include <vector>

#include "base/clock.h"
#include "core/statistics/change.h"

namespace peakgate {

inline constexpr Seconds kLongestPair{1};

// How long each pair of a comparison samples. Clear cases get short pairs, and close ones the time.
class PairLength {
 public:
  explicit PairLength(double tolerance) : tolerance_(tolerance) {}

  // For the pair that follows these. Where starting one is slow, more is taken from each. Only a
  // pair on one CPU may be short, and for that `turn` is what one side's turn costs.
  Seconds Next(const std::vector<PairSample>& pairs, Seconds start_time,
               std::optional<Seconds> turn);
  // The log ratios of the turns that this pair took.
  void Learn(const std::vector<double>& turns);
  // For all that follow.
  void Lengthen(Seconds least) { least_ = least; }
  bool is_lengthened() const { return least_ > Seconds(0); }

 private:
  double tolerance_;
  Seconds least_{};
  Seconds length_{};            // of the latest pair
  std::vector<double> errors_;  // of each pair's median
  std::vector<double> errors_at_usual_length_;
};

}  // namespace peakgate
