#include "gate/limits/busy_share.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "gate/limits/rounds.h"

namespace peakgate {
namespace {

// NVML averages over up to a second.
constexpr Seconds kUtilizationWindow{1.1};
constexpr Seconds kBusyRound{0.25};

// The least of the GPUs' means over the readings that come while `load` runs for `duration`.
double BusyRound(const std::function<void()>& load, Seconds duration, const LoadWatch& watch,
                 std::size_t gpus, Clock& clock) {
  std::vector<std::size_t> first(gpus);
  for (std::size_t i = 0; i < gpus; ++i) first[i] = watch.Readings(i).size();
  const Stopwatch stopwatch(clock);
  do {
    load();
  } while (stopwatch.Elapsed() < duration);
  double least = 1;
  for (std::size_t i = 0; i < gpus; ++i) {
    while (watch.Readings(i, first[i]).empty()) load();
    std::vector<double> shares;
    for (const GpuState& reading : watch.Readings(i, first[i])) {
      if (reading.utilization) shares.push_back(*reading.utilization);
    }
    if (shares.empty()) throw Error("The driver stopped reporting the GPU's utilisation.");
    least = std::min(least, Mean(shares));
  }
  return least;
}

}  // namespace

std::optional<double> UtilizationAtRest(const Device& device) {
  constexpr double kIdle = 0.05;
  constexpr Seconds kPause{0.05};
  std::optional<double> share = device.ReadState().utilization;
  for (Seconds waited{}; share > kIdle && waited < 2 * kUtilizationWindow; waited += kPause) {
    std::this_thread::sleep_for(kPause);
    share = device.ReadState().utilization;
  }
  if (share && *share <= kIdle) share = 0;
  return share;
}

Judged MeasureBusyShare(LiveWorkload& workload, const Profile& profile, LoadWatch& watch,
                        double required_share, const Budget& budget) {
  // The drivers count in whole percent.
  constexpr double kResolution = 0.005;
  const std::uint64_t calls = CallsFor(Seconds(0.02), profile.cost);
  const auto load = [&] { workload.Sample({.calls = calls}); };
  const std::size_t gpus = workload.description().gpus->size();
  const Seconds round_time = std::max(kBusyRound, profile.cost);
  if (!budget.Allows(std::max(kUtilizationWindow, profile.cost) + round_time)) return {};
  watch.ReadOften();
  BusyRound(load, kUtilizationWindow, watch, gpus, workload.clock());

  std::vector<double> log_shares;
  const Round round = [&](Seconds /*length*/) {
    const double share = BusyRound(load, kBusyRound, watch, gpus, workload.clock());
    log_shares.push_back(std::log(std::max(share, kResolution)));
    const double excess = std::log(required_share / (share + kResolution));
    return Excess{excess, excess};
  };
  const Decision decision = RunRounds(round, round_time, budget).decision;
  if (log_shares.empty()) return {};
  return {decision, log_shares.size(), RatioInterval(log_shares)};
}

}  // namespace peakgate
