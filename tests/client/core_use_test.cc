#include "client/core_use.h"

#include <gtest/gtest.h>

#include <utility>

#include "base/affinity.h"

namespace peakgate {
namespace {

// Each thread's seconds running and waiting within one second; the first is the caller.
CoreUse UseOf(const std::vector<std::pair<double, double>>& threads, double ended_threads = 0,
              int usable_cores = 8) {
  CpuTime spent{.wall = Seconds(1), .total = Seconds(ended_threads), .caller = 1};
  pid_t id = 1;
  for (const auto& [running, waiting] : threads) {
    spent.threads[id++] = {Seconds(running), Seconds(waiting)};
    spent.total += Seconds(running);
  }
  return CoresUsed(spent, usable_cores);
}

TEST(CoresUsed, ABusyCallerBesideIdleThreadsMayBePinned) {
  for (const CoreUse& use : {UseOf({{0.99, 0}, {0.01, 0}, {0, 0}}), UseOf({{0.4, 0.6}})}) {
    EXPECT_EQ(use.cores, 1);
    EXPECT_TRUE(use.caller_only);
  }
}

TEST(CoresUsed, CountsThreadsThatWorkSideBySide) {
  const CoreUse use = UseOf({{1, 0}, {0.9, 0}, {0.8, 0}, {0.02, 0}});
  EXPECT_EQ(use.cores, 3);
  EXPECT_NEAR(use.load, 2.72, 1e-9);
  EXPECT_FALSE(use.caller_only);
}

TEST(CoresUsed, ABusyNeighbourDoesNotLowerTheCount) {
  EXPECT_EQ(UseOf({{0.5, 0.5}, {0.5, 0.5}}).cores, 2);
}

TEST(CoresUsed, ThreadsThatTakeTurnsUseOneCoreButAreNotPinned) {
  const CoreUse use = UseOf({{0.5, 0}, {0.5, 0}});
  EXPECT_EQ(use.cores, 1);
  EXPECT_FALSE(use.caller_only);
}

TEST(CoresUsed, CountsThreadsThatAreStartedForEachCall) {
  EXPECT_EQ(UseOf({{0.02, 0}}, 3.8).cores, 4);
  EXPECT_EQ(UseOf({{0.95, 0}}, 0.9).cores, 2);
}

TEST(CoresUsed, NeverExceedsTheUsableCores) {
  EXPECT_EQ(UseOf(std::vector(64, std::pair(0.03, 0.97)), 0, 2).cores, 2);
}

TEST(CoresUsed, CountsEveryThreadThatRanApartFromTheCores) {
  std::vector pool(15, std::pair(0.01, 0.0));
  pool.insert(pool.begin(), {{0.8, 0}, {0, 0}});
  const CoreUse use = UseOf(pool, 0, 2);
  EXPECT_EQ(use.cores, 1);
  EXPECT_EQ(use.threads, 16);
  EXPECT_EQ(UseOf({{1, 0}, {0, 0}}).threads, 1);
}

TEST(CoresUsed, ASleepingCallerIsNotPinned) {
  EXPECT_FALSE(UseOf({{0.01, 0}}).caller_only);
  EXPECT_FALSE(UseOf({{0, 0}}).caller_only);
}

TEST(Affinity, IsRestoredAfterItsScope) {
  const std::vector<int> before = ThreadAffinity();
  ASSERT_FALSE(before.empty());
  {
    const ScopedAffinity pin({before.back()});
    EXPECT_EQ(ThreadAffinity(), std::vector{before.back()});
  }
  EXPECT_EQ(ThreadAffinity(), before);
}

}  // namespace
}  // namespace peakgate
