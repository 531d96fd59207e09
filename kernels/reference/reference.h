#pragma once

#include <cstddef>

#include "cpu/array.h"
#include "cpu/kernels.h"

// The kernels' definitions as plain loops, summed in double precision.
namespace peakgate::kernels::reference {

// For float and double.
template <typename T>
Array<T> Gemm(GemmShape shape, const T* a, const T* b);
Array<std::int32_t> Gemm(GemmShape shape, const std::int8_t* a, const std::int8_t* b);

Array<double> Gemv(std::size_t rows, std::size_t columns, const double* a, const double* x);

// p * a + q * b, which is each STREAM kernel, and AXPY, for some p and q.
Array<double> Combine(std::size_t n, double p, const double* a, double q, const double* b);

double Sum(std::size_t n, const double* a);
Array<float> Transpose(std::size_t rows, std::size_t columns, const float* a);
Array<float> Convolve(ConvolutionShape shape, const float* image, const float* filter);
Array<float> Softmax(std::size_t rows, std::size_t columns, const float* a);

}  // namespace peakgate::kernels::reference
