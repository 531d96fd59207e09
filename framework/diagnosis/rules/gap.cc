#include <algorithm>
#include <functional>

#include "diagnosis/rules.h"

namespace peakgate {
namespace {

// A smaller one is within the error of the estimates.
constexpr double kLeastGain = 1.35;

struct Prospect {
  FindingId id;
  double factor = 1;
};

// Those that samples or an experiment have shown, the largest first.
std::vector<Prospect> MeasuredGains(const GapFacts& facts,
                                    const std::function<double(double)>& of_whole) {
  std::vector<Prospect> gains = {
      {FindingId::kDenormals, facts.flushed_speedup},
      {FindingId::kPageFaults, 1 / (1 - std::min(facts.fault_share, 0.95))}};
  if (facts.loop) {
    gains.push_back({FindingId::kFalseSharing, facts.loop->shared_lines.gain});
    gains.push_back({FindingId::kCacheMisses, of_whole(facts.loop->cache_misses.gain)});
    gains.push_back({FindingId::kBranchMisses, of_whole(facts.loop->branch_misses.gain)});
  }
  // Samples in the kernel fall on the instruction that faulted, and look like its misses.
  const auto first_of_loop = facts.fault_share > 0.4 ? gains.begin() + 2 : gains.begin();
  const auto is_larger = [](const Prospect& a, const Prospect& b) { return a.factor > b.factor; };
  std::stable_sort(gains.begin(), first_of_loop, is_larger);
  std::stable_sort(first_of_loop, gains.end(), is_larger);
  return gains;
}

// Of the loop, in the order in which they bind.
std::vector<Prospect> EstimatedGains(const LoopFacts& loop) {
  const LoopCycles& cycles = loop.cycles;
  const double throughput = cycles.Throughput();
  const double without_slow = std::max(throughput, cycles.fast_chain);
  std::vector<Prospect> gains = {{FindingId::kSlowInstruction, cycles.All() / without_slow}};
  const bool is_chained = cycles.fast_chain > 1.5 * throughput;
  if (is_chained) gains.push_back({FindingId::kDependencyChain, cycles.fast_chain / throughput});
  if (!is_chained || loop.chain_is_sum) {
    gains.push_back({FindingId::kScalarLoop,
                     cycles.All() / std::max(cycles.All() / loop.lanes, cycles.streaming)});
  }
  return gains;
}

}  // namespace

Findings FindGapCauses(const GapFacts& facts) {
  const auto of_whole = [&](double gain) {
    const double share = std::min(facts.loop->time_share, 1 - facts.fault_share);
    return 1 / (1 - share + share / gain);
  };
  std::vector<Prospect> gains = MeasuredGains(facts, of_whole);
  if (facts.loop) {
    for (const Prospect& gain : EstimatedGains(*facts.loop))
      gains.push_back({gain.id, of_whole(gain.factor)});
  }
  Findings findings;
  for (const Prospect& gain : gains) {
    const double factor =
        facts.roof_share ? std::min(gain.factor, 1 / *facts.roof_share) : gain.factor;
    if (factor < kLeastGain) continue;
    // The others tell only once the first is mended.
    const bool is_first = findings.empty();
    findings.push_back({.id = gain.id,
                        .severity = is_first ? Severity::kSerious : Severity::kNote,
                        .likelihood = is_first ? (likelihood::kDominant + likelihood::kLikely) / 2
                                               : likelihood::kPossible,
                        .cause = cause::OfGap{facts, factor}});
  }
  return findings;
}

}  // namespace peakgate
