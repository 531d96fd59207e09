// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

inline constexpr std::size_t kTileRows = kHas32Registers ? 8 : 6;
inline constexpr std::size_t kTileVectors = kHas32Registers ? 3 : 2;
// Better targets have lower numbers, so this takes in those for Zen 4 and Sapphire Rapids.
static_assert(HWY_TARGET > HWY_AVX3 || kTileRows * kTileVectors == 24);

template <typename T>
inline constexpr std::size_t kTileColumns = kTileVectors* HWY_LANES(T);

// Tiles of C that lie side by side. A and B may be packed, or the caller's own.
template <typename T>
struct TileRow {
  std::size_t depth = 0;
  MatrixView<const T> a;
  MatrixView<const T> b;   // of the first tile; whole vectors can be read
  std::size_t b_step = 0;  // to the next tile
  MatrixView<T> c;
  std::size_t columns = 0;
  bool add = false;
  std::size_t strips = 1;  // of such tiles, one below the other
};

// A lane of 32-bit integers holds four factors. Those of `a` are below 128, so no sum of two
// products overflows 16 bits.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> AddProducts(Tag d, hn::Vec<Tag> a, hn::Vec<Tag> b, hn::Vec<Tag> sum) {
  if constexpr (hwy::IsFloat<hn::TFromD<Tag>>()) {
    return hn::MulAdd(a, b, sum);
  } else {
    // Highway 1.0 has no name for these instructions.
    [[maybe_unused]] const auto ones = hn::Set(d, 0x00010001);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    return hn::Add(sum,
                   hn::Vec<Tag>{_mm512_madd_epi16(_mm512_maddubs_epi16(a.raw, b.raw), ones.raw)});
#elif HWY_TARGET == HWY_AVX2
    return hn::Add(sum,
                   hn::Vec<Tag>{_mm256_madd_epi16(_mm256_maddubs_epi16(a.raw, b.raw), ones.raw)});
#elif HWY_TARGET == HWY_SSSE3
    return hn::Add(sum, hn::Vec<Tag>{_mm_madd_epi16(_mm_maddubs_epi16(a.raw, b.raw), ones.raw)});
#else
    for (int left = 0; left < 32; left += 8) {
      const auto first = hn::ShiftRight<24>(hn::ShiftLeftSame(a, left));
      sum = hn::Add(sum, hn::Mul(first, hn::ShiftRight<24>(hn::ShiftLeftSame(b, left))));
    }
    return sum;
#endif
  }
}

// The first `count` lanes of one vector for each row, in pieces of kWidth lanes and less. A masked
// store takes longer on some CPUs, and others have none.
template <std::size_t kRows, std::size_t kWidth, typename T>
HWY_INLINE void StoreFirst(const T* vectors, std::size_t count, bool add, MatrixView<T> c) {
  if constexpr (kWidth > 0) {
    const hn::CappedTag<T, kWidth> d;
    const std::size_t done = count & kWidth;
    if (done != 0) {
#pragma GCC unroll 8
      for (std::size_t row = 0; row < kRows; ++row) {
        const auto sum = hn::LoadU(d, vectors + row * HWY_LANES(T));
        hn::StoreU(add ? hn::Add(sum, hn::LoadU(d, c.At(row, 0))) : sum, d, c.At(row, 0));
      }
    }
    StoreFirst<kRows, kWidth / 2>(vectors + done, count, add, c.From(0, done));
  }
}

template <std::size_t kRows, typename T>
HWY_NOINLINE void StoreRest(const T* vectors, std::size_t count, bool add, MatrixView<T> c) {
  StoreFirst<kRows, HWY_LANES(T) / 2>(vectors, count, add, c);
}

template <std::size_t kRows, std::size_t kVectors, typename T, typename Sums>
HWY_INLINE void AddSteps(const T*& a, std::size_t a_stride, const T* end, const T*& b,
                         std::size_t b_stride, Sums& sums) {
  const hn::ScalableTag<T> d;
#pragma GCC unroll 2
  for (; a != end; ++a, b += b_stride) {
    Registers<decltype(d), kVectors> factors;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) factors[v] = hn::LoadU(d, b + v * HWY_LANES(T));
#pragma GCC unroll 8
    for (std::size_t row = 0; row < kRows; ++row) {
      const auto factor = hn::Set(d, a[row * a_stride]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[row * kVectors + v] = AddProducts(d, factor, factors[v], sums[row * kVectors + v]);
      }
    }
  }
}

