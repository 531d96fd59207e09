#include "subjects/command/command_run.h"

#include <gmock/gmock.h>
#include "subjects/command/command_pairs.h"
#include "subjects/command/rate.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using testing::HasSubstr;

TEST(Rate, IsTheLastMatchAlsoOnAProgressBar) {
  const RatePattern rate("images/sec: *([0-9.e+]+)", "RATE");
  EXPECT_EQ(rate.In("images/sec: 1\nimages/sec: 20.5\ndone\n"), 20.5);
  EXPECT_EQ(rate.In("images/sec: 1\rimages/sec: 2e+3\r\n"), 2000);
  EXPECT_EQ(rate.In("images/sec: 1 images/sec: 3"), 3);
  EXPECT_EQ(rate.In(std::string(1 << 20, '1') + " images/sec: 4"), 4);
}

TEST(Rate, IsNeverMadeUp) {
  const RatePattern rate("rate (\\S+)", "RATE");
  EXPECT_THAT(ErrorTextOf([&] { rate.In("nothing"); }), HasSubstr("printed no rate"));
  for (const char* number : {"0", "-1", "nan", "inf", "1,234"}) {
    EXPECT_THAT(ErrorTextOf([&] { rate.In(std::string("rate ") + number); }),
                HasSubstr("not a number above zero"));
  }
  EXPECT_THAT(ErrorTextOf([] { RatePattern("rate [0-9]+", "--rate"); }),
              HasSubstr("--rate \"rate [0-9]+\" has no group"));
  EXPECT_THAT(ErrorTextOf([] { RatePattern("(", "RATE"); }),
              HasSubstr("not a valid regular expression"));
}

std::string FaultOf(const std::string& line, Seconds patience = Seconds(60)) {
  return ErrorTextOf([&] {
    RunCommand({{"sh", "-c", line}}, {.side = "new", .patience = patience, .keeps_output = true});
  });
}

TEST(CommandRun, FailsHangsOrFloodsAndSaysSo) {
  EXPECT_EQ(FaultOf("exit 3"), "the new side exited with status 3");
  EXPECT_THAT(FaultOf("kill -SEGV $$"), HasSubstr("killed by signal 11"));
  EXPECT_THAT(FaultOf("sleep 100 & sleep 100", Seconds(0.1)),
              HasSubstr("hung: it did not finish in 100 ms"));
  EXPECT_THAT(FaultOf("yes"), HasSubstr("printed more than the limit of 64 MiB"));
}

TEST(CommandRun, GetsNoInputAndKeepsOutputOnlyIfAsked) {
  const Command command{{"sh", "-c", "cat; echo out; echo errors >&2"}};
  EXPECT_EQ(RunCommand(command, {.patience = Seconds(60)}).output, "errors\n");
  EXPECT_EQ(RunCommand(command, {.patience = Seconds(60), .keeps_output = true}).output,
            "out\nerrors\n");
}

TEST(CommandRun, AWaitForACpuIsTakenOffUnlessItMayBeForItsOwnThreads) {
  EXPECT_EQ(QuietShareOf({.wall = Seconds(4), .cpu = Seconds(1), .waiting = Seconds(2)}), 0.5);
  EXPECT_EQ(QuietShareOf({.wall = Seconds(4), .cpu = Seconds(8), .waiting = Seconds(2)}), 1);
}

TEST(CommandPairs, CancelWhatTheFirstToRunPaysAndBatchShortRuns) {
  for (const double seconds : {0.001, 60.0}) {
    int runs = 0;
    const CommandSide side{
        .warm_up = [] { return Observation(); },
        .measure =
            [&] {
              const double time = seconds * (++runs % 2 == 1 ? 1.2 : 1);
              return CommandRunner::Run{time, {.wall = Seconds(time), .cpu = Seconds(time)}};
            }};
    const auto pairs = MakeCommandPairs(side, side, /*old_first=*/true);
    Comparison comparison;
    pairs->Begin(comparison);
    pairs->Add(comparison);
    pairs->Add(comparison);
    EXPECT_NEAR(comparison.pairs[0].total + comparison.pairs[1].total, 0, 1e-9);
    EXPECT_EQ(runs, seconds < 1 ? 56 : 4);
  }
}

}  // namespace
}  // namespace peakgate
