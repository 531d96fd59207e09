// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

inline constexpr std::size_t kStripColumns = 1;

HWY_INLINE void TransposeStrip(MatrixView<const float> a, MatrixView<float> out) {
  *out.data = *a.data;
}

#else

inline constexpr std::size_t kStripColumns = 4;

// Four numbers of every fourth row. Loads cross the halves of a vector for less than shuffles do.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadQuads(Tag d, const float* a, std::size_t stride) {
  constexpr std::size_t kLanes = hn::MaxLanes(Tag());
  if constexpr (kLanes == 4) {
    return hn::LoadU(d, a);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(d, LoadQuads(half, a + kLanes / 2 * stride, stride),
                       LoadQuads(half, a, stride));
  }
}

// Four columns, of as many rows as a vector has lanes.
HWY_INLINE void TransposeStrip(MatrixView<const float> a, MatrixView<float> out) {
  const hn::ScalableTag<float> d;
  const hn::Repartition<double, decltype(d)> pairs;
  Registers<decltype(d), 4> rows;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) rows[i] = LoadQuads(d, a.At(i, 0), a.stride);
  const auto left_top = hn::BitCast(pairs, hn::InterleaveLower(d, rows[0], rows[1]));
  const auto left_bottom = hn::BitCast(pairs, hn::InterleaveLower(d, rows[2], rows[3]));
  const auto right_top = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[0], rows[1]));
  const auto right_bottom = hn::BitCast(pairs, hn::InterleaveUpper(d, rows[2], rows[3]));
  hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, left_top, left_bottom)), d, out.At(0, 0));
  hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, left_top, left_bottom)), d, out.At(1, 0));
  hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, right_top, right_bottom)), d, out.At(2, 0));
  hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, right_top, right_bottom)), d, out.At(3, 0));
}

#endif

inline constexpr std::size_t kLineFloats = kLineBytes / sizeof(float);

// Each step writes whole cache lines, and the next ones use up those that it has begun to read.
inline void TransposeInCache(std::size_t rows, std::size_t columns, MatrixView<const float> a,
                             MatrixView<float> out) {
  const std::size_t tiled_rows = rows / kLineFloats * kLineFloats;
  const std::size_t tiled_columns = columns / kStripColumns * kStripColumns;
  for (std::size_t left = 0; left < tiled_columns; left += kLineFloats) {
    const std::size_t right = std::min(left + kLineFloats, tiled_columns);
    for (std::size_t top = 0; top < tiled_rows; top += kLineFloats) {
      for (std::size_t j = left; j < right; j += kStripColumns) {
#pragma GCC unroll 16
        for (std::size_t i = 0; i < kLineFloats; i += HWY_LANES(float))
          TransposeStrip(a.From(top + i, j), out.From(j, top + i));
      }
    }
  }
  for (std::size_t i = tiled_columns == columns ? tiled_rows : 0; i < rows; ++i) {
    for (std::size_t j = i < tiled_rows ? tiled_columns : 0; j < columns; ++j)
      *out.At(j, i) = *a.At(i, j);
  }
}

inline void CopyPastCaches(const float* from, std::size_t count, float* to) {
  const hn::ScalableTag<float> d;
  std::size_t i = 0;
  for (; i < count && reinterpret_cast<std::uintptr_t>(to + i) % kLineBytes != 0; ++i)
    to[i] = from[i];
  for (; i + kLineFloats <= count; i += kLineFloats) {
#pragma GCC unroll 16
    for (std::size_t j = 0; j < kLineFloats; j += HWY_LANES(float))
      hn::Stream(hn::LoadU(d, from + i + j), d, to + i + j);
  }
  for (; i < count; ++i) to[i] = from[i];
}

// Memory is fast only in long runs, and rows a power of two apart evict each other. So a block is
// read by rows into a buffer, and leaves that by rows of the output.
inline void TransposeThroughBuffer(std::size_t rows, std::size_t columns, MatrixView<const float> a,
                                   MatrixView<float> out) {
  constexpr std::size_t kHeight = 256;
  constexpr std::size_t kWidth = 256;
  constexpr std::size_t kStride = kWidth + kLineFloats;
  thread_local Array<float> buffer(kHeight * kStride + kLineFloats * kHeight);
  float* const turned = buffer.data() + kHeight * kStride;
  for (std::size_t top = 0; top < rows; top += kHeight) {
    const std::size_t height = std::min(kHeight, rows - top);
    for (std::size_t left = 0; left < columns; left += kWidth) {
      const std::size_t width = std::min(kWidth, columns - left);
      for (std::size_t i = 0; i < height; ++i) {
        if (i + 2 < height) PrefetchBytes(a.At(top + i + 2, left), width * sizeof(float));
        std::copy_n(a.At(top + i, left), width, &buffer[i * kStride]);
      }
      for (std::size_t j = 0; j < width; j += kLineFloats) {
        const std::size_t count = std::min(kLineFloats, width - j);
        TransposeInCache(height, count, {&buffer[j], kStride}, {turned, kHeight});
        for (std::size_t i = 0; i < count; ++i)
          CopyPastCaches(turned + i * kHeight, height, out.At(left + j + i, top));
      }
    }
  }
  hwy::FlushStream();
}

inline void TransposeAll(std::size_t rows, std::size_t columns, const float* a, float* out) {
  const bool is_large =
      2 * rows * columns * sizeof(float) >= kNonTemporalBytes && std::min(rows, columns) >= 64;
  (is_large ? TransposeThroughBuffer : TransposeInCache)(rows, columns, {a, columns}, {out, rows});
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
