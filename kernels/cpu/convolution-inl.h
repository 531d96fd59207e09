// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// Unaligned loads are what costs, so each one serves all the rows of the tile that it touches.
template <std::size_t kRows, std::size_t kVectors, typename Tag>
HWY_INLINE void ConvolveTile(Tag d, ConvolutionShape shape, const float* image, const float* filter,
                             float* out) {
  const std::size_t lanes = hn::Lanes(d);
  Registers<Tag, kRows * kVectors> sums;
  for (std::size_t y = 0; y < shape.filter + kRows - 1; ++y) {
    for (std::size_t x = 0; x < shape.filter; ++x) {
      Registers<Tag, kVectors> pixels;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) {
        pixels[v] = hn::LoadU(d, image + y * shape.columns + x + v * lanes);
      }
#pragma GCC unroll 4
      for (std::size_t row = 0; row < kRows; ++row) {
        if (y - row >= shape.filter) continue;  // wraps round above the filter
        const auto weight = hn::Set(d, filter[(y - row) * shape.filter + x]);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) {
          sums[row * kVectors + v] = hn::MulAdd(weight, pixels[v], sums[row * kVectors + v]);
        }
      }
    }
  }
  const std::size_t out_columns = shape.OutputColumns();
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kRows * kVectors; ++i) {
    hn::StoreU(sums[i], d, out + i / kVectors * out_columns + i % kVectors * lanes);
  }
}

// A last tile that would stick out is moved back, and computes some outputs again.
template <std::size_t kRows, std::size_t kVectors, typename Tag>
bool ConvolveInTiles(Tag d, ConvolutionShape shape, const float* image, const float* filter,
                     float* out) {
  const std::size_t width = kVectors * hn::Lanes(d);
  const std::size_t rows = shape.OutputRows();
  const std::size_t columns = shape.OutputColumns();
  if (rows < kRows || columns < width) return false;
  for (std::size_t row = 0; row < rows; row += kRows) {
    const std::size_t top = std::min(row, rows - kRows);
    for (std::size_t column = 0; column < columns; column += width) {
      const std::size_t left = std::min(column, columns - width);
      ConvolveTile<kRows, kVectors>(d, shape, image + top * shape.columns + left, filter,
                                    out + top * columns + left);
    }
  }
  return true;
}

inline void ConvolveAll(ConvolutionShape shape, const float* image, const float* filter,
                        float* out) {
  constexpr std::size_t kRows = kHas32Registers ? 4 : 2;
  const hn::ScalableTag<float> d;
  if (ConvolveInTiles<kRows, 4>(d, shape, image, filter, out)) return;
  if (ConvolveInTiles<1, 1>(d, shape, image, filter, out)) return;
  ConvolveInTiles<1, 1>(hn::CappedTag<float, 1>(), shape, image, filter, out);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
