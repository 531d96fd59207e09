#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <cmath>
#include <string>
#include "gate/judged.h"
#include "gate/pairs.h"
#include "support/fake_clock.h"

namespace peakgate {
namespace {

// A kind of program whose new side shows these amounts in turn, or else always the same.
class SteadyPairs final : public PairSource {
 public:
  SteadyPairs(Observation old_side, Observation new_side, std::vector<double> new_amounts = {})
      : old_(std::move(old_side)),
        new_(std::move(new_side)),
        new_amounts_(std::move(new_amounts)) {}

  Result Judge(const MetricDescriptor& metric, int recorded_cores = 0) {
    metric_ = &metric;
    const Budget budget(clock_, std::nullopt);
    const double tolerance = metric.tolerance.value_or(0.03);
    return JudgedComparison(RunPairs(*this, metric, tolerance, budget, clock_), metric,
                            recorded_cores);
  }

  Comparison Measure(double precision) {
    return RunPairsForRatio(*this, *metric_, precision, Budget(clock_, std::nullopt), clock_);
  }

  bool Begin(Comparison& /*comparison*/) override { return true; }
  bool Add(Comparison& comparison) override {
    clock_.Advance(0.05);
    if (!new_amounts_.empty())
      new_.amount = new_amounts_[comparison.pairs.size() % new_amounts_.size()];
    comparison.old_side = old_;
    comparison.new_side = new_;
    const double ratio = std::log(metric_->Ratio(old_.amount, new_.amount));
    comparison.pairs.push_back({ratio, ratio});
    return true;
  }

 private:
  FakeClock clock_;
  Observation old_;
  Observation new_;
  std::vector<double> new_amounts_;
  const MetricDescriptor* metric_ = &kTimeMetric;
};

TEST(Verdict, RateIsShownAsARateThatFalls) {
  const Result fell = SteadyPairs({.amount = 1.0 / 128}, {.amount = 1.0 / 64}).Judge(kRateMetric);
  EXPECT_EQ(fell.verdict, Verdict::kFail);
  EXPECT_EQ(fell.summary, "T is slower than old: rate -50.0%; 3% is allowed.");
  EXPECT_EQ(fell.metric, "rate");
  EXPECT_EQ(ByName(fell.figures).at("baseline_rate"), 128);
  EXPECT_EQ(SteadyPairs({.amount = 1.0 / 100}, {.amount = 1.0 / 150}).Judge(kRateMetric).verdict,
            Verdict::kImproved);
}

TEST(Verdict, CountThatRepeatsIsJudgedExactly) {
  const MetricDescriptor& allocations = DescriptorOf(Metric::kAllocations);
  const Result grew = SteadyPairs({.amount = 1e6}, {.amount = 1e6 + 1}).Judge(allocations);
  EXPECT_EQ(grew.verdict, Verdict::kFail);
  EXPECT_EQ(ByName(grew.figures).at("pairs"), 5);
  const Result same = SteadyPairs({.amount = 0}, {.amount = 0}).Judge(allocations);
  EXPECT_EQ(same.verdict, Verdict::kPass);
  EXPECT_EQ(ByName(same.figures).at("pairs"), 2);
  EXPECT_EQ(SteadyPairs({.amount = 0}, {.amount = 1}).Judge(allocations).summary,
            "T allocates more often than old: allocations up from none; 0% is allowed.");

  const MetricDescriptor& instructions = DescriptorOf(Metric::kInstructions);
  EXPECT_EQ(
      SteadyPairs({.amount = 1e6}, {}, {1002000, 1002040, 1001990}).Judge(instructions).verdict,
      Verdict::kFail);
  EXPECT_EQ(SteadyPairs({.amount = 1e6}, {}, {1000050, 999950}).Judge(instructions).verdict,
            Verdict::kPass);
}

TEST(Verdict, CountThatScattersIsJudgedAsATimeIs) {
  const MetricDescriptor& allocations = DescriptorOf(Metric::kAllocations);
  const Result same =
      SteadyPairs({.amount = 1000}, {}, {1002, 1002, 1002, 997, 998}).Judge(allocations);
  EXPECT_EQ(same.verdict, Verdict::kPass);
  EXPECT_DOUBLE_EQ(same.figures.RatioLimit(), 1.01);
  EXPECT_EQ(SteadyPairs({.amount = 1000}, {}, {1030, 1060}).Judge(allocations).verdict,
            Verdict::kFail);
}

TEST(Verdict, NotesAFirstCallThatIsFarSlowerThanTheRest) {
  const auto message = [](double first_call) {
    return MessageOf(
        SteadyPairs({.amount = 1e-6}, {.amount = 1e-6, .first_call = Seconds(first_call)})
            .Judge(kTimeMetric));
  };
  EXPECT_THAT(message(5e-3), testing::HasSubstr("Its first call takes 5.00 ms"));
  EXPECT_THAT(message(50e-6), testing::Not(testing::HasSubstr("first call")));
}

TEST(Pairs, RatioIsMeasuredUntilItIsPreciseEnough) {
  const Comparison rough = SteadyPairs({.amount = 1}, {}, {1.03, 1.07}).Measure(0.05);
  const Comparison fine = SteadyPairs({.amount = 1}, {}, {1.03, 1.07}).Measure(0.01);
  EXPECT_EQ(rough.pairs.size(), 6U);
  EXPECT_GT(fine.pairs.size(), 20U);
  EXPECT_NEAR(fine.judgement.ratio.high, 1.06, 0.002);
}

TEST(Verdict, LostThreadIsNoPassWhileTheOldSideCannotUseItsCores) {
  const auto judge = [](CoreUse old_use, int recorded_cores) {
    return SteadyPairs({.amount = 1, .use = old_use}, {.amount = 1})
        .Judge(kTimeMetric, recorded_cores)
        .verdict;
  };
  EXPECT_EQ(judge({.cores = 2, .load = 1.4}, 0), Verdict::kInconclusive);
  EXPECT_EQ(judge({.cores = 2, .load = 1.6}, 0), Verdict::kPass);
  EXPECT_EQ(judge({.cores = 1, .load = 1}, 2), Verdict::kInconclusive);
}

}  // namespace

}  // namespace peakgate
