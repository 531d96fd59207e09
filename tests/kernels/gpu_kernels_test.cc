#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "emulated_gpu.h"
#include "gpu/kernels.h"
#include "reference/checking.h"
#include "reference/narrow_floats.h"
#include "reference/reference.h"
#include "reference/training.h"

namespace peakgate::kernels {
namespace {

// An array between two pages that fault, with NaN up to them. It ends within 16 bytes of the
// second.
template <typename T>
class Fenced {
 public:
  Fenced(std::size_t size, bool aligned) : size_(size) {
    const auto page = static_cast<std::size_t>(::getpagesize());
    constexpr std::size_t kPack = 16 / sizeof(T);
    const std::size_t inner_bytes = (size * sizeof(T) / page + 2) * page;
    mapped_bytes_ = inner_bytes + 2 * page;
    mapped_ = static_cast<char*>(
        ::mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ::mprotect(mapped_ + page, inner_bytes, PROT_READ | PROT_WRITE);
    std::fill_n(mapped_ + page, inner_bytes, '\xff');
    begin_ = reinterpret_cast<T*>(mapped_ + page);
    end_ = reinterpret_cast<T*>(mapped_ + page + inner_bytes);
    data_ = end_ - size;
    while (((end_ - data_) % kPack == 0) != aligned) --data_;
  }
  Fenced(const Array<T>& values, bool aligned) : Fenced(values.size(), aligned) {
    std::copy_n(values.data(), size_, data_);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { ::munmap(mapped_, mapped_bytes_); }

  T* data() const { return data_; }

  testing::AssertionResult Is(const Array<T>& expected, double error = kRoundingError<T>) const {
    const auto is_nan = [](T x) { return std::isnan(x); };
    if (!std::all_of(begin_, data_, is_nan) || !std::all_of(data_ + size_, end_, is_nan)) {
      return testing::AssertionFailure() << "written out of bounds";
    }
    const double actual = RelativeError(data_, expected);
    return testing::AssertionResult(actual <= error) << "relative error " << actual;
  }

 private:
  std::size_t size_;
  std::size_t mapped_bytes_ = 0;
  char* mapped_ = nullptr;
  T* begin_ = nullptr;
  T* data_ = nullptr;
  T* end_ = nullptr;
};

// The parameter says whether threads run backwards, and then whether arrays start on 16 bytes.
class EmulatedKernel : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  void SetUp() override { gpu::emulate_backwards = std::get<0>(GetParam()); }
  void TearDown() override { gpu::emulate_backwards = false; }
  static bool Aligned() { return std::get<1>(GetParam()); }
};

TEST_P(EmulatedKernel, CopyAndTriad) {
  for (const std::size_t n : {0, 1, 511, 512, 1023, 1024, 1025, 3333}) {
    const Fenced a(RandomArray<double>(n, 1), true);
    const Fenced b(RandomArray<double>(n, 2), Aligned());
    const Fenced<double> copy(n, Aligned());
    const Fenced<double> triad(n, true);
    gpu::Copy(n, a.data(), copy.data(), nullptr);
    gpu::Triad(n, 0.3, a.data(), b.data(), triad.data(), nullptr);
    EXPECT_TRUE(copy.Is(reference::Combine(n, 1, a.data(), 0, a.data()), 0)) << n;
    EXPECT_TRUE(triad.Is(reference::Combine(n, 1, a.data(), 0.3, b.data()))) << n;
  }
}

TEST_P(EmulatedKernel, Sum) {
  for (const std::size_t n : {0, 1, 257, 2047, 2048, 2049, 8192, 30001}) {
    const Fenced a(RandomArray<double>(n, 1), Aligned());
    const Fenced<double> scratch(gpu::kSumScratch, Aligned());
    const Fenced<double> sum(1, Aligned());
    gpu::Sum(n, a.data(), scratch.data(), sum.data(), nullptr);
    EXPECT_NEAR(*sum.data(), reference::Sum(n, a.data()), 1e-10) << n;
  }
}

using Sides = std::initializer_list<std::pair<std::size_t, std::size_t>>;

TEST_P(EmulatedKernel, Transpose) {
  for (const auto& [rows, columns] :
       Sides{{0, 5}, {1, 1}, {1, 130}, {64, 64}, {65, 63}, {131, 197}}) {
    const Fenced a(RandomArray<float>(rows * columns, 1), Aligned());
    const Fenced<float> out(rows * columns, Aligned());
    gpu::Transpose(rows, columns, a.data(), out.data(), nullptr);
    EXPECT_TRUE(out.Is(reference::Transpose(rows, columns, a.data()), 0)) << rows << "x" << columns;
  }
}

TEST_P(EmulatedKernel, Gemm) {
  for (const GemmShape shape : std::initializer_list<GemmShape>{
           {0, 3, 3}, {1, 1, 1}, {128, 128, 0}, {128, 128, 7}, {129, 131, 19}, {256, 128, 24}}) {
    const Fenced a(RandomArray<float>(shape.m * shape.k, 1), true);
    const Fenced b(RandomArray<float>(shape.k * shape.n, 2), Aligned());
    const Fenced<float> c(shape.m * shape.n, true);
    gpu::Gemm(shape, a.data(), b.data(), c.data(), nullptr);
    EXPECT_TRUE(c.Is(reference::Gemm(shape, a.data(), b.data())))
        << shape.m << "x" << shape.n << "x" << shape.k;
  }
}

TEST_P(EmulatedKernel, Softmax) {
  for (const auto& [rows, columns] :
       Sides{{0, 4}, {3, 0}, {1, 1}, {11, 37}, {9, 512}, {2, 513}, {2, 4096}, {2, 5000}}) {
    auto values = RandomArray<float>(rows * columns, 1);
    // Too small for exp(), unless the highest is taken away.
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = 3 * values[i] - 200;
    for (const bool extremes : {false, true}) {
      if (extremes && columns > 1 && rows > 0) {
        values[0] = -INFINITY;
        values[values.size() - 1] = 300;
      }
      const Fenced a(values, Aligned());
      const Fenced<float> out(values.size(), true);
      gpu::Softmax(rows, columns, a.data(), out.data(), nullptr);
      EXPECT_TRUE(out.Is(reference::Softmax(rows, columns, a.data()), 2e-6))
          << rows << "x" << columns;
    }
  }
}

class EmulatedTraining {
 public:
  EmulatedTraining(const TrainingProblem& problem, bool aligned)
      : shape_(problem.shape),
        labels_(problem.labels.data()),
        samples_(problem.samples, aligned),
        parameters_(problem.parameters, aligned),
        gradients_(shape_.Parameters(), aligned),
        scratch_(gpu::TrainingScratch(shape_), aligned),
        sample_losses_(shape_.batch, aligned) {}

