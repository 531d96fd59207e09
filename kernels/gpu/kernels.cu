// The only file that nvcc or hipcc compiles.

#include "gpu/kernels.h"

#include "gpu/gemm-inl.h"
#include "gpu/reduction-inl.h"
#include "gpu/softmax-inl.h"
#include "gpu/stream-inl.h"
#include "gpu/training-inl.h"
#include "gpu/transpose-inl.h"

namespace peakgate::kernels::gpu {
namespace {

// Takes a batch through a layer, up to its activation function.
void Forward(GemmShape shape, const float* in, const float* weights, const float* bias, float* out,
             StreamHandle stream) {
  LaunchGemm<Along::kDepth, Along::kSide>(shape, in, weights, AddBias{bias}, out, stream);
}

// The gradients of a layer's weights and, behind them, of its bias. `shape` is that of Forward.
void LayerGradients(GemmShape shape, const float* in, const float* by_out, float* gradients,
                    StreamHandle stream) {
  LaunchGemm<Along::kSide, Along::kSide>({shape.k, shape.n, shape.m}, in, by_out, AsItIs{},
                                         gradients, stream);
  Launch(ColumnSumKernel, PartsOf(shape.n, kStripColumns), stream, shape.m, shape.n, by_out,
         gradients + shape.k * shape.n);
}

}  // namespace

static __global__ void NothingKernel() {}

void Copy(std::size_t n, const double* a, double* out, StreamHandle stream) {
  LaunchStream<false>(n, 0, a, a, out, stream);
}

void Triad(std::size_t n, double scalar, const double* a, const double* b, double* out,
           StreamHandle stream) {
  LaunchStream<true>(n, scalar, a, b, out, stream);
}

void Sum(std::size_t n, const double* a, double* scratch, double* sum, StreamHandle stream) {
  const std::size_t parts = LaunchSum(n, a, kSumScratch, scratch, stream);
  LaunchSum(parts, scratch, 1, sum, stream);
}

void Transpose(std::size_t rows, std::size_t columns, const float* a, float* out,
               StreamHandle stream) {
  Launch(TransposeKernel, PartsOf(rows, kTransposeTile) * PartsOf(columns, kTransposeTile), stream,
         rows, columns, a, out);
}

void Gemm(GemmShape shape, const float* a, const float* b, float* c, StreamHandle stream) {
  Forward(shape, a, b, nullptr, c, stream);
}

void Softmax(std::size_t rows, std::size_t columns, const float* a, float* out,
             StreamHandle stream) {
  if (columns <= kLanes * kSoftmaxHeld) {
    LaunchSoftmax<kLanes>(rows, columns, a, out, stream);
  } else {
    LaunchSoftmax<kThreads>(rows, columns, a, out, stream);
  }
}

void TrainStep(NetworkShape shape, float rate, const TrainingArrays& arrays, StreamHandle stream) {
  const GemmShape first{shape.batch, shape.hidden, shape.inputs};
  const GemmShape second{shape.batch, shape.classes, shape.hidden};
  const std::size_t hidden_size = shape.batch * shape.hidden;
  float* const hidden = arrays.scratch;
  float* const by_hidden = hidden + hidden_size;
  float* const scores = by_hidden + hidden_size;
  float* const by_scores = scores + shape.batch * shape.classes;
  float* const parameters = arrays.parameters;
  const float* const second_weights = parameters + shape.SecondWeightsAt();

  Forward(first, arrays.samples, parameters, parameters + shape.FirstBiasAt(), hidden, stream);
  Launch(TanhKernel, PartsOf(hidden_size, kThreads), stream, hidden_size, hidden);
  Forward(second, hidden, second_weights, parameters + shape.SecondBiasAt(), scores, stream);
  Softmax(shape.batch, shape.classes, scores, by_scores, stream);
  Launch(CrossEntropyKernel, shape.batch, stream, shape.classes, arrays.labels, by_scores,
         arrays.sample_losses);
  LaunchSum(shape.batch, arrays.sample_losses, 1, arrays.loss, stream);

  LayerGradients(second, hidden, by_scores, arrays.gradients + shape.SecondWeightsAt(), stream);
  LaunchGemm<Along::kDepth, Along::kDepth>({shape.batch, shape.hidden, shape.classes}, by_scores,
                                           second_weights, TimesSlopeOfTanh{hidden, shape.hidden},
                                           by_hidden, stream);
  LayerGradients(first, arrays.samples, by_hidden, arrays.gradients, stream);
  Launch(DescendKernel, PartsOf(shape.Parameters(), kThreads), stream, shape.Parameters(), rate,
         arrays.gradients, parameters);
}

void LaunchNothing(StreamHandle stream) { LaunchGrid(NothingKernel, 1, 1, stream); }

}  // namespace peakgate::kernels::gpu
