#include "cpu/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "reference/checking.h"
#include "reference/reference.h"

namespace peakgate::kernels {
namespace {

// An output off the alignment of its vectors, between two elements that must stay unwritten.
template <typename T>
class Output {
 public:
  explicit Output(std::size_t size) : array_(UnwrittenArray<T>(size + 2)) {}
  T* data() { return array_.data() + 1; }

  testing::AssertionResult Is(const Array<T>& expected, double error = kRoundingError<T>) {
    if (!std::isnan(array_[0]) || !std::isnan(array_[array_.size() - 1])) {
      return testing::AssertionFailure() << "written out of bounds";
    }
    const double actual = RelativeError(data(), expected);
    return testing::AssertionResult(actual <= error) << "relative error " << actual;
  }

 private:
  Array<T> array_;
};

// The parameter is a Highway target.
class Kernel : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override {
    hwy::SetSupportedTargetsForTest(GetParam());
    ASSERT_STREQ(InstructionSet(), hwy::TargetName(GetParam()));
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

template <typename T>
void CheckGemm(GemmShape shape, int threads) {
  const auto a = RandomArray<T>(shape.m * shape.k, 1);
  const auto b = RandomArray<T>(shape.k * shape.n, 2);
  Output<T> c(shape.m * shape.n);
  Gemm(shape, a.data(), b.data(), c.data(), threads);
  EXPECT_TRUE(c.Is(reference::Gemm(shape, a.data(), b.data())))
      << shape.m << " x " << shape.n << " x " << shape.k << ", " << threads << " threads";
}

TEST_P(Kernel, GemmMatchesTheReferenceAcrossEveryBlockEdge) {
  const std::initializer_list<GemmShape> shapes = {
      {0, 3, 3},      {3, 0, 3},    {5, 7, 0},      {1, 1, 1},     {24, 48, 16},
      {37, 53, 9},    {29, 1, 77},  {11, 2, 40},    {33, 301, 70}, {13, 1100, 67},
      {40, 3000, 17}, {9, 499, 31}, {17, 51, 1031}, {2071, 5, 3},  {50, 101, 130}};
  for (const GemmShape shape : shapes) {
    for (const int threads : {1, 3, 4}) {
      CheckGemm<float>(shape, threads);
      CheckGemm<double>(shape, threads);
    }
  }
}

TEST_P(Kernel, Int8GemmIsExactAlsoAtTheEndsOfItsRange) {
  const std::initializer_list<GemmShape> shapes = {
      {5, 7, 0}, {1, 1, 1}, {37, 53, 9}, {9, 499, 30}, {17, 51, 2051}};
  for (const GemmShape shape : shapes) {
    auto a = RandomBytes(shape.m * shape.k, 1);
    auto b = RandomBytes(shape.k * shape.n, 2);
    for (std::size_t i = 0; i < a.size(); ++i)
      a[i] = static_cast<std::int8_t>(i < shape.k ? 127 : a[i] & 127);
    for (std::size_t i = 0; i < b.size(); i += shape.n) b[i] = -128;
    const auto expected = reference::Gemm(shape, a.data(), b.data());
    for (const int threads : {1, 3}) {
      std::vector<std::int32_t> c(expected.size() + 1, -1);
      Gemm(shape, a.data(), b.data(), c.data(), threads);
      EXPECT_TRUE(std::equal(c.begin(), c.end() - 1, expected.data()) && c.back() == -1)
          << shape.m << " x " << shape.n << " x " << shape.k;
    }
  }
}

TEST_P(Kernel, GemvMatchesTheReference) {
  for (const std::size_t rows : {0, 1, 8, 29}) {
    for (const std::size_t columns : {0, 1, 16, 301}) {
      const auto a = RandomArray<double>(rows * columns, 1);
      const auto x = RandomArray<double>(columns, 2);
      Output<double> y(rows);
      Gemv(rows, columns, a.data(), x.data(), y.data());
      EXPECT_TRUE(y.Is(reference::Gemv(rows, columns, a.data(), x.data())))
          << rows << " x " << columns;
    }
  }
}

void CheckStreams(std::size_t n, int threads) {
  SCOPED_TRACE(testing::Message() << n << " elements, " << threads << " threads");
  const auto a = RandomArray<double>(n, 1);
  const auto b = RandomArray<double>(n, 2);
  const auto expected = [&](double p, double q) {
    return reference::Combine(n, p, a.data(), q, b.data());
  };
  Output<double> out(n);
  Copy(n, a.data(), out.data(), threads);
  EXPECT_TRUE(out.Is(expected(1, 0), 0)) << "copy";
  Scale(n, 0.3, a.data(), out.data(), threads);
  EXPECT_TRUE(out.Is(expected(0.3, 0), 0)) << "scale";
  Add(n, a.data(), b.data(), out.data(), threads);
  EXPECT_TRUE(out.Is(expected(1, 1), 0)) << "add";
  Triad(n, 0.3, a.data(), b.data(), out.data(), threads);
  EXPECT_TRUE(out.Is(expected(1, 0.3))) << "triad";
}

TEST_P(Kernel, StreamsMatchTheReference) {
  for (const std::size_t n : {0, 1, 7, 23, 512, 5003}) {
    for (const int threads : {1, 3}) CheckStreams(n, threads);
  }
}

TEST_P(Kernel, StreamsThatBypassTheCachesMatchTheReference) {
  CheckStreams(kNonTemporalBytes / (2 * sizeof(double)) + 5, 2);
}

TEST_P(Kernel, SumMatchesTheReference) {
  for (const std::size_t n : {0, 1, 63, 64, 5003}) {
    const auto a = RandomArray<double>(n, 1);
    EXPECT_NEAR(Sum(n, a.data()), reference::Sum(n, a.data()), 1e-11) << n;
  }
}

TEST_P(Kernel, TransposeMatchesTheReference) {
  for (const std::size_t rows : {0, 1, 16, 53}) {
    for (const std::size_t columns : {0, 3, 32, 67}) {
      const auto a = RandomArray<float>(rows * columns, 1);
      Output<float> out(rows * columns);
      Transpose(rows, columns, a.data(), out.data());
      EXPECT_TRUE(out.Is(reference::Transpose(rows, columns, a.data()), 0))
          << rows << " x " << columns;
    }
  }
}

TEST_P(Kernel, ATransposeThatBypassesTheCachesMatchesTheReference) {
  constexpr std::size_t kRows = 1027;
  constexpr std::size_t kColumns = kNonTemporalBytes / (2 * sizeof(float) * kRows) + 3;
  const auto a = RandomArray<float>(kRows * kColumns, 1);
  Output<float> out(a.size());
  Transpose(kRows, kColumns, a.data(), out.data());
  EXPECT_TRUE(out.Is(reference::Transpose(kRows, kColumns, a.data()), 0));
}

TEST_P(Kernel, ConvolutionMatchesTheReference) {
  const std::initializer_list<ConvolutionShape> shapes = {{2, 9, 3},   {3, 3, 3},   {9, 5, 2},
                                                          {5, 41, 5},  {8, 64, 1},  {19, 151, 3},
                                                          {22, 77, 7}, {40, 37, 10}};
  for (const ConvolutionShape shape : shapes) {
    const auto image = RandomArray<float>(shape.rows * shape.columns, 1);
    const auto filter = RandomArray<float>(shape.filter * shape.filter, 2);
    Output<float> out(shape.OutputRows() * shape.OutputColumns());
    Convolve(shape, image.data(), filter.data(), out.data());
    EXPECT_TRUE(out.Is(reference::Convolve(shape, image.data(), filter.data())))
        << shape.rows << " x " << shape.columns << ", filter " << shape.filter;
  }
}

TEST_P(Kernel, SoftmaxMatchesTheReferenceAlsoWhereExpWouldOverflow) {
  constexpr std::size_t kRows = 3;
  for (const std::size_t columns : {0, 1, 5, 32, 1001}) {
    for (const float scale : {1.0F, 500.0F, 1e30F}) {
      auto a = RandomArray<float>(kRows * columns, 1);
      for (std::size_t i = 0; i < a.size(); ++i) a[i] *= scale;
      if (columns > 1) a[1] = -std::numeric_limits<float>::infinity();  // a masked element
      Output<float> out(a.size());
      Softmax(kRows, columns, a.data(), out.data());
      EXPECT_TRUE(out.Is(reference::Softmax(kRows, columns, a.data())))
          << columns << " columns up to " << scale;
      if (columns > 1) {
        EXPECT_EQ(out.data()[1], 0);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, Kernel, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST(Kernels, RefuseNoThreadsAndAnEmptyFilter) {
  EXPECT_THROW(Copy(0, nullptr, nullptr, 0), std::invalid_argument);
  EXPECT_THROW(Convolve({0, 0, 0}, nullptr, nullptr, nullptr), std::invalid_argument);
}

TEST(Checking, NoticesOneWrongOrUnwrittenElementOfAProduct) {
  constexpr GemmShape kShape{40, 50, 60};
  const auto a = RandomArray<float>(kShape.m * kShape.k, 1);
  const auto b = RandomArray<float>(kShape.k * kShape.n, 2);
  const auto right = reference::Gemm(kShape, a.data(), b.data());
  EXPECT_LT(GemmError(kShape, a.data(), b.data(), right.data()), kRoundingError<float>);
  for (const float wrong : {right[777] + 0.5F, std::nanf("")}) {
    auto c = reference::Gemm(kShape, a.data(), b.data());
    c[777] = wrong;
    EXPECT_GT(GemmError(kShape, a.data(), b.data(), c.data()), kRoundingError<float>);
    EXPECT_GT(RelativeError(c.data(), right), kRoundingError<float>);
  }
}

}  // namespace
}  // namespace peakgate::kernels
