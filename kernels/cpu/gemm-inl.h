// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// A tile of C stays in registers, a strip of A in L1, a block of B in L2 and a panel of A in L3.
// `T` is the type of C and of the packed factors.
template <typename T>
struct GemmBlocking {
  static constexpr std::size_t kDepth = 2048 / sizeof(T);
  // One line more than the depth, so that a strip's rows fall on different sets of L1.
  static constexpr std::size_t kStripStride = kDepth + kLineBytes / sizeof(T);
  // 480 KiB where L2 has 1 MiB or more, as on every CPU with AVX-512; else 192 KiB.
  static constexpr std::size_t kBlockColumns = kIsAvx512 ? 240 : 96;
  static constexpr std::size_t kPanelRows = 2064;
  static_assert(kBlockColumns % kTileColumns<T> == 0);
};

// The numbers of A and B in one packed factor: one, or four of 8 bits.
template <typename T, typename In>
inline constexpr std::size_t kStepsInAFactor = std::is_same_v<T, In> ? 1 : 4;

template <typename T, typename In>
void PackPanel(MatrixView<const In> a, std::size_t rows, std::size_t steps, T* packed) {
  for (std::size_t row = 0; row < rows; ++row, packed += GemmBlocking<T>::kStripStride) {
    if (row + 2 < rows) PrefetchBytes(a.At(row + 2, 0), steps * sizeof(In));
    packed[(steps - 1) / kStepsInAFactor<T, In>] = 0;
    std::memcpy(packed, a.At(row, 0), steps * sizeof(In));
  }
}

// From one row of B, or from four.
template <typename T, typename In, std::size_t kSteps>
HWY_INLINE hn::Vec<hn::ScalableTag<T>> FactorsAt(const std::array<const In*, kSteps>& rows,
                                                 std::size_t column) {
  const hn::ScalableTag<T> d;
  if constexpr (kSteps == 1) {
    return hn::LoadU(d, rows[0] + column);
  } else {
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    auto factors = hn::Zero(d);
#pragma GCC unroll 4
    for (std::size_t i = 1; i <= kSteps; ++i) {
      const auto row =
          hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(rows[kSteps - i] + column));
      factors = hn::Or(hn::ShiftLeft<8>(factors), hn::PromoteTo(d, row));
    }
    return factors;
  }
}

// Each tile's columns lie together, in the order in which MultiplyTiles reads them.
template <typename T, typename In>
void PackBlock(MatrixView<const In> b, std::size_t steps, std::size_t columns, T* packed) {
  constexpr std::size_t kLanes = HWY_LANES(T);
  constexpr std::size_t kWidth = kTileColumns<T>;
  constexpr std::size_t kSteps = kStepsInAFactor<T, In>;
  const hn::ScalableTag<T> d;
  const std::size_t depth = (steps + kSteps - 1) / kSteps;
  const bool is_far = steps * b.stride * sizeof(In) > (128 << 10);
  const In* const end = b.At(steps - 1, columns);
  for (std::size_t p = 0; p < steps; p += kSteps) {
    for (std::size_t ahead = p + 4 * kSteps; is_far && ahead < std::min(steps, p + 5 * kSteps);
         ++ahead)
      PrefetchBytes(b.At(ahead, 0), columns * sizeof(In));
    // For a row that B lacks, A's factor has a zero.
    std::array<const In*, kSteps> rows;
    for (std::size_t i = 0; i < kSteps; ++i) rows[i] = b.At(std::min(p + i, steps - 1), 0);
    T* to = packed + p / kSteps * kWidth;
    // A tile that sticks out takes the start of the next row along, of which no sum is kept.
    for (std::size_t column = 0; column < columns; column += kWidth, to += depth * kWidth) {
      std::array<In, kSteps * kWidth> rest;
      if (end - rows.back() < static_cast<std::ptrdiff_t>(kWidth)) {
        rest.fill(0);
        for (std::size_t i = 0; i < kSteps; ++i) {
          std::copy_n(rows[i], std::min(columns - column, kWidth), &rest[i * kWidth]);
          rows[i] = &rest[i * kWidth];
        }
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kWidth; i += kLanes) hn::Store(FactorsAt<T>(rows, i), d, to + i);
      for (const In*& row : rows) row += kWidth;
    }
  }
}

// The last strips share what is left, since a thin one would wait for its few sums.
template <typename T>
void MultiplyStrips(std::size_t rows, TileRow<T> job) {
  while (rows != 0) {
    const std::size_t strips = (rows + kTileRows - 1) / kTileRows;
    const std::size_t height = strips > 3 ? kTileRows : (rows + strips - 1) / strips;
    // A second call, for the last columns, should find its rows of A still in L1.
    const bool has_one_call = job.columns <= kTileColumns<T> ||
                              (job.columns - 1) % kTileColumns<T> >= kTileColumns<T> - HWY_LANES(T);
    job.strips = strips > 3 ? std::min(strips - 3, has_one_call ? strips : 1 + 512 / job.depth) : 1;
    MultiplyRows(height, job);
    rows -= job.strips * height;
    if (rows == 0) return;
    job.a = job.a.From(job.strips * height, 0);
    job.c = job.c.From(job.strips * height, 0);
  }
}

