// Kernels whose share of the peak on a quiet machine is known. SHARE is what they are held to.

#include <cstdlib>
#include <cstring>
#include <thread>

#include "limited.h"

namespace {

double RequiredShare() {
  const char* text = std::getenv("SHARE");
  return text == nullptr ? 0.01 : std::strtod(text, nullptr);
}

// Few chains wait for each other, so a shared core hardly slows them.
template <std::size_t kChains>
float MultiplyAdd(int steps) {
  Floats half = Floats{} + 0.5F;
  peakgate::DoNotOptimize(half);
  Floats sums[kChains];
#pragma GCC unroll 12
  for (std::size_t i = 0; i < kChains; ++i) sums[i] = half * static_cast<float>(i);
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Floats& sum : sums) sum = sum * half + half;
  }
  Floats all{};
#pragma GCC unroll 12
  for (const Floats& sum : sums) all += sum;
  return all[0] + all[7];
}

template <std::size_t kChains>
void JudgeChains(int steps) {
  EXPECT_PEAK_FLOPS(peakgate::Workload([=] {
                      return MultiplyAdd<kChains>(steps);
                    }).Flops<float>(16.0 * kChains * steps),
                    RequiredShare());
}

TEST(Share, ShortCalls) { JudgeChains<3>(20'000); }
TEST(Share, LongCalls) { JudgeChains<6>(5'000'000); }

TEST(Share, TwoThreads) {
  constexpr int kSteps = 2'000'000;
  const auto half = [] { peakgate::DoNotOptimize(MultiplyAdd<4>(kSteps)); };
  peakgate::Workload both([&] {
    std::thread other(half);
    half();
    other.join();
  });
  EXPECT_PEAK_FLOPS(both.Flops<float>(2 * 16.0 * 4 * kSteps).Threads(2), RequiredShare());
}

// It declares half of what it reads.
void JudgeScan(std::size_t bytes) {
  const std::vector<char> text(bytes, 'a');
  peakgate::Workload scan([&] { return std::memchr(text.data(), 'b', text.size()); });
  EXPECT_PEAK_BANDWIDTH(scan.Reads(bytes / 2.0).WorkingSet(bytes), RequiredShare());
}

TEST(Share, ScanOfL2) { JudgeScan(std::size_t{128} << 10U); }
TEST(Share, ScanOfMemory) { JudgeScan(std::size_t{128} << 20U); }

}  // namespace
