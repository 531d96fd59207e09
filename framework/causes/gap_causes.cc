#include "causes/gap_causes.h"

#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <set>
#include "causes/attempt.h"
#include "causes/slower_functions.h"
#include "core/system/paths.h"
#include "diagnosis/loops/loop_study.h"
#include "diagnosis/rules.h"
#include "gate/pairs.h"
#include "machine/cpu/facts.h"
#include "protocol/replay.h"

namespace peakgate {
namespace {

// With the page's release. It is several times as much in some virtual machines.
double SecondsOfPageFault() {
  constexpr std::size_t kPages = 256;
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  double best = INFINITY;
  for (int i = 0; i < 3; ++i) {
    const Stopwatch stopwatch(RealClock());
    void* pages =
        ::mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return 0;
    for (std::size_t at = 0; at < kPages; ++at) static_cast<volatile char*>(pages)[at * page] = 1;
    ::munmap(pages, kPages * page);
    best = std::min(best, stopwatch.Elapsed().count() / kPages);
  }
  return best;
}

double FaultShareOf(const Trace& trace) {
  constexpr double kMostForHugePage = 200;  // times a small one's
  const double busy = trace.seconds * std::max(trace.threads, 1);
  if (trace.page_faults < 0.5) return 0;
  const double least = trace.page_faults * SecondsOfPageFault();
  // The samples themselves take some of the kernel's time.
  return std::min(
      std::clamp(trace.system_seconds - 0.1 * busy, least, kMostForHugePage * least) / busy, 1.0);
}

void AddFunctions(const SideProfile& profile, GapFacts& facts) {
  std::map<std::string, double> shares;
  for (const Hotspot& hotspot : profile.hotspots) {
    shares[hotspot.inside.empty() ? hotspot.owner : hotspot.owner + ", " + hotspot.inside] +=
        hotspot.share;
    if (hotspot.asleep) facts.asleep_share += hotspot.share;
  }
  facts.functions.assign(shares.begin(), shares.end());
  std::sort(facts.functions.begin(), facts.functions.end(),
            [](const auto& a, const auto& b) { return a.second > b.second; });
  const Trace& trace = *profile.trace;
  facts.kernel_share =
      std::min(trace.system_seconds / trace.seconds / std::max(trace.threads, 1), 1.0);
}

std::optional<LoopFacts> StudyLoop(const Assertion& assertion, const SideProfile& profile,
                                   const Budget& budget, Symbols& symbols) {
  if (HostMachine().architecture != "x86_64") return std::nullopt;
  std::vector<Hotspot> hotspots = profile.hotspots;
  std::map<fs::path, fs::path> real_paths;
  std::set<std::pair<fs::path, std::uint64_t>> functions;
  for (Hotspot& hotspot : hotspots) {
    for (CodePlace& place : hotspot.frames) {
      if (!place.file.is_absolute()) continue;
      if (!real_paths.contains(place.file)) real_paths[place.file] = RealPath(place.file);
      place.file = real_paths[place.file];
    }
    functions.emplace(hotspot.frames.front().file, hotspot.frames.front().function.address);
  }
  // So that none begins in a Reset, in the set-up or in a thread that spins.
  const auto is_timed = [&](const Bursts::Code& code) {
    const bool has_file = code.file.starts_with('/');
    return functions.contains(
        {code.file, has_file ? symbols.FunctionAt(code.file, code.address).address : 0});
  };
  Stepper stepper(is_timed, Seconds(profile.trace->seconds),
                  std::min(Seconds(3), budget.Left() / 2));
  assertion.subject->Step(stepper);
  std::optional<LoopFacts> loop =
      StudyHotLoop(stepper.bursts(), *profile.trace, hotspots, HostMachine(), symbols);
  if (!loop) return loop;
  const Repository* repository = assertion.project.repository.get();
  for (std::optional<SourceLine>* source :
       {&loop->source, &loop->slow.source, &loop->chain.source, &loop->cache_misses.culprit.source,
        &loop->branch_misses.culprit.source, &loop->shared_lines.culprit.source}) {
    if (*source && repository != nullptr)
      (*source)->file = SourceName((*source)->file, repository->Root());
  }
  return loop;
}

double SpeedupByFlushing(Subject& subject, const Budget& budget) {
  constexpr double kGainWorthTelling = 0.25;
  Side flushed = subject.Twin();
  flushed.command.variables[kFlushVariable] = "1";
  const Comparison comparison =
      CompareBriefly(subject, flushed, subject.Today(), kGainWorthTelling,
                     Budget(RealClock(), std::min(Seconds(3), budget.Left())));
  return comparison.HasRatio() && IsWorse(comparison.judgement.change)
             ? comparison.judgement.ratio.estimate
             : 1;
}

}  // namespace

Findings ExplainGap(const Assertion& assertion, const SideProfile& profile, const Budget& budget,
                    Symbols& symbols, Explanation& explanation) {
  GapFacts& facts = explanation.gap.emplace();
  AddFunctions(profile, facts);
  const LimitEvidence& limit = *assertion.evidence.limit;
  for (const LimitEvidence::Roof& roof : limit.roofs) {
    facts.roof_share = limit.value.estimate;
    if (roof.is_lowest && roof.unit == "B" && !roof.is_spec) facts.bandwidth_probe = roof.source;
  }
  facts.page_faults = profile.trace->page_faults;
  facts.fault_share = FaultShareOf(*profile.trace);
  Attempt(explanation, SearchStep::kLoop,
          [&] { facts.loop = StudyLoop(assertion, profile, budget, symbols); });
  if (assertion.test != nullptr && budget.Allows(12 * limit.call)) {
    Attempt(explanation, SearchStep::kDenormals,
            [&] { facts.flushed_speedup = SpeedupByFlushing(*assertion.subject, budget); });
  }
  return FindGapCauses(facts);
}

}  // namespace peakgate
