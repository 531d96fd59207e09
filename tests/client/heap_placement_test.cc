#include "client/heap_placement.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

namespace peakgate {
namespace {

using Block = std::array<char, 200>;

// Of the next so many blocks, after a set-up that leaves as many holes.
std::size_t BlocksInHoles(std::size_t count) {
  std::vector<std::unique_ptr<Block>> set_up(2 * count);
  std::vector<std::unique_ptr<Block>> later(count);
  SettleHeap(1);
  for (auto& block : set_up) block = std::make_unique<Block>();
  for (std::size_t i = 0; i < set_up.size(); i += 2) set_up[i].reset();
  SettleHeap(1);
  for (auto& block : later) block = std::make_unique<Block>();
  return std::count_if(later.begin(), later.end(),
                       [&](const auto& block) { return block < set_up.back(); });
}

TEST(SettleHeap, FillsAFewHolesAndLeavesAFragmentedHeapAsItIs) {
  if (::malloc_usable_size(std::make_unique<char>().get()) == 1)
    GTEST_SKIP() << "a sanitizer replaces the allocator";
  EXPECT_EQ(BlocksInHoles(100), 0U);
  EXPECT_GT(BlocksInHoles(20000), 18000U);
}

}  // namespace
}  // namespace peakgate
