// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

inline constexpr std::size_t kTransposeSide = HWY_LANES(float);

// A square with a vector's side. Each round deals the even elements to the top half of the rows and
// the odd ones to the bottom half; after log2(side) rounds, rows have become columns.
HWY_INLINE void TransposeSquare(const float* a, std::size_t a_stride, float* out,
                                std::size_t out_stride) {
  constexpr std::size_t kSide = kTransposeSide;
  const hn::ScalableTag<float> d;
  Registers<decltype(d), kSide> rows;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) rows[i] = hn::LoadU(d, a + i * a_stride);
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (std::size_t round = 0; round < hwy::CeilLog2(kSide); ++round) {
    Registers<decltype(d), kSide> next;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kSide / 2; ++i) {
      next[i] = hn::ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
      next[kSide / 2 + i] = hn::ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSide; ++i) rows[i] = next[i];
  }
#endif
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) hn::StoreU(rows[i], d, out + i * out_stride);
}

// In tiles of whole cache lines, so that no line is fetched twice.
inline void TransposeAll(std::size_t rows, std::size_t columns, const float* a, float* out) {
  constexpr std::size_t kTile = kLineBytes / sizeof(float);
  const std::size_t tiled_rows = rows / kTile * kTile;
  const std::size_t tiled_columns = columns / kTile * kTile;
  for (std::size_t left = 0; left < tiled_columns; left += kTile) {
    for (std::size_t top = 0; top < tiled_rows; top += kTile) {
      for (std::size_t j = left; j < left + kTile; j += kTransposeSide) {
        for (std::size_t i = top; i < top + kTile; i += kTransposeSide) {
          TransposeSquare(a + i * columns + j, columns, out + j * rows + i, rows);
        }
      }
    }
  }
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = i < tiled_rows ? tiled_columns : 0; j < columns; ++j) {
      out[j * rows + i] = a[i * columns + j];
    }
  }
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