template <std::size_t kRows, std::size_t kVectors, typename T, typename Sums>
HWY_INLINE void StoreSums(Sums& sums, std::size_t last_lanes, bool add, MatrixView<T> c) {
  constexpr std::size_t kLanes = HWY_LANES(T);
  const hn::ScalableTag<T> d;
  alignas(kLineBytes) T rest[kRows * kLanes];
  T* to = c.data;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < kRows; ++row, to += c.stride) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      const auto sum = sums[row * kVectors + v];
      if (v == kVectors - 1 && last_lanes < kLanes) {
        hn::Store(sum, d, rest + row * kLanes);
      } else {
        hn::StoreU(add ? hn::Add(sum, hn::LoadU(d, to + v * kLanes)) : sum, d, to + v * kLanes);
      }
    }
  }
  if (last_lanes < kLanes)
    StoreRest<kRows>(rest, last_lanes, add, c.From(0, (kVectors - 1) * kLanes));
}

// Each tile is kVectors wide; only the last vector of the last one may stick out.
template <typename T, std::size_t kRows, std::size_t kVectors>
void MultiplyTiles(const TileRow<T>& tiles) {
  constexpr std::size_t kLanes = HWY_LANES(T);
  constexpr std::size_t kStepsPerRow = 16;
  const TileRow<T> job = tiles;
  const bool is_deep = job.depth > kRows * kStepsPerRow;
  for (std::size_t top = 0; top < job.strips * kRows; top += kRows) {
    const T* tile = job.b.data;
    for (std::size_t column = 0; column < job.columns;
         column += kVectors * kLanes, tile += job.b_step) {
      Registers<hn::ScalableTag<T>, kRows * kVectors> sums;
      const MatrixView<T> c = job.c.From(top, column);
      const T* a = job.a.At(top, 0);
      const T* b = tile;
      const T* const end = a + job.depth;
      // C's rows are fetched one at a time, so that their misses do not crowd out those of B.
      for (std::size_t row = 0; is_deep && row < kRows; ++row) {
        PrefetchBytes(c.At(row, 0), kVectors * kLanes * sizeof(T));
        AddSteps<kRows, kVectors>(a, job.a.stride, a + kStepsPerRow, b, job.b.stride, sums);
      }
      AddSteps<kRows, kVectors>(a, job.a.stride, end, b, job.b.stride, sums);
      const std::size_t last_lanes = job.columns - column - (kVectors - 1) * kLanes;
      if (last_lanes >= kLanes && !job.add) {
        StoreSums<kRows, kVectors>(sums, kLanes, false, c);
      } else {
        StoreSums<kRows, kVectors>(sums, last_lanes, job.add, c);
      }
    }
  }
}

template <typename T, std::size_t... kIndexes>
constexpr auto TileLoopsOf(std::index_sequence<kIndexes...> /*indexes*/) {
  return std::array{&MultiplyTiles<T, kIndexes / kTileVectors + 1, kIndexes % kTileVectors + 1>...};
}

// For 1 to kTileRows rows.
template <typename T>
void MultiplyRows(std::size_t rows, TileRow<T> job) {
  constexpr std::size_t kLanes = HWY_LANES(T);
  static constexpr auto kLoops =
      TileLoopsOf<T>(std::make_index_sequence<kTileRows * kTileVectors>());
  const auto* loops = &kLoops[(rows - 1) * kTileVectors];
  const std::size_t vectors = (job.columns + kLanes - 1) / kLanes;
  const std::size_t wide = std::min(job.columns, vectors / kTileVectors * kTileColumns<T>);
  const std::size_t rest = job.columns - wide;
  job.columns = wide;
  if (wide != 0) loops[kTileVectors - 1](job);
  if (rest == 0) return;
  job.b.data += vectors / kTileVectors * job.b_step;
  job.c.data += wide;
  job.columns = rest;
  loops[vectors % kTileVectors - 1](job);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
