#include "causes/work_counts.h"

#include <fmt/format.h>
#include <cmath>
#include <vector>
#include "core/system/text.h"

namespace peakgate {
namespace {

// A mean over calls need not be whole.
std::string FormatMean(double count) {
  return fmt::format("{:.{}f}", count, count < 100 && count != std::round(count) ? 2 : 0);
}

// Whether it rose by enough to account for a good part of the slowdown.
bool HasRisen(std::optional<double> before, std::optional<double> after, double slowdown) {
  return before && after && *after > *before * (1 + (slowdown - 1) / 4) + 0.5;
}

const char* Conclusion(const WorkCounts& before, const WorkCounts& after, double slowdown) {
  if (HasRisen(before.instructions, after.instructions, slowdown) ||
      HasRisen(before.allocations, after.allocations, slowdown)) {
    return "It does more work:";
  }
  if (before.instructions && after.instructions) return "It does the same work, more slowly:";
  return "";
}

}  // namespace

std::string DescribeWork(const WorkCounts& before, const WorkCounts& after, double slowdown) {
  std::vector<std::string> lines;
  const auto add = [&](std::optional<double> WorkCounts::*count, std::string (*format)(double),
                       std::string_view noun) {
    const std::optional<double> old_count = before.*count;
    const std::optional<double> new_count = after.*count;
    if (!old_count || !new_count) return;
    // Allocations are worth telling also where there are none.
    if (*old_count + *new_count == 0 && count != &WorkCounts::allocations) return;
    const std::string was = format(*old_count);
    const std::string is = format(*new_count);
    lines.push_back(fmt::format("{}{}, {}", is, is == "1" ? noun.substr(0, noun.size() - 1) : noun,
                                was == is ? "as before" : "against " + was));
  };
  add(&WorkCounts::instructions, FormatMean, " instructions");
  add(&WorkCounts::allocations, FormatMean, " allocations");
  add(&WorkCounts::allocated_bytes, FormatBytes, " allocated");
  add(&WorkCounts::cpu_seconds, FormatSeconds, " of CPU time");
  add(&WorkCounts::page_faults, FormatMean, " page faults");
  if (const std::string conclusion = Conclusion(before, after, slowdown); !conclusion.empty()) {
    lines.insert(lines.begin(), conclusion);
  }
  return Join(lines, "\n");
}

}  // namespace peakgate
