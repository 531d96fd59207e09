#pragma once

#include <functional>
#include <optional>

#include "gate/assertion.h"
#include "gate/replayed_side.h"

namespace peakgate {

// The one comparison, for the gate, `record`, `compare`, `bisect`, `history` and kernel checks.

// A side for the time of one comparison.
class ReadySide {
 public:
  // Today's, or one that the user has named.
  explicit ReadySide(Side side) : plain_(std::move(side)) {}
  // The assertion and the program must outlive it. Throws as ReplayedSide does.
  ReadySide(const Assertion& assertion, const OldProgram& program, ReplayedSide::Request request);

  const Side& side() const { return replayed_ ? replayed_->side() : plain_; }
  void RepeatTrial() {
    if (replayed_) replayed_->RepeatTrial();
  }

 private:
  Side plain_;
  std::optional<ReplayedSide> replayed_;
};

struct Terms {
  double tolerance = 0;
  PairOptions pairs;
  std::optional<double> watched_ratio;  // see RunPairs
  // For an old side that is a snapshot: the same code, with its objects. Throws Error.
  std::function<OldProgram()> rebuild;
  std::optional<double> precision;  // with one, the ratio is measured and not judged
};

// Takes pairs, and makes sure that they measure what the test does. Before it finds today's slower,
// it sets the old program against itself. Where code has moved, it tries other layouts. Throws
// WorkerFault, Collision, and NotAllOld.
Comparison Compare(const Assertion& assertion, ReadySide& old_side, ReadySide& new_side,
                   const Terms& terms);

}  // namespace peakgate
