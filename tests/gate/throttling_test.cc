#include <gmock/gmock.h>

#include "gate/judged.h"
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
    return JudgedComparison(comparison);
  }

 private:
  FakeHost host_;
};

TEST_F(ThrottledTurns, ThatComeAndGoNeitherMakeNorHideAFailure) {
  for (int trial = 0; trial < 20; ++trial) {
    EXPECT_EQ(Judge(0.1, 0.7).verdict, Verdict::kPass);
    const Result hidden = Judge(0.7, 0.1, 1.05);
    EXPECT_EQ(hidden.verdict, Verdict::kFail);
    EXPECT_NEAR(ByName(hidden.figures).at("ratio"), 1.05, 0.001);
    EXPECT_TRUE(hidden.findings.empty());
  }
}

TEST_F(ThrottledTurns, OnBothSidesAlwaysAreJudgedAsUsual) {
  EXPECT_EQ(Judge(1, 1).verdict, Verdict::kPass);
  EXPECT_EQ(Judge(1, 1, 1.05).verdict, Verdict::kFail);
}

TEST_F(ThrottledTurns, OfTheNewSideAloneAreTheCause) {
  const Result result = Judge(0, 1);
  EXPECT_EQ(result.verdict, Verdict::kFail);
  EXPECT_EQ(result.findings.at(0).id, "gpu-throttled");
}

}  // namespace
}  // namespace peakgate
