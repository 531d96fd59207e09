#include "subjects/gtest/worker_pairs.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

#include "base/affinity.h"
#include "subjects/gtest/fake_workers.h"
#include "subjects/gtest/turns.h"

namespace peakgate {
namespace {

struct ComparisonTest : testing::Test {
  Comparison Judge(const FakeProgram& old_program, const FakeProgram& new_program,
                   std::optional<Seconds> setting = {}) {
    return Compare(RequestFor(host, old_program, new_program), Budget(host.clock, setting),
                   host.clock);
  }

  // The share of each verdict. --gtest_output=xml lists them.
  std::map<Change, double> Rates(double ratio, int trials) {
    std::map<Change, double> rates;
    for (int trial = 0; trial < trials; ++trial) {
      ++rates[Judge({}, {.call_seconds = 1e-4 * ratio}, Seconds(3)).judgement.change];
    }
    for (auto& [change, rate] : rates) rate /= trials;
    RecordProperty("ratio_" + std::to_string(std::lround(100 * ratio)),
                   "within " + std::to_string(rates[Change::kWithinTolerance]) + ", slower " +
                       std::to_string(rates[Change::kSlower]) + ", unknown " +
                       std::to_string(rates[Change::kUnknown]));
    return rates;
  }

  void ExpectErrorRates() {
    auto unchanged = Rates(1, 1000);
    EXPECT_LE(unchanged[Change::kSlower] + unchanged[Change::kStalls], 0.001);
    EXPECT_GE(unchanged[Change::kWithinTolerance], 0.98);
    auto at_limit = Rates(1.03, 1000);
    EXPECT_LE(at_limit[Change::kSlower], 0.01);
    EXPECT_LE(at_limit[Change::kWithinTolerance], 0.08);
    EXPECT_GE(Rates(1.05, 200)[Change::kSlower], 0.95);
  }

