#pragma once

#include "gate/compare.h"

namespace peakgate {

// One binary is one sample of its layout. Where moved code could explain a slowdown or a gain, or
// hide a slowdown, this links both sides again under several layouts, and has the mean over those
// replace the judgement. Where that cannot be done, the judgement stands. Throws NotAllOld.
void JudgeOverLayouts(const Assertion& assertion, const Side& old_side, const Side& new_side,
                      const Terms& terms, Comparison& comparison);

}  // namespace peakgate
