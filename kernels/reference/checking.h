#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "cpu/array.h"
#include "cpu/kernels.h"

// Inputs for the kernels, and the distance of their results from the reference. All templates are
// for float and double.
namespace peakgate::kernels {

// The largest error that rounding explains, for sums of up to some thousand terms.
template <typename T>
inline constexpr double kRoundingError = 256 * std::numeric_limits<T>::epsilon();

// Uniform in [-1, 1), and the same for the same seed.
template <typename T>
Array<T> RandomArray(std::size_t size, std::uint64_t seed);

Array<std::int8_t> RandomBytes(std::size_t size, std::uint64_t seed);

// An output that holds NaN, so that an element that a kernel leaves out is noticed.
template <typename T>
Array<T> UnwrittenArray(std::size_t size);

// The largest difference over the largest expected magnitude; infinite when there is a NaN.
template <typename T>
double RelativeError(const T* actual, const Array<T>& expected);

// Freivalds' check of c = a * b: it compares c * x with a * (b * x) for a random x, which covers
// every element in quadratic time.
template <typename T>
double GemmError(GemmShape shape, const T* a, const T* b, const T* c);

}  // namespace peakgate::kernels
