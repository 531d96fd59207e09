// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// Several rows at once share each load of x, and keep more misses in flight.
template <std::size_t kRows>
void DotRows(std::size_t columns, const double* a, std::size_t a_stride, const double* x, double* y,
             std::size_t y_stride) {
  constexpr std::size_t kLanes = HWY_LANES(double);
  const hn::ScalableTag<double> d;
  Registers<decltype(d), kRows> sums;
  std::size_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) {
    const auto factors = hn::LoadU(d, x + column);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; ++row) {
      sums[row] = hn::MulAdd(hn::LoadU(d, a + row * a_stride + column), factors, sums[row]);
    }
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kRows; ++row) {
    double sum = AddLanes(d, sums[row]);
    for (std::size_t j = column; j < columns; ++j) sum += a[row * a_stride + j] * x[j];
    y[row * y_stride] = sum;
  }
}

// The rows of a group lie far apart, so that each stream runs on unbroken into its next row.
inline void GemvRows(std::size_t rows, std::size_t columns, const double* a, const double* x,
                     double* y) {
  constexpr std::size_t kGroup = 8;
  const std::size_t band = rows / kGroup;
  for (std::size_t row = 0; row < band; ++row) {
    DotRows<kGroup>(columns, a + row * columns, band * columns, x, y + row, band);
  }
  for (std::size_t row = band * kGroup; row < rows; ++row) {
    DotRows<1>(columns, a + row * columns, 0, x, y + row, 0);
  }
}

inline double SumAll(std::size_t n, const double* a) {
  constexpr std::size_t kLanes = HWY_LANES(double);
  constexpr std::size_t kStreams = 4;
  constexpr std::size_t kStep = 2 * kLanes;
  const hn::ScalableTag<double> d;
  Registers<decltype(d), 2 * kStreams> sums;
  const std::size_t length = n / kStreams / kStep * kStep;
  for (std::size_t i = 0; i < length; i += kStep) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < 2 * kStreams; ++j) {
      sums[j] = hn::Add(sums[j], hn::LoadU(d, a + j / 2 * length + i + j % 2 * kLanes));
    }
  }
#pragma GCC unroll 8
  for (std::size_t j = 1; j < 2 * kStreams; ++j) sums[0] = hn::Add(sums[0], sums[j]);
  double sum = AddLanes(d, sums[0]);
  for (std::size_t i = kStreams * length; i < n; ++i) sum += a[i];
  return sum;
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
