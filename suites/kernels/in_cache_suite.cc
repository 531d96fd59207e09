// Kernels on problems that fit a core's own caches, where other tenants disturb them least.

#include <peakgate/peakgate.h>

#include "cpu/kernels.h"
#include "reference/checking.h"
#include "reference/reference.h"
#include "shares.h"

namespace peakgate::kernels {
namespace {

TEST(InCache, Gemv) {
  constexpr std::size_t kRows = 64;
  constexpr std::size_t kColumns = 264;
  const auto a = RandomArray<double>(kRows * kColumns, 1);
  const auto x = RandomArray<double>(kColumns, 2);
  auto y = UnwrittenArray<double>(kRows);
  const auto run = [&] { Gemv(kRows, kColumns, a.data(), x.data(), y.data()); };
  run();
  ASSERT_LT(RelativeError(y.data(), reference::Gemv(kRows, kColumns, a.data(), x.data())),
            kRoundingError<double>);

  const auto gemv = Workload(run)
                        .Flops<double>(2.0 * a.size())
                        .Reads(sizeof(double) * (a.size() + x.size()))
                        .Writes(sizeof(double) * y.size())
                        .Threads(1);
  EXPECT_NO_REGRESSION(gemv);
  EXPECT_ROOFLINE(gemv, RequiredShare(0.75, 0.40));
}

TEST(InCache, Sum) {
  const auto a = RandomArray<double>(2048, 1);
  const auto run = [&] { return Sum(a.size(), a.data()); };
  ASSERT_NEAR(run(), reference::Sum(a.size(), a.data()), 1e-11);

  const auto sum =
      Workload(run).Flops<double>(a.size()).Reads(sizeof(double) * a.size()).Threads(1);
  EXPECT_NO_REGRESSION(sum);
  EXPECT_PEAK_BANDWIDTH(sum, RequiredShare(0.75, 0.40));
}

TEST(InCache, Transpose) {
  constexpr std::size_t kSide = 144;
  const auto a = RandomArray<float>(kSide * kSide, 1);
  auto out = UnwrittenArray<float>(a.size());
  const auto run = [&] { Transpose(kSide, kSide, a.data(), out.data()); };
  run();
  ASSERT_EQ(RelativeError(out.data(), reference::Transpose(kSide, kSide, a.data())), 0);

  const auto transpose =
      Workload(run).Reads(sizeof(float) * a.size()).Writes(sizeof(float) * a.size()).Threads(1);
  EXPECT_NO_REGRESSION(transpose);
  EXPECT_PEAK_BANDWIDTH(transpose, RequiredShare(0.70, 0.30));
}

TEST(InCache, Convolution) {
  constexpr ConvolutionShape kShape{.rows = 134, .columns = 134, .filter = 7};
  const auto image = RandomArray<float>(kShape.rows * kShape.columns, 1);
  const auto filter = RandomArray<float>(kShape.filter * kShape.filter, 2);
  auto out = UnwrittenArray<float>(kShape.OutputRows() * kShape.OutputColumns());
  const auto run = [&] { Convolve(kShape, image.data(), filter.data(), out.data()); };
  run();
  ASSERT_LT(RelativeError(out.data(), reference::Convolve(kShape, image.data(), filter.data())),
            kRoundingError<float>);

  const auto convolution = Workload(run)
                               .Flops<float>(2.0 * filter.size() * out.size())
                               .Bytes(2.0 * sizeof(float) * out.size())
                               .Threads(1);
  EXPECT_NO_REGRESSION(convolution);
  EXPECT_PEAK_FLOPS(convolution, RequiredShare(0.75, 0.45));
}

TEST(InCache, Softmax) {
  constexpr std::size_t kRows = 16;
  constexpr std::size_t kColumns = 1024;
  const auto a = RandomArray<float>(kRows * kColumns, 1);
  auto out = UnwrittenArray<float>(a.size());
  const auto run = [&] { Softmax(kRows, kColumns, a.data(), out.data()); };
  run();
  ASSERT_LT(RelativeError(out.data(), reference::Softmax(kRows, kColumns, a.data())),
            kRoundingError<float>);

  // An exponential counts as 20: its range reduction, polynomial and scaling. The maximum, the
  // difference, the sum and the division add 4.
  const auto softmax = Workload(run)
                           .Flops<float>(24.0 * a.size())
                           .Bytes(2.0 * sizeof(float) * a.size())
                           .Items(kRows)
                           .Threads(1);
  EXPECT_NO_REGRESSION(softmax);
  EXPECT_PEAK_FLOPS(softmax, RequiredShare(0.55, 0.30));
}

}  // namespace
}  // namespace peakgate::kernels
