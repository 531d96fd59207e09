#pragma once

#include <cstddef>

namespace peakgate::kernels {

// A classifier with one hidden layer: softmax(tanh(x * w1 + b1) * w2 + b2). Its loss is the mean
// cross-entropy of a batch. The parameters lie in one array, in the order w1, b1, w2, b2.
struct NetworkShape {
  std::size_t batch = 0;
  std::size_t inputs = 0;
  std::size_t hidden = 0;
  std::size_t classes = 0;

  std::size_t FirstBiasAt() const { return inputs * hidden; }
  std::size_t SecondWeightsAt() const { return FirstBiasAt() + hidden; }
  std::size_t SecondBiasAt() const { return SecondWeightsAt() + hidden * classes; }
  std::size_t Parameters() const { return SecondBiasAt() + classes; }

  // Of the five matrix products in a step: the samples need no gradient.
  double StepFlops() const { return 2.0 * batch * hidden * (2 * inputs + 3 * classes); }
};

}  // namespace peakgate::kernels
