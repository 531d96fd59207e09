// Compiled once for each instruction set, by kernels.cc.

namespace peakgate::kernels::HWY_NAMESPACE {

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
  for (std::size_t i = 0; i < whole; i += kLanes) highest = hn::Max(highest, hn::LoadU(d, a + i));
  highest = hn::MaxOfLanes(d, highest);

  // Highway's Exp is 0 below -104, but converts its argument to an integer on the way.
  const auto least = hn::Set(d, -128.0F);
  const auto rest_powers = hn::Exp(d, hn::Max(least, hn::Sub(hn::LoadU(d, rest.data()), highest)));
  auto sum = rest_powers;
  for (std::size_t i = 0; i < whole; i += kLanes) {
    const auto powers = hn::Exp(d, hn::Max(least, hn::Sub(hn::LoadU(d, a + i), highest)));
    hn::StoreU(powers, d, out + i);
    sum = hn::Add(sum, powers);
  }

  const auto scale = hn::Set(d, 1 / AddLanes(d, sum));
  for (std::size_t i = 0; i < whole; i += kLanes) {
    hn::StoreU(hn::Mul(hn::LoadU(d, out + i), scale), d, out + i);
  }
  hn::StoreU(hn::Mul(rest_powers, scale), d, rest.data());
  std::copy_n(rest.begin(), n - whole, out + whole);
}

}  // namespace peakgate::kernels::HWY_NAMESPACE
