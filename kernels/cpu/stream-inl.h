// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

template <StreamKind kKind, typename Tag>
HWY_INLINE hn::Vec<Tag> StreamValue(Tag d, const StreamInput& in, std::size_t i) {
  const auto a = hn::LoadU(d, in.a + i);
  if constexpr (kKind == StreamKind::kCopy) return a;
  if constexpr (kKind == StreamKind::kScale) return hn::Mul(hn::Set(d, in.scalar), a);
  if constexpr (kKind == StreamKind::kAdd) return hn::Add(a, hn::LoadU(d, in.b + i));
  return hn::MulAdd(hn::Set(d, in.scalar), hn::LoadU(d, in.b + i), a);
}

template <StreamKind kKind, bool kNonTemporal>
void StreamRange(StreamInput in, Range range, double* out) {
  constexpr std::size_t kLanes = HWY_LANES(double);
  constexpr std::size_t kStep = 2 * kLineBytes / sizeof(double);
  const hn::ScalableTag<double> d;
  const hn::CappedTag<double, 1> one;
  const std::size_t end = range.begin + range.size;
  std::size_t i = range.begin;
  // A non-temporal store is fast only when it fills a whole line.
  for (; i < end && reinterpret_cast<std::uintptr_t>(out + i) % kLineBytes != 0; ++i) {
    out[i] = hn::GetLane(StreamValue<kKind>(one, in, i));
  }
  for (; i + kStep <= end; i += kStep) {
#pragma GCC unroll 16
    for (std::size_t j = 0; j < kStep; j += kLanes) {
      if constexpr (kNonTemporal) {
        hn::Stream(StreamValue<kKind>(d, in, i + j), d, out + i + j);
      } else {
        hn::Store(StreamValue<kKind>(d, in, i + j), d, out + i + j);
      }
    }
  }
  for (; i < end; ++i) out[i] = hn::GetLane(StreamValue<kKind>(one, in, i));
  if constexpr (kNonTemporal) hwy::FlushStream();
}

template <StreamKind kKind>
void StreamPartOfKind(const StreamInput& in, Range range, double* out) {
  const std::size_t arrays = in.b != nullptr ? 3 : 2;
  if (arrays * in.size * sizeof(double) >= kNonTemporalBytes) {
    StreamRange<kKind, true>(in, range, out);
  } else {
    StreamRange<kKind, false>(in, range, out);
  }
}

inline void StreamPart(StreamKind kind, const StreamInput& in, Range range, double* out) {
  switch (kind) {
    case StreamKind::kCopy:
      return StreamPartOfKind<StreamKind::kCopy>(in, range, out);
    case StreamKind::kScale:
      return StreamPartOfKind<StreamKind::kScale>(in, range, out);
    case StreamKind::kAdd:
      return StreamPartOfKind<StreamKind::kAdd>(in, range, out);
    case StreamKind::kTriad:
      return StreamPartOfKind<StreamKind::kTriad>(in, range, out);
  }
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