  FakeHost host;
  std::normal_distribution<double> normal;
};

TEST_F(ComparisonTest, ErrorRatesHoldWithABiasPerProcess) {
  host.process_bias = [&] { return 0.01 * normal(host.random); };
  host.slice_noise = [&] { return 0.002 * normal(host.random); };
  ExpectErrorRates();
}

TEST_F(ComparisonTest, ErrorRatesHoldWhileTheMachineDriftsAndPreempts) {
  host.process_bias = [&] { return 0.005 * normal(host.random); };
  host.slice_noise = [&] {
    return 0.3 * std::sin(10 * host.clock.seconds()) + (host.random() % 50 == 0 ? 1 : 0);
  };
  ExpectErrorRates();
}

TEST_F(ComparisonTest, ASlowdownComesWithBothTimes) {
  const Comparison comparison = Judge({}, {.call_seconds = 1.2e-4});
  EXPECT_EQ(comparison.judgement.change, Change::kSlower);
  EXPECT_NEAR(comparison.judgement.ratio.estimate, 1.2, 1e-9);
  EXPECT_NEAR(comparison.old_side.amount, 1e-4, 1e-12);
  EXPECT_NEAR(comparison.old_quiet_amount, 1e-4, 1e-12);
  EXPECT_NEAR(comparison.new_side.amount, 1.2e-4, 1e-12);
  EXPECT_EQ(host.alive, 0);
}

TEST_F(ComparisonTest, ALargeGainIsImproved) {
  EXPECT_EQ(Judge({}, {.call_seconds = 0.5e-4}).judgement.change, Change::kImproved);
}

// Each adds 10% to the total, or more.
TEST_F(ComparisonTest, StallsOfEveryShapeFailOnABusyMachineAndPassWhereBothSidesHaveThem) {
  host.process_bias = [&] { return 0.005 * normal(host.random); };
  host.slice_noise = [&] { return 0.02 * normal(host.random); };
  host.wait = [&] { return host.random() % 20 == 0 ? 0.003 : 0.0; };
  const std::map<std::string, FakeProgram> shapes = {
      {"every tenth call", {.stall_every = 10, .stall_seconds = 1e-4}},
      {"a rare compaction", {.stall_every = 800, .stall_seconds = 0.008}},
      {"at random", {.stall_chance = 0.01, .stall_seconds = 0.001}},
      {"growing state", {.growth = 2e-4}},
      {"some processes", {.slow_share = 0.3}}};
  for (auto [name, program] : shapes) {
    program.caller_only = true;
    int caught = 0;
    int passed = 0;
    for (int trial = 0; trial < 20; ++trial) {
      caught += IsWorse(Judge({.caller_only = true}, program).judgement.change) ? 1 : 0;
      const Change alike = Judge(program, program).judgement.change;
      EXPECT_FALSE(IsWorse(alike)) << name;
      passed += alike == Change::kUnknown ? 0 : 1;
    }
    EXPECT_GE(caught, 19) << name;
    EXPECT_GE(passed, 19) << name;
  }
}

TEST_F(ComparisonTest, TheRatioOfAStallIsThatOfTheTotals) {
  const Comparison comparison = Judge({}, {.stall_every = 200, .stall_seconds = 0.001});
  EXPECT_EQ(comparison.judgement.change, Change::kStalls);
  EXPECT_NEAR(comparison.judgement.ratio.estimate, 1.05, 0.005);
}

TEST_F(ComparisonTest, AStallInEveryFewCallsFailsWhateverTheLengthOfATurn) {
  for (int microseconds = 50; microseconds < 500; microseconds += 40) {
    for (const std::uint64_t every : {2, 3, 4, 5, 8}) {
      for (const bool caller_only : {false, true}) {
        const FakeProgram even{.call_seconds = 1e-6 * microseconds, .caller_only = caller_only};
        FakeProgram stalling = even;
        stalling.stall_every = every;
        stalling.stall_seconds = even.call_seconds;
        SCOPED_TRACE(testing::Message() << microseconds << " us, " << every << ", " << caller_only);
        const ChangeJudgement judgement = Judge(even, stalling).judgement;
        EXPECT_TRUE(IsWorse(judgement.change));
        EXPECT_NEAR(judgement.ratio.estimate, 1 + 1.0 / every, 0.6 / every);
        EXPECT_TRUE(IsPass(Judge(stalling, stalling).judgement.change));
      }
    }
  }
}

TEST_F(ComparisonTest, WorsePagesForTheFirstToStartNeitherFailNorLeaveAVerdictOpen) {
  const FakeProgram large{.caller_only = true, .own_bytes = 32 << 20};
  for (const double ratio : {1.0, 1.06}) {
    FakeProgram today = large;
    today.call_seconds *= ratio;
    WorkerPairing request = RequestFor(host, large, today);
    bool is_race = false;
    request.announce = [&](const NextPair& pair) { is_race |= pair.may_start_together; };
    host.process_bias = [&] { return (host.alive == 0 ? 0.3 : 0) + 0.01 * normal(host.random); };
    const Comparison comparison = Compare(request, Budget(host.clock, Seconds(5)), host.clock);
    EXPECT_EQ(comparison.judgement.change, ratio > 1 ? Change::kSlower : Change::kWithinTolerance);
    EXPECT_NEAR(comparison.judgement.ratio.estimate, ratio, 0.015);
    EXPECT_FALSE(is_race);
  }
}

TEST_F(ComparisonTest, ASmallGapBesideALargeSlowdownIsNotCalledAStall) {
  const auto change_of = [](double total) {
    const std::vector<PairSample> pairs(12, {.typical = 1.2, .total = total});
    return JudgeChange(pairs, 0.03, 5, /*last_chance=*/false, 1).change;
  };
  EXPECT_EQ(change_of(1.23), Change::kSlower);
  EXPECT_EQ(change_of(1.5), Change::kStalls);
}

TEST_F(ComparisonTest, AStallBesideALargerGainCounts) {
  const FakeProgram program{.call_seconds = 5e-5, .stall_every = 1000, .stall_seconds = 0.035};
  EXPECT_NEAR(Judge({}, program).judgement.ratio.estimate, 0.85, 0.1);
}

TEST_F(ComparisonTest, AStallOfThreadsThatShareACoreIsNotTakenOffWithItsWaits) {
  host.wait_for_each_second = 4;
  const ChangeJudgement judgement = Judge({}, {.stall_every = 50, .stall_seconds = 5e-4}).judgement;
  EXPECT_EQ(judgement.change, Change::kStalls);
  EXPECT_NEAR(judgement.ratio.estimate, 1.1, 0.02);
}

TEST_F(ComparisonTest, StallsThatFallIntoLongLeadInsAreSeen) {
  for (const std::uint64_t every : {90, 96, 100, 110}) {
    const FakeProgram evicted{.caller_only = true, .cold_calls = 20};
    FakeProgram stalling = evicted;
    stalling.stall_every = every;
    stalling.stall_seconds = 0.002;
    EXPECT_TRUE(IsWorse(Judge(evicted, stalling).judgement.change)) << every;
  }
}

TEST_F(ComparisonTest, ALongResetDoesNotUseUpTheLongRun) {
  const FakeProgram steady{.call_seconds = 2e-6, .caller_only = true, .reset_seconds = 250e-6};
  FakeProgram stalling = steady;
  stalling.stall_every = 500;
  stalling.stall_seconds = 0.004;
  EXPECT_EQ(Judge(steady, stalling).judgement.change, Change::kStalls);
}

TEST_F(ComparisonTest, StallsThatBothSidesHaveLeaveTheShortPairsStanding) {
  host.process_bias = [&] { return 0.04 * normal(host.random); };
  const FakeProgram program{.caller_only = true, .stall_every = 200, .stall_seconds = 0.004};
  for (int trial = 0; trial < 10; ++trial) {
    const Comparison comparison = Judge(program, program);
    EXPECT_EQ(comparison.judgement.change, Change::kWithinTolerance);
    EXPECT_LT(comparison.elapsed, Seconds(8));
  }
}

TEST_F(ComparisonTest, AStallThatIsSpreadOverAllCallsIsNoSlowdown) {
  EXPECT_EQ(Judge({.stall_every = 300, .stall_seconds = 0.012}, {.call_seconds = 1.3e-4})
                .judgement.change,
            Change::kWithinTolerance);
}

TEST_F(ComparisonTest, StallsDoNotCountWhereAPercentileIsJudged) {
  const DeclaredWork median{.percentile = 0.5};
  EXPECT_EQ(Judge({.work = median}, {.work = median, .stall_every = 100, .stall_seconds = 0.01})
                .judgement.change,
            Change::kWithinTolerance);
}

TEST_F(ComparisonTest, AFirstCallFailsFromTwiceAsSlowAndAMillisecond) {
  const auto change = [&](double before, double after) {
    return Judge({.first_call_seconds = before}, {.first_call_seconds = after}).judgement.change;
  };
  EXPECT_EQ(change(0.005, 0.011), Change::kFirstCall);
  EXPECT_EQ(change(0.005, 0.009), Change::kWithinTolerance);
  EXPECT_EQ(change(0.0001, 0.001), Change::kWithinTolerance);
}

TEST_F(ComparisonTest, BothWorkersOfAPairShareAHeapOffsetAndPairsDiffer) {
  const std::size_t pairs = Judge({}, {}).pairs.size();
  std::set<std::uint32_t> offsets;
  for (std::size_t i = 0; i < 2 * pairs; i += 2) {
    EXPECT_EQ(host.assignments[i].heap_offset, host.assignments.at(i + 1).heap_offset);
    offsets.insert(host.assignments[i].heap_offset);
  }
  EXPECT_GE(offsets.size(), 3U);
}

TEST_F(ComparisonTest, PinsOnlyWhenBothSidesUseOneThread) {
  const std::vector<int> cpus = ThreadAffinity();
  EXPECT_TRUE(IsPinned(Judge({.caller_only = true}, {.caller_only = true})));
  EXPECT_FALSE(IsPinned(Judge({}, {.caller_only = true})));
  EXPECT_FALSE(IsPinned(Judge({.caller_only = true}, {})));
  EXPECT_EQ(ThreadAffinity(), cpus);
}

TEST_F(ComparisonTest, OneAtATimeNeverHasTwoWorkersAlive) {
  WorkerPairing request = RequestFor(host, {}, {.call_seconds = 1.2e-4});
  request.schedule = Schedule::kOneAtATime;
  EXPECT_EQ(Compare(request, Budget(host.clock, {}), host.clock).judgement.change, Change::kSlower);
  EXPECT_EQ(host.most_alive, 1);
}

TEST_F(ComparisonTest, ChangedWorkIsShownButNotJudged) {
  const Comparison comparison =
      Judge({.work = {.items = 1}}, {.call_seconds = 2e-4, .work = {.items = 2}});
  EXPECT_FALSE(comparison.same_work);
  EXPECT_EQ(comparison.pairs.size(), 1U);
  EXPECT_EQ(comparison.judgement.change, Change::kUnknown);
  EXPECT_NEAR(comparison.new_side.amount / comparison.old_side.amount, 2, 1e-9);
  EXPECT_EQ(Judge({.does_nothing = true}, {}).judgement.change, Change::kUnknown);
}

TEST_F(ComparisonTest, AnUnsetBudgetCoversTwoNanosecondsAndTenSeconds) {
  EXPECT_EQ(Judge({2e-9}, {2.2e-9}).judgement.change, Change::kSlower);
  EXPECT_LT(host.clock.seconds(), 1);
  EXPECT_EQ(Judge({10, 20}, {11, 22}).judgement.change, Change::kSlower);
}

TEST_F(ComparisonTest, ASetBudgetIsHard) {
  EXPECT_EQ(Judge({10}, {11}, Seconds(50)).judgement.change, Change::kSlower);
  EXPECT_LE(host.clock.seconds(), 50);
  WorkerPairing request = RequestFor(host, {10}, {11});
  request.expected_pair_time = Seconds(21);
  EXPECT_TRUE(Compare(request, Budget(host.clock, Seconds(5)), host.clock).pairs.empty());
}

TEST_F(ComparisonTest, TheLeadInGrowsOnlyForACacheThatTheOtherSideEvicts) {
  for (const std::uint64_t cold_calls : {0, 20}) {
    FakeWorker first(host, {});
    FakeWorker second(host, {.cold_calls = cold_calls});
    TurnPlan plan = PlanTurns(first.ready().profile, second.ready().profile, {});
    FitLeadIn(first, second, plan);
    EXPECT_EQ(plan.slice.lead_in >= 20, cold_calls > 0) << plan.slice.lead_in;
  }
}

TEST_F(ComparisonTest, NoiseAndASlowSpellSeldomLengthenTheLeadIn) {
  host.slice_noise = [&] { return 0.7 + 0.2 * normal(host.random); };
  int lengthened = 0;
  for (int trial = 0; trial < 100; ++trial) {
    FakeWorker first(host, {});
    FakeWorker second(host, {});
    TurnPlan plan = PlanTurns(first.ready().profile, second.ready().profile, {});
    const std::uint64_t planned = plan.slice.lead_in;
    FitLeadIn(first, second, plan);
    lengthened += plan.slice.lead_in > planned ? 1 : 0;
  }
  EXPECT_LE(lengthened, 8);
}

TEST_F(ComparisonTest, AClearCaseEndsEarlyAndACloseOneGetsTheTime) {
  host.slice_noise = [&] { return 0.01 * normal(host.random); };
  const auto time_of = [&](const FakeProgram& new_program) {
    const FakeProgram old_program{.set_up_seconds = 0.001, .caller_only = true};
    WorkerPairing request = RequestFor(host, old_program, new_program);
    request.tolerance = 0.03;
    const Budget budget(host.clock, {});
    const Comparison comparison = Compare(request, budget, host.clock);
    return std::pair(comparison, comparison.pair_time.count());
  };
  const auto [clear, clear_pair] = time_of({.set_up_seconds = 0.001, .caller_only = true});
  EXPECT_EQ(clear.judgement.change, Change::kWithinTolerance);
  EXPECT_EQ(clear.pairs.size(), 3);
  const auto [close, close_pair] =
      time_of({.call_seconds = 1.028e-4, .set_up_seconds = 0.001, .caller_only = true});
  EXPECT_GT(close.pairs.size(), 3);
  EXPECT_GT(close_pair, 1.3 * clear_pair);
  // A short pair has too few slices to meet this stall.
  EXPECT_EQ(time_of({.set_up_seconds = 0.001,
                     .caller_only = true,
                     .stall_every = 120,
                     .stall_seconds = 0.004})
                .first.judgement.change,
            Change::kStalls);
}

TEST_F(ComparisonTest, OnlyWhatLooksLikeAPassIsMeasuredOnCopies) {
  std::vector<bool> copies;
  WorkerPairing request = RequestFor(host, {}, {.call_seconds = 2e-4});
  request.tolerance = 0.03;
  request.announce = [&](const NextPair& pair) {
    if (pair.is_alone) return;
    EXPECT_EQ(pair.number, copies.size());
    copies.push_back(pair.may_be_copies);
  };
  EXPECT_EQ(Compare(request, Budget(host.clock, {}), host.clock).judgement.change, Change::kSlower);
  EXPECT_EQ(copies, (std::vector{true, true, true, false, false, false, false, false}));
}

TEST_F(ComparisonTest, WorkloadKnownToBeParallelIsNeverPinned) {
  WorkerPairing request = RequestFor(host, {.caller_only = true}, {.caller_only = true});
  EXPECT_TRUE(IsPinned(Compare(request, Budget(host.clock, {}), host.clock)));
  request.may_pin = false;
  EXPECT_FALSE(IsPinned(Compare(request, Budget(host.clock, {}), host.clock)));
}

// Evicted, the old side would take as long as the new one, which no longer fits the cache.
TEST_F(ComparisonTest, AWorkingSetThatOutgrewACacheIsNotHidden) {
  const Comparison comparison = Judge({.cold_calls = 20}, {.call_seconds = 3e-4});
  EXPECT_EQ(comparison.judgement.change, Change::kSlower);
  EXPECT_NEAR(comparison.judgement.ratio.estimate, 3, 0.15);
}

TEST_F(ComparisonTest, EachSideStartsFirstEquallyOftenWhichCancelsItsEffect) {
  int started = 0;
  host.process_bias = [&] { return started++ % 2 == 0 ? 0.04 : 0.0; };
  const Comparison comparison = Judge({}, {});
  EXPECT_EQ(comparison.judgement.change, Change::kWithinTolerance);
  for (std::size_t i = 1; i < comparison.pairs.size(); ++i) {
    EXPECT_NEAR(comparison.pairs[i].typical + comparison.pairs[i - 1].typical, 0, 1e-9);
  }
}

TEST_F(ComparisonTest, ParallelTurnsThatWereACoreShortDoNotCount) {
  host.slice_noise = [&] { return host.random() % 3 == 0 ? 0.0 : 0.6; };
  const Comparison comparison = Judge({.call_seconds = 2e-3}, {.call_seconds = 2.1e-3});
  EXPECT_EQ(comparison.judgement.change, Change::kSlower);
  EXPECT_NEAR(comparison.judgement.ratio.estimate, 1.05, 0.002);
}

TEST(Budget, StretchesToConfirmAFailureUnlessItIsSet) {
  FakeClock clock;
  const Budget unset(clock, std::nullopt);
  const Budget set(clock, Seconds(15));
  clock.Advance(20);
  EXPECT_FALSE(unset.Allows(Seconds(1), 100));
  EXPECT_TRUE(unset.AllowsToConfirm(Seconds(1)));
  EXPECT_FALSE(unset.AllowsToConfirm(Seconds(30)));
  EXPECT_FALSE(set.AllowsToConfirm(Seconds(1)));
}

TEST_F(ComparisonTest, ARecordHoldsTheMedianAndSpreadOfSeveralProcesses) {
  int started = 0;
  host.process_bias = [&] { return 0.1 * (started++ % 5 - 2); };
  const StoredFigures figures = MeasureWorkersAlone(StarterOf(host, {.work = {.items = 7}}), {},
                                                    Budget(host.clock, {}), host.clock)
                                    .figures;
  EXPECT_EQ(figures.processes, 5);
  EXPECT_NEAR(figures.amount, 1e-4, 1e-12);
  EXPECT_NEAR(figures.spread, 0.158114, 1e-6);
  EXPECT_EQ(figures.work.items, 7);
}

}  // namespace
}  // namespace peakgate
