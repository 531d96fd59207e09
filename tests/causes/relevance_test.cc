#include "diagnosis/relevance.h"

#include <gtest/gtest.h>

#include "causes/wasted_threads.h"
#include "core/system/text.h"
#include "gate/judged.h"
#include "reports/findings/words.h"

namespace peakgate {
namespace {

Findings Found(const std::string& ids, double weight = likelihood::kLikely) {
  Findings findings;
  for (const std::string& id : Split(ids, ' ')) {
    findings.push_back({.id = FindingIdNamed(id).value(), .likelihood = weight});
  }
  return findings;
}

std::string Ranked(Findings findings) {
  Rank(findings);
  std::vector<std::string> ids;
  for (const Finding& finding : findings) ids.emplace_back(NameOf(finding.id));
  return Join(ids, " ");
}

Facts WithThreads(int threads) {
  Facts facts{.workload = WorkloadFacts{.busy_threads = threads}};
  facts.host.machine.usable_cores = 4;
  return facts;
}

TEST(Relevance, OnAGpuFollowsWhatTheAssertionUses) {
  const Findings all = Found("pcie-degraded gpu-throttled gpu-occupied unoptimized-build");
  const auto relevant = [&](const char* assertion, std::optional<Level> level = {}) {
    return Ranked(RelevantToGpu(all, GpuPartOf(assertion, {.level = level})));
  };
  EXPECT_EQ(relevant("EXPECT_PEAK_FLOPS"), "gpu-throttled gpu-occupied");
  EXPECT_EQ(relevant("EXPECT_PEAK_BANDWIDTH"), "gpu-throttled gpu-occupied");
  EXPECT_EQ(relevant("EXPECT_PEAK_BANDWIDTH", Level::kHostLink), "pcie-degraded gpu-occupied");
  EXPECT_EQ(relevant("EXPECT_TIME_BELOW"), "pcie-degraded gpu-throttled gpu-occupied");
  EXPECT_EQ(Ranked(RelevantToGpu(Found("unoptimized-build host-bound"), GpuPart::kFeeding)),
            "host-bound unoptimized-build");
}

TEST(Relevance, OnASkipOrAnOpenVerdictIsOnlyWhatExplainsIt) {
  const Findings all = Found("narrow-isa cpu-contended gpu-unavailable gpu-occupied");
  EXPECT_EQ(Ranked(RelevantToGpuFault(all, /*lacks_room=*/false)), "gpu-unavailable");
  EXPECT_EQ(Ranked(RelevantToGpuFault(all, /*lacks_room=*/true)), "gpu-unavailable gpu-occupied");
  EXPECT_EQ(Ranked(RelevantToNoise(all)), "cpu-contended gpu-occupied");
}

TEST(Relevance, OnARecordIsTheMachinesStateAndWhatChanged) {
  const Findings all = Found("narrow-isa blas-fallback-kernel oversubscription cpu-contended");
  EXPECT_EQ(Ranked(RelevantToRecord(all, {})), "cpu-contended");
  EXPECT_EQ(Ranked(RelevantToRecord(all, Differences({.instruction_set = "AVX2"},
                                                     {.variables = {{"OMP_NUM_THREADS", "9"}},
                                                      .instruction_set = "SSE2"}))),
            "narrow-isa oversubscription cpu-contended");
}

TEST(Relevance, InReplayIsWhatTheBaselineLacks) {
  const Findings all = Found("narrow-isa blas-fallback-kernel oversubscription cpu-contended");
  const Facts eight = WithThreads(8);
  EXPECT_EQ(Ranked(RelevantToReplay(all, eight, all, eight)), "");
  EXPECT_EQ(Ranked(RelevantToReplay(all, WithThreads(64), all, eight)), "oversubscription");
  EXPECT_EQ(Ranked(RelevantToReplay(all, eight, {}, eight)),
            "blas-fallback-kernel oversubscription");
  Facts wide = eight;
  wide.program.modules = {{.hot_functions = {{.isa = VectorIsa::kAvx2}}}};
  EXPECT_EQ(Ranked(RelevantToReplay(Found("narrow-isa"), eight, {}, wide)), "narrow-isa");
}

TEST(Relevance, NoiseOutranksNoDefiniteCauseButCastsDoubtOnATrial) {
  for (const int threads : {4, 5}) {
    Findings findings = Found("cpu-contended oversubscription", likelihood::kProven);
    findings.push_back(Found("narrow-isa").front());
    WeighContention(findings, WithThreads(threads));
    EXPECT_EQ(Ranked(findings), threads == 4 ? "narrow-isa cpu-contended oversubscription"
                                             : "oversubscription narrow-isa cpu-contended");
  }
}

TEST(Relevance, TrialOfAPoolLargerThanTheCoresIsNotDoubted) {
  for (const int pool : {4, 16}) {
    Facts facts = WithThreads(2);
    facts.workload->threads = pool + 1;
    facts.workload->trials = {{.speedup = 170, .pool_size = pool}};
    Findings findings = Found("cpu-contended oversubscription", likelihood::kProven);
    WeighContention(findings, facts);
    EXPECT_EQ(Ranked(findings),
              pool == 4 ? "cpu-contended oversubscription" : "oversubscription cpu-contended");
  }
}

TEST(WastedThreads, SpinOrGainNothingWhileTheyKeepCoresBusy) {
  const WorkloadFacts busy{.busy_threads = 6, .load = 6};
  EXPECT_PRED2(MatchesPattern, Worded(FindWastedThreads(busy, 0.6, {}).at(0)).cause,
               "*6.0 cores*60%*");
  EXPECT_PRED2(MatchesPattern, Worded(FindWastedThreads(busy, 0, 0.9).at(0)).cause, "*of 0.90.");
  EXPECT_EQ(Ranked(FindWastedThreads(busy, 0.1, 4)), "");
  EXPECT_EQ(Ranked(FindWastedThreads({.load = 1}, 0.9, 1)), "");
}

TEST(Wording, FindingsComeAfterTheFiguresLikeliestFirst) {
  const Explanation explanation{
      .findings = {{FindingId::kCpuContended, Severity::kNote, 0.9, cause::AddedSleep{1}},
                   {FindingId::kNarrowIsa, Severity::kSerious, 0.5, cause::LostCores{2, 1}},
                   {FindingId::kUnoptimizedBuild, Severity::kSerious, 0.6, cause::ChangedCode{}}},
      .work = {{.allocations = 1}, {.allocations = 1}},
      .stops = {{SearchStep::kLoad, "no /proc"}}};
  const Result result = JudgedResult({.interruption = {{Reason::kFewCores, "needs more"}}},
                                     explanation, {{FindingId::kNarrowIsa, "portable"}});
  EXPECT_EQ(MessageOf(result), R"(T needs more.
  work      1 allocation, as before
  cause     A change in the code or its build caused this, not the machine: the old and new versions ran here in the same minute.  [unoptimized-build]
  cause     It uses 1 core; the baseline uses 2.  [narrow-isa]
  waived    portable
  fix       Look for a lost -fopenmp, a new lock, or a lower thread count.
  maybe     Each iteration spends 1.00 s longer asleep or blocked.  [cpu-contended]
  fix       Look for a new sleep, lock or I/O call.
  note      The machine's load could not be read: no /proc.)");
}

TEST(Wording, OnlyAFailureWithNoCauseSaysThatNoneWasFound) {
  const auto says_so = [](const Result& result) {
    return MessageOf(result).find("No cause was found") != std::string::npos;
  };
  EXPECT_TRUE(
      says_so(JudgedComparison({.pairs = {{}}, .judgement = {Change::kSlower, {2, 2, 2}}})));
  EXPECT_FALSE(
      says_so(JudgedComparison({.pairs = {{}}, .judgement = {Change::kUnknown, {1, 2, 3}}})));
  EXPECT_FALSE(says_so(JudgedResult({.interruption = {{Reason::kWorkloadThrew, "up"}}})));
}

}  // namespace
}  // namespace peakgate
