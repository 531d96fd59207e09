#include "base/tasks.h"

#include <gmock/gmock.h>
#include <unistd.h>

namespace peakgate {
namespace {

constexpr std::string_view kTaskLine =
    "812 (a) R (b c) S 1 812 812 0 -1 4194560 90 0 0 0 3 4 0 0 20 0 2 0 73519 8589312 200 "
    "18446744073709551615 1 1 0 0 0 0 0 0 0 0 0 0 17 5 0 0 0 0 0 0 0 0 0 0 0 0 0\n";

TEST(Tasks, NameMayHoldBracketsAndSpaces) {
  EXPECT_THAT(ParseTaskStatus(kTaskLine),
              testing::Optional(testing::FieldsAre("a) R (b c", 'S', 73519, 5)));
}

TEST(Tasks, TextThatIsCutOffIsNoStatus) {
  for (const std::size_t length : {0, 5, 16, 100}) {
    EXPECT_FALSE(ParseTaskStatus(kTaskLine.substr(0, length))) << length;
  }
}

TEST(Tasks, SchedulerTimesAreNanoseconds) {
  const SchedulerTimes times = ParseSchedulerTimes("9000000001 250 7\n");
  EXPECT_EQ(times.running.count(), 9000000001);
  EXPECT_EQ(times.waiting.count(), 250);
}

TEST(Tasks, CallerRunsAndATaskThatIsGoneHasNothing) {
  EXPECT_THAT(OwnThreads(), testing::Contains(::gettid()));
  EXPECT_EQ(ReadThreadStatus(::gettid()).value().state, 'R');
  EXPECT_GE(ReadProcessStatus(::getpid()).value().start_time,
            ReadProcessStatus(1).value_or(TaskStatus()).start_time);
  EXPECT_FALSE(ReadThreadStatus(0));
  EXPECT_EQ(ReadMainThreadTimes(0).running.count(), 0);
}

}  // namespace
}  // namespace peakgate
