#include "gate/limits/peak_share.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/statistics/summary.h"
#include "gate/limits/rounds.h"

namespace peakgate {
namespace {

constexpr Seconds kPeakSlice{0.001};
constexpr Seconds kLongestProbe{0.025};
// A probe that comes this near to its peak has met no more than any machine's jitter.
constexpr double kUndisturbed = 0.9;
// From this share of a probe's time on, threads are taken to wait for each other's CPUs.
constexpr double kStarved = 0.15;

// The means over one round.
struct RoundMeans {
  CallTime time;
  std::vector<double> peaks;  // for each roof
  std::vector<double> reached;
};

class PeakRounds {
 public:
  PeakRounds(const PeakEntrant& entrant, std::span<const Roof> roofs)
      : entrant_(&entrant),
        roofs_(roofs),
        probe_time_(std::clamp(entrant.timed, kPeakSlice, kLongestProbe)),
        highest_(roofs.size()) {}

  // Returns the least and the most that the round's share can be.
  std::pair<double, double> Run(Seconds length) {
    const Stopwatch stopwatch(*entrant_->clock);
    std::vector<ProbeReading> sums(roofs_.size());
    CallTime time;
    double turns = 0;
    AddReadings(sums);
    do {
      const CallTime turn = entrant_->take_turn();
      time = {time.least + turn.least, time.most + turn.most};
      ++turns;
      AddReadings(sums);
    } while (stopwatch.Elapsed() < length);

    RoundMeans& means = rounds_.emplace_back(RoundMeans{{time.least / turns, time.most / turns}});
    for (const ProbeReading& sum : sums) {
      means.reached.push_back(sum.reached / (turns + 1));
      means.peaks.push_back(std::max(sum.reached, kUndisturbed * sum.peak) / (turns + 1));
      // Threads that come and go leave no count of their waits.
      if (!entrant_->is_one_thread && sum.starved / (turns + 1) > kStarved)
        means.time.least = std::min(means.time.least, means.time.most / 100);
    }
    return SharesOf(means);
  }

  // Against the best that a probe ever did, so that a disturbed probe cannot cause it.
  bool Implausible() const {
    std::vector<double> peaks = highest_;
    for (std::size_t i = 0; i < peaks.size(); ++i) peaks[i] *= roofs_[i].headroom;
    const double time = MedianOfLast(rounds_.size(), [](const auto& one) { return one.time.most; });
    return LeastTime(peaks).first / time > kMostPlausibleShare;
  }

  // Of so many of the last rounds.
  void Summarize(std::size_t count, PeakShare& result) const {
    std::vector<double> logs;
    for (const RoundMeans& one : std::span(rounds_).last(count))
      logs.push_back(std::log(SharesOf(one).first));
    result.rounds = count;
    result.share = RatioInterval(logs);
    result.share_at_best =
        MedianOfLast(count, [&](const auto& one) { return SharesOf(one).second; });
    result.time = Seconds(MedianOfLast(count, [](const auto& one) { return one.time.most; }));
    for (std::size_t i = 0; i < roofs_.size(); ++i)
      result.peaks.push_back(MedianOfLast(count, [&](const auto& one) { return one.peaks[i]; }));
    result.lowest_roof = LeastTime(result.peaks).second;
  }

  Seconds least() const { return entrant_->turn + 2 * probe_time_ * roofs_.size(); }

 private:
  void AddReadings(std::vector<ProbeReading>& sums) {
    entrant_->in_its_place([&] {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const ProbeReading reading = roofs_[i].probe->Run(probe_time_);
        sums[i] = {sums[i].peak + reading.peak, sums[i].reached + reading.reached,
                   sums[i].starved + reading.starved};
        highest_[i] = std::max(highest_[i], reading.peak);
      }
    });
  }

  double MedianOfLast(std::size_t count,
                      const std::function<double(const RoundMeans&)>& figure) const {
    std::vector<double> figures;
    for (const RoundMeans& one : std::span(rounds_).last(count)) figures.push_back(figure(one));
    return Median(figures);
  }

  std::pair<double, double> SharesOf(const RoundMeans& means) const {
    return {LeastTime(means.peaks).first / means.time.most,
            LeastTime(means.reached).first / means.time.least};
  }

  // The time that the hardware needs for one call, and the roof that sets it.
  std::pair<double, std::size_t> LeastTime(const std::vector<double>& peaks) const {
    std::pair<double, std::size_t> least;
    for (std::size_t i = 0; i < peaks.size(); ++i) {
      least = std::max(least, {roofs_[i].work / peaks[i], i});
    }
    return least;
  }

  const PeakEntrant* entrant_;
  std::span<const Roof> roofs_;
  Seconds probe_time_;
  std::vector<double> highest_;
  std::vector<RoundMeans> rounds_;
};

}  // namespace

PeakEntrant EntrantOf(LiveWorkload& workload, const Profile& profile) {
  const Slice slice = WarmSlice(workload.description(), profile, kPeakSlice);
  return {.take_turn =
              [&workload, slice, random = std::minstd_rand()]() mutable {
                // With a fixed lead-in, every stall of a periodic workload could fall into it.
                const std::uint64_t more = slice.lead_in == 0 ? 0 : random() % 2;
                return workload.SampleWithoutWaits({slice.lead_in + more, slice.calls});
              },
          .in_its_place = [&workload](const auto& probe) { workload.InItsPlace(probe); },
          .turn = profile.cost * (slice.calls + slice.lead_in),
          .timed = profile.time * slice.calls,
          .is_one_thread = profile.use.caller_only,
          .clock = &workload.clock()};
}

PeakShare MeasurePeakShare(const PeakEntrant& entrant, std::span<const Roof> roofs,
                           double required_share, const Budget& budget) {
  PeakRounds peak_rounds(entrant, roofs);
  Seconds least = peak_rounds.least();
  const Round round = [&](Seconds length) {
    const auto [worst, best] = peak_rounds.Run(least < kLongRound ? length : kLongRound);
    return Excess{std::log(required_share / best), std::log(required_share / worst)};
  };
  Rounds rounds = RunRounds(round, least, budget);
  // Most short rounds miss a rare stall, and the stopping rule takes the others for noise.
  if (rounds.decision == Decision::kWithin && least < kLongRound && budget.Allows(kLongRound)) {
    rounds.values.push_back(round(kLongRound).most);
    if (rounds.values.back() > 0) {
      least = kLongRound;
      rounds.decision = Decision::kUnknown;
      if (Rounds longer = RunRounds(round, least, budget); !longer.values.empty()) rounds = longer;
    }
  }
  PeakShare result{rounds.decision};
  std::size_t count = rounds.values.size();
  if (count == 0) return result;

  const Seconds long_round = std::max(kLongRound, least);
  for (int i = 0; i < 4 && peak_rounds.Implausible() && budget.Allows(long_round); ++i, ++count) {
    round(kLongRound);
  }
  result.implausible = peak_rounds.Implausible();
  peak_rounds.Summarize(count, result);
  return result;
}

}  // namespace peakgate
