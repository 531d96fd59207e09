#include "client/thread_spread.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace peakgate {
namespace {

using Moves = std::map<pid_t, int>;

TEST(ThreadSpread, CrowdedThreadsGoToFreeCpusWithinTheirAffinity) {
  const CpuList all{0, 1, 2, 3};
  EXPECT_EQ(PlanSpread({{1, 0, all}, {2, 0, all}, {3, 1, all}, {4, 0, all}}),
            (Moves{{2, 2}, {4, 3}}));
  EXPECT_EQ(PlanSpread({{1, 0, all}, {2, 0, {0}}}), Moves());
  EXPECT_EQ(PlanSpread({{1, 0, {0, 1}}, {2, 1, {0, 1}}, {3, 1, {0, 1}}}), Moves());
}

TEST(ThreadSpread, LeavesAffinitiesAsTheyWere) {
  const CpuList all = ThreadAffinity();
  const ScopedAffinity here({all.front()});
  std::atomic<pid_t> id = 0;
  std::atomic<bool> done = false;
  std::thread spinner([&] {
    id = ::gettid();
    while (!done) continue;
  });
  while (id == 0) std::this_thread::yield();
  EXPECT_TRUE(SetThreadAffinity(all, id));
  SpreadRunningThreads();
  EXPECT_EQ(ThreadAffinity(id), all);
  done = true;
  spinner.join();
}

}  // namespace
}  // namespace peakgate
