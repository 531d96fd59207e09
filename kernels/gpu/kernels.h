#pragma once

#include <cstddef>

#include "cpu/kernels.h"
#include "gpu/network_shape.h"

// The GPU kernels, for CUDA and for HIP. Each call only queues its work, on a stream of the current
// device. Pointers are to that device's memory, matrices are dense and row-major, and an output
// must not overlap an input. Any size and alignment works; arrays and rows that start on 16 bytes
// are fastest. A launch that fails throws std::runtime_error.
namespace peakgate::kernels::gpu {

// A cudaStream_t or a hipStream_t.
using StreamHandle = void*;

// out = a; out = a + scalar * b
void Copy(std::size_t n, const double* a, double* out, StreamHandle stream);
void Triad(std::size_t n, double scalar, const double* a, const double* b, double* out,
           StreamHandle stream);

inline constexpr std::size_t kSumScratch = 4096;

// `scratch` holds kSumScratch numbers. The order of the additions is the same in every call.
void Sum(std::size_t n, const double* a, double* scratch, double* sum, StreamHandle stream);

// out (columns x rows) is the transpose of a (rows x columns).
void Transpose(std::size_t rows, std::size_t columns, const float* a, float* out,
               StreamHandle stream);

// c (m x n) = a (m x k) * b (k x n). Fastest where m and n are multiples of 128, and k of 8.
void Gemm(GemmShape shape, const float* a, const float* b, float* c, StreamHandle stream);

// Of each row.
void Softmax(std::size_t rows, std::size_t columns, const float* a, float* out,
             StreamHandle stream);

// The memory of one training step.
struct TrainingArrays {
  const float* samples = nullptr;   // batch x inputs
  const int* labels = nullptr;      // batch, each in [0, classes)
  float* parameters = nullptr;      // NetworkShape::Parameters()
  float* gradients = nullptr;       // as many
  double* loss = nullptr;           // one
  float* scratch = nullptr;         // TrainingScratch()
  double* sample_losses = nullptr;  // batch
};

inline std::size_t TrainingScratch(NetworkShape shape) {
  return 2 * shape.batch * (shape.hidden + shape.classes);
}

// Computes the loss and its gradients, then takes `rate` times the gradients from the parameters.
void TrainStep(NetworkShape shape, float rate, const TrainingArrays& arrays, StreamHandle stream);

// One thread that does nothing: what is left is the cost of a launch.
void LaunchNothing(StreamHandle stream);

}  // namespace peakgate::kernels::gpu
