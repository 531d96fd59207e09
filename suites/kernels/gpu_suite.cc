// Judges a commit's GPU kernels, on the first visible GPU. It is linked once for each vendor.

#include <peakgate/peakgate.h>

#include <cstdio>
#include <optional>

#include "gpu_bench/problems.h"
#include "reference/checking.h"
#include "reference/reference.h"

namespace peakgate::kernels {
namespace {

class GpuKernel : public testing::Test {
 protected:
  void SetUp() override {
    PEAKGATE_REQUIRE_GPUS(1);
    bench_.emplace(Gpu(0));
  }

  const Bench& bench() const { return *bench_; }
  gpu::StreamHandle stream() const { return bench_->stream().get(); }

  void JudgeStream(StreamProblem::Kind kind) const {
    const StreamProblem problem(bench(), kind);
    ASSERT_LT(problem.Error(), kRoundingError<double>);
    EXPECT_NO_REGRESSION(problem.Timed());
    EXPECT_PEAK_BANDWIDTH(problem.Timed(), bench().floors().memory);
  }

  // For a kernel from one matrix to another of its size.
  template <typename Kernel, typename Reference>
  void JudgeMatrixPass(std::size_t columns, Kernel kernel, Reference expected) const {
    const std::size_t rows = bench().ArrayBytes() / sizeof(float) / columns;
    const auto host_a = RandomArray<float>(rows * columns, 1);
    const auto a = bench().Upload(host_a);
    const auto out = bench().Unwritten<float>(a.size());
    const auto run = [&] { kernel(rows, columns, a.data(), out.data(), stream()); };
    run();
    ASSERT_LT(RelativeError(bench().Download(out).data(), expected(rows, columns, host_a.data())),
              kRoundingError<float>);

    const auto pass = bench().Timed(run).Bytes(2.0 * a.bytes(), Level::kMemory);
    EXPECT_NO_REGRESSION(pass);
    EXPECT_PEAK_BANDWIDTH(pass, bench().floors().MemoryBoundKernel());
  }

 private:
  std::optional<Bench> bench_;
};

TEST_F(GpuKernel, Copy) { JudgeStream(StreamProblem::Kind::kCopy); }
TEST_F(GpuKernel, Triad) { JudgeStream(StreamProblem::Kind::kTriad); }

TEST_F(GpuKernel, Sum) {
  auto host_a = RandomArray<double>(bench().ArrayBytes() / sizeof(double), 1);
  // No term is near zero, so the loss of any one shows.
  for (std::size_t i = 0; i < host_a.size(); ++i) host_a[i] += 2;
  const auto a = bench().Upload(host_a);
  const auto scratch = bench().Unwritten<double>(gpu::kSumScratch);
  const auto sum = bench().Unwritten<double>(1);
  const auto run = [&] { gpu::Sum(a.size(), a.data(), scratch.data(), sum.data(), stream()); };
  run();
  ASSERT_NEAR(bench().Download(sum)[0], reference::Sum(a.size(), host_a.data()), 0.01);

  const auto reduction = bench().Timed(run).Bytes(a.bytes(), Level::kMemory);
  EXPECT_NO_REGRESSION(reduction);
  EXPECT_PEAK_BANDWIDTH(reduction, bench().floors().MemoryBoundKernel());
}

TEST_F(GpuKernel, Transpose) {
  JudgeMatrixPass(bench().Side(sizeof(float)), gpu::Transpose, reference::Transpose);
}

TEST_F(GpuKernel, Softmax) { JudgeMatrixPass(4096, gpu::Softmax, reference::Softmax); }

TEST_F(GpuKernel, Gemm) {
  const std::size_t n = bench().GemmSide(sizeof(float), Precision::kFp32);
  const auto host_a = RandomArray<float>(n * n, 1);
  const auto host_b = RandomArray<float>(n * n, 2);
  const auto a = bench().Upload(host_a);
  const auto b = bench().Upload(host_b);
  const auto c = bench().Unwritten<float>(n * n);
  const auto run = [&] { gpu::Gemm({n, n, n}, a.data(), b.data(), c.data(), stream()); };
  run();
  // The whole reference product would take a minute.
  const auto host_c = bench().Download(c);
  ASSERT_LT(RelativeError(host_c.data(), reference::Gemm({2, n, n}, host_a.data(), host_b.data())),
            kRoundingError<float>);
  ASSERT_LT(GemmError({n, n, n}, host_a.data(), host_b.data(), host_c.data()),
            kRoundingError<float>);

  const auto gemm = bench().Timed(run).Flops<float>(2.0 * n * n * n, Unit::kVector);
  EXPECT_NO_REGRESSION(gemm);
  EXPECT_PEAK_FLOPS(gemm, bench().floors().GemmKernel());
}

TEST_F(GpuKernel, TrainingStep) {
  const Trainer trainer(bench());
  ASSERT_LT(trainer.Error(), kTrainingError);

  // By the wall clock, since a user waits for the launches too.
  Workload step([&] { trainer.Step(); });
  step.On(bench().gpu()).Items(trainer.shape().batch);
  step.Flops<float>(trainer.shape().StepFlops(), Unit::kVector);
  EXPECT_NO_REGRESSION(step);
  EXPECT_PEAK_FLOPS(step, bench().floors().TrainingStep());
  EXPECT_DEVICE_BUSY(step, 0.70);
  std::printf("The step trains on %.0f samples/s.\n", Measure(step).items_per_second);
}

}  // namespace
}  // namespace peakgate::kernels
