#include "machine/cpu/dot_loops.h"

#include <cstring>

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

// In assembly, so that no compiler merges the chains or moves a product out of its loop.
namespace peakgate {
namespace {

// Four equal 8-bit integers, or two equal bf16, in a lane of 32 bits.
std::int32_t LaneOf(Precision precision, double value) {
  if (precision == Precision::kInt8) return static_cast<std::int32_t>(value) * 0x01010101;
  const auto wide = static_cast<float>(value);
  std::uint32_t bits = 0;
  std::memcpy(&bits, &wide, sizeof bits);
  return static_cast<std::int32_t>((bits >> 16U) * 0x00010001U);
}

double SumOfLanes(Precision precision, const void* lanes, std::size_t bytes) {
  double sum = 0;
  for (std::size_t at = 0; at < bytes; at += 4) {
    std::int32_t whole = 0;
    float real = 0;
    std::memcpy(&whole, static_cast<const char*>(lanes) + at, 4);
    std::memcpy(&real, &whole, 4);
    sum += precision == Precision::kInt8 ? whole : static_cast<double>(real);
  }
  return sum;
}

// A macro, since a function's target cannot be a template's argument. `code` adds the products of
// %[a] and %[b] to %[sum]. It may use %[ones], in 16-bit lanes, and overwrite %[spare].
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PEAKGATE_DOT_LOOP(Name, isa, precision, bytes, chains, registers, code)                    \
  __attribute__((target(isa))) PEAKGATE_TIMED_LOOP double Name(std::uint64_t steps, double factor, \
                                                               double addend) {                    \
    using Vector = std::int32_t __attribute__((vector_size(bytes)));                               \
    const Vector a = Vector{} + LaneOf(precision, factor);                                         \
    const Vector b = Vector{} + LaneOf(precision, addend);                                         \
    const Vector ones = Vector{} + 0x00010001;                                                     \
    Vector sums[chains];                                                                           \
    _Pragma("GCC unroll 24") for (int i = 0; i < (chains); ++i) sums[i] = Vector{};                \
    for (; steps != 0; --steps) {                                                                  \
      _Pragma("GCC unroll 24") for (int i = 0; i < (chains); ++i) {                                \
        Vector spare;                                                                              \
        asm volatile(code                                                                          \
                     : [sum] "+" registers(sums[i]), [spare] "=&" registers(spare)                 \
                     : [a] registers(a), [b] registers(b), [ones] registers(ones));                \
      }                                                                                            \
    }                                                                                              \
    Vector kept[chains];                                                                           \
    _Pragma("GCC unroll 24") for (int i = 0; i < (chains); ++i) kept[i] = sums[i];                 \
    return SumOfLanes(precision, kept, sizeof kept);                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

constexpr Precision kInt8 = Precision::kInt8;
constexpr Precision kBf16 = Precision::kBf16;

#if defined(__x86_64__)

#define PEAKGATE_THREE_STEPS                                               \
  "vpmaddubsw %[b], %[a], %[spare]; vpmaddwd %[ones], %[spare], %[spare];" \
  "vpaddd %[spare], %[sum], %[sum]"

// clang-format off
PEAKGATE_DOT_LOOP(Ssse3Int8, "ssse3", kInt8, 16, 10, "x",
                  "movdqa %[a], %[spare]; pmaddubsw %[b], %[spare]; pmaddwd %[ones], %[spare];"
                  "paddd %[spare], %[sum]")
PEAKGATE_DOT_LOOP(Avx2Int8, "avx2", kInt8, 32, 10, "x", PEAKGATE_THREE_STEPS)
PEAKGATE_DOT_LOOP(AvxVnniInt8, "avx2", kInt8, 32, 12, "x", "%{vex%} vpdpbusd %[b], %[a], %[sum]")
PEAKGATE_DOT_LOOP(Avx512Int8, "avx512bw", kInt8, 64, 24, "v", PEAKGATE_THREE_STEPS)
PEAKGATE_DOT_LOOP(Avx512VnniInt8, "avx512vnni", kInt8, 64, 24, "v", "vpdpbusd %[b], %[a], %[sum]")
PEAKGATE_DOT_LOOP(Avx512Bf16, "avx512bf16", kBf16, 64, 24, "v", "vdpbf16ps %[b], %[a], %[sum]")
// clang-format on

// Six tiles of sums, from two of factors. Each has 16 rows of 64 bytes.
template <Precision kPrecision>
PEAKGATE_TIMED_LOOP double AmxTiles(std::uint64_t steps, double factor, double addend) {
  struct alignas(64) {
    std::uint8_t palette[16] = {1};
    std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
    std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
  } const shape;
  alignas(64) std::int32_t tiles[6][256];
  for (std::int32_t& lane : tiles[0]) lane = LaneOf(kPrecision, factor);
  for (std::int32_t& lane : tiles[1]) lane = LaneOf(kPrecision, addend);
  const std::int64_t stride = 64;
  // Loading a shape zeroes all tiles.
  asm volatile("ldtilecfg %0; tileloadd (%1,%2), %%tmm6; tileloadd 1024(%1,%2), %%tmm7"
               :
               : "m"(shape), "r"(tiles), "r"(stride)
               : "memory");
#define PEAKGATE_SIX_TILES(code) code(0) code(1) code(2) code(3) code(4) code(5)
#define PEAKGATE_INT8_TILE(i) "tdpbssd %%tmm7, %%tmm6, %%tmm" #i ";"
#define PEAKGATE_BF16_TILE(i) "tdpbf16ps %%tmm7, %%tmm6, %%tmm" #i ";"
#define PEAKGATE_STORE_TILE(i) "tilestored %%tmm" #i ", " #i "*1024(%0,%1);"
  for (; steps != 0; --steps) {
    if constexpr (kPrecision == kInt8) asm volatile(PEAKGATE_SIX_TILES(PEAKGATE_INT8_TILE)::);
    if constexpr (kPrecision == kBf16) asm volatile(PEAKGATE_SIX_TILES(PEAKGATE_BF16_TILE)::);
  }
  asm volatile(PEAKGATE_SIX_TILES(PEAKGATE_STORE_TILE) "tilerelease"
               :
               : "r"(tiles), "r"(stride)
               : "memory");
  return SumOfLanes(kPrecision, tiles, sizeof tiles);
}

// Of CPUID's leaf 7, for what older compilers have no name for. Registers count from EAX.
bool HasFeature(unsigned subleaf, int in_register, unsigned bit) {
  unsigned values[4] = {};
  return __get_cpuid_count(7, subleaf, &values[0], &values[1], &values[2], &values[3]) != 0 &&
         (values[in_register] >> bit & 1U) != 0;
}

bool HasSsse3() { return __builtin_cpu_supports("ssse3") != 0; }
bool HasAvx2() { return __builtin_cpu_supports("avx2") != 0; }
bool HasAvxVnni() { return HasAvx2() && HasFeature(1, 0, 4); }
bool HasAvx512() { return __builtin_cpu_supports("avx512bw") != 0; }
bool HasAvx512Vnni() { return HasAvx512() && HasFeature(0, 2, 11); }
bool HasAvx512Bf16() { return HasAvx512() && HasFeature(1, 0, 5); }

// Linux lets a process use the tiles once it has asked.
template <unsigned kBit>
bool HasAmx() {
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  return HasFeature(0, 3, kBit) && ::syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}

constexpr DotLoop kDotLoops[] = {
    {kInt8, Unit::kVector, HasSsse3, {"SSSE3", 10 * 16, Ssse3Int8}},
    {kInt8, Unit::kVector, HasAvx2, {"AVX2", 10 * 32, Avx2Int8}},
    {kInt8, Unit::kVector, HasAvxVnni, {"AVX-VNNI", 12 * 32, AvxVnniInt8}},
    {kInt8, Unit::kVector, HasAvx512, {"AVX-512", 24 * 64, Avx512Int8}},
    {kInt8, Unit::kVector, HasAvx512Vnni, {"AVX-512 VNNI", 24 * 64, Avx512VnniInt8}},
    {kBf16, Unit::kVector, HasAvx512Bf16, {"AVX-512 BF16", 24 * 32, Avx512Bf16}},
    {kInt8, Unit::kMatrix, HasAmx<25>, {"AMX", 6 * 16 * 16 * 64, AmxTiles<kInt8>}},
    {kBf16, Unit::kMatrix, HasAmx<22>, {"AMX", 6 * 16 * 16 * 32, AmxTiles<kBf16>}},
};

#elif defined(__aarch64__)

#if defined(__clang__)
#define PEAKGATE_ARM(extension) extension
#else
#define PEAKGATE_ARM(extension) "arch=armv8.2-a+" extension
#endif

// clang-format off
PEAKGATE_DOT_LOOP(NeonDotInt8, PEAKGATE_ARM("dotprod"), kInt8, 16, 24, "w",
                  "sdot %[sum].4s, %[a].16b, %[b].16b")
PEAKGATE_DOT_LOOP(NeonMatrixInt8, PEAKGATE_ARM("i8mm"), kInt8, 16, 24, "w",
                  "smmla %[sum].4s, %[a].16b, %[b].16b")
PEAKGATE_DOT_LOOP(NeonDotBf16, PEAKGATE_ARM("bf16"), kBf16, 16, 24, "w",
                  "bfdot %[sum].4s, %[a].8h, %[b].8h")
PEAKGATE_DOT_LOOP(NeonMatrixBf16, PEAKGATE_ARM("bf16"), kBf16, 16, 24, "w",
                  "bfmmla %[sum].4s, %[a].8h, %[b].8h")
// clang-format on

// By their numbers, which older headers lack.
bool HasDotProducts() { return (::getauxval(AT_HWCAP) >> 20U & 1U) != 0; }
bool HasInt8Matrices() { return (::getauxval(AT_HWCAP2) >> 13U & 1U) != 0; }
bool HasBf16() { return (::getauxval(AT_HWCAP2) >> 14U & 1U) != 0; }

constexpr DotLoop kDotLoops[] = {
    {kInt8, Unit::kVector, HasDotProducts, {"NEON SDOT", 24 * 16, NeonDotInt8}},
    {kInt8, Unit::kMatrix, HasInt8Matrices, {"NEON SMMLA", 24 * 32, NeonMatrixInt8}},
    {kBf16, Unit::kVector, HasBf16, {"NEON BFDOT", 24 * 8, NeonDotBf16}},
    {kBf16, Unit::kMatrix, HasBf16, {"NEON BFMMLA", 24 * 16, NeonMatrixBf16}},
};

#else

constexpr std::span<const DotLoop> kDotLoops;

#endif

}  // namespace

std::span<const DotLoop> DotLoops() { return kDotLoops; }

}  // namespace peakgate
