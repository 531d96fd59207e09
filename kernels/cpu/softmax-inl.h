// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

// For x <= 0, to within 3e-7 of 1. From -88 down it is 0.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> ExpOfNegative(Tag d, hn::Vec<Tag> x) {
  const auto log2_e = hn::Set(d, std::numbers::log2e_v<float>);
  // Adding this leaves a whole number in the lowest bits, and with the bias of an exponent.
  const auto shift = hn::Set(d, 0x1.8p23F + 127);
  x = hn::Max(hn::Set(d, -88.0F), x);
  const auto shifted = hn::MulAdd(x, log2_e, shift);
  const auto fraction = hn::MulSub(x, log2_e, hn::Sub(shifted, shift));
  // A minimax fit of 2^fraction, from -1/2 to 1/2.
  // NOLINTBEGIN(modernize-use-std-numbers): one is only near ln 2
  constexpr std::array kFactors = {0.00967554935F, 0.0555071328F, 0.240221196F, 0.693146967F,
                                   1.00000007F};
  // NOLINTEND(modernize-use-std-numbers)
  auto power = hn::Set(d, 0.00132764946F);
#pragma GCC unroll 5
  for (const float factor : kFactors) power = hn::MulAdd(power, fraction, hn::Set(d, factor));
  const auto whole = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted));
  return hn::Mul(power, hn::BitCast(d, whole));
}

inline void SoftmaxRow(std::size_t n, const float* a, float* out) {
  constexpr std::size_t kLanes = HWY_LANES(float);
  const hn::ScalableTag<float> d;
  const std::size_t whole = n / kLanes * kLanes;
  // The padding's exponential is 0.
  std::array<float, kLanes> rest;
  rest.fill(-std::numeric_limits<float>::infinity());
  std::copy(a + whole, a + n, rest.begin());

  // Taking the maximum away keeps every exponential from overflowing.
  auto highest = hn::LoadU(d, rest.data());
  const std::size_t quarter = whole / kLanes / 4 * kLanes;
  for (std::size_t i = 0; i < quarter; i += kLanes) {
    const auto first = hn::Max(hn::LoadU(d, a + i), hn::LoadU(d, a + quarter + i));
    const auto second =
        hn::Max(hn::LoadU(d, a + 2 * quarter + i), hn::LoadU(d, a + 3 * quarter + i));
    highest = hn::Max(highest, hn::Max(first, second));
  }
  for (std::size_t i = 4 * quarter; i < whole; i += kLanes)
    highest = hn::Max(highest, hn::LoadU(d, a + i));
  highest = hn::MaxOfLanes(d, highest);

  const auto rest_powers = ExpOfNegative(d, hn::Sub(hn::LoadU(d, rest.data()), highest));
  auto sum = rest_powers;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < whole; i += kLanes) {
    const auto powers = ExpOfNegative(d, hn::Sub(hn::LoadU(d, a + i), highest));
    hn::StoreU(powers, d, out + i);
    sum = hn::Add(sum, powers);
  }

  const auto scale = hn::Set(d, 1 / AddLanes(d, sum));
#pragma GCC unroll 4
  for (std::size_t i = 0; i < whole; i += kLanes) {
    hn::StoreU(hn::Mul(hn::LoadU(d, out + i), scale), d, out + i);
  }
  hn::StoreU(hn::Mul(rest_powers, scale), d, rest.data());
  std::copy_n(rest.begin(), n - whole, out + whole);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
