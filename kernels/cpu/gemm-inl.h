// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// A tile of C stays in registers, a strip of A in L1, a block of B in L2 and a panel of A in L3.
template <typename T>
struct GemmBlocking {
  static constexpr std::size_t kLanes = HWY_LANES(T);
  static constexpr std::size_t kTileRows = kHas32Registers ? 8 : 6;
  static constexpr std::size_t kTileVectors = kHas32Registers ? 3 : 2;
  static constexpr std::size_t kTileColumns = kTileVectors * kLanes;
  static constexpr std::size_t kDepth = 2048 / sizeof(T);
  // One line more than the depth, so that a strip's rows fall on different sets of L1.
  static constexpr std::size_t kStripStride = kDepth + kLineBytes / sizeof(T);
  // 480 KiB where L2 has 1 MiB or more, as on every CPU with AVX-512; else 192 KiB.
  static constexpr std::size_t kBlockColumns = kIsAvx512 ? 240 : 96;
  static constexpr std::size_t kPanelRows = 2064;
  static_assert(kBlockColumns % kTileColumns == 0 && kPanelRows % kTileRows == 0);
  // Better targets have lower numbers, so this takes in those for Zen 4 and Sapphire Rapids.
  static_assert(HWY_TARGET > HWY_AVX3 || kTileRows * kTileVectors == 24);
};

template <typename T>
struct MatrixView {
  T* data;
  std::size_t stride;

  T* At(std::size_t row, std::size_t column) const { return data + row * stride + column; }
  MatrixView From(std::size_t row, std::size_t column) const { return {At(row, column), stride}; }
};

// Rows are padded with zeros to whole tiles.
template <typename T>
void PackPanel(MatrixView<const T> a, std::size_t rows, std::size_t depth, T* packed) {
  using Blocking = GemmBlocking<T>;
  std::size_t row = 0;
  for (; row < rows; ++row) {
    if (row + 2 < rows) PrefetchBytes(a.At(row + 2, 0), depth * sizeof(T));
    std::copy_n(a.At(row, 0), depth, packed + row * Blocking::kStripStride);
  }
  for (; row % Blocking::kTileRows != 0; ++row) {
    std::fill_n(packed + row * Blocking::kStripStride, depth, T{0});
  }
}

// Each tile's columns lie together, in the order in which MultiplyTile reads them.
template <typename T>
void PackBlock(MatrixView<const T> b, std::size_t depth, std::size_t columns, T* packed) {
  using Blocking = GemmBlocking<T>;
  constexpr std::size_t kWidth = Blocking::kTileColumns;
  const hn::ScalableTag<T> d;
  for (std::size_t p = 0; p < depth; ++p) {
    if (p + 4 < depth) PrefetchBytes(b.At(p + 4, 0), columns * sizeof(T));
    for (std::size_t column = 0; column < columns; column += kWidth) {
      const T* from = b.At(p, column);
      T* to = packed + column * depth + p * kWidth;
      if (column + kWidth > columns) {
        std::fill(std::copy_n(from, columns - column, to), to + kWidth, T{0});
        break;
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kWidth; i += Blocking::kLanes) {
        hn::Store(hn::LoadU(d, from + i), d, to + i);
      }
    }
  }
}

// Sets or adds to one whole tile of C.
template <typename T>
HWY_NOINLINE void MultiplyTile(std::size_t depth, const T* strip, const T* block, MatrixView<T> c,
                               bool add) {
  using Blocking = GemmBlocking<T>;
  constexpr std::size_t kRows = Blocking::kTileRows;
  constexpr std::size_t kVectors = Blocking::kTileVectors;
  constexpr std::size_t kLanes = Blocking::kLanes;
  const hn::ScalableTag<T> d;
  Registers<decltype(d), kRows * kVectors> sums;

  // C's rows are fetched one at a time, so that their misses do not crowd out those of B.
  constexpr std::size_t kStepsPerRow = 16;
  std::size_t p = 0;
  for (std::size_t fetched = 0; p < depth; ++fetched) {
    std::size_t end = depth;
    if (fetched < kRows) {
      PrefetchBytes(c.At(fetched, 0), Blocking::kTileColumns * sizeof(T));
      end = std::min(depth, p + kStepsPerRow);
    }
#pragma GCC unroll 2
    for (; p < end; ++p, block += Blocking::kTileColumns) {
      Registers<decltype(d), kVectors> b;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) b[v] = hn::Load(d, block + v * kLanes);
#pragma GCC unroll 8
      for (std::size_t row = 0; row < kRows; ++row) {
        const auto a = hn::Set(d, strip[row * Blocking::kStripStride + p]);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < kVectors; ++v) {
          sums[row * kVectors + v] = hn::MulAdd(a, b[v], sums[row * kVectors + v]);
        }
      }
    }
  }

