#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "base/budget.h"
#include "core/statistics/interval.h"
#include "core/statistics/stopping_rule.h"
#include "machine/cpu/probe.h"
#include "subjects/live_workload.h"

namespace peakgate {

// One limit of the hardware: compute or bandwidth.
struct Roof {
  double work = 0;  // FLOP or bytes in one call
  Probe* probe = nullptr;
  double headroom = 1;  // how far past the peak honest work can get
};

// Above this share, the declared work cannot have been done.
inline constexpr double kMostPlausibleShare = 1.25;

struct PeakShare {
  Decision decision = Decision::kUnknown;  // kBeyond: short of the required share
  bool implausible = false;
  std::size_t rounds = 0;  // with none, the figures below are unset
  Interval share;
  double share_at_best = 0;   // if other work has cost the workload all that it can have
  Seconds time{};             // of one call
  std::vector<double> peaks;  // work per second, for each roof
  std::size_t lowest_roof = 0;
};

// What takes turns with the probes, in any kind of program.
struct PeakEntrant {
  std::function<CallTime()> take_turn;                             // the mean over its calls
  std::function<void(const std::function<void()>&)> in_its_place;  // as LiveWorkload's
  Seconds turn{};                                                  // with all that is untimed
  Seconds timed{};
  bool is_one_thread = true;
  Clock* clock = &RealClock();
};

PeakEntrant EntrantOf(LiveWorkload& workload, const Profile& profile);

// Takes turns between the probes and the workload, so that both see the same clock. A pass must
// hold against the peak, and a failure also against what the probes reached beside other work.
PeakShare MeasurePeakShare(const PeakEntrant& entrant, std::span<const Roof> roofs,
                           double required_share, const Budget& budget);

}  // namespace peakgate
