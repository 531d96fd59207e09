#pragma once

#include <functional>
#include "gate/assertion.h"

namespace peakgate {

// One assertion on a program that holds nothing of peakgate. `judge` gets it with its project open,
// and may give it a subject, which must outlive this call.
Result JudgeInTool(const Suite& suite, ProjectCache& projects, Result start,
                   const std::function<void(Assertion&)>& judge);

}  // namespace peakgate
