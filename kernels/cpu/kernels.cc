#include "cpu/kernels.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "cpu/array.h"
#include "cpu/parallel.h"
#include "cpu/stream_input.h"

// Highway includes this file again for each instruction set. One such file for all kernels parses
// its headers once a set, not once a set and kernel.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cc"
#include <hwy/foreach_target.h>  // before highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
#include "cpu/registers-inl.h"  // before the kernels

// Before gemm-inl.h.
#include "cpu/gemm_tile-inl.h"
#include "cpu/reduction-inl.h"

#include "cpu/convolution-inl.h"
#include "cpu/gemm-inl.h"
#include "cpu/softmax-inl.h"
#include "cpu/stream-inl.h"
#include "cpu/transpose-inl.h"

namespace peakgate::kernels::HWY_NAMESPACE {
inline const char* TargetInUse() { return hwy::TargetName(HWY_TARGET); }
}  // namespace peakgate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace peakgate::kernels {
namespace {

HWY_EXPORT(ConvolveAll);
HWY_EXPORT(DgemmPart);
HWY_EXPORT(GemvRows);
HWY_EXPORT(Int8GemmPart);
HWY_EXPORT(SgemmPart);
HWY_EXPORT(SoftmaxRow);
HWY_EXPORT(StreamPart);
HWY_EXPORT(SumAll);
HWY_EXPORT(TargetInUse);
HWY_EXPORT(TransposeAll);

void StreamOnThreads(StreamKind kind, const StreamInput& in, double* out, int threads) {
  constexpr std::size_t kPageElements = 4096 / sizeof(double);
  if (threads == 1) return HWY_DYNAMIC_DISPATCH(StreamPart)(kind, in, {0, in.size}, out);
  RunOnThreads(threads, [&](int thread) {
    const Range part = PartOf(in.size, kPageElements, thread, threads);
    HWY_DYNAMIC_DISPATCH(StreamPart)(kind, in, part, out);
  });
}

}  // namespace

void Gemm(GemmShape shape, const float* a, const float* b, float* c, int threads) {
  RunOnThreads(threads, [&](int i) {
    HWY_DYNAMIC_DISPATCH(SgemmPart)(shape, a, b, c, i, threads);
  });
}

void Gemm(GemmShape shape, const double* a, const double* b, double* c, int threads) {
  RunOnThreads(threads, [&](int i) {
    HWY_DYNAMIC_DISPATCH(DgemmPart)(shape, a, b, c, i, threads);
  });
}

void Gemm(GemmShape shape, const std::int8_t* a, const std::int8_t* b, std::int32_t* c,
          int threads) {
  RunOnThreads(threads, [&](int i) {
    HWY_DYNAMIC_DISPATCH(Int8GemmPart)(shape, a, b, c, i, threads);
  });
}

void Gemv(std::size_t rows, std::size_t columns, const double* a, const double* x, double* y) {
  HWY_DYNAMIC_DISPATCH(GemvRows)(rows, columns, a, x, y);
}

void Copy(std::size_t n, const double* a, double* out, int threads) {
  StreamOnThreads(StreamKind::kCopy, {.size = n, .a = a}, out, threads);
}

void Scale(std::size_t n, double scalar, const double* a, double* out, int threads) {
  StreamOnThreads(StreamKind::kScale, {.size = n, .scalar = scalar, .a = a}, out, threads);
}

void Add(std::size_t n, const double* a, const double* b, double* out, int threads) {
  StreamOnThreads(StreamKind::kAdd, {.size = n, .a = a, .b = b}, out, threads);
}

void Triad(std::size_t n, double scalar, const double* a, const double* b, double* out,
           int threads) {
  StreamOnThreads(StreamKind::kTriad, {.size = n, .scalar = scalar, .a = a, .b = b}, out, threads);
}

double Sum(std::size_t n, const double* a) { return HWY_DYNAMIC_DISPATCH(SumAll)(n, a); }

void Transpose(std::size_t rows, std::size_t columns, const float* a, float* out) {
  HWY_DYNAMIC_DISPATCH(TransposeAll)(rows, columns, a, out);
}

void Convolve(ConvolutionShape shape, const float* image, const float* filter, float* out) {
  if (shape.filter == 0) throw std::invalid_argument("a filter needs a side of at least 1");
  HWY_DYNAMIC_DISPATCH(ConvolveAll)(shape, image, filter, out);
}

void Softmax(std::size_t rows, std::size_t columns, const float* a, float* out) {
  for (std::size_t row = 0; row < rows && columns != 0; ++row) {
    HWY_DYNAMIC_DISPATCH(SoftmaxRow)(columns, a + row * columns, out + row * columns);
  }
}

const char* InstructionSet() { return HWY_DYNAMIC_DISPATCH(TargetInUse)(); }

}  // namespace peakgate::kernels
#endif  // HWY_ONCE
