#pragma once

#include <cstddef>

#include "cpu/array.h"
#include "gpu/network_shape.h"

namespace peakgate::kernels {

// Random samples, labels and starting parameters, the same for the same shape.
struct TrainingProblem {
  // Only the first `distinct` samples are random, and the rest repeat them. Where that number
  // divides the batch, the loss and the gradients are those of the first few, and cheap to compute.
  TrainingProblem(NetworkShape network, std::size_t distinct);

  NetworkShape shape;
  Array<float> samples;
  Array<int> labels;
  Array<float> parameters;
};

namespace reference {

struct Gradients {
  double loss = 0;
  Array<float> values;  // in the order of the parameters
};

// Of the first `count` samples, by plain loops in double precision.
Gradients GradientsOf(const TrainingProblem& problem, std::size_t count);

}  // namespace reference

// The largest RelativeError among w1, b1, w2 and b2, whose magnitudes differ.
double ParameterError(NetworkShape shape, const float* actual, const Array<float>& expected);

}  // namespace peakgate::kernels
