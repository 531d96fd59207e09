#include "gate/limits/growth.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace peakgate {
namespace {

struct PowerLaw {
  const char* name;
  int power;
  int logarithms;
};

constexpr std::array<PowerLaw, 6> kPowerLaws = {{{"O(1)", 0, 0},
                                                 {"O(log n)", 0, 1},
                                                 {"O(n)", 1, 0},
                                                 {"O(n log n)", 1, 1},
                                                 {"O(n^2)", 2, 0},
                                                 {"O(n^3)", 3, 0}}};

double RatioOf(std::int64_t from, std::int64_t to) {
  return static_cast<double>(to) / static_cast<double>(from);
}

}  // namespace

const char* NameOf(Complexity complexity) {
  return kPowerLaws.at(static_cast<std::size_t>(complexity)).name;
}

double AllowedGrowth(Complexity complexity, std::int64_t from, std::int64_t to) {
  const PowerLaw& law = kPowerLaws.at(static_cast<std::size_t>(complexity));
  const auto logarithm = [](std::int64_t size) { return std::log(std::max<double>(size, 2)); };
  return std::pow(RatioOf(from, to), law.power) *
         std::pow(logarithm(to) / logarithm(from), law.logarithms);
}

std::vector<std::size_t> SpreadSizes(std::span<const std::int64_t> sizes) {
  constexpr double kLeastStep = 1.9;
  if (sizes.empty()) return {};
  std::vector<std::size_t> best;
  // The widest steps that still leave four.
  for (double step = std::max(kLeastStep, 0.95 * std::cbrt(RatioOf(sizes.front(), sizes.back())));;
       step *= 0.8) {
    std::vector<std::size_t> places = {sizes.size() - 1};
    for (std::size_t i = sizes.size() - 1; i-- > 0 && places.size() < 4;) {
      if (RatioOf(sizes[i], sizes[places.front()]) >= std::max(step, kLeastStep))
        places.insert(places.begin(), i);
    }
    if (places.size() > best.size()) best = places;
    if (best.size() == 4 || step <= kLeastStep) return best;
  }
}

Growth GrowthOf(std::span<const SizedCost> costs, Complexity complexity) {
  const auto excess = [&](const SizedCost& from, const SizedCost& to) {
    return to.cost / from.cost / AllowedGrowth(complexity, from.size, to.size);
  };
  double total = 1;
  int rising = 0;  // steps in a row, up to the last
  int soaring = 0;
  double last = 1;
  double last_power = 0;
  for (std::size_t i = 1; i < costs.size(); ++i) {
    const SizedCost& from = costs[i - 1];
    total = std::max(total, excess(from, costs.back()));
    last = excess(from, costs[i]);
    last_power = std::log(last) / std::log(RatioOf(from.size, costs[i].size));
    rising =
        last * last >= AllowedGrowth(Complexity::kLogN, from.size, costs[i].size) ? rising + 1 : 0;
    soaring = last_power >= 0.75 ? soaring + 1 : 0;
  }
  if (soaring >= 3 && total >= 6) return Growth::kSoars;
  if ((rising >= 2 && total >= 1.3) || (last_power >= 0.4 && last >= 1.7)) return Growth::kRises;
  return last <= 1.03 && total <= 1.15 ? Growth::kFlat : Growth::kLevelsOff;
}

}  // namespace peakgate
