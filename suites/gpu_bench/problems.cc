#include "gpu_bench/problems.h"

#include <algorithm>

#include "reference/checking.h"
#include "reference/reference.h"

namespace peakgate::kernels {
namespace {

constexpr double kTriadScalar = 0.3;

// Odd, so that no two tiles of a batch are alike.
constexpr std::size_t kDistinctSamples = 15;

// Small enough that the numbers, and with them the power drawn, hardly change while it is timed.
constexpr float kLearningRate = 1e-4f;

NetworkShape NetworkFor(const Bench& bench) {
  const std::size_t width = std::clamp<std::size_t>(bench.Side(sizeof(float)) / 4, 4, 1024);
  return {.batch = kDistinctSamples * width / 4,
          .inputs = width,
          .hidden = 2 * width,
          .classes = width};
}

}  // namespace

StreamProblem::StreamProblem(const Bench& bench, Kind kind)
    : bench_(bench),
      kind_(kind),
      out_(bench.Unwritten<double>(bench.ArrayBytes() / sizeof(double))),
      a_(bench.Upload(RandomArray<double>(size(), 1))),
      b_(bench.Upload(RandomArray<double>(kind == Kind::kTriad ? size() : 1, 2))) {}

void StreamProblem::Run(std::size_t count) const {
  const gpu::Stream& stream = bench_.stream();
  switch (kind_) {
    case Kind::kCopy:
      return gpu::Copy(count, a_.data(), out_.data(), stream.get());
    case Kind::kTriad:
      return gpu::Triad(count, kTriadScalar, a_.data(), b_.data(), out_.data(), stream.get());
    case Kind::kVendorCopy:
      return stream.Copy(gpu::Direction::kWithinDevice, a_.data(), out_.data(),
                         count * sizeof(double));
  }
}

double StreamProblem::Error() const {
  Run(size());
  auto expected = RandomArray<double>(size(), 1);
  if (kind_ == Kind::kTriad) {
    expected = reference::Combine(size(), 1, expected.data(), kTriadScalar,
                                  RandomArray<double>(size(), 2).data());
  }
  return RelativeError(bench_.Download(out_).data(), expected);
}

Workload StreamProblem::Timed() const {
  const double bytes = (kind_ == Kind::kTriad ? 3.0 : 2.0) * out_.bytes();
  return bench_.Timed([this] { Run(size()); }).Bytes(bytes, Level::kMemory);
}

Trainer::Trainer(const Bench& bench)
    : bench_(bench),
      problem_(NetworkFor(bench), kDistinctSamples),
      samples_(bench.Upload(problem_.samples)),
      labels_(bench.Upload(problem_.labels)),
      parameters_(bench.Upload(problem_.parameters)),
      gradients_(bench.Unwritten<float>(shape().Parameters())),
      loss_(bench.Unwritten<double>(1)),
      scratch_(bench.Unwritten<float>(gpu::TrainingScratch(shape()))),
      sample_losses_(bench.Unwritten<double>(shape().batch)) {}

void Trainer::Step() const {
  gpu::SelectDevice(bench_.gpu().index());
  gpu::TrainStep(shape(), kLearningRate,
                 {.samples = samples_.data(),
                  .labels = labels_.data(),
                  .parameters = parameters_.data(),
                  .gradients = gradients_.data(),
                  .loss = loss_.data(),
                  .scratch = scratch_.data(),
                  .sample_losses = sample_losses_.data()},
                 bench_.stream().get());
}

double Trainer::Error() const {
  Step();
  const reference::Gradients expected = reference::GradientsOf(problem_, kDistinctSamples);
  Array<double> loss(1);
  loss[0] = expected.loss;
  const Array<float> gradients = bench_.Download(gradients_);
  Array<float> updated(gradients.size());
  for (std::size_t i = 0; i < updated.size(); ++i) {
    updated[i] = problem_.parameters[i] - kLearningRate * gradients[i];
  }
  // A step moves the parameters by little, so they are held to rounding.
  const bool moved = ParameterError(shape(), bench_.Download(parameters_).data(), updated) < 1e-6;
  return std::max({RelativeError(bench_.Download(loss_).data(), loss),
                   ParameterError(shape(), gradients.data(), expected.values), moved ? 0.0 : 1.0});
}

}  // namespace peakgate::kernels
