#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gate/decide.h"
#include "gate/judged.h"
#include "gate/regression/record_checks.h"

namespace peakgate {
namespace {

using Role = BaselineEvidence::Role;

constexpr Variation kTodaysTest{.test = TestVersion::kTodays};

// An old side against which today's takes that much; zero stands for noise.
OldRun RunOf(double ratio, Variation variation = {}, const std::string& parameter = "") {
  Change change = ratio > 1 ? Change::kSlower : Change::kWithinTolerance;
  if (ratio < 1) change = ratio == 0 ? Change::kUnknown : Change::kImproved;
  const Interval interval = ratio == 0 ? Interval{0.5, 1, 2} : Interval{ratio, ratio, ratio};
  return {
      variation,
      {},
      Comparison{
          .pairs = {{}}, .old_side = {.parameter = parameter}, .judgement = {change, interval}}};
}

OldRun Blocked(Obstacle obstacle, Variation variation = {}) {
  return {variation, {.obstacle = obstacle}};
}

OldRun OtherWork() { return {.comparison = Comparison{.pairs = {{}}, .same_work = false}}; }

BaselineEvidence Recorded(std::vector<OldRun> runs) {
  return {.baseline = {.record = RecordedBaseline()}, .runs = std::move(runs), .recorded_cores = 1};
}

BaselineEvidence WithNewTest(std::vector<OldRun> runs) {
  BaselineEvidence against = Recorded(std::move(runs));
  against.test_files = {"perf.cc"};
  return against;
}

BaselineEvidence Drifted(Difference::Kind change, bool needs_trust = false) {
  return {.runs = {RunOf(1)},
          .drift = Drift{.is_far = true, .changes = {{change}}},
          .needs_trust = needs_trust};
}

struct DecideCase {
  const char* name;
  std::vector<BaselineEvidence> baselines;
  Verdict verdict;
  Reason reason;
};

TEST(Drift, CrowdingExplainsOnlyWhatItCanCost) {
  EXPECT_TRUE(CrowdingExplains(0.010, 0.001, 2, 0.4));
  EXPECT_FALSE(CrowdingExplains(0.010, 0.001, 2, 0.95));
  EXPECT_TRUE(CrowdingExplains(0.3, 0.175, 1, 0.4));
  EXPECT_FALSE(CrowdingExplains(1.0, 0.175, 1, 0.4));
  EXPECT_FALSE(CrowdingExplains(3e-6, 1.75e-6, 1, 0.4));
}

TEST(Decide, GainIsInconclusiveWhereALaunchCouldHaveFailedUnseen) {
  const auto verdict_of = [](double ratio) {
    const Evidence evidence{.baselines = {Recorded({RunOf(ratio)})},
                            .stripped_runtimes = {"libkernels.so"}};
    return Decide(evidence, {}).verdict;
  };
  EXPECT_EQ(verdict_of(0.5), Verdict::kInconclusive);
  EXPECT_EQ(verdict_of(1), Verdict::kPass);
  EXPECT_EQ(verdict_of(3), Verdict::kFail);
}

TEST(Decide, GivesEachCaseItsVerdictUnderDefaultSettings) {
  using enum Verdict;
  using Kind = Difference::Kind;
  const std::vector<DecideCase> cases = {
      {"same", {Recorded({RunOf(1)})}, kPass, Reason::kCompared},
      {"slower", {Recorded({RunOf(3)})}, kFail, Reason::kCompared},
      {"faster", {Recorded({RunOf(0.5)})}, kImproved, Reason::kCompared},
      {"noise", {Recorded({RunOf(0)})}, kInconclusive, Reason::kCompared},
      {"no record", {}, kNoBaseline, Reason::kNoRecord},
      {"a lighter test hides slower code",
       {WithNewTest({RunOf(0.75), RunOf(3, kTodaysTest)})},
       kFail,
       Reason::kCompared},
      {"a lighter test is no gain",
       {WithNewTest({RunOf(0.25), RunOf(1, kTodaysTest)})},
       kPass,
       Reason::kCompared},
      {"a cheaper input",
       {Recorded({RunOf(0.5), RunOf(1, {.todays_inputs = true})})},
       kImproved,
       Reason::kGainBesidesCode},
      {"a better option",
       {Recorded({RunOf(0.5), RunOf(1, {.todays_settings = true})})},
       kImproved,
       Reason::kGainBesidesCode},
      {"a better option hides slower code",
       {Recorded({RunOf(0.5), RunOf(2, {.todays_settings = true})})},
       kFail,
       Reason::kCompared},
      {"a better option, and noise that may hide that",
       {Recorded({RunOf(0.4), RunOf(0, {.todays_settings = true})})},
       kInconclusive,
       Reason::kCompared},
      {"a heavier test",
       {WithNewTest({RunOf(4), RunOf(1, kTodaysTest)})},
       kFail,
       Reason::kTestChanged},
      {"a heavier test, and less noise than it costs",
       {WithNewTest({RunOf(4), RunOf(0, kTodaysTest)})},
       kFail,
       Reason::kTestChanged},
      {"a heavier test, and more noise",
       {WithNewTest({RunOf(1.5), RunOf(0, kTodaysTest)})},
       kFail,
       Reason::kCompared},
      {"more declared work",
       {WithNewTest({OtherWork(), RunOf(1, kTodaysTest)})},
       kPass,
       Reason::kCompared},
      {"another parameter",
       {WithNewTest({RunOf(4, {}, "300"), RunOf(1, kTodaysTest, "1000")})},
       kPass,
       Reason::kCompared},
      {"today's test does not build",
       {WithNewTest({RunOf(1), Blocked(Obstacle::kBuildFailed, kTodaysTest)})},
       kPass,
       Reason::kCompared},
      {"the same, with a gain",
       {WithNewTest({RunOf(0.5), Blocked(Obstacle::kBuildFailed, kTodaysTest)})},
       kInconclusive,
       Reason::kDoubtfulGain},
      {"the same, with other work",
       {WithNewTest({OtherWork(), Blocked(Obstacle::kBuildFailed, kTodaysTest)})},
       kFail,
       Reason::kOtherWork},
      {"a larger input",
       {Recorded({RunOf(4), RunOf(1, {.todays_inputs = true})})},
       kFail,
       Reason::kInputChanged},
      {"a lost option",
       {Recorded({RunOf(4), RunOf(1, {.todays_settings = true})})},
       kFail,
       Reason::kSettingChanged},
      {"a gain with other arguments",
       {Recorded({Blocked(Obstacle::kNoWorkload), RunOf(0.5, {.own_arguments = true})})},
       kInconclusive,
       Reason::kDoubtfulGain},
      {"no commit", {Recorded({Blocked(Obstacle::kNoCommit)})}, kFail, Reason::kNoOldSide},
      {"it does not build",
       {{.runs = {Blocked(Obstacle::kBuildFailed)}}},
       kFail,
       Reason::kNoOldSide},
      {"a Debug build",
       {Recorded({Blocked(Obstacle::kOtherBuild)})},
       kNoBaseline,
       Reason::kNoOldSide},
      {"a new test", {{.runs = {Blocked(Obstacle::kNoWorkload)}}}, kNoBaseline, Reason::kNoOldSide},
      {"a new test beside a gone one",
       {{.runs = {Blocked(Obstacle::kNoWorkload)}, .gone = {"S.A"}}},
       kFail,
       Reason::kNoOldSide},
      {"small steps",
       {{.runs = {RunOf(1)}}, {.role = Role::kLastRecord, .runs = {RunOf(1.2)}}},
       kFail,
       Reason::kCompared},
      {"the record stands in for a broken base",
       {{.runs = {Blocked(Obstacle::kBuildFailed)}},
        {.role = Role::kLastRecord, .runs = {RunOf(1)}}},
       kPass,
       Reason::kCompared},
      {"the base revision's own loss",
       {Recorded({RunOf(2)}), {.role = Role::kBaseOfAccepted, .runs = {RunOf(1)}}},
       kPass,
       Reason::kCompared},
      {"the base revision's own gain",
       {Recorded({RunOf(1)}), {.role = Role::kBaseOfAccepted, .runs = {RunOf(2)}}},
       kFail,
       Reason::kCompared},
      {"an amended record",
       {{.runs = {RunOf(1)}, .needs_trust = true},
        {.role = Role::kBeforeStandIn, .runs = {RunOf(3)}}},
       kFail,
       Reason::kCompared},
      {"a lighter test, amended into a record whose snapshot is left",
       {Recorded({RunOf(1)}), {.role = Role::kBeforeStandIn, .runs = {RunOf(3)}}},
       kFail,
       Reason::kCompared},
      {"a stand-in on a slow host",
       {Drifted(Kind::kSystem, true), {.role = Role::kBeforeStandIn, .runs = {RunOf(1)}}},
       kPass,
       Reason::kCompared},
      {"a stand-in that nothing vouches for",
       {Drifted(Kind::kSystem, true)},
       kFail,
       Reason::kUntrustedStandIn},
      {"a slow host", {Drifted(Kind::kSystem)}, kPass, Reason::kCompared},
      {"a slower package", {Drifted(Kind::kDependency)}, kFail, Reason::kDependencyChanged},
      {"a changed package on a crowded host",
       {{.runs = {RunOf(1)},
         .drift = Drift{.is_far = true, .crowded_share = 0.3, .changes = {{Kind::kDependency}}}}},
       Verdict::kInconclusive,
       Reason::kDependencyChanged},
      {"both sides share a package that a lock file changed",
       {{.runs = {RunOf(1)}, .shared_packages = {{"numpy"}}}},
       kFail,
       Reason::kLockChanged},
  };
  for (const DecideCase& one : cases) {
    const Evidence evidence{.today = Observation(), .baselines = one.baselines};
    const Judgement judgement = Decide(evidence, PolicyOf({}));
    EXPECT_EQ(judgement.verdict, one.verdict) << one.name;
    EXPECT_EQ(judgement.reason, one.reason) << one.name;
    EXPECT_EQ(Decide(evidence, {.strict = true}).verdict == kFail,
              one.verdict != kPass && one.verdict != kImproved)
        << one.name;
  }
}

TEST(Decide, CountThatCannotBeHadFailsUnlessASanitizerIsInTheWay) {
  Evidence evidence{.today = Observation{.skip = "static", .is_uncountable = true}};
  EXPECT_EQ(Decide(evidence, {}).verdict, Verdict::kFail);
  evidence.is_instrumented = true;
  EXPECT_EQ(Decide(evidence, {}).verdict, Verdict::kSkipped);
}

TEST(Decide, IntervalWhollyAboveTheToleranceFailsWhenTheTimeIsUp) {
  const std::vector<PairSample> pairs = {{0.9, 0.9}, {1.0, 1.0}, {1.1, 1.1}, {1.0, 1.0}};
  EXPECT_EQ(JudgeChange(pairs, 0.03, 5, /*last_chance=*/false).change, Change::kUnknown);
  EXPECT_EQ(JudgeChange(pairs, 0.03, 5, /*last_chance=*/true).change, Change::kSlower);
}

TEST(Decide, OpenVerdictShowsItsIntervalAndBlamesNoBudgetThatIsNotSet) {
  const Result result = JudgedComparison(
      {.pairs = {{}}, .old_side = {.amount = 1}, .judgement = {Change::kUnknown, {0.9, 1.1, 1.3}}});
  EXPECT_THAT(result.brief, testing::HasSubstr("-10.0% to +30.0%"));
  EXPECT_THAT(MessageOf(result), testing::Not(testing::HasSubstr("Raise PEAKGATE_BUDGET")));
}

}  // namespace

}  // namespace peakgate
