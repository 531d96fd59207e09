#include <peakgate/peakgate.h>

#include "cpu/kernels.h"
#include "reference/checking.h"
#include "reference/reference.h"
#include "shares.h"

namespace peakgate::kernels {
namespace {

// The parameter is the number of threads.
class Stream : public testing::TestWithParam<int> {
 protected:
  // 64 MiB an array. The size is the same on every machine, so that the declared work is too.
  static constexpr std::size_t kSize = std::size_t{8} << 20;
  static constexpr double kScalar = 0.3;

  void SetUp() override {
    if (GetParam() > ThisMachine().usable_cores) GTEST_SKIP() << "needs " << GetParam() << " cores";
  }

  // kernel(a, b, out) must compute p * a + q * b. With q = 0 it reads `a` alone.
  template <typename Kernel>
  static void Judge(double p, double q, Kernel kernel) {
    const auto a = RandomArray<double>(kSize, 1);
    const auto b = RandomArray<double>(q != 0 ? kSize : 0, 2);
    auto out = UnwrittenArray<double>(kSize);
    const double* const second = q != 0 ? b.data() : a.data();
    const auto run = [&] { kernel(a.data(), second, out.data()); };

    run();
    constexpr std::size_t kWindow = 4096;
    for (const std::size_t at : {std::size_t{0}, (kSize - kWindow) / 2, kSize - kWindow}) {
      const auto expected = reference::Combine(kWindow, p, a.data() + at, q, second + at);
      ASSERT_LT(RelativeError(out.data() + at, expected), kRoundingError<double>) << "at " << at;
    }

    Workload stream(run);
    stream.Reads(sizeof(double) * (a.size() + b.size()))
        .Writes(sizeof(double) * out.size())
        .Threads(GetParam());
    EXPECT_NO_REGRESSION(stream);
    EXPECT_PEAK_BANDWIDTH(stream, RequiredShare(0.70, 0.40));
  }
};

TEST_P(Stream, Copy) {
  Judge(1, 0, [](const double* a, const double*, double* out) { Copy(kSize, a, out, GetParam()); });
}

TEST_P(Stream, Scale) {
  Judge(kScalar, 0, [](const double* a, const double*, double* out) {
    Scale(kSize, kScalar, a, out, GetParam());
  });
}

TEST_P(Stream, Add) {
  Judge(1, 1,
        [](const double* a, const double* b, double* out) { Add(kSize, a, b, out, GetParam()); });
}

TEST_P(Stream, Triad) {
  Judge(1, kScalar, [](const double* a, const double* b, double* out) {
    Triad(kSize, kScalar, a, b, out, GetParam());
  });
}

INSTANTIATE_TEST_SUITE_P(Threads, Stream, testing::Values(1, 2), testing::PrintToStringParamName());

}  // namespace
}  // namespace peakgate::kernels