// With a column or two, a vector is better filled along k.
template <typename T>
void GemmOfFewColumns(GemmShape shape, MatrixView<const T> a, MatrixView<const T> b,
                      MatrixView<T> c, T* packed) {
  constexpr std::size_t kGroup = 8;
  for (std::size_t p = 0; p < shape.k; ++p) {
    for (std::size_t j = 0; j < shape.n; ++j) packed[j * shape.k + p] = *b.At(p, j);
  }
  for (std::size_t row = 0; row < shape.m; row += kGroup) {
    const std::size_t top = std::min(row, shape.m - kGroup);
    for (std::size_t j = 0; j < shape.n; ++j)
      DotRows<kGroup>(shape.k, a.At(top, 0), a.stride, packed + j * shape.k, c.At(top, j),
                      c.stride);
  }
}

// With few rows, each number of B is used too seldom to be worth packing. Some of its rows at a
// time are read from end to end instead, as the prefetchers like. Returns the columns that it did.
template <typename T>
std::size_t GemmOfFewRows(GemmShape shape, MatrixView<const T> a, MatrixView<const T> b,
                          MatrixView<T> c) {
  // The more rows, the more it costs to pass over C again.
  const std::size_t depth = shape.m <= 12 ? 8 : 64;
  const std::size_t width = 8192 / depth / kTileColumns<T> * kTileColumns<T>;
  const std::size_t whole = shape.n / HWY_LANES(T) * HWY_LANES(T);
  for (std::size_t column = 0; column < whole; column += width) {
    for (std::size_t p = 0; p < shape.k; p += depth) {
      MultiplyStrips<T>(
          shape.m, {std::min(depth, shape.k - p), a.From(0, p), b.From(p, column), kTileColumns<T>,
                    c.From(0, column), std::min(width, whole - column), p != 0});
    }
  }
  return whole;
}

template <typename T, typename In>
void GemmOnOneThread(GemmShape shape, MatrixView<const In> a, MatrixView<const In> b,
                     MatrixView<T> c) {
  using Blocking = GemmBlocking<T>;
  constexpr std::size_t kSteps = kStepsInAFactor<T, In>;
  constexpr std::size_t kBlockSize = Blocking::kDepth * Blocking::kBlockColumns;
  thread_local Array<T> packed(kBlockSize + Blocking::kPanelRows * Blocking::kStripStride);
  T* const block = packed.data();
  T* const panel = block + kBlockSize;
  if constexpr (kSteps == 1) {
    if (shape.m >= 8 && shape.n <= HWY_LANES(T) / 2 && shape.k >= 16 * shape.n &&
        shape.n * shape.k <= packed.size())
      return GemmOfFewColumns(shape, a, b, c, block);
    if (shape.m <= 32) {
      const std::size_t done = GemmOfFewRows(shape, a, b, c);
      shape.n -= done;
      b = b.From(0, done);
      c = c.From(0, done);
    }
  }
  // With few columns, the same holds for A.
  const bool packs_a = kSteps > 1 || (shape.n > 192 && shape.k > 64);
  // A shallow block can be wider, so that C is written in long runs.
  const std::size_t depth = std::min((shape.k + kSteps - 1) / kSteps, Blocking::kDepth);
  const std::size_t width = Blocking::kDepth / depth * Blocking::kBlockColumns;
  for (std::size_t row = 0; row < shape.m && shape.n != 0; row += Blocking::kPanelRows) {
    const std::size_t rows = std::min(Blocking::kPanelRows, shape.m - row);
    for (std::size_t p = 0; p < shape.k; p += kSteps * Blocking::kDepth) {
      const std::size_t steps = std::min(kSteps * Blocking::kDepth, shape.k - p);
      TileRow<T> job{.depth = (steps + kSteps - 1) / kSteps,
                     .a = {panel, Blocking::kStripStride},
                     .b = {block, kTileColumns<T>},
                     .add = p != 0};
      job.b_step = job.depth * kTileColumns<T>;
      if (packs_a) {
        PackPanel(a.From(row, p), rows, steps, panel);
      } else if constexpr (kSteps == 1) {
        job.a = a.From(row, p);
      }
      for (std::size_t column = 0; column < shape.n; column += width) {
        job.columns = std::min(width, shape.n - column);
        job.c = c.From(row, column);
        PackBlock(b.From(p, column), steps, job.columns, block);
        MultiplyStrips(rows, job);
      }
    }
  }
}

// The threads form a grid over C, as square as can be, which keeps repeated packing least.
template <typename T, typename In>
void GemmPart(GemmShape shape, const In* a, const In* b, T* c, int thread, int threads) {
  int across = 1;
  for (int i = 2; i * i <= threads; ++i) {
    if (threads % i == 0) across = i;
  }
  const Range rows = PartOf(shape.m, kTileRows, thread / across, threads / across);
  const Range columns = PartOf(shape.n, kTileColumns<T>, thread % across, across);
  if (rows.size == 0 || columns.size == 0) return;
  const auto part = MatrixView<T>{c, shape.n}.From(rows.begin, columns.begin);
  if (shape.k == 0) {
    for (std::size_t row = 0; row < rows.size; ++row) std::fill_n(part.At(row, 0), columns.size, 0);
    return;
  }
  GemmOnOneThread<T, In>({rows.size, columns.size, shape.k}, {a + rows.begin * shape.k, shape.k},
                         {b + columns.begin, shape.n}, part);
}

inline void SgemmPart(GemmShape shape, const float* a, const float* b, float* c, int thread,
                      int threads) {
  GemmPart(shape, a, b, c, thread, threads);
}

inline void Int8GemmPart(GemmShape shape, const std::int8_t* a, const std::int8_t* b,
                         std::int32_t* c, int thread, int threads) {
  GemmPart(shape, a, b, c, thread, threads);
}

inline void DgemmPart(GemmShape shape, const double* a, const double* b, double* c, int thread,
                      int threads) {
  GemmPart(shape, a, b, c, thread, threads);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
