#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "peakgate/sweep.h"

// How a cost grows with the size. All pure.
namespace peakgate {

struct SizedCost {
  std::int64_t size = 0;
  double cost = 0;
};

const char* NameOf(Complexity complexity);  // "O(n log n)"
// By what factor it lets a cost grow between two sizes.
double AllowedGrowth(Complexity complexity, std::int64_t from, std::int64_t to);

// The places of up to four rising sizes that span them all, the last among them, each about twice
// the one before or more. A shape takes at least kLeastSpreadSizes.
std::vector<std::size_t> SpreadSizes(std::span<const std::int64_t> sizes);
inline constexpr std::size_t kLeastSpreadSizes = 3;

// Of the cost over what a complexity allows. A higher complexity keeps on rising, which a change of
// algorithm, or of the cache that holds the data, does not.
enum class Growth {
  kFlat,
  kLevelsOff,
  kRises,  // by at least half a logarithm, and to the end
  kSoars,  // by about a power of the size, over more steps than a machine has caches between
};

// For spread sizes.
Growth GrowthOf(std::span<const SizedCost> costs, Complexity complexity);

}  // namespace peakgate
