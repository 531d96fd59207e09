#pragma once

#include "sides/rebuild/build_step.h"

namespace peakgate {

// Installs the old build into the same place of its own tree, if today's is installed so. `install`
// is the command, without a prefix.
void StageInstall(const Checkout& today, const Checkout& old, Command install, BuildSteps& steps);

}  // namespace peakgate
