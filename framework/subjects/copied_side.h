#pragma once

#include <map>
#include <vector>

#include "subjects/subject.h"

namespace peakgate {

// The side with copies in place of its program or of some of the `libraries` that it loads. The
// copies are by their originals, each in a folder of its own. Throws Error where the program is not
// among its command's words.
Side WithCopies(Side side, const std::map<fs::path, fs::path>& copies,
                const std::vector<fs::path>& libraries);

}  // namespace peakgate
