// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// Adds kTaps rows of the filter to a column of outputs. Unaligned loads are what costs, so each one
// serves all the outputs that those rows bring it to.
template <std::size_t kTaps, std::size_t kRows, typename Tag>
HWY_INLINE void AddTaps(Tag d, ConvolutionShape shape, const float* image, const float* filter,
                        Registers<Tag, kRows>& sums) {
  for (std::size_t x = 0; x < shape.filter; ++x) {
    Registers<Tag, kTaps> weights;
#pragma GCC unroll 4
    for (std::size_t tap = 0; tap < kTaps; ++tap)
      weights[tap] = hn::Set(d, filter[tap * shape.filter + x]);
    const float* from = image + x;
#pragma GCC unroll 20
    for (std::size_t y = 0; y < kRows + kTaps - 1; ++y, from += shape.columns) {
      // Or the compiler would keep a pointer for each row, on the stack.
      asm("" : "+r"(from));
      const auto pixels = hn::LoadU(d, from);
#pragma GCC unroll 4
      for (std::size_t tap = 0; tap < kTaps; ++tap) {
        if (y >= tap && y - tap < kRows)
          sums[y - tap] = hn::MulAdd(weights[tap], pixels, sums[y - tap]);
      }
    }
  }
}

template <std::size_t kRows, typename Tag>
HWY_INLINE void ConvolveTile(Tag d, ConvolutionShape shape, const float* image, const float* filter,
                             float* out) {
  Registers<Tag, kRows> sums;
  std::size_t left = shape.filter;
  for (; left >= 4; left -= 4, image += 4 * shape.columns, filter += 4 * shape.filter)
    AddTaps<4>(d, shape, image, filter, sums);
  if (left == 3) AddTaps<3>(d, shape, image, filter, sums);
  if (left == 2) AddTaps<2>(d, shape, image, filter, sums);
  if (left == 1) AddTaps<1>(d, shape, image, filter, sums);
  const std::size_t out_columns = shape.OutputColumns();
#pragma GCC unroll 16
  for (std::size_t row = 0; row < kRows; ++row) hn::StoreU(sums[row], d, out + row * out_columns);
}

// A last tile that would stick out is moved back, and computes some outputs again.
template <std::size_t kRows, typename Tag>
bool ConvolveInTiles(Tag d, ConvolutionShape shape, const float* image, const float* filter,
                     float* out) {
  const std::size_t width = hn::Lanes(d);
  const std::size_t rows = shape.OutputRows();
  const std::size_t columns = shape.OutputColumns();
  if (rows < kRows || columns < width) return false;
  for (std::size_t row = 0; row < rows; row += kRows) {
    const std::size_t top = std::min(row, rows - kRows);
    for (std::size_t column = 0; column < columns; column += width) {
      const std::size_t left = std::min(column, columns - width);
      ConvolveTile<kRows>(d, shape, image + top * shape.columns + left, filter,
                          out + top * columns + left);
    }
  }
  return true;
}

inline void ConvolveAll(ConvolutionShape shape, const float* image, const float* filter,
                        float* out) {
  constexpr std::size_t kRows = kHas32Registers ? 16 : 10;
  const hn::ScalableTag<float> d;
  if (ConvolveInTiles<kRows>(d, shape, image, filter, out)) return;
  if (ConvolveInTiles<1>(d, shape, image, filter, out)) return;
  ConvolveInTiles<1>(hn::CappedTag<float, 1>(), shape, image, filter, out);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
