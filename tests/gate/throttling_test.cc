#include <gmock/gmock.h>

#include "gate/finding_lines.h"
#include "gate/verdict.h"
#include "subjects/gtest/fake_workers.h"

namespace peakgate {
namespace {

class ThrottledTurns : public testing::Test {
 protected:
  // Each side is throttled in that share of its turns.
  Result Judge(double old_share, double new_share, double ratio = 1) {
    const auto in_share = [&](double share) {
      return [this, share] { return std::bernoulli_distribution(share)(host_.random); };
    };
    const Budget budget(host_.clock, std::nullopt);
    const Comparison comparison =
        Compare(RequestFor(host_, {.throttles = in_share(old_share)},
                           {.call_seconds = 1e-4 * ratio, .throttles = in_share(new_share)}),
                budget, host_.clock);
    Result result{.test = "T"};
    EndByComparison(result, comparison,
                    {.metric = &kTimeMetric, .tolerance = 0.03, .old_name = "old"}, budget);
    return result;
  }

 private:
  FakeHost host_;
};

TEST_F(ThrottledTurns, ThatComeAndGoNeitherMakeNorHideAFailure) {
  for (int trial = 0; trial < 20; ++trial) {
    EXPECT_EQ(Judge(0.1, 0.7).verdict, Verdict::kPass);
    const Result hidden = Judge(0.7, 0.1, 1.05);
    EXPECT_EQ(hidden.verdict, Verdict::kFail);
    EXPECT_NEAR(hidden.figures.at("ratio"), 1.05, 0.001);
    EXPECT_FALSE(HasFinding(hidden, FindingId::kGpuThrottled));
  }
}

TEST_F(ThrottledTurns, OnBothSidesAlwaysAreJudgedAsUsual) {
  EXPECT_EQ(Judge(1, 1).verdict, Verdict::kPass);
  EXPECT_EQ(Judge(1, 1, 1.05).verdict, Verdict::kFail);
}

TEST_F(ThrottledTurns, OfTheNewSideAloneAreTheCause) {
  const Result result = Judge(0, 1);
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_TRUE(HasFinding(result, FindingId::kGpuThrottled));
}

}  // namespace
}  // namespace peakgate
