#include "reference/checking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace peakgate::kernels {
namespace {

template <typename T>
Array<double> TimesVector(std::size_t rows, const T* matrix, const Array<double>& x) {
  Array<double> y(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    y[i] = std::inner_product(x.data(), x.data() + x.size(), matrix + i * x.size(), 0.0);
  }
  return y;
}

}  // namespace

// SplitMix64. Set-up runs again in every timed process, and <random> takes several times as long.
template <typename T>
Array<T> RandomArray(std::size_t size, std::uint64_t seed) {
  Array<T> array(size);
  for (std::size_t i = 0; i < size; ++i) {
    std::uint64_t bits = ((seed << 40) + i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    constexpr int kDigits = std::numeric_limits<T>::digits;
    constexpr T kUnit = T{2} / static_cast<T>(std::int64_t{1} << kDigits);
    array[i] = static_cast<T>(static_cast<std::int64_t>(bits >> (64 - kDigits))) * kUnit - 1;
  }
  return array;
}

Array<std::int8_t> RandomBytes(std::size_t size, std::uint64_t seed) {
  const Array<double> reals = RandomArray<double>(size, seed);
  Array<std::int8_t> bytes(size);
  for (std::size_t i = 0; i < size; ++i)
    bytes[i] = static_cast<std::int8_t>(std::floor(128 * reals[i]));
  return bytes;
}

template <typename T>
Array<T> UnwrittenArray(std::size_t size) {
  Array<T> array(size);
  std::fill_n(array.data(), size, std::numeric_limits<T>::quiet_NaN());
  return array;
}

template <typename T>
double RelativeError(const T* actual, const Array<T>& expected) {
  double worst = 0;
  double largest = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(double{actual[i]} - expected[i]);
    if (std::isnan(difference)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, difference);
    largest = std::max(largest, std::abs(double{expected[i]}));
  }
  return worst / largest;
}

template <typename T>
double GemmError(GemmShape shape, const T* a, const T* b, const T* c) {
  const Array<double> x = RandomArray<double>(shape.n, 99);
  return RelativeError(TimesVector(shape.m, c, x).data(),
                       TimesVector(shape.m, a, TimesVector(shape.k, b, x)));
}

template Array<float> RandomArray(std::size_t, std::uint64_t);
template Array<double> RandomArray(std::size_t, std::uint64_t);
template Array<float> UnwrittenArray(std::size_t);
template Array<double> UnwrittenArray(std::size_t);
template double RelativeError(const float*, const Array<float>&);
template double RelativeError(const double*, const Array<double>&);
template double GemmError(GemmShape, const float*, const float*, const float*);
template double GemmError(GemmShape, const double*, const double*, const double*);

}  // namespace peakgate::kernels
