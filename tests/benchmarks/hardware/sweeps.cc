// Sweeps that must pass, in Sound, and that must fail, in Planted.

#include <algorithm>
#include <cstdint>
#include <unordered_set>

#include "limited.h"

namespace {

using peakgate::Complexity;
using peakgate::Sweep;
using peakgate::Workload;
using Keys = std::vector<int>;

template <typename Function>
Sweep OverKeys(const std::vector<std::int64_t>& sizes, Function function) {
  return {sizes, [=](std::int64_t n) {
            return Workload([=, keys = RandomBelow<int>(n, 1U << 30U)] { return function(keys); })
                .Items(n);
          }};
}

int Sorted(Keys keys) {
  std::sort(keys.begin(), keys.end());
  return keys.front();
}

// So many rounds for each key.
unsigned Mixed(const Keys& keys, int rounds) {
  unsigned hash = 0;
  for (int round = 0; round < rounds; ++round) {
    for (const int key : keys) hash = hash * 31 + key;
  }
  return hash;
}

TEST(Sound, Sort) {
  EXPECT_COMPLEXITY(OverKeys({1 << 10, 1 << 12, 1 << 14, 1 << 16}, Sorted), Complexity::kNLogN);
}

TEST(Sound, HashSet) {
  const auto distinct = [](const Keys& keys) {
    return std::unordered_set(keys.begin(), keys.end()).size();
  };
  EXPECT_COMPLEXITY(OverKeys({1000, 5000, 25'000, 125'000}, distinct), Complexity::kLinear);
}

TEST(Sound, ChaseThroughEachCache) {
  const Sweep chase({1 << 9, 1 << 12, 1 << 15, 1 << 18}, [](std::int64_t n) {
    constexpr std::int64_t kLine = 16;
    std::vector<std::uint32_t> next(n * kLine);
    for (std::int64_t i = 0; i < n; ++i)
      next[i * kLine] = (i * 1'664'525 + 1'013'904'223) % n * kLine;
    Workload workload([n, next] {
      std::uint32_t at = 0;
      for (std::int64_t i = 0; i < n; ++i) at = next[at];
      return at;
    });
    return workload.Items(n).WorkingSet(64.0 * n);
  });
  EXPECT_COMPLEXITY(chase, Complexity::kLinear);
}

TEST(Sound, FastPathForSmallSizes) {
  const auto mix = [](const Keys& keys) { return Mixed(keys, keys.size() < 1000 ? 1 : 3); };
  EXPECT_COMPLEXITY(OverKeys({256, 1024, 4096, 16'384}, mix), Complexity::kLinear);
}

TEST(Sound, EvenRate) {
  EXPECT_NO_CLIFF(OverKeys({1000, 1023, 1024, 4096, 65'536, 1 << 22},
                           [](const Keys& keys) { return Mixed(keys, 1); }),
                  1.5);
}

TEST(Sound, StepWithinTheFactor) {
  const auto mix = [](const Keys& keys) { return Mixed(keys, keys.size() < 512 ? 5 : 6); };
  EXPECT_NO_CLIFF(OverKeys({128, 511, 512, 2048}, mix), 1.5);
}

TEST(Planted, SearchInALoop) {
  const auto distinct = [](const Keys& keys) {
    Keys seen;
    for (const int key : keys) {
      if (std::find(seen.begin(), seen.end(), key) == seen.end()) seen.push_back(key);
    }
    return seen.size();
  };
  EXPECT_COMPLEXITY(OverKeys({64, 256, 1024, 4096}, distinct), Complexity::kNLogN);
}

TEST(Planted, InsertAtTheFront) {
  const auto reversed = [](const Keys& keys) {
    Keys all;
    for (const int key : keys) all.insert(all.begin(), key);
    return all.front();
  };
  EXPECT_COMPLEXITY(OverKeys({256, 1024, 4096, 16'384}, reversed), Complexity::kLinear);
}

TEST(Planted, SmallQuadraticTerm) {
  const auto mix = [](const Keys& keys) {
    return Mixed(keys, 20 + static_cast<int>(keys.size() / 256));
  };
  EXPECT_COMPLEXITY(OverKeys({256, 1024, 4096, 16'384}, mix), Complexity::kLinear);
}

TEST(Planted, SortWhereLinearIsRequired) {
  EXPECT_COMPLEXITY(OverKeys({1 << 6, 1 << 9, 1 << 12, 1 << 15}, Sorted), Complexity::kLinear);
}

TEST(Planted, SlowerFromASize) {
  const auto mix = [](const Keys& keys) { return Mixed(keys, keys.size() < 512 ? 1 : 2); };
  EXPECT_NO_CLIFF(OverKeys({128, 511, 512, 2048}, mix), 1.5);
}

TEST(Planted, SlowerAtOddSizes) {
  const auto mix = [](const Keys& keys) { return Mixed(keys, keys.size() % 2 == 0 ? 1 : 2); };
  EXPECT_NO_CLIFF(OverKeys({1 << 10, 1 << 20, (1 << 20) + 1, 1 << 21}, mix), 1.5);
}

}  // namespace
