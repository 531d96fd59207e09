#include "machine/cpu/probe_loops.h"

// Every target is compiled, whatever -march says. The user's own Highway options do not apply.
#undef HWY_COMPILE_ONLY_EMU128
#undef HWY_COMPILE_ONLY_SCALAR
#undef HWY_COMPILE_ONLY_STATIC
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/cpu/probe_loops.cc"
#include <hwy/foreach_target.h>  // before highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#undef PEAKGATE_PROBED_SET
#if HWY_TARGET == HWY_SSSE3
#define PEAKGATE_PROBED_SET "SSSE3"
#elif HWY_TARGET == HWY_AVX2
#define PEAKGATE_PROBED_SET "AVX2"
#elif HWY_TARGET == HWY_AVX3
#define PEAKGATE_PROBED_SET "AVX-512"
#elif HWY_TARGET == HWY_NEON
#define PEAKGATE_PROBED_SET "NEON"
#endif

#ifdef PEAKGATE_PROBED_SET

// Plain arrays, since std::array is not inlined under -fno-inline.
HWY_BEFORE_NAMESPACE();
namespace peakgate::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Enough independent chains to hide the latency on every port, and few enough for the registers.
constexpr int kEnoughChains = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 24 : 12;

template <typename T, int kChains>
PEAKGATE_TIMED_LOOP double MultiplyAdd(std::uint64_t steps, double factor, double addend) {
  const hn::ScalableTag<T> d;
  const auto factors = hn::Set(d, static_cast<T>(factor));
  const auto addends = hn::Set(d, static_cast<T>(addend));
  // Chains that started alike would be merged into one.
  hn::Vec<decltype(d)> chains[kChains];
#pragma GCC unroll 24
  for (int i = 0; i < kChains; ++i) chains[i] = hn::Set(d, static_cast<T>(i));
  for (; steps != 0; --steps) {
#pragma GCC unroll 24
    for (auto& chain : chains) {
#if HWY_TARGET == HWY_SSSE3
      // Without a fused instruction, a product of two constants would leave the loop.
      chain = hn::MulAdd(chain, factors, addends);
#else
      chain = hn::MulAdd(factors, addends, chain);
#endif
    }
  }
  auto gain = hn::Zero(d);
#pragma GCC unroll 24
  for (int i = 0; i < kChains; ++i) {
    gain = hn::Add(gain, hn::Sub(chains[i], hn::Set(d, static_cast<T>(i))));
  }
  return hn::GetLane(hn::SumOfLanes(d, gain));
}

template <typename T, int kChains = kEnoughChains>
constexpr ComputeLoop kComputeLoop = {PEAKGATE_PROBED_SET, kChains* static_cast<int>(HWY_LANES(T)),
                                      MultiplyAdd<T, kChains>};

enum class Write { kNone, kInPlace, kCached, kPastCaches };

constexpr int ArraysPerGroup(int reads, Write write) {
  return reads + (write == Write::kCached || write == Write::kPastCaches ? 1 : 0);
}

// Integer sums, so that arithmetic never holds the loads back and results are exact.
template <int kGroups, int kReads, Write kWrite>
PEAKGATE_TIMED_LOOP std::uint64_t Stream(const StreamArrays& arrays, std::uint64_t passes) {
  constexpr int kArrays = ArraysPerGroup(kReads, kWrite);
  constexpr std::size_t kLanes = HWY_LANES(std::uint64_t);
  constexpr std::size_t kVectors = kGroups == 1 ? 8 : 4;
  const hn::ScalableTag<std::uint64_t> d;
  const std::size_t stride = arrays.stride;
  std::uint64_t* const first = arrays.first;
  std::uint64_t* const end = first + arrays.words;
  const auto one = hn::Set(d, 1);
  hn::Vec<decltype(d)> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  for (; passes != 0; --passes) {
    for (std::uint64_t* at = first; at != end; at += kVectors * kLanes) {
#pragma GCC unroll 8
      for (std::size_t group = 0; group < kGroups; ++group) {
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v) {
          std::uint64_t* const word = at + group * kArrays * stride + v * kLanes;
          auto sum = kWrite == Write::kNone ? sums[v % 4] : one;
          if constexpr (kReads > 0) sum = hn::Add(sum, hn::Load(d, word));
          if constexpr (kReads > 1) sum = hn::Add(sum, hn::Load(d, word + stride));
          if constexpr (kWrite == Write::kNone) {
            sums[v % 4] = sum;
          } else if constexpr (kWrite == Write::kPastCaches) {
            hn::Stream(sum, d, word + (kArrays - 1) * stride);
          } else {
            hn::Store(sum, d, word + (kArrays - 1) * stride);
          }
        }
      }
    }
    asm volatile("" : : : "memory");  // every pass must reach memory
  }
  if constexpr (kWrite == Write::kPastCaches) hwy::FlushStream();
  const auto total = hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]));
  return hn::GetLane(hn::SumOfLanes(d, total));
}

template <int kGroups, int kReads, Write kWrite>
constexpr StreamLoop Pattern(const char* name) {
  return {name,
          kGroups,
          ArraysPerGroup(kReads, kWrite),
          kReads,
          kWrite == Write::kNone ? 0 : 1,
          Stream<kGroups, kReads, kWrite>};
}

// One stream cannot keep enough misses in flight on some CPUs; on others, many collide.
constexpr StreamLoop kStreamLoops[] = {
    Pattern<1, 1, Write::kNone>("read"),
    Pattern<4, 1, Write::kNone>("read x4"),
    Pattern<8, 1, Write::kNone>("read x8"),
    Pattern<1, 0, Write::kCached>("fill"),
    Pattern<1, 1, Write::kCached>("copy"),
    Pattern<1, 2, Write::kCached>("triad"),
    Pattern<1, 1, Write::kInPlace>("update"),
    Pattern<4, 1, Write::kInPlace>("update x4"),
    Pattern<1, 2, Write::kInPlace>("axpy"),
    Pattern<2, 2, Write::kInPlace>("axpy x2"),
    Pattern<1, 0, Write::kPastCaches>("non-temporal fill"),
    Pattern<1, 1, Write::kPastCaches>("non-temporal copy"),
    Pattern<4, 1, Write::kPastCaches>("non-temporal copy x4"),
    Pattern<1, 2, Write::kPastCaches>("non-temporal triad"),
    Pattern<2, 2, Write::kPastCaches>("non-temporal triad x2"),
};

constexpr ProbeLoops kProbeLoops = {
    PEAKGATE_PROBED_SET,    kComputeLoop<float>, kComputeLoop<double>,
    kComputeLoop<float, 1>, kStreamLoops,        sizeof(kStreamLoops) / sizeof(StreamLoop)};

}  // namespace
}  // namespace peakgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // PEAKGATE_PROBED_SET

#if HWY_ONCE
namespace peakgate {

const ProbeLoops* FindProbeLoops([[maybe_unused]] std::string_view instruction_set) {
#if HWY_TARGETS & HWY_SSSE3
  if (instruction_set == "SSSE3") return &N_SSSE3::kProbeLoops;
#endif
#if HWY_TARGETS & HWY_AVX2
  if (instruction_set == "AVX2") return &N_AVX2::kProbeLoops;
#endif
#if HWY_TARGETS & HWY_AVX3
  if (instruction_set == "AVX-512") return &N_AVX3::kProbeLoops;
#endif
#if HWY_TARGETS & HWY_NEON
  if (instruction_set == "NEON") return &N_NEON::kProbeLoops;
#endif
  return nullptr;
}

}  // namespace peakgate
#endif  // HWY_ONCE