#pragma GCC unroll 24
  for (std::size_t i = 0; i < kRows * kVectors; ++i) {
    T* to = c.At(i / kVectors, i % kVectors * kLanes);
    hn::StoreU(add ? hn::Add(sums[i], hn::LoadU(d, to)) : sums[i], d, to);
  }
}

template <typename T>
void MultiplyPartOfTile(GemmShape part, const T* strip, const T* block, MatrixView<T> c, bool add) {
  using Blocking = GemmBlocking<T>;
  std::array<T, Blocking::kTileRows * Blocking::kTileColumns> whole;
  const MatrixView<T> tile{whole.data(), Blocking::kTileColumns};
  MultiplyTile(part.k, strip, block, tile, false);
  for (std::size_t row = 0; row < part.m; ++row) {
    for (std::size_t column = 0; column < part.n; ++column) {
      *c.At(row, column) = *tile.At(row, column) + (add ? *c.At(row, column) : T{0});
    }
  }
}

template <typename T>
void MultiplyPacked(GemmShape shape, const T* panel, const T* block, MatrixView<T> c, bool add) {
  using Blocking = GemmBlocking<T>;
  for (std::size_t row = 0; row < shape.m; row += Blocking::kTileRows) {
    const T* strip = panel + row * Blocking::kStripStride;
    const std::size_t rows = std::min(Blocking::kTileRows, shape.m - row);
    for (std::size_t column = 0; column < shape.n; column += Blocking::kTileColumns) {
      const std::size_t columns = std::min(Blocking::kTileColumns, shape.n - column);
      const T* part = block + column * shape.k;
      if (rows == Blocking::kTileRows && columns == Blocking::kTileColumns) {
        MultiplyTile(shape.k, strip, part, c.From(row, column), add);
      } else {
        MultiplyPartOfTile({rows, columns, shape.k}, strip, part, c.From(row, column), add);
      }
    }
  }
}

template <typename T>
void GemmOnOneThread(GemmShape shape, MatrixView<const T> a, MatrixView<const T> b,
                     MatrixView<T> c) {
  using Blocking = GemmBlocking<T>;
  constexpr std::size_t kBlockSize = Blocking::kDepth * Blocking::kBlockColumns;
  thread_local Array<T> packed(kBlockSize + Blocking::kPanelRows * Blocking::kStripStride);
  T* const block = packed.data();
  T* const panel = block + kBlockSize;
  for (std::size_t row = 0; row < shape.m; row += Blocking::kPanelRows) {
    const std::size_t rows = std::min(Blocking::kPanelRows, shape.m - row);
    for (std::size_t p = 0; p < shape.k; p += Blocking::kDepth) {
      const std::size_t depth = std::min(Blocking::kDepth, shape.k - p);
      PackPanel(a.From(row, p), rows, depth, panel);
      for (std::size_t column = 0; column < shape.n; column += Blocking::kBlockColumns) {
        const std::size_t columns = std::min(Blocking::kBlockColumns, shape.n - column);
        PackBlock(b.From(p, column), depth, columns, block);
        MultiplyPacked({rows, columns, depth}, panel, block, c.From(row, column), p != 0);
      }
    }
  }
}

// The threads form a grid over C, as square as can be, which keeps repeated packing least.
template <typename T>
void GemmPart(GemmShape shape, const T* a, const T* b, T* c, int thread, int threads) {
  int across = 1;
  for (int i = 2; i * i <= threads; ++i) {
    if (threads % i == 0) across = i;
  }
  const Range rows = PartOf(shape.m, GemmBlocking<T>::kTileRows, thread / across, threads / across);
  const Range columns = PartOf(shape.n, GemmBlocking<T>::kTileColumns, thread % across, across);
  if (rows.size == 0 || columns.size == 0) return;
  const auto part = MatrixView<T>{c, shape.n}.From(rows.begin, columns.begin);
  if (shape.k == 0) {
    for (std::size_t row = 0; row < rows.size; ++row) std::fill_n(part.At(row, 0), columns.size, 0);
    return;
  }
  GemmOnOneThread<T>({rows.size, columns.size, shape.k}, {a + rows.begin * shape.k, shape.k},
                     {b + columns.begin, shape.n}, part);
}

inline void SgemmPart(GemmShape shape, const float* a, const float* b, float* c, int thread,
                      int threads) {
  GemmPart(shape, a, b, c, thread, threads);
}

inline void DgemmPart(GemmShape shape, const double* a, const double* b, double* c, int thread,
                      int threads) {
  GemmPart(shape, a, b, c, thread, threads);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
