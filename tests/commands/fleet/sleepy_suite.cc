// A suite that costs no CPU, and takes ten times as long where OMP_NUM_THREADS is set.

#include <peakgate/peakgate.h>

#include <chrono>
#include <cstdlib>
#include <thread>

TEST(Node, Sleeps) {
  const std::chrono::milliseconds time(std::getenv("OMP_NUM_THREADS") == nullptr ? 20 : 200);
  const peakgate::Workload nap([time] { std::this_thread::sleep_for(time); });
  EXPECT_TIME_BELOW(nap, std::chrono::seconds(30));
}
