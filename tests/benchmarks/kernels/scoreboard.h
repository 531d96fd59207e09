#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string>
#include <vector>

#include "benchmarks/kernels/race.h"
#include "core/system/text.h"

namespace peakgate {

// Prints each race, and at the end which targets were met.
class Scoreboard {
 public:
  static void Print(const std::string& title, const Race& race, const char* unit) {
    fmt::print("\n{:<34}{:>14}{:>7}{:>8}\n", title, "best", "share", "median");
    fmt::print("  {:<32}{:>14}\n", race.probe.name, FormatRate(race.probe.Best(), unit));
    for (const Rates& entrant : race.entrants) {
      const double share = entrant.Best() / race.probe.Best();
      fmt::print("  {:<32}{:>14}{:>7}{:>8}\n", entrant.name, FormatRate(entrant.Best(), unit),
                 FormatShare(share), FormatShare(MedianRatio(entrant, race.probe)));
    }
    std::fflush(stdout);
  }

  void Show(const std::string& title, const Race& race, const char* unit) {
    Print(title, race, unit);
    for (const Rates& entrant : race.entrants) {
      const double share = entrant.Best() / race.probe.Best();
      if (share <= highest_share_) continue;
      highest_share_ = share;
      highest_ = fmt::format("{}, {}", entrant.name, title);
    }
  }

  void AtLeast(const std::string& what, const Rates& one, const Rates& other, double target) {
    const double ratio = one.Best() / other.Best();
    Note(ratio >= target, fmt::format("{}: {:.3f}, at least {:.2f}", what, ratio, target));
  }

  bool Finish() {
    Note(highest_share_ <= 1.03, fmt::format("highest share of a probe ({}): {:.3f}, at most 1.03",
                                             highest_, highest_share_));
    fmt::print("\n{}\n", Join(lines_, "\n"));
    return all_met_;
  }

 private:
  void Note(bool met, const std::string& text) {
    lines_.push_back(fmt::format("{:<8}{}", met ? "met" : "MISSED", text));
    all_met_ = all_met_ && met;
  }

  std::vector<std::string> lines_;
  bool all_met_ = true;
  double highest_share_ = 0;
  std::string highest_;
};

}  // namespace peakgate
