#include "benchmarks/kernels/race.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace peakgate {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kTurn(0.02);
constexpr Seconds kSlice(0.002);

// Like a probe's run, a turn gives the rate of its best slice. A slice is at least one call.
double TakeTurn(const Entrant& entrant) {
  const auto turn_start = std::chrono::steady_clock::now();
  double best = 0;
  for (auto start = turn_start; start - turn_start < kTurn;) {
    int calls = 0;
    auto end = start;
    for (int batch = 1; end - start < kSlice; batch *= 2) {
      for (int i = 0; i < batch; ++i) entrant.call();
      calls += batch;
      end = std::chrono::steady_clock::now();
    }
    best = std::max(best, entrant.work * calls / Seconds(end - start).count());
    start = end;
  }
  return best;
}

double TakeTurn(Probe& probe) {
  double best = 0;
  for (int run = 0; run < 4; ++run) best = std::max(best, probe.Run(kTurn / 4).peak);
  return best;
}

}  // namespace

double Rates::Best() const { return *std::max_element(by_round.begin(), by_round.end()); }

Race RunRace(Probe& probe, const std::vector<Entrant>& entrants, int rounds, int threads) {
  Race race;
  for (const Entrant& entrant : entrants) {
    entrant.call();
    race.entrants.push_back({entrant.name});
  }
  for (int round = 0; round < rounds; ++round) {
    // OpenBLAS's entrants come last, and its threads spin for about 0.1 s after a call.
    if (threads > 1) std::this_thread::sleep_for(Seconds(0.15));
    race.probe.by_round.push_back(TakeTurn(probe));
    for (std::size_t i = 0; i < entrants.size(); ++i) {
      race.entrants[i].by_round.push_back(TakeTurn(entrants[i]));
    }
  }
  race.probe.name = probe.Describe();
  return race;
}

double MedianRatio(const Rates& one, const Rates& other) {
  std::vector<double> ratios;
  ratios.reserve(one.by_round.size());
  for (std::size_t i = 0; i < one.by_round.size(); ++i) {
    ratios.push_back(one.by_round[i] / other.by_round[i]);
  }
  std::sort(ratios.begin(), ratios.end());
  return (ratios[(ratios.size() - 1) / 2] + ratios[ratios.size() / 2]) / 2;
}

}  // namespace peakgate
