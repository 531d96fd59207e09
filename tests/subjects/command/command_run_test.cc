#include "subjects/command/command_run.h"

#include <gmock/gmock.h>
#include "subjects/command/command_pairs.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using testing::HasSubstr;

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

TEST(CommandRun, OutputIsAPipeOfAnyLength) {
  const Command command{{"sh", "-c", "test -p /dev/stdout && head -c 100M /dev/zero"}};
  EXPECT_EQ(RunCommand(command, {.patience = Seconds(60)}).output, "");
}

TEST(CommandRun, WorkInTheBackgroundIsTimedAndAServerIsNamed) {
  const CommandRun run =
      RunCommand({{"sh", "-c", "setsid sleep 0.3 >/dev/null 2>&1 &"}}, {.patience = Seconds(60)});
  EXPECT_GE(run.wall, Seconds(0.3));
  EXPECT_EQ(run.left_running, "");
  EXPECT_EQ(RunCommand({{"sh", "-c", "sleep 100 & sleep 0.1"}},
                       {.patience = Seconds(60), .awaits_survivors = false})
                .left_running,
            "sleep");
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
