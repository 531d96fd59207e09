// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// By the vectors' size, since each release of Highway adds targets with AVX-512.
inline constexpr bool kIsAvx512 = HWY_ARCH_X86 && HWY_LANES(std::uint8_t) == 64;
inline constexpr bool kHas32Registers = kIsAvx512 || HWY_ARCH_ARM_A64;
inline constexpr std::size_t kLineBytes = 64;

template <typename T>
struct MatrixView {
  T* data;
  std::size_t stride;

  T* At(std::size_t row, std::size_t column) const { return data + row * stride + column; }
  MatrixView From(std::size_t row, std::size_t column) const { return {At(row, column), stride}; }
};

// Vectors that start at zero, and stay in registers provided that every loop over them is unrolled.
template <typename Tag, std::size_t kCount>
class Registers {
 public:
  HWY_INLINE Registers() {
#pragma GCC unroll 32
    for (auto& vector : vectors_) vector = hn::Zero(Tag());
  }

  HWY_INLINE hn::Vec<Tag>& operator[](std::size_t i) { return vectors_[i]; }

 private:
  hn::Vec<Tag> vectors_[kCount];
};

template <typename Tag>
HWY_INLINE hn::TFromD<Tag> AddLanes(Tag d, hn::Vec<Tag> vector) {
  return hn::GetLane(hn::SumOfLanes(d, vector));
}

HWY_INLINE void PrefetchBytes(const void* first, std::size_t bytes) {
  const auto* byte = static_cast<const char*>(first);
  for (std::size_t i = 0; i < bytes; i += kLineBytes) __builtin_prefetch(byte + i);
  __builtin_prefetch(byte + bytes - 1);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
