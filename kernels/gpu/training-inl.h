#pragma once

#include <cfloat>
#include <cmath>

#include "gpu/block-inl.h"

// What a training step needs beside matrix products, softmax and a sum.
namespace peakgate::kernels::gpu {

// These two finish the elements of a product.
struct AddBias {
  const float* bias;  // for each column; may be null

  __device__ float operator()(float sum, std::size_t, std::size_t column) const {
    return bias != nullptr ? sum + bias[column] : sum;
  }
};

struct TimesSlopeOfTanh {
  const float* activations;
  std::size_t columns;

  __device__ float operator()(float sum, std::size_t row, std::size_t column) const {
    const float y = activations[row * columns + column];
    return sum * (1 - y * y);
  }
};

__device__ inline std::size_t IndexInGrid() {
  return std::size_t{blockIdx.x} * kThreads + threadIdx.x;
}

static __global__ void __launch_bounds__(kThreads) TanhKernel(std::size_t n, float* x) {
  const std::size_t i = IndexInGrid();
  if (i < n) x[i] = tanhf(x[i]);
}

// A block turns one sample's probabilities into the loss's gradient by its scores.
static __global__ void __launch_bounds__(kThreads)
    CrossEntropyKernel(std::size_t classes, const int* __restrict__ labels,
                       float* __restrict__ probabilities, double* __restrict__ sample_losses) {
  float* const row = probabilities + blockIdx.x * classes;
  const auto label = static_cast<std::size_t>(labels[blockIdx.x]);
  const float weight = 1.0f / static_cast<float>(gridDim.x);
  for (std::size_t i = threadIdx.x; i < classes; i += kThreads) {
    const float p = row[i];
    if (i == label) sample_losses[blockIdx.x] = -logf(p < FLT_MIN ? FLT_MIN : p) * weight;
    row[i] = (i == label ? p - 1 : p) * weight;
  }
}

// Narrow strips give more blocks. Eight numbers are still a whole sector of memory.
constexpr unsigned kStripColumns = 8;

static __global__ void __launch_bounds__(kThreads)
    ColumnSumKernel(std::size_t rows, std::size_t columns, const float* __restrict__ a,
                    float* __restrict__ sums) {
  __shared__ float parts[kThreads];
  const std::size_t column = std::size_t{blockIdx.x} * kStripColumns + threadIdx.x % kStripColumns;
  float sum = 0;
  if (column < columns) {
#pragma unroll 8
    for (std::size_t row = threadIdx.x / kStripColumns; row < rows;
         row += kThreads / kStripColumns) {
      sum += a[row * columns + column];
    }
  }
  parts[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x >= kStripColumns || column >= columns) return;
  for (unsigned i = threadIdx.x + kStripColumns; i < kThreads; i += kStripColumns) sum += parts[i];
  sums[column] = sum;
}

static __global__ void __launch_bounds__(kThreads)
    DescendKernel(std::size_t n, float rate, const float* __restrict__ gradients,
                  float* __restrict__ parameters) {
  const std::size_t i = IndexInGrid();
  if (i < n) parameters[i] -= rate * gradients[i];
}

}  // namespace peakgate::kernels::gpu
