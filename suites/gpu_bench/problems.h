#pragma once

#include "gpu_bench/bench.h"
#include "reference/training.h"

// The problems that more than one suite runs. Error() runs one once, and gives the RelativeError of
// its result against the CPU's reference. Each needs its bench to outlive it.
namespace peakgate::kernels {

class StreamProblem {
 public:
  enum class Kind { kCopy, kTriad, kVendorCopy };

  StreamProblem(const Bench& bench, Kind kind);

  std::size_t size() const { return out_.size(); }
  // Over the first `count` elements.
  void Run(std::size_t count) const;
  double Error() const;
  Workload Timed() const;

 private:
  const Bench& bench_;
  Kind kind_;
  gpu::Buffer<double> out_;
  gpu::Buffer<double> a_;
  gpu::Buffer<double> b_;
};

// fp32 sums over a batch of thousands.
inline constexpr double kTrainingError = 1e-3;

class Trainer {
 public:
  explicit Trainer(const Bench& bench);

  NetworkShape shape() const { return problem_.shape; }
  // Leaves its GPU selected.
  void Step() const;
  // The worst of the loss, the gradients and the update. It must come before any other step.
  double Error() const;

 private:
  const Bench& bench_;
  TrainingProblem problem_;
  gpu::Buffer<float> samples_;
  gpu::Buffer<int> labels_;
  gpu::Buffer<float> parameters_;
  gpu::Buffer<float> gradients_;
  gpu::Buffer<double> loss_;
  gpu::Buffer<float> scratch_;
  gpu::Buffer<double> sample_losses_;
};

}  // namespace peakgate::kernels
