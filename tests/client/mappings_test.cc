#include "base/mappings.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/small_files.h"

namespace peakgate {
namespace {

double CountMappings() {
  const std::string maps = ReadSmallFile("/proc/self/maps");
  return static_cast<double>(std::count(maps.begin(), maps.end(), '\n'));
}

TEST(AddRandomMappings, AddsAsManyAsDrawnAndNeverMoreThanAFewDozen) {
  CountMappings();  // its buffer may need a mapping
  for (const auto& [drawn, added] : {std::pair{5U, 5}, {20U, 20}, {0xffffffffU, 31}}) {
    const double before = CountMappings();
    AddRandomMappings(drawn);
    // The first and the last may merge with their neighbours.
    EXPECT_NEAR(CountMappings() - before, added, 1) << drawn;
  }
}

}  // namespace
}  // namespace peakgate
