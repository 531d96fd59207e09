// Real kernels and sweeps whose right results are known.

#include "causes/failures.h"
#include "end_to_end/consumer.h"
#include "fixture_paths.h"

namespace peakgate {
namespace {

class Hardware : public testing::Test {
 protected:
  void SetUp() override {
    if (!CpuHas("AVX2")) GTEST_SKIP() << "no AVX2";
  }
  // A short budget spares the long rounds, which a limit of 1 ns does not need.
  Result Run(const std::string& test, const char* budget = "1.2") const {
    return RunSuiteIn(folder_.path(), kHardwareSuite, test, {{"PEAKGATE_BUDGET", budget}});
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Hardware, AFailedLimitNamesTheLoopAndWhatHoldsItBack) {
  EXPECT_TRUE(FailsWith(Run("ScalarLoop.Axpy"), "scalar-loop",
                        {"hot loop*limited.cc:*scalar, data in L1"}));
  EXPECT_TRUE(FailsWith(Run("BranchMisses.Filter"), "branch-misses", {"times as fast"}));
  EXPECT_TRUE(FailsWith(Run("PageFaults.FreshBuffer", "5"), "page-faults"));
}

TEST_F(Hardware, ASweepNamesTheSizesAtFault) {
  const Result quadratic = Run("Planted.SearchInALoop", "15");
  EXPECT_TRUE(Ended({0, MessageOf(quadratic)}, 0,
                    {"grows faster than O(n log n): from n=256 to n=4096", "cause*like n^"}));
  EXPECT_EQ(quadratic.sweep.points.size(), 4U);
  EXPECT_TRUE(Ended({0, Run("Planted.SlowerFromASize", "15").summary}, 0,
                    {"a cliff:*at n=512 as at n=511"}));
}

}  // namespace
}  // namespace peakgate
