#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "core/system/text.h"
#include "diagnosis/modules.h"
#include "reports/findings/words.h"

// The parts of Worded.
namespace peakgate {

// In lines. A cause is whole sentences. A fix holds a command, flag or setting that can be pasted.
struct Words {
  std::vector<std::string> cause;
  std::vector<std::string> fix;
};

inline constexpr const char* kBuildWithLines =
    "To see the source line, build with -g and do not strip.";

inline Words Say(std::string cause, std::string fix) {
  return {{std::move(cause)}, {std::move(fix)}};
}

Words WordCode(const cause::OfCode& cause);
Words WordHost(const cause::OfHost& cause);
Words WordGpuAccess(const cause::OfGpuAccess& cause);
Words WordGpuHealth(const cause::OfGpuHealth& cause);
Words WordSlowdown(const cause::OfSlowdown& cause);
Words WordGap(FindingId id, const cause::OfGap& cause);
Words WordKernels(const cause::ChangedKernels& cause);

// "a, b and c", or with a larger `count`, "a, b, c and 4 more".
std::string ListInWords(const std::vector<std::string>& items, int count = 0);

}  // namespace peakgate
