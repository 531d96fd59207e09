#include "reference/training.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "reference/checking.h"

namespace peakgate::kernels {
namespace {

using Numbers = std::vector<double>;

// A layer's parameters are its weights, and its bias as one more row.
Numbers ThroughLayer(const Numbers& in, const float* layer, std::size_t outputs) {
  const float* const bias = layer + in.size() * outputs;
  Numbers out(bias, bias + outputs);
  for (std::size_t i = 0; i < in.size(); ++i) {
    for (std::size_t j = 0; j < outputs; ++j) out[j] += in[i] * layer[i * outputs + j];
  }
  return out;
}

void AddLayerGradients(Numbers in, const Numbers& by_out, double* gradients) {
  in.push_back(1);
  for (const double x : in) {
    for (const double slope : by_out) *gradients++ += x * slope;
  }
}

// Adds one sample's gradients, and returns its loss.
double AddSample(const TrainingProblem& problem, std::size_t sample, Numbers& gradients) {
  const NetworkShape& shape = problem.shape;
  const float* const first = problem.samples.data() + sample * shape.inputs;
  const Numbers in(first, first + shape.inputs);
  const float* const second_layer = problem.parameters.data() + shape.SecondWeightsAt();
  Numbers hidden = ThroughLayer(in, problem.parameters.data(), shape.hidden);
  for (double& x : hidden) x = std::tanh(x);

  Numbers by_scores = ThroughLayer(hidden, second_layer, shape.classes);
  const double highest = *std::max_element(by_scores.begin(), by_scores.end());
  double sum = 0;
  for (double& x : by_scores) sum += x = std::exp(x - highest);
  for (double& x : by_scores) x /= sum;
  double& of_label = by_scores[static_cast<std::size_t>(problem.labels[sample])];
  const double loss = -std::log(of_label);
  of_label -= 1;

  Numbers by_hidden(shape.hidden);
  for (std::size_t i = 0; i < shape.hidden; ++i) {
    for (std::size_t j = 0; j < shape.classes; ++j) {
      by_hidden[i] += by_scores[j] * second_layer[i * shape.classes + j];
    }
    by_hidden[i] *= 1 - hidden[i] * hidden[i];
  }
  AddLayerGradients(in, by_hidden, gradients.data());
  AddLayerGradients(hidden, by_scores, gradients.data() + shape.SecondWeightsAt());
  return loss;
}

}  // namespace

TrainingProblem::TrainingProblem(NetworkShape network, std::size_t distinct)
    : shape(network),
      samples(shape.batch * shape.inputs),
      labels(shape.batch),
      parameters(RandomArray<float>(shape.Parameters(), 1)) {
  const auto random = RandomArray<float>(distinct * shape.inputs, 2);
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = random[i % random.size()];
  const auto draws = RandomArray<double>(distinct, 3);
  for (std::size_t i = 0; i < shape.batch; ++i) {
    labels[i] = static_cast<int>((draws[i % distinct] + 1) / 2 * shape.classes);
  }
  // Keeps each layer's sums near 1, where tanh and softmax still have a slope.
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::size_t fan_in = i < shape.SecondWeightsAt() ? shape.inputs : shape.hidden;
    parameters[i] *= std::sqrt(6.0f / static_cast<float>(fan_in));
  }
}

reference::Gradients reference::GradientsOf(const TrainingProblem& problem, std::size_t count) {
  Numbers sums(problem.shape.Parameters());
  Gradients gradients{.values = Array<float>(sums.size())};
  for (std::size_t i = 0; i < count; ++i) gradients.loss += AddSample(problem, i, sums) / count;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    gradients.values[i] = static_cast<float>(sums[i] / count);
  }
  return gradients;
}

double ParameterError(NetworkShape shape, const float* actual, const Array<float>& expected) {
  const std::array<std::size_t, 4> ends = {shape.FirstBiasAt(), shape.SecondWeightsAt(),
                                           shape.SecondBiasAt(), shape.Parameters()};
  double worst = 0;
  std::size_t first = 0;
  for (const std::size_t end : ends) {
    Array<float> part(end - first);
    std::copy_n(expected.data() + first, part.size(), part.data());
    worst = std::max(worst, RelativeError(actual + first, part));
    first = end;
  }
  return worst;
}

}  // namespace peakgate::kernels
