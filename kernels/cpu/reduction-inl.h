// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// Several rows at once share each load of x, and keep more misses in flight.
template <std::size_t kRows, typename T>
void DotRows(std::size_t columns, const T* a, std::size_t a_stride, const T* x, T* y,
             std::size_t y_stride) {
  constexpr std::size_t kLanes = HWY_LANES(T);
  const hn::ScalableTag<T> d;
  Registers<decltype(d), kRows> sums;
  std::size_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) {
    const auto factors = hn::LoadU(d, x + column);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; ++row) {
      sums[row] = hn::MulAdd(hn::LoadU(d, a + row * a_stride + column), factors, sums[row]);
    }
  }
  // The last vector is moved back, and what it has in common with the one before is left out.
  if (column != columns && column != 0) {
    const auto is_done = hn::FirstN(d, column + kLanes - columns);
    const auto factors = hn::IfThenZeroElse(is_done, hn::LoadU(d, x + columns - kLanes));
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; ++row) {
      sums[row] = hn::MulAdd(
          hn::IfThenZeroElse(is_done, hn::LoadU(d, a + row * a_stride + columns - kLanes)), factors,
          sums[row]);
    }
    column = columns;
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kRows; ++row) y[row * y_stride] = AddLanes(d, sums[row]);
  for (; column < columns; ++column) {
    for (std::size_t row = 0; row < kRows; ++row)
      y[row * y_stride] += a[row * a_stride + column] * x[column];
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

template <std::size_t kStreams>
double SumOfStreams(std::size_t n, const double* a) {
  constexpr std::size_t kLanes = HWY_LANES(double);
  constexpr std::size_t kStep = 2 * kLanes;
  const hn::ScalableTag<double> d;
  Registers<decltype(d), kStreams> sums;
  const std::size_t length = n / kStreams / kStep * kStep;
  for (std::size_t i = 0; i < length; i += kStep) {
#pragma GCC unroll 8
    for (std::size_t j = 0; j < kStreams; ++j) {
      const double* from = a + j * length + i;
      sums[j] = hn::Add(sums[j], hn::Add(hn::LoadU(d, from), hn::LoadU(d, from + kLanes)));
    }
  }
  std::size_t i = kStreams * length;
  for (; i + kLanes <= n; i += kLanes) sums[0] = hn::Add(sums[0], hn::LoadU(d, a + i));
#pragma GCC unroll 8
  for (std::size_t j = kStreams - 1; j > 0; --j)
    sums[(j - 1) / 2] = hn::Add(sums[(j - 1) / 2], sums[j]);
  double sum = AddLanes(d, sums[0]);
  for (; i < n; ++i) sum += a[i];
  return sum;
}

// More streams keep more misses in flight, and take longer to sum up at the end.
inline double SumAll(std::size_t n, const double* a) {
  return n < (1U << 16U) ? SumOfStreams<4>(n, a) : SumOfStreams<8>(n, a);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
