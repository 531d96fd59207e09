#include <peakgate/peakgate.h>

#include <algorithm>
#include <cstdint>

#include "cpu/kernels.h"
#include "reference/checking.h"
#include "reference/reference.h"
#include "shares.h"

namespace peakgate::kernels {
namespace {

// Zen 3 and Zen 4 keep 85% of their peak, also on shared hosts. On a shared Ice Lake host, the
// share swings between 55% and 80%, as does that of OpenBLAS.
bool KeepsItsShareOnSharedHosts() {
  const std::string& cpu = ThisMachine().cpu_model;
  return cpu.starts_with("AMD") && cpu.find("family 25,") != std::string::npos;
}

// At this size, packing costs next to nothing.
template <typename T>
void JudgeLargeGemm() {
  constexpr std::size_t kSide = 2048;
  const auto a = RandomArray<T>(kSide * kSide, 1);
  const auto b = RandomArray<T>(kSide * kSide, 2);
  auto c = UnwrittenArray<T>(kSide * kSide);
  Workload gemm([&] { Gemm({kSide, kSide, kSide}, a.data(), b.data(), c.data(), 1); });
  EXPECT_PEAK_FLOPS(gemm.Name("large").Flops<T>(2.0 * kSide * kSide * kSide).Threads(1), 0.80);
}

template <typename T>
void JudgeGemm(std::size_t n, int threads, double share) {
  if (threads > ThisMachine().usable_cores) GTEST_SKIP() << "needs " << threads << " cores";
  const GemmShape shape{n, n, n};
  const auto a = RandomArray<T>(n * n, 1);
  const auto b = RandomArray<T>(n * n, 2);
  auto c = UnwrittenArray<T>(n * n);
  const auto multiply = [&] { Gemm(shape, a.data(), b.data(), c.data(), threads); };

  // The whole reference product would take longer than the measurement.
  multiply();
  ASSERT_LT(RelativeError(c.data(), reference::Gemm({8, n, n}, a.data(), b.data())),
            kRoundingError<T>);
  ASSERT_LT(GemmError(shape, a.data(), b.data(), c.data()), kRoundingError<T>);

  Workload gemm(multiply);
  gemm.Flops<T>(2.0 * n * n * n).Bytes(3.0 * sizeof(T) * n * n).Threads(threads);
  EXPECT_NO_REGRESSION(gemm);
  EXPECT_PEAK_FLOPS(gemm, share);
  if (threads == 1 && KeepsItsShareOnSharedHosts()) JudgeLargeGemm<T>();
}

// Calls of a few milliseconds let the old and the new side take turns often.
TEST(Gemm, Sgemm) { JudgeGemm<float>(512, 1, RequiredShare(0.80, 0.55)); }
TEST(Gemm, Dgemm) { JudgeGemm<double>(512, 1, RequiredShare(0.80, 0.55)); }
TEST(Gemm, SgemmOnTwoThreads) { JudgeGemm<float>(768, 2, RequiredShare(0.60, 0.45)); }
TEST(Gemm, DgemmOnTwoThreads) { JudgeGemm<double>(768, 2, RequiredShare(0.60, 0.45)); }

TEST(Gemm, Int8) {
  constexpr std::size_t kSide = 512;
  auto a = RandomBytes(kSide * kSide, 1);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<std::int8_t>(a[i] & 127);
  const auto b = RandomBytes(kSide * kSide, 2);
  Array<std::int32_t> c(kSide * kSide);
  const auto multiply = [&] { Gemm({kSide, kSide, kSide}, a.data(), b.data(), c.data()); };
  multiply();
  const auto expected = reference::Gemm({8, kSide, kSide}, a.data(), b.data());
  ASSERT_TRUE(std::equal(expected.data(), expected.data() + expected.size(), c.data()));

  Workload gemm(multiply);
  gemm.Flops<std::int8_t>(2.0 * kSide * kSide * kSide, Unit::kVector).Threads(1);
  EXPECT_NO_REGRESSION(gemm);
  // The kernel has no use for VNNI, which can triple the peak.
  EXPECT_PEAK_FLOPS(gemm, RequiredShare(0.80, 0.15));
}

}  // namespace
}  // namespace peakgate::kernels
