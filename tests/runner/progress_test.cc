#include "runner/suites/progress_bar.h"

#include <gtest/gtest.h>

namespace peakgate {
namespace {

TEST(Progress, ShowsWhatIsDoneAndHowLongTheRestWillTake) {
  EXPECT_EQ(DescribeProgress(250, 1000, 1, Seconds(30)),
            "[#####---------------] 250 of 1000 tests, 1 failed, about 1 min 30 s left");
  EXPECT_EQ(DescribeProgress(9, 10, 0, Seconds(18)),
            "[##################--] 9 of 10 tests, about 2 s left");
  EXPECT_EQ(DescribeProgress(2, 2, 0, Seconds(1)), "[####################] 2 of 2 tests");
}

}  // namespace
}  // namespace peakgate