  // Returns the loss before it.
  double Step(float rate) const {
    double loss = NAN;
    gpu::TrainStep(shape_, rate,
                   {samples_.data(), labels_, parameters_.data(), gradients_.data(), &loss,
                    scratch_.data(), sample_losses_.data()},
                   nullptr);
    return loss;
  }

  const Fenced<float>& parameters() const { return parameters_; }
  const Fenced<float>& gradients() const { return gradients_; }

 private:
  NetworkShape shape_;
  const int* labels_;
  Fenced<float> samples_;
  Fenced<float> parameters_;
  Fenced<float> gradients_;
  Fenced<float> scratch_;
  Fenced<double> sample_losses_;
};

void CheckTrainingStep(NetworkShape shape, bool aligned) {
  TrainingProblem problem(shape, shape.batch);
  const EmulatedTraining training(problem, aligned);
  const reference::Gradients expected = reference::GradientsOf(problem, shape.batch);
  EXPECT_NEAR(training.Step(0.5f), expected.loss, 1e-5);
  EXPECT_TRUE(training.gradients().Is(expected.values));
  EXPECT_LT(ParameterError(shape, training.gradients().data(), expected.values), 1e-5);
  for (std::size_t i = 0; i < shape.Parameters(); ++i) {
    problem.parameters[i] -= 0.5f * expected.values[i];
  }
  EXPECT_TRUE(training.parameters().Is(problem.parameters, 1e-6));
}

TEST_P(EmulatedKernel, TrainingStep) {
  CheckTrainingStep({.batch = 1, .inputs = 1, .hidden = 1, .classes = 2}, Aligned());
  CheckTrainingStep({.batch = 35, .inputs = 13, .hidden = 21, .classes = 259}, Aligned());
  if (Aligned())
    CheckTrainingStep({.batch = 128, .inputs = 128, .hidden = 256, .classes = 128}, true);
}

INSTANTIATE_TEST_SUITE_P(BackwardsAligned, EmulatedKernel,
                         testing::Combine(testing::Bool(), testing::Bool()));

TEST(EmulatedTrainingTest, LearnsItsBatch) {
  const TrainingProblem problem({.batch = 6, .inputs = 9, .hidden = 8, .classes = 4}, 6);
  const EmulatedTraining training(problem, true);
  const double first = training.Step(0.5f);
  for (int step = 0; step < 10; ++step) training.Step(0.5f);
  EXPECT_LT(training.Step(0.5f), first / 4);
}

TEST(TrainingReference, GradientsAreTheSlopesOfTheLoss) {
  TrainingProblem problem({.batch = 5, .inputs = 4, .hidden = 6, .classes = 3}, 5);
  const reference::Gradients exact = reference::GradientsOf(problem, 5);
  for (std::size_t i = 0; i < problem.parameters.size(); ++i) {
    const float value = problem.parameters[i];
    const float above = problem.parameters[i] = value + 1e-3f;
    const double loss_above = reference::GradientsOf(problem, 5).loss;
    const float below = problem.parameters[i] = value - 1e-3f;
    const double loss_below = reference::GradientsOf(problem, 5).loss;
    problem.parameters[i] = value;
    EXPECT_NEAR((loss_above - loss_below) / (above - below), exact.values[i], 1e-5) << i;
  }
}

TEST(TrainingReference, RepeatedSamplesGiveTheGradientsOfTheFirstFew) {
  const TrainingProblem problem({.batch = 12, .inputs = 4, .hidden = 6, .classes = 5}, 3);
  EXPECT_LT(ParameterError(problem.shape, reference::GradientsOf(problem, 12).values.data(),
                           reference::GradientsOf(problem, 3).values),
            1e-6);
}

TEST(GpuKernels, RefuseAGridThatHipCannotCount) {
  EXPECT_THROW(gpu::Copy(std::size_t{1} << 34, nullptr, nullptr, nullptr), std::length_error);
}

TEST(Emulator, ShowsAMissingBarrierAndADivergentOne) {
  // Each thread reads what the next one wrote.
  const auto threads_that_saw_it = [](bool barrier) {
    int written[65] = {};
    int seen = 0;
    gpu::RunEmulatedGrid(1, 64, [&] {
      written[gpu::threadIdx.x] = 1;
      if (barrier) gpu::__syncthreads();
      seen += written[gpu::threadIdx.x + 1];
    });
    return seen;
  };
  EXPECT_EQ(threads_that_saw_it(false), 0);
  const std::function<void()> divergent = [] {
    if (gpu::threadIdx.x != 7) gpu::__syncthreads();
  };
  EXPECT_THROW(gpu::RunEmulatedGrid(1, 64, divergent), std::logic_error);
  EXPECT_EQ(threads_that_saw_it(true), 63);
}

TEST(NarrowFloats, HaveTheirKnownBits) {
  EXPECT_EQ(HalfFloat(1.0f).bits, 0x3c00);
  EXPECT_EQ(HalfFloat(-0.75f).bits, 0xba00);
  EXPECT_EQ(HalfFloat(65504.0f).bits, 0x7bff);
  EXPECT_EQ(HalfFloat(1e6f).bits, 0x7c00);
  EXPECT_EQ(HalfFloat(1e-6f).bits, 0);
  EXPECT_EQ(BrainFloat(-2.5f).bits, 0xc020);
  EXPECT_EQ(static_cast<float>(HalfFloat(-1234.0f)), -1234.0f);
  EXPECT_EQ(static_cast<float>(BrainFloat(0.15625f)), 0.15625f);
  HalfFloat raw;
  raw.bits = 1;
  EXPECT_EQ(static_cast<float>(raw), 0x1p-24f);
  raw.bits = 0xffff;  // what a poisoned output holds
  EXPECT_TRUE(std::isnan(static_cast<float>(raw)));
}

}  // namespace
}  // namespace peakgate::kernels
