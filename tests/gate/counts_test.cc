#include <gmock/gmock.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <thread>
#include "client/event_counter.h"
#include "reports/findings/words.h"
#include "subjects/gtest/callgrind.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

TEST(Callgrind, CountsEachInstructionOnceAndWhereItRuns) {
  const std::string text =
      "events: Ir\nsummary: 100\n\nob=/app\nfn=main\n0x10 30\ncob=/libc.so\ncfn=memcpy\n"
      "calls=1 0x99\n0x14 70\nob=/libc.so\nfn=memcpy\n0x99 70\n";
  const SimulatedCounts counts = ParseCallgrindFile(text + "totals: 100\n");
  EXPECT_EQ(counts.instructions, 100);
  ASSERT_EQ(counts.trace.stacks.size(), 2U);
  const TracedStack& last = counts.trace.stacks.back();
  EXPECT_EQ(counts.trace.files.at(last.frames.at(0).file), "/libc.so");
  EXPECT_EQ(last.frames[0].address, 0x99U);
  EXPECT_EQ(last.share, 0.7);
  EXPECT_THAT(ErrorTextOf([&] { ParseCallgrindFile(text); }), testing::HasSubstr("truncated"));
}

TEST(Callgrind, CountsARepeatedInstructionOnceAndALoopEachTime) {
  const SimulatedCounts counts = ParseCallgrindFile(
      "ob=/app\nfn=main\n0x40 1\njump=1 0x40 \n0x40 \n0x40 1000\njcnd=999/1000 0x40 \n0x40 \n"
      "0x42 5\n0x45 5\njcnd=4/5 0x42 \n0x45 \ntotals: 1011\n");
  EXPECT_EQ(counts.instructions, 11);
}

// Page faults stand in for instructions, which a virtual machine seldom counts.
TEST(EventCounter, CountsInLaterThreadsTooAndOnlyWhileItIsOn) {
  constexpr std::size_t kPages = 400;
  const EventCounter counter(PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS});
  if (!counter.WhyNot().empty()) GTEST_SKIP() << counter.WhyNot();
  const auto touch = [] {
    for (std::size_t i = 0; i < kPages; ++i) {
      void* page = ::mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      *static_cast<volatile char*>(page) = 1;
      ::munmap(page, 1);
    }
  };
  touch();
  counter.Start();
  touch();
  std::thread(touch).join();
  counter.Stop();
  touch();
  EXPECT_GE(counter.Read(), 2 * kPages);
  EXPECT_LT(counter.Read(), 3 * kPages);
  EXPECT_EQ(counter.WhyNot(), "");
  EXPECT_NE(EventCounter(PERF_TYPE_SOFTWARE, {9999}).WhyNot(), "");
}

TEST(EventCounter, AHybridCpuHasAnEventForEachKindOfCore) {
  const TemporaryFolder devices;
  const auto add = [&](const std::string& unit, const char* type, const char* cpus) {
    WriteFileQuickly(devices.path() / unit / "events/instructions", "event=0xc0\n");
    WriteFileQuickly(devices.path() / unit / "type", type);
    WriteFileQuickly(devices.path() / unit / "cpus", cpus);
  };
  add("cpu_core", "4\n", "0-15\n");
  EXPECT_THAT(InstructionEvents(devices.path()), testing::ElementsAre(PERF_COUNT_HW_INSTRUCTIONS));
  add("cpu_atom", "10\n", "16-23\n");
  EXPECT_THAT(InstructionEvents(devices.path()), testing::ElementsAre(0xa00000001, 0x400000001));
}

TEST(WorkCounts, TellMoreWorkFromTheSameWorkDoneMoreSlowly) {
  const WorkCounts before{.instructions = 1000, .allocations = 0};
  EXPECT_EQ(DescribeWork({before, {.instructions = 1400, .allocations = 1}, 1.5}),
            "It does more work:\n1400 instructions, against 1000\n1 allocation, against 0");
  EXPECT_EQ(DescribeWork({before, {.instructions = 1010, .allocations = 0}, 1.5}),
            "Its first calls do the same work. It has got slower, or grows later:\n"
            "1010 instructions, against 1000\n0 allocations, "
            "as before");
  EXPECT_THAT(DescribeWork({before, {.instructions = 3000}, 12}),
              testing::StartsWith("It does more work,"));
  EXPECT_EQ(DescribeWork({before, {.allocations = 0}, 1.5}), "0 allocations, as before");
  EXPECT_EQ(DescribeWork({before, {}, 1.5}), "");
}

}  // namespace
}  // namespace peakgate
